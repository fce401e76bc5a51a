"""The kits for two courses' PyTorch homework, and the layouts that their students hand in."""

from pathlib import Path

import pytest

from normlab.course import Course
from normlab.judge import Judge
from normlab.kit import Kit, sources
from normlab.stubs import graded_stubs
from normlab.submission import Submission

pytestmark = pytest.mark.torch

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CONV, FULL = "convolutional_networks.py", "fully_connected_networks.py"


def judge_of(name):
    with Judge(Course(kit=Kit(EXAMPLES / name)).only(["all"])) as judge:
        yield judge


@pytest.fixture(scope="module")
def michigan():
    yield from judge_of("michigan")


def losing(judge, files):
    result = judge.grade(Submission(files), "student", 0)
    assert not result.attention
    return {check.part: check.message for check in result.checks if check.status != "passed"}


@pytest.mark.parametrize("name", ["michigan"])
def test_the_reference_earns_full_marks_and_the_stubs_none(name, request):
    judge = request.getfixturevalue(name)
    assert not losing(judge, sources(judge.course.kit.solutions))
    checks = judge.grade(Submission(graded_stubs(judge.course.kit)), "student", 0).checks
    assert {(check.status, check.score) for check in checks} <= {("todo", 0), ("blocked", 0)}


def test_a_static_method_is_stood_in_for(michigan):
    files = sources(michigan.course.kit.solutions)
    files[CONV] = files[CONV].replace("std = torch.sqrt(var + eps)", "raise NotImplementedError")
    files[FULL] = files[FULL].replace("class ReLU", "class Other")
    assert {part.partition("_")[0] for part in losing(michigan, files)} == {"batchnorm"}
