"""A result as Gradescope's results.json."""

from collections.abc import Iterator
from typing import Any

from ..result import Result
from . import text
from .losses import losses, runs

HIDDEN = "Your submission was graded. You will see the results after the deadline."


def results(result: Result, hide: bool = False) -> dict[str, Any]:
    """Gradescope insists on a number, so a submission without a score shows 0 and the reason.

    Args:
        hide: the score and the checks wait for the deadline. That an upload could not be graded
            is said at once, while there is time to submit again.
    """
    if result.attention:
        opening = [text.verdict(result), "Submit again, or show this to the course staff."]
    elif hide:
        opening = [HIDDEN]
    else:
        opening = [text.verdict(result), text.recap(result)]
    return {
        "score": result.score or 0,
        "visibility": "after_due_date" if hide and result.checks else "visible",
        "output": text.paragraphs([*opening, text.files(result)]),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": list(_tests(result)),
    }


def _tests(result: Result) -> Iterator[dict[str, Any]]:
    """Gradescope gives each check a box of its own, so the first of a run has the explanation."""
    for part, part_runs in runs(result, losses(result)).items():
        for run in part_runs:
            again = text.run_again(run.checks, text.STUDENT_COMMAND)
            output = text.paragraphs([text.explain(run), again])
            for check in run.checks:
                yield {
                    "name": f"{text.title(result, part)}: {check.title}",
                    "score": check.score,
                    "max_score": 0 if part in result.bonus else check.max_score,
                    "status": "passed" if check.status == "passed" else "failed",
                    "output": output,
                    "extra_data": {
                        "id": check.id,
                        "status": check.status,
                        "mistake": check.mistake,
                    },
                }
                if check.status == "failed" and (loss := run.loss or run.repeats):
                    output = text.same_cause(loss)
