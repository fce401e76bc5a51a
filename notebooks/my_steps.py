"""The steps of your own batch norm, laid on its graph."""

import matplotlib.pyplot as plt

from normlab import lesson
from normlab.lesson import Finding, TracedStep

from .graph_picture import BOXES, RIGHT, SIGNS, SPOILT, WRONG, Note, figure

PASSES = {"batchnorm_forward": "forward", "batchnorm_backward": "backward"}
LONGEST_NAME = 14  # that fits in a box
# The inputs are not your work, but their gradients are.
NAMES = [box for box in BOXES if BOXES[box].inputs] + [f"d{box}" for box in BOXES if box != "out"]


def show_my_steps() -> None:
    """Draw the graph with your variables on it, up to the first pass that fails, and list them."""
    for part, direction in PASSES.items():
        if not (fared := lesson.finding(part)):
            return
        status, finding = fared
        if status == "failed":
            _show(finding, f"Your {direction} pass fails{_lines(finding)}.")
            print(f'{finding.sentence} check("{part}") has the evidence.'.lstrip())
            return
        if status != "passed":
            print(f'To see this, both passes must run. check("{part}") says what is missing.')
            return
    _show(finding)
    print("Both passes are right, so a grey box is no fault: your code gives that step no name.")


def _lines(finding: Finding) -> str:
    lines = " or ".join(f"line {place.line}" for place in finding.places)
    return lines and f" at {lines}"


def _show(finding: Finding, alarm: str = "") -> None:
    marked = _marked(finding)
    is_backward = any(step.function == "batchnorm_backward" for step in finding.steps)
    notes = {"out": Note("passes its checks", RIGHT)} if is_backward else {}
    for colour in (RIGHT, SPOILT, WRONG):  # Of two steps for one box, the worse or earlier wins.
        for step in (step for step, own in reversed(marked) if own == colour):
            if name := _name_on_graph(step):
                label = step.name if step.name.isidentifier() else "result"
                notes[name] = Note(f"{label[:LONGEST_NAME]}, line {step.line}", colour)
    figure(notes, alarm)
    plt.show()
    for step, colour in marked:
        if colour == RIGHT:
            remark = f"is the graph's {step.meaning}"
        elif colour == WRONG:
            remark = "is where it goes wrong" if len(finding.places) == 1 else "may be at fault"
        else:
            remark = "is made from a wrong value" if finding.places else "comes out wrong"
        print(f"{SIGNS[colour]}line {step.line:<4} {step.name:16} {remark}")
    if alarm:
        print("A box is green when its value and its gradient are right. A grey one may be wrong.")


def _marked(finding: Finding) -> list[tuple[TracedStep, str]]:
    """The steps to show, with their colours. Only those on the check's own lines are red."""
    lines = {place.line for place in finding.places}
    # A statement may make several values, as one that unpacks the cache does.
    lines_with_wrong = {step.line for step in finding.steps if step.verdict == "wrong"}
    marked = {}
    owners: dict[str, str] = {}
    for step in finding.steps:
        # While gamma is 1 and beta is 0, `out` has the numbers of z.
        if owners.setdefault(step.meaning, step.name) != step.name and step.name in NAMES:
            step = step._replace(meaning=step.name)
        if step.verdict == "wrong":
            marked[step.line, step.name] = step, WRONG if step.line in lines else SPOILT
        elif step.line in lines - lines_with_wrong and _is_alone(step, finding):
            marked[step.line, step.name] = step, WRONG
    doubted = {name for step, _ in marked.values() for name in (step.name, _name_on_graph(step))}
    for step in finding.steps:
        is_clear = doubted.isdisjoint([step.name, step.meaning])
        if step.verdict == "right" and step.meaning in NAMES and is_clear:
            marked[step.line, step.name] = step, RIGHT
    order = dict.fromkeys((step.line, step.name) for step in finding.steps)
    return [marked[key] for key in order if key in marked]


def _is_alone(step: TracedStep, finding: Finding) -> bool:
    return all(each.name == step.name for each in finding.steps if each.line == step.line)


def _name_on_graph(step: TracedStep) -> str | None:
    """A right step is known by its numbers. A wrong one may have only its name to go by."""
    meant = [step.meaning] if step.verdict == "right" else [step.meaning, step.name]
    return next((name for name in meant if name in NAMES), None)
