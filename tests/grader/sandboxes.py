"""Fixtures that run a test in each sandbox. `pytest -m wasm` runs the WebAssembly half."""

import pytest
from grader.conftest import grading_with

from normlab import sandbox
from normlab.course import Course
from normlab.judge import Judge
from normlab.sandbox.limits import Limits

# Short limits keep hangs and leaks cheap. Right work needs a small part of each.
LIMITS = Limits(seconds=0.8, memory_mb=96)
WASM = pytest.param("webassembly", marks=pytest.mark.wasm)


def chosen(setting):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(sandbox.VARIABLE, setting)
        return sandbox.choose(required=True)


@pytest.fixture(scope="module", params=[pytest.param("", id="seccomp"), WASM])
def box(request):
    return chosen(request.param)


@pytest.fixture(scope="module")
def judge(box):
    with Judge(Course(limits=LIMITS), box) as judge:
        yield judge


@pytest.fixture(scope="module")
def grade(judge):
    return grading_with(judge)
