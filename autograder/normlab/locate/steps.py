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
    """The first wrong step is the first on a faulty line, so that a lesson agrees with `check`."""
    faulty = {place.line for place in finding.places}
    first = next((i for i, step in enumerate(finding.steps) if step.line in faulty), -1)
    found = []
    for i, step in enumerate(finding.steps):
        verdict = "unknown" if i < first and step.verdict == "wrong" else step.verdict
        equals = (step.meaning,) if step.meaning and verdict != "unknown" else ()
        found.append(Step(*step[:3], "wrong" if i == first else verdict, equals))
    return found
