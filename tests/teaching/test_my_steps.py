"""Lesson 1's graph agrees with the check, whichever slip is made in the lesson's own variables."""

from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from matplotlib.colors import to_hex

from normlab import lesson
from notebooks.graph_picture import BOXES, RIGHT, WRONG
from notebooks.my_steps import show_my_steps

LAYERS = """import numpy as np


def batchnorm_forward(x, gamma, beta, bn_param):
    eps, momentum = bn_param.get("eps", 1e-5), bn_param.get("momentum", 0.9)
    running_mean = bn_param.get("running_mean", np.zeros(x.shape[1]))
    running_var = bn_param.get("running_var", np.zeros(x.shape[1]))
    if bn_param["mode"] == "test":
        return gamma * (x - running_mean) / np.sqrt(running_var + eps) + beta, None
    if bn_param["mode"] != "train":
        raise ValueError(bn_param["mode"])
    mean = x.mean(axis=0)
    centred = x - mean
    var = np.mean(centred**2, axis=0)
    std = np.sqrt(var + eps)
    z = centred / std
    out = gamma * z + beta
    bn_param["running_mean"] = momentum * running_mean + (1 - momentum) * mean
    bn_param["running_var"] = momentum * running_var + (1 - momentum) * var
    return out, (centred, var, std, z, gamma)


def batchnorm_backward(dout, cache):
    centred, var, std, z, gamma = cache
    N = dout.shape[0]
    dbeta = dout.sum(axis=0)
    dgamma = np.sum(dout * z, axis=0)
    dz = dout * gamma
    dstd = -np.sum(dz * centred, axis=0) / std**2
    dvar = dstd / (2 * std)
    dcentred = dz / std + 2 * centred * dvar / N
    dmean = -dcentred.sum(axis=0)
    dx = dcentred + dmean / N
    return dx, dgamma, dbeta
"""


def with_slip(statement):
    """The file with this in place of the assignment to the same name, and its line."""
    rows = LAYERS.split("\n")
    start = f"    {statement.partition(' = ')[0]} = "
    index = next(i for i, row in enumerate(rows) if row.startswith(start))
    rows[index] = f"    {statement}"
    return "\n".join(rows), index + 1


@pytest.mark.parametrize(
    "slip, red, green",
    [
        ("mean = x.mean(axis=1)", "mean", ""),
        ("var = x.std(axis=0)", "var", ""),
        ("std = np.sqrt(var)", "std", ""),
        ("out = gamma * x + beta", "out", ""),
        ("dvar = 0.5 * dstd", "var", "std z gamma beta mean"),
        ("dvar = dstd / (2 * sdt)", "var", "std z gamma beta"),
        ("dcentred = dz / std", "centred", "var std z gamma beta mean"),
        ("dx = dcentred", "x", "var std z gamma beta mean"),
        ("N = dout.shape[1]", "", "var std z gamma beta mean"),
    ],
)
def test_the_red_box_is_the_faulty_variables(slip, red, green, solved, monkeypatch, capsys):
    text, line = with_slip(slip)
    (solved / "layers.py").write_text(text, encoding="utf-8")
    monkeypatch.setattr(plt, "show", lambda: None)
    show_my_steps()
    ax, listed = plt.gca(), capsys.readouterr().out
    plt.close()
    edges = {
        name: to_hex(p.get_edgecolor()).upper() for name, p in zip(BOXES, ax.patches, strict=False)
    }
    assert [name for name in BOXES if edges[name] == WRONG] == red.split()
    assert {name for name in BOXES if edges[name] == RIGHT} - {"out"} == set(green.split())
    assert ax.get_title("left").endswith(f"fails at line {line}.") and "no fault" not in listed

    part = "batchnorm_backward" if slip[0] in "dN" else "batchnorm_forward"
    result = lesson._grade(lesson._course(), [part])
    failed = next(check for check in result.checks if check.status == "failed")
    assert failed.where.line == line and failed.finding in listed


@pytest.mark.parametrize("slip", ["dvar = 0.5 * dstd", "N = dout.shape[1]", "dx = dcentred"])
def test_the_lesson_of_an_older_kit_still_shows_the_line(slip, solved, monkeypatch, capsys):
    older = {"__package__": "notebooks"}
    exec(Path(__file__).with_name("my_steps-0.2.0.txt").read_text(encoding="utf-8"), older)
    text, line = with_slip(slip)
    (solved / "layers.py").write_text(text, encoding="utf-8")
    monkeypatch.setattr(plt, "show", plt.close)
    older["show_my_steps"]()
    listed = capsys.readouterr().out
    assert "is the graph's dstd" in listed
    assert any(f"line {line} " in row and "goes wrong" in row for row in listed.split("\n"))
