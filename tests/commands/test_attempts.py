"""Counting Gradescope attempts. test_hidden.py plays them through the real entry point."""

import json
import re
from pathlib import Path

import pytest

from normlab.release import attempts

SCRIPT = Path(attempts.__file__).with_name("run_autograder.sh").read_text(encoding="utf-8")
UNFINISHED = json.loads(re.search(r"(?m)^\{.*", SCRIPT)[0])


def on(day, score=0, **more):
    return {"submission_time": f"2030-01-0{day}T10:00:00Z", "score": score, **more}


@pytest.mark.parametrize(
    "previous, expected",
    [
        (None, (0, 0)),
        ([on(1, "7.5"), on(2, 0.0), on(3, 3)], (3, 7.5)),
        ([on(1, 4), on(2, None, autograder_error=True, results=None)], (1, 4)),
        ([on(1, 4), on(2, results=UNFINISHED)], (1, 4)),
        ([on(3, 2, results={"extra_data": {"attempts_used": 1}}), on(1), on(2)], (1, 2)),
        ([on(1, 4), on(9, 10)], (1, 4)),
        ([{"score": 4}], (1, 4)),
    ],
)
def test_only_earlier_submissions_that_were_graded_count(previous, expected):
    metadata = {"created_at": "2030-01-05T10:00:00.000000-07:00", "previous_submissions": previous}
    Path("metadata.json").write_text(json.dumps(metadata))
    assert attempts.earlier(Path("metadata.json")) == expected


def test_without_metadata_the_work_is_graded():
    assert attempts.earlier(Path("absent.json")) == (0, 0)
