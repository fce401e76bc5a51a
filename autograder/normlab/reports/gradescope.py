"""A result as Gradescope's results.json."""

from collections.abc import Iterator
from typing import Any

from ..course import Course
from ..result import Result
from . import feedback, text

HIDDEN = "Your submission was graded. You will see the results after the deadline."
USED = "attempts_used"  # in extra_data, where the next submission reads it
PAST_THE_LIMIT = (
    "This submission was not graded, since you have used your {}. It keeps your best score so far."
    " Please go to Submission History and activate the submission that earned that score, since"
    " the course staff get the files of the active one."
)


def results(result: Result, hide: bool = False) -> dict[str, Any]:
    """Gradescope insists on a number, so a submission without a score shows 0 and the reason.

    Args:
        hide: the score and the checks wait for the deadline. That an upload could not be graded
            is said at once, while there is time to submit again.
    """
    shown = result.public()
    if result.attention:
        opening = [text.verdict(result), "Submit again, or show this to the course staff."]
    elif hide:
        opening = [HIDDEN]
    else:
        opening = [text.verdict(shown), text.recap(shown)]
    hidden = [test for test in _tests(result) if "visibility" in test] if shown != result else []
    return {
        "score": result.score or 0,
        "visibility": "after_due_date" if hide and result.checks else "visible",
        "output": text.paragraphs([*opening, text.files(result)]),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": [*_tests(shown), *hidden],
    }


def counting(results: dict[str, Any], used: int, limit: int) -> dict[str, Any]:
    """The results, with the number of attempts that the student has used."""
    output = text.paragraphs([results["output"], f"Attempts used: {used} of {limit}."])
    return results | {"output": output, "extra_data": {USED: used}}


def past_the_limit(course: Course, best: float) -> dict[str, Any]:
    """Gradescope counts the latest submission, so an ungraded submission keeps the best score."""
    test = {"name": "Your best score so far", "score": best, "max_score": course.max_score}
    # Gradescope shows no total while any test is out of sight.
    if any(check.hidden for name in course.parts for check in course.kit.parts[name].checks):
        test["visibility"] = "after_published"
    elif course.hide_results:
        test["visibility"] = "after_due_date"
    output = PAST_THE_LIMIT.format(text.counted(course.max_attempts or 0, "attempt"))
    return {"score": best, "output": output, "output_format": "text", "tests": [test]}


def _tests(result: Result) -> Iterator[dict[str, Any]]:
    """Gradescope gives each check a box of its own, so only a group's first is explained."""
    for part, groups in feedback.by_part(result).items():
        for group in groups:
            again = text.run_again(group.checks, text.STUDENT_COMMAND)
            output = text.paragraphs([text.explain(group), again])
            for check in group.checks:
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
                } | ({"visibility": "after_published"} if check.hidden else {})
                if group.cause:
                    output = text.same_cause(group.cause)
