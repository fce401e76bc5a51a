"""A PyTorch kit: tensors at the worker's edge, in the same sandbox."""

from pathlib import Path

import pytest

from normlab import kit
from normlab.course import Course
from normlab.judge import Judge
from normlab.submission import Submission

pytestmark = pytest.mark.torch

KIT = kit.Kit(Path(__file__).with_name("torch_kit"))
COURSE = Course(kit=KIT, parts={name: part.points for name, part in KIT.parts.items()})
RIGHT = kit.sources(KIT.solutions)["work.py"]


@pytest.fixture(scope="module")
def judge():
    with Judge(COURSE) as judge:
        yield judge


def grade(judge, text):
    result = judge.grade(Submission({"work.py": text}), "student", 0)
    assert not result.attention, [check.message for check in result.checks]
    return result


def failures(result):
    return {check.id: check.message for check in result.checks if check.status != "passed"}


def test_functions_on_tensors_are_graded(judge):
    assert not failures(grade(judge, RIGHT))
    assert grade(judge, RIGHT.replace("square.sqrt()", "square")).score <= 75
