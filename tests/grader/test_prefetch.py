"""Asking a class's workers ahead of time changes no result."""

from dataclasses import replace

import numpy as np
import pytest
from grader.work import OTHER, REFERENCE, edited, starting_with, with_mistakes

from normlab import Check, lines_of
from normlab.course import Course, Limits
from normlab.judge import Judge, default_key
from normlab.judge.recording import equal, record
from normlab.judge.remote import Remote
from normlab.submission import Submission
from normlab.worker.protocol import Get, Outline, Ref


@pytest.fixture(scope="module")
def judge():
    with Judge(Course(limits=Limits(seconds=0.8))) as judge:
        yield judge


def results(judge, files):
    """With prefetching and without, on the same inputs."""
    submission = Submission(files)
    return [
        judge.grade(submission, "", 1, class_digest) for class_digest in (submission.digest(), "")
    ]


@pytest.mark.parametrize(
    "files",
    [
        OTHER,
        with_mistakes("spare-axes/1"),
        with_mistakes("momentum-swapped/1", "dx-no-mean-path/1"),
        with_mistakes("running-never-updated/4"),
        with_mistakes("cached-array-overwritten/1"),
        with_mistakes("stays-in-train-mode/1"),
        starting_with("print('here'); raise KeyError(1)"),
        starting_with("import os; os._exit(3)"),
        edited("    n = len(dout)\n", "    n = len(dout)\n    import time; time.sleep(0.02)\n"),
    ],
    ids=range(9),
)
def test_the_result_is_the_same(judge, files):
    ahead, step_by_step = results(judge, files)
    assert ahead == step_by_step


def test_right_work_needs_one_message_for_each_part(judge, monkeypatch):
    activities, exchange = [], Remote.exchange

    def counted(self, activity, *args):
        activities.append(activity)
        return exchange(self, activity, *args)

    monkeypatch.setattr(Remote, "exchange", counted)
    assert judge.grade(Submission(REFERENCE), "", 1, "class").passed
    assert len([each for each in activities if "loading" not in each]) == len(judge.parts)


def test_requests_that_only_look_alike_are_not_equal():
    ones, ref = np.ones(2), Ref(0, ("result",))
    assert equal([{"x": ones}], [{"x": ones.copy()}])
    for one, other in [(ones, ones[None]), (ones, ones.astype("f4")), (Get(ref), Outline(ref))]:
        assert not equal([one], [other])


@pytest.fixture
def checks_run(judge, monkeypatch):
    """checks_run(files) gives the result in a class, and the ids of the checks whose bodies ran."""
    judge.grade(Submission(REFERENCE), "", 1, "class")  # so that the recording is made
    ran, verdict = set(), Check.verdict

    def counted(self, trial, id):
        ran.add(id)
        return verdict(self, trial, id)

    monkeypatch.setattr(Check, "verdict", counted)

    def grade(files):
        ran.clear()
        return judge.grade(Submission(files), "", 1, "class"), ran.copy()

    return grade


def scaled_output(factor):
    wrapper = f"""
_forward = batchnorm_forward
def batchnorm_forward(x, gamma, beta, bn_param):
    out, cache = _forward(x, gamma, beta, bn_param)
    return out * {factor}, cache
"""
    return REFERENCE | {"layers.py": REFERENCE["layers.py"] + wrapper}


@pytest.mark.parametrize(
    ("factor", "runs", "passes"),
    [(1, False, True), (1 + 1e-15, True, True), (1.01, True, False)],
)
def test_a_check_is_skipped_only_for_the_very_same_numbers(checks_run, factor, runs, passes):
    result, ran = checks_run(scaled_output(factor))
    assert ("batchnorm_test.test_output" in ran, result.passed) == (runs, passes)


def test_the_references_own_code_runs_only_the_checks_that_meet_an_exception(checks_run):
    first, raising = "batchnorm_forward.output_values", "batchnorm_forward.unknown_mode"
    assert checks_run(REFERENCE)[1] == {first, raising}  # The second builds on the first.


def test_a_check_runs_if_the_replies_that_it_shares_with_another_differ(checks_run):
    result, ran = checks_run(with_mistakes("dgamma-wrong-input/1"))
    assert "batchnorm_backward.dgamma" in ran
    assert "batchnorm_backward.dgamma" in [c.id for c in result.checks if c.status == "failed"]


def test_the_source_is_read_even_if_the_numbers_are_the_references(checks_run):
    again = "\ndef batchnorm_backward_alt(d, c):\n    return batchnorm_backward(d, c)\n"
    copied = REFERENCE | {"layers.py": REFERENCE["layers.py"] + again}
    assert "are the same" in checks_run(copied)[0].remarks[0]
    assert not checks_run(REFERENCE)[0].remarks


def test_a_check_that_reads_the_source_in_its_body_is_never_skipped():
    def reads(t):
        lines_of(t.code.submission, subject)

    course = Course()
    subject = course.kit.parts["batchnorm_forward"].subjects[0]
    checks = [Check("reads", "", subject, reads), Check("blind", "", subject, lambda t: None)]
    part = replace(course.kit.parts["batchnorm_forward"], checks=checks)
    recorded = record(default_key(course.kit), (part,), "seed", ()).checks.values()
    assert [check.must_run for check in recorded] == [True, False]
