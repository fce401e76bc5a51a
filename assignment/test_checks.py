"""The checks as ordinary tests: pytest assignment, or pytest assignment -k batchnorm_backward"""

from pathlib import Path

import pytest

from normlab import course, selfcheck
from normlab.reports import text
from normlab.result import Result

HERE = Path(__file__).resolve().parent
COURSE = course.load(course.default_file(HERE.parent))
PARTS = [COURSE.kit.parts[name] for name in COURSE.parts]


@pytest.fixture(scope="module")
def result() -> Result:
    return selfcheck.run(HERE, COURSE)


@pytest.mark.parametrize("name", [part.check_id(check) for part in PARTS for check in part.checks])
def test_check(name: str, result: Result) -> None:
    check = next((check for check in result.checks if check.id == name), None)
    if check is None:
        pytest.fail(text.verdict(result), pytrace=False)
    elif check.status != "passed":
        heading = f"{text.LABELS[check.status]}: {check.title}"
        pytest.fail(text.paragraphs([heading, text.explanation(check)]), pytrace=False)
