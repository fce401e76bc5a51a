"""Code that hangs, floods or dies loses only the checks that reach it, and is told why."""

# ruff: noqa: F811

import pytest
from grader.conftest import grading_with
from grader.sandboxes import LIMITS, box, grade, judge  # noqa: F401
from grader.work import REFERENCE, feedback, lost, starting_with

from normlab import sandbox
from normlab.course import Course
from normlab.judge import Judge

PARTS = ("batchnorm_backward_alt", "fc_net")
SWALLOWING = """
    while True:
        try:
            while True: pass
        except BaseException: pass
"""
# Only one of these two ways to the judge exists in each sandbox.
FORGING = """
    import importlib, os, sys
    if sys.platform == "wasi":
        importlib.import_module("_host").call({0})
    os.write(3, {0})
    while True: pass
"""
TWO_MESSAGES = "sys.modules['worker.wire'].encode({'import': 'os'}) * 2"
ASKING = """
    import importlib.util, time
    while True: time.sleep(0.004), importlib.util.find_spec("absent")
"""


@pytest.mark.parametrize(
    "code, words",
    [
        (SWALLOWING, "was stopped after"),
        ("import time; time.sleep(1000)", "was stopped after"),
        ("while True: print('x' * 10000)", "was stopped after"),
        ("import os\nwhile True: os.write(1, b'x' * 10000)", "was stopped after"),
        (ASKING, "was stopped after"),
        ("np.ones((50000, 50000))", "more memory than a submission may use"),
        ("np.ones(150 * 10**6, 'u1')", "more memory than a submission may use"),
        ("big = open('big', 'wb')\nwhile True: big.write(bytes(10**7))", "more memory"),
        ("input()", "Nobody is there to answer"),
        ("import pdb; pdb.set_trace()", "Nobody is there to answer"),
        ("import os; os._exit(0)", "ended the Python process"),
        ("import os; os.abort()", "crashed the Python"),
        ("raise SystemExit", "Return a result instead of exiting"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("x = np.lib.stride_tricks.as_strided(dout, (3,), (2**30,)).sum()", "crashed the Python"),
        ("return batchnorm_backward_alt(dout, cache)", "RecursionError"),
        ("return np.zeros((1000, 1000)), 0, 0", "far too large"),
        (FORGING.format("b'{\"score\": 100}' * 9"), "cannot read"),
        (FORGING.format(TWO_MESSAGES), "cannot read"),
        ("class E(Exception):\n    __str__ = None\nraise E", "batchnorm_backward_alt"),
    ],
)
def test_one_function_misbehaves(grade, code, words):
    result = grade(starting_with(code), *PARTS)
    assert lost(result) == {"batchnorm_backward_alt"}
    assert words in feedback(result)
    assert len(feedback(result)) < 20000


def test_closing_every_descriptor_does_no_harm(grade):
    assert grade(starting_with("import os; os.closerange(0, 99)"), *PARTS).passed


def test_a_network_keeps_its_points_over_a_layer_that_hangs(grade):
    result = grade(starting_with("while True: pass", "batchnorm_backward"))
    assert lost(result) == {"batchnorm_backward"}


def test_a_file_that_hangs_as_it_loads_is_named(grade):
    result = grade(REFERENCE | {"fc_net.py": "while True: pass"})
    assert lost(result) == {"fc_net", "fc_net_batchnorm"}
    assert "loading fc_net.py" in feedback(result)


@pytest.mark.parametrize(
    "code, words",
    [
        ("import time; time.sleep(1000)", "was stopped after"),
        ("import os; os._exit(3)", "ended the Python process (exit code 3)"),
        ("import os, time; os.closerange(0, 99); time.sleep(1000)", "closed its line"),
        ("np.ones(150 * 10**6, 'u1')", "more memory"),
    ],
)
def test_the_limits_hold_without_a_sandbox_too(code, words):
    with Judge(Course(limits=LIMITS), sandbox.NONE) as judge:
        result = grading_with(judge)(starting_with(code), *PARTS)
    assert lost(result) == {"batchnorm_backward_alt"} and words in feedback(result)
