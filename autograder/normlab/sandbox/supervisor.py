"""Keep one submission within its limits, and replace its worker whenever that is lost."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..worker import wire
from .clock import Budget
from .connection import Connection
from .launch import GARBLED, Launcher
from .limits import Limits

T = TypeVar("T")

MAX_KILLS = 3
RELOADS = 12  # how many times the limit may go on loading the same files again
OWN_TIME = 5  # and how many times on the grader's own work in the worker
JUDGE_SECONDS = 30  # of the judge's own CPU, beyond the limit. Right work needs under one.
MAX_RECEIVED = 256 << 20


class Halted(Exception):
    """Student code hung, or took its worker down. The text says how, to the student."""


class Retry(Exception):
    """The worker was lost through no fault of this request. Supervisor.attempt catches it."""


class Killed(Retry):
    """It was killed from outside, so the time that it took is given back."""


class Supervisor:
    """Runs one submission's workers, one at a time.

    Time is charged to activities, which are named in words that a student can follow.

    Args:
        greeting: the first message for each worker.

    Attributes:
        stopped: why, for each activity that hung or ended a worker. None is tried again.
        attention: why a person should look at the result, which must then not be kept.
        workers: how many have been started. What an earlier one held is gone.
    """

    def __init__(self, launcher: Launcher, limits: Limits, greeting: Any) -> None:
        self.stopped: dict[str, str] = {}
        self.attention: str | None = None
        self.workers = 0
        self._launcher, self._greeting = launcher, wire.encode(greeting)
        self._budget = self._students = Budget(limits.seconds)  # _budget is the one in force
        self._reruns, self._reloads = Budget(limits.seconds), Budget(limits.seconds, RELOADS)
        self._own_seconds = OWN_TIME * limits.seconds
        self._deadline = time.thread_time() + limits.seconds + JUDGE_SECONDS
        self._connection: Connection | None = None
        self._kills = self._received = 0
        self._attempting = False
        self._used = False  # whether the worker had run anything before this attempt
        self.connect()

    @property
    def connected(self) -> bool:
        return self._connection is not None

    def connect(self) -> Connection:
        """Start a worker, unless there is one."""
        if self._connection is None:
            self._connection = Connection(self._launcher, self._greeting)
            self.workers += 1
        return self._connection

    def close(self) -> None:
        """End the worker, if there is one."""
        if connection := self._detach():
            connection.close()

    def attempt(self, run: Callable[[], T]) -> T:
        """Run one check, and run it again if it loses its worker through no fault of its own."""
        if self._attempting:
            return run()
        self._attempting = True
        try:
            while True:
                self._used, balances = self.connected, self._budget.balances()
                try:
                    return run()
                except Killed:
                    self._budget.refund(balances)
                except Retry:
                    continue
        finally:
            self._attempting = self._used = False

    @contextmanager
    def own_time(self, seconds: float) -> Iterator[None]:
        """Do work of the grader's own in the worker, which costs the student nothing.

        Whatever hangs or crashes in here is halted as usual, and forgotten afterwards.
        """
        saved = self._budget, self.stopped, self._used
        budget = Budget(min(seconds, self._own_seconds), patience=2)
        self._budget, self.stopped, self._used = budget, self.stopped.copy(), False
        try:
            yield
        finally:
            self._own_seconds -= budget.total()
            self._budget, self.stopped, self._used = saved

    @contextmanager
    def rerunning(self) -> Iterator[None]:
        """Run checks again on a changed copy of the code. All such runs share a second limit."""
        saved = self._budget
        if saved is self._students:
            self._budget = self._reruns
        try:
            yield
        finally:
            self._budget = saved

    def exchange(self, activity: str, message: Any, reload: bool = False) -> Any:
        """Send a message, which may be encoded already, to the worker, and return its answer.

        Args:
            reload: whether this loads a file whose time the student has paid already.
        """
        if activity in self.stopped:
            raise Halted(self.stopped[activity])
        budget = self._reloads if reload else self._budget
        if budget.seconds <= 0:
            raise Halted("The grader has used up its own time for this submission.")
        connection = self.connect()
        if self._received + connection.received > MAX_RECEIVED:
            raise self.halt(activity, "was stopped, since your results are far too large in all.")
        if time.thread_time() > self._deadline:
            self.attention = "The grader took too long over this submission, and gave up."
            raise self.halt(activity, "was not run, since the grader had run out of time.")

        def charge(seconds: float) -> None:
            if not budget.charge(activity, seconds):
                spent = budget.write_off(activity)
                advice = "Look for a loop that never ends, or a sleep."
                raise self.halt(activity, f"was stopped after {spent:.1f} s. {advice}")

        encoded = message if isinstance(message, bytes) else wire.encode(message)
        try:
            return connection.exchange(encoded, charge)
        except (EOFError, ConnectionError):
            raise self._after_death(activity) from None
        except wire.WireError:
            raise self.halt(activity, GARBLED) from None
        finally:
            if reload:
                self._reloads.write_off(activity)

    def out_of_memory(self) -> None:
        """Replace a worker whose memory may stay full. An earlier check may have filled it."""
        self.close()
        if self._used:
            raise Retry

    def halt(self, activity: str, reason: str) -> Halted:
        self.close()
        self._budget.write_off(activity)
        self.stopped[activity] = f"Your code, in {activity}, {reason}"
        return Halted(self.stopped[activity])

    def _after_death(self, activity: str) -> Exception:
        """What to raise for a worker that has died."""
        self._detach()
        if cause := self._launcher.cause_of_death():
            return Retry() if self._used else self.halt(activity, cause)
        self._kills += 1
        if self._attempting and self._kills < MAX_KILLS:
            return Killed()
        self.attention = (
            f"Something outside the grader killed this student's code, in {activity}."
            " The machine may be short of memory. Grade again, with fewer jobs if need be."
        )
        return self.halt(activity, "was killed from outside, perhaps for want of memory.")

    def _detach(self) -> Connection | None:
        connection, self._connection = self._connection, None
        if connection:
            self._received += connection.received
        return connection
