"""The steps of your own batch norm, laid on its graph."""

import matplotlib.pyplot as plt

from normlab.diagnosis.finding import Step
from normlab.lesson import steps

from .graph_picture import BOXES, RIGHT, SIGNS, WRONG, Note, figure

COLOURS = {"right": RIGHT, "wrong": WRONG}
LONGEST_NAME = 14  # that fits in a box
# The inputs are not your work, but their gradients are.
NAMES = [box for box in BOXES if BOXES[box].inputs] + [f"d{box}" for box in BOXES if box != "out"]


def show_my_steps() -> None:
    """Draw the graph with your variables on it, and list them with every wrong one."""
    traced = steps("batchnorm_backward")
    if not any(step.function == "batchnorm_backward" for step in traced):
        print("To see this, both passes must run, and the backward one must name its steps.")
        return
    notes = {}
    for step in traced:
        if name := _name_on_graph(step):
            notes[name] = Note(
                f"{step.name[:LONGEST_NAME]}, line {step.line}", COLOURS[step.verdict]
            )
    figure(notes)
    plt.show()

    wrong = [step for step in traced if step.verdict == "wrong"]
    for step in traced:
        if step in wrong:
            remark = "is where it goes wrong" if step is wrong[0] else "is made from a wrong value"
        elif name := _name_on_graph(step):
            remark = f"is the graph's {name}"
        else:
            continue
        print(f"{SIGNS[COLOURS[step.verdict]]}line {step.line:<4} {step.name:16} {remark}")
    print("A grey box is no fault: your code may take another way, or give that value no name.")


def _name_on_graph(step: Step) -> str | None:
    """A right step is known by its numbers. A wrong one may have only its name to go by."""
    meant = [step.meaning, step.name] if step.verdict == "wrong" else [step.meaning]
    return next((name for name in meant if name in NAMES), None)
