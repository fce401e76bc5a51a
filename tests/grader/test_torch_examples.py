"""The kits for two courses' PyTorch homework, and the layouts that their students hand in."""

from importlib.util import find_spec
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


@pytest.fixture(scope="module")
def cs336():
    if not (find_spec("einops") and find_spec("jaxtyping")):
        pytest.skip("needs einops and jaxtyping")
    yield from judge_of("cs336")


def losing(judge, files):
    result = judge.grade(Submission(files), "student", 0)
    assert not result.attention
    return {check.part: check.message for check in result.checks if check.status != "passed"}


@pytest.mark.parametrize("name", ["michigan", "cs336"])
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


def test_own_names_cuda_and_a_mode_that_is_a_literal_cost_nothing(michigan):
    files = sources(michigan.course.kit.solutions)
    text = files[CONV].replace('== "train"', 'is "train"').replace('f"W{', 'f"kernel{')
    files[CONV] = text.replace("zeros_like(windows)", "zeros(windows.shape, device='cuda')")
    assert not losing(michigan, files)


def test_a_view_in_the_linear_layer_costs_the_network_nothing(michigan):
    files = sources(michigan.course.kit.solutions)
    files[FULL] = files[FULL].replace("x.flatten(1)", "x.view(len(x), -1)")
    assert not losing(michigan, files)


def test_adapters_may_lie_in_tests_and_import_a_package(cs336):
    files = {
        "tests/adapters.py": "from basics.work import *",
        "basics/__init__.py": "import importlib.metadata\nV = importlib.metadata.version('basics')",
        "basics/work.py": sources(cs336.course.kit.solutions)["adapters.py"],
    }
    assert not losing(cs336, files)
