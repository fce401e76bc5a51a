"""Asking a class's workers ahead of time changes no result."""

import numpy as np
import pytest
from grader.work import OTHER, REFERENCE, edited, starting_with, with_mistakes

from normlab.course import Course, Limits
from normlab.judge import Judge
from normlab.judge.prefetch import equal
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
    return [judge.grade(submission, "", 1, cohort) for cohort in (submission.digest(), "")]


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
