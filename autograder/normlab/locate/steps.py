"""What `lesson.steps` returns."""

from typing import NamedTuple

from ..diagnosis.finding import Finding


class Step(NamedTuple):
    """One assignment: "right", "wrong" or "unknown". `equals` has the reference's name for it."""

    function: str
    line: int
    name: str
    verdict: str
    equals: tuple[str, ...]


def steps(finding: Finding) -> list[Step]:
    """A faulty line is wrong even where its value is a true one, as when a later step is lost."""
    faulty = {place.line for place in finding.places}
    faulty -= {step.line for step in finding.steps if step.verdict == "wrong"}
    return [
        Step(*step[:3], "wrong", ())
        if step.line in faulty
        else Step(*step[:4], (step.meaning,) if step.meaning else ())
        for step in finding.steps
    ]
