"""A limit costs points only to the code that passes it."""

# ruff: noqa: F811

import json
import time
from contextlib import closing

import psutil
import pytest
from grader.conftest import grading_with
from grader.sandboxes import LIMITS, box, grade, judge  # noqa: F401
from grader.work import REFERENCE, feedback, lost, starting_with, with_mistakes

from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.remote import Remote
from normlab.kit.verdicts import Stopped
from normlab.sandbox import supervisor
from normlab.sandbox.clock import TICK, Budget
from normlab.sandbox.connection import Connection
from normlab.submission import Submission
from normlab.worker.protocol import Call

# Each takes over half of the limit, so it fits only once.
SLOW = f"import time; time.sleep({LIMITS.seconds * 0.55})"
BUSY = f"""
import time
end = time.process_time() + {LIMITS.seconds * 0.55}
while time.process_time() < end: pass
"""
LEAK = "vars(np).setdefault('hoard', []).append(bytes({}))"
SLOW_TO_BUILD = f"""
class FullyConnectedNet(FullyConnectedNet):
    built = []
    def __init__(self, *args, **kwargs):
        if not self.built:
            self.built.append(True)
            {SLOW}
        super().__init__(*args, **kwargs)
"""
NEEDS_30_MB = """
class FullyConnectedNet(FullyConnectedNet):
    def loss(self, *args):
        np.empty(30 * 10**6, "u1")
        return super().loss(*args)
"""


def once(code):
    return f"if not hasattr(np, 'done'):\n    np.done = True\n    exec({code!r})"


def at_the_top(code, files=REFERENCE):
    return files | {"layers.py": f"{files['layers.py']}\n{code}\n"}


@pytest.mark.parametrize(
    "files",
    [
        at_the_top(SLOW),
        *(starting_with(once(SLOW), f) for f in ("batchnorm_forward", "batchnorm_backward_alt")),
    ],
    ids=["top level", "first function", "later function"],
)
def test_code_that_fits_the_limit_passes_wherever_it_spends_its_time(grade, files):
    assert grade(files).passed


def test_code_that_does_not_fit_is_stopped():
    files = at_the_top(BUSY, starting_with(once(BUSY)))
    with Judge(Course(limits=LIMITS)) as judge:
        result = grading_with(judge)(files, "batchnorm_forward", "batchnorm_backward_alt")
    assert lost(result) == {"batchnorm_backward_alt"} and "was stopped" in feedback(result)


def test_a_hang_fails_no_other_check_of_a_slow_file(grade):
    files = at_the_top(SLOW, starting_with("while True: pass", "batchnorm_backward"))
    assert lost(grade(files)) == {"batchnorm_backward"}


def test_loading_again_with_stand_ins_is_not_charged(grade):
    files = with_mistakes("dx-no-mean-path/1")
    assert grade(at_the_top(SLOW, files)).score == grade(files).score


def test_running_a_slow_network_again_with_stand_ins_is_not_charged(grade):
    files = with_mistakes("dx-no-mean-path/1")
    slow = files | {"fc_net.py": files["fc_net.py"] + SLOW_TO_BUILD}
    assert grade(slow).score == grade(files).score


def seconds_until_stopped(budget, activity):
    while budget.charge(activity, TICK):
        pass
    return budget.write_off(activity)


def test_two_hangs_get_the_whole_limit_and_any_number_end():
    """The arithmetic alone, with no clock. The built-in kit has about a hundred activities."""
    budget = Budget(6)
    hangs = [seconds_until_stopped(budget, str(activity)) for activity in range(100)]
    assert hangs[:3] == pytest.approx([6, 6, 3], abs=0.05)
    assert min(hangs) >= 0.1 and sum(hangs) < 30


@pytest.fixture
def remote(judge):
    code = Submission({"a.py": "import time\ndef wait(seconds): time.sleep(seconds); return 1"})
    with closing(Remote(judge.launcher, LIMITS, code, [], seed=0)) as remote:
        yield remote


def wait(remote, fraction):
    """Have the worker sleep for this much of the limit."""
    call = Call(0, "a.py", "wait", [LIMITS.seconds * fraction], {}, "all")
    return remote.ask("wait", "a.py", [call])[0]["value"]


def test_the_graders_own_time_costs_the_student_nothing(remote):
    with remote.own_time(LIMITS.seconds * 0.6), pytest.raises(Stopped):
        wait(remote, 1000)
    with remote.rerunning():
        assert wait(remote, 0.6)
    assert wait(remote, 0.6) and not remote.stopped


def test_the_graders_own_time_is_bounded_for_each_student(judge, monkeypatch, request):
    monkeypatch.setattr(supervisor, "OWN_TIME", 0.2)
    remote = request.getfixturevalue("remote")
    with remote.own_time(1000), pytest.raises(Stopped, match="was stopped"):
        wait(remote, 1000)
    with remote.own_time(1000), pytest.raises(Stopped, match="used up its own time"):
        wait(remote, 0)
    assert wait(remote, 0)


def test_a_kill_in_the_graders_own_time_is_not_forgotten(judge, remote):
    """A repair that is found earns points, so a search that was cut short must not be kept."""
    with remote.own_time(1), pytest.raises(Stopped):
        worker(judge)[0].kill()
        wait(remote, 0)
    assert "killed" in remote.attention


def test_a_list_that_grows_until_memory_runs_out_fails_no_later_part(grade):
    files = starting_with(f"while True: {LEAK.format('10**5')}", "batchnorm_backward")
    result = grade(files)
    assert lost(result) == {"batchnorm_backward"} and "more memory" in feedback(result)


def test_memory_that_an_earlier_check_filled_fails_nothing(grade):
    fill = f"try:\n    while True: {LEAK.format('10**6')}\nexcept MemoryError: del np.hoard[-9:]"
    files = starting_with(f"if 'hoard' not in vars(np):\n    exec({fill!r})")
    files["fc_net.py"] += NEEDS_30_MB
    assert grade(files, "batchnorm_backward_alt", "fc_net").passed


def kill_at(monkeypatch, requests, victims):
    """Kill some of the test's own processes just before the requests with these numbers."""
    exchange, count = Connection.exchange, iter(range(10**6))

    def interrupted(self, message, charge):
        if next(count) in requests:
            for victim in victims():
                victim.kill()
        return exchange(self, message, charge)

    monkeypatch.setattr(Connection, "exchange", interrupted)


def server(judge):
    launcher = judge.launcher
    process = launcher._server if judge.sandbox.name == "seccomp" else launcher._host.process
    return psutil.Process(process.pid)


def worker(judge):
    return server(judge).children() or [server(judge)]


@pytest.mark.parametrize("requests", [{0}, {5}, {20, 40}])
def test_a_worker_that_is_killed_from_outside_costs_nothing(judge, grade, monkeypatch, requests):
    grade(REFERENCE, "fc_net")
    kill_at(monkeypatch, requests, lambda: worker(judge))
    assert grade(REFERENCE).passed


def test_nor_does_the_death_of_the_process_that_starts_workers(judge, grade, monkeypatch):
    kill_at(monkeypatch, {10}, lambda: [server(judge)])
    assert grade(REFERENCE).passed
    server(judge).kill()
    assert grade(REFERENCE, "fc_net").passed


def test_the_time_of_a_killed_attempt_is_given_back(judge, grade, monkeypatch):
    grade(REFERENCE, "fc_net")
    exchange, killed = Connection.exchange, []

    def kill_after_the_slow_call(self, message, charge):
        start, reply = time.monotonic(), exchange(self, message, charge)
        if not killed and time.monotonic() - start > LIMITS.seconds / 2:
            killed.extend(worker(judge))
            killed[0].kill()
            return exchange(self, message, charge)
        return reply

    monkeypatch.setattr(Connection, "exchange", kill_after_the_slow_call)
    assert grade(starting_with(once(SLOW)), "batchnorm_backward_alt").passed and killed


def test_kills_that_keep_coming_need_attention_and_earn_nothing(judge, grade, monkeypatch):
    grade(REFERENCE, "batchnorm_backward_alt")
    exchange = Connection.exchange

    def kill_in_one_function(self, message, charge):
        if b"batchnorm_backward_alt" in message:
            worker(judge)[0].kill()
        return exchange(self, message, charge)

    monkeypatch.setattr(Connection, "exchange", kill_in_one_function)
    result = judge.grade(Submission(REFERENCE), "student", 0)
    assert "outside the grader killed" in result.attention
    assert not any(check.score for check in result.checks)


def test_student_code_cannot_pass_its_own_end_off_as_a_kill(grade):
    code = """
        import os, signal
        for name in "SIGKILL", "SIGTERM", "SIGINT", "SIGHUP":
            for end in lambda n: os.kill(os.getpid(), n), signal.raise_signal:
                try: end(getattr(signal, name))
                except BaseException: pass
        os._exit(-9)
    """
    assert grade(starting_with(code), "batchnorm_backward_alt").score == 0


# Makes the worker itself answer with this error, whatever it is asked.
FORGED_ERROR = """
import sys
sys.modules["worker.host"].Host.errors = lambda self, error: [{0}] * {1}
sys.modules["worker.host"].Host.answer = None
"""


@pytest.mark.parametrize(
    "error, count",
    [
        ("[['ValueError'], 'values to unpack\\n' + '= cache \\n' * 300_000, [], False]", 1),
        ("[['ValueError'], 'values to unpack\\n' + '= cache \\n' * 20_000, [], False]", 1),
        ("[['N' * 9000] * 9, '\\ud800' * 9000, [['layers.py', 10**4000]] * 9, False]", 1),
        ("[['NameError'], \"'x'\", [['layers.py', 1]] * 3, False]", 2000),
    ],
    ids=["3 MB", "200 KB", "every field", "many"],
)
def test_forged_errors_leave_a_short_result(grade, error, count):
    result = grade(at_the_top(FORGED_ERROR.format(error, count)))
    assert result.score == 0
    assert len(json.dumps(result.to_json(), ensure_ascii=False).encode()) < 100_000


def test_what_a_submission_sends_in_all_is_bounded(grade, monkeypatch):
    monkeypatch.setattr(supervisor, "MAX_RECEIVED", 4 << 20)
    result = grade(starting_with("return np.zeros(400_000), 0, 0"), "batchnorm_backward_alt")
    assert result.score == 0 and "far too large in all" in feedback(result)


def test_the_judges_own_time_is_bounded(judge, monkeypatch):
    monkeypatch.setattr(supervisor, "JUDGE_SECONDS", -LIMITS.seconds)
    assert "took too long" in judge.grade(Submission(REFERENCE), "student", 0).attention
