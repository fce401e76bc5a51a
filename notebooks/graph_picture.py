"""The picture of batch norm's graph."""

from collections.abc import Mapping
from typing import NamedTuple

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

RIGHT, WRONG, SPOILT, OPEN = "#00704F", "#C4262E", "#8A5A00", "#555555"
SIGNS = {RIGHT: "✓ ", WRONG: "✗ ", SPOILT: "~ "}  # for those who cannot tell the colours apart
FILLS = {RIGHT: "#E3F4EC", WRONG: "#FBE5E6", SPOILT: "#FDF3DC", OPEN: "#F3F3F3"}
WIDTH, HEIGHT = 2.0, 1.05


class Box(NamedTuple):
    x: float
    y: float
    shape: str
    formula: str
    inputs: tuple[str, ...] = ()


class Note(NamedTuple):
    text: str
    colour: str


BOXES = {
    "x": Box(0, 0, "(N, D)", "the batch"),
    "mean": Box(1.15, -1.65, "(D,)", "average of x", ("x",)),
    "centred": Box(2.55, 0, "(N, D)", "x − mean", ("x", "mean")),
    "var": Box(3.6, -1.65, "(D,)", "average of centred²", ("centred",)),
    "std": Box(6.1, -1.65, "(D,)", "√(var + ε)", ("var",)),
    "z": Box(6.6, 0, "(N, D)", "centred / std", ("centred", "std")),
    "gamma": Box(6.6, 1.65, "(D,)", "γ, learned"),
    "beta": Box(9.15, 1.65, "(D,)", "β, learned"),
    "out": Box(9.15, 0, "(N, D)", "gamma · z + beta", ("z", "gamma", "beta")),
}


def figure(notes: Mapping[str, Note] = {}, alarm: str = "") -> Figure:
    """The graph. The box "var" shows the notes on "var" and on "dvar", if there are any.

    Args:
        alarm: a heading in red, since a fault may belong to no box.
    """
    fig, ax = plt.subplots(figsize=(10, 4.1), layout="constrained", facecolor="white")
    ax.set(xlim=(-1.1, 10.25), ylim=(-2.3, 2.3), aspect="equal")
    ax.set_axis_off()
    patches = {name: _box(ax, name, notes.get(name), notes.get(f"d{name}")) for name in BOXES}
    for head, box in BOXES.items():
        for tail in box.inputs:
            arrow = FancyArrowPatch(
                BOXES[tail][:2],
                box[:2],
                arrowstyle="-|>",
                mutation_scale=16,
                color=OPEN,
                patchA=patches[tail],
                patchB=patches[head],
            )
            ax.add_patch(arrow)
    legend = (
        "Values flow along the arrows, and gradients against them.\nAn average is over the N rows."
    )
    ax.text(-1, 1.65, legend, va="center", color=OPEN, linespacing=1.5)
    if alarm:
        ax.set_title(SIGNS[WRONG] + alarm, color=WRONG, weight="bold", loc="left", parse_math=False)
    return fig


def _box(ax: Axes, name: str, value: Note | None, gradient: Note | None) -> FancyBboxPatch:
    box = BOXES[name]
    colours = {note.colour for note in (value, gradient) if note}
    # The value of an input and the gradient of the output are given.
    is_complete = (value or not box.inputs) and (gradient or name == "out")
    colour = next((c for c in (WRONG, SPOILT) if c in colours), RIGHT if is_complete else OPEN)
    corner = (box.x - WIDTH / 2, box.y - HEIGHT / 2)
    style = "round,pad=0,rounding_size=0.1"
    patch = FancyBboxPatch(corner, WIDTH, HEIGHT, style, edgecolor=colour, facecolor=FILLS[colour])
    ax.add_patch(patch)

    notes = [note for note in (value, gradient) if note]
    lines = [(f"{name}  {box.shape}", "black", "bold"), (box.formula, "black", "normal")]
    lines += [(SIGNS[note.colour] + note.text, note.colour, "normal") for note in notes]
    for row, (text, ink, weight) in enumerate(lines):
        y = box.y + 0.225 * ((len(lines) - 1) / 2 - row)
        size = 10.5 if row < 2 else 9
        ax.text(
            box.x,
            y,
            text,
            color=ink,
            weight=weight,
            size=size,
            ha="center",
            va="center",
            parse_math=False,
        )
    return patch
