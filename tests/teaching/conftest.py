import sys

import matplotlib
import matplotlib.pyplot as plt
import pytest

from data import datasets
from data.datasets import Splits, load
from normlab import kit
from normlab.course.questions import read_notebook
from normlab.release.notebooks import solved_kit
from normlab.student import warm
from notebooks import runner

matplotlib.use("agg")
KIT = kit.builtin()


@pytest.fixture(autouse=True)
def _bundled_data_and_one_process(monkeypatch):
    monkeypatch.delenv("NORMLAB_DATA", raising=False)
    monkeypatch.setattr(runner, "PROCESSES", 1)


@pytest.fixture(scope="module", autouse=True)
def _one_judge_for_a_module():
    """It stays warm from test to test, as it does from cell to cell."""
    yield
    warm.close()


@pytest.fixture(scope="session")
def little():
    """A tenth of the bundled data, for tests that need a run and not its result."""
    return Splits(*((X[::10], y[::10]) for X, y in load("bundled")))


@pytest.fixture
def solved(tmp_path, monkeypatch):
    """A finished student's assignment/, which is the one that the notebooks' modules load."""
    solved_kit(KIT, tmp_path)
    (tmp_path / "course.toml").unlink()  # which leaves the default course
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    ours = _unload_assignment()
    yield tmp_path / "assignment"
    _unload_assignment()
    sys.modules.update(ours)


def _unload_assignment():
    names = [name for name in sys.modules if name.partition(".")[0] == "assignment"]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture
def edit(solved):
    """Replace some text in one of that student's files."""

    def edit(file, old, new):
        text = (solved / file).read_text(encoding="utf-8")
        assert old in text
        (solved / file).write_text(text.replace(old, new), encoding="utf-8")

    return edit


@pytest.fixture
def run_cells(solved, little, monkeypatch, capsys):
    """Run a notebook's code cells in this process, and return the text that each one showed."""
    monkeypatch.setattr("IPython.display.display", lambda data, raw: print(data["text/plain"]))
    monkeypatch.setattr(plt, "show", lambda: print("[plot]") or plt.close())
    monkeypatch.setattr(datasets, "load", lambda: little)
    monkeypatch.setattr(datasets, "smaller", lambda data, *args, **kwargs: data)
    monkeypatch.setattr(runner, "SEEDS", [0])

    def run(name):
        shown, names = {}, {}
        for cell in read_notebook(KIT.notebooks / name)["cells"]:
            if cell["cell_type"] == "code":
                exec(compile(cell["source"], cell["id"], "exec"), names)
                shown[cell["id"]] = capsys.readouterr().out.rpartition("\r")[2]
        return shown

    return run
