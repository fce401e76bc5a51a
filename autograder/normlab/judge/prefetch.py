"""Ask for all the replies of a part at once, since round trips cost more than the work in them.

Right code is asked just what the reference is asked. So the reference's requests are recorded
once for a class, and each student's worker gets them ahead of the checks. A check then runs as
always: a reply is used only for a request that equals the recorded one.
"""

import contextlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..sandbox.launch import GARBLED
from ..sandbox.supervisor import Halted, Retry, Supervisor
from ..worker import wire
from ..worker.protocol import Request, pack

SECONDS = 0.25  # for one part. They are the grader's, and not the student's.


class Step(NamedTuple):
    """One message of requests, and its bytes."""

    requests: list[Request]
    encoded: bytes


Fetched = list[tuple[Step, np.ndarray]]  # the steps of one check, each with its encoded reply


def record(requests: list[Request]) -> Step:
    return Step(requests, wire.encode([pack(requests), None]))


@dataclass(frozen=True, eq=False)
class Script:
    """The steps of each check of one part. No check uses a slot of another."""

    checks: Sequence[Sequence[Step]]

    @cached_property
    def message(self) -> dict[str, object]:
        return batch([step for steps in self.checks for step in steps])


class Prefetcher:
    """Holds the replies that one submission's worker has given ahead of time."""

    def __init__(self, supervisor: Supervisor, scripts: Sequence[Script]) -> None:
        self._supervisor = supervisor
        self._scripts = [script for script in scripts if script.checks]
        self._waiting: list[Fetched] = []  # for the checks that have not begun
        self._ahead: Fetched = []  # for the one that has
        self._used: list[Step] = []
        self._beginning = False

    @contextlib.contextmanager
    def one_check(self) -> Iterator[None]:
        self._beginning = True
        try:
            yield
        finally:
            self._ahead, self._used, self._beginning = [], [], False

    def reply(self, activity: str, requests: list[Request]) -> dict[str, Any] | None:
        """The worker's reply, for as long as a check keeps to its script."""
        if self._beginning:
            self._ahead, self._beginning = self._check_that_begins(requests), False
        elif not (self._ahead and equal(self._ahead[0][0].requests, requests)):
            if self._used:  # The worker has run on, so bring its slots back to this point.
                self._supervisor.exchange(activity, batch(self._used))
            self._ahead, self._used = [], []
        if not self._ahead:
            return None
        step, reply = self._ahead.pop(0)
        self._used.append(step)
        try:
            return dict(wire.decode(io.BytesIO(reply.tobytes()).read))
        except (ValueError, TypeError):
            raise self._supervisor.halt(activity, GARBLED) from None

    def _check_that_begins(self, first: list[Request]) -> Fetched:
        for number, fetched in enumerate(self._waiting):
            if equal(fetched[0][0].requests, first):
                return self._waiting.pop(number)
        for script in self._scripts:
            if equal(script.checks[0][0].requests, first):
                self._scripts.remove(script)
                fetched, *self._waiting = self._fetch(script)
                return fetched
        return []

    def _fetch(self, script: Script) -> list[Fetched]:
        """Code that is slow, or takes its worker down, is asked step by step from then on."""
        replies = []
        with contextlib.suppress(Halted), self._supervisor.own_time(SECONDS):
            if type(answer := self._supervisor.exchange("prefetching", script.message)) is list:
                replies = [reply for reply in answer if isinstance(reply, np.ndarray)]
        if len(replies) != sum(map(len, script.checks)):
            self._scripts = []
            self._supervisor.close()
            raise Retry
        return [[(step, replies.pop(0)) for step in steps] for steps in script.checks]


def batch(steps: Sequence[Step]) -> dict[str, object]:
    """A message that holds several, each of which the worker answers as if it had come alone."""
    return {"batch": [np.frombuffer(step.encoded, np.uint8) for step in steps]}


def equal(one: Any, other: Any) -> bool:
    """Whether two requests are the same, down to the bytes of their arrays."""
    if one is other:
        return True
    if (kind := type(one)) is not type(other):
        return False
    if kind is np.ndarray:
        alike = one.shape == other.shape and one.dtype == other.dtype
        return bool(alike and one.tobytes() == other.tobytes())
    if kind is dict:
        return list(one) == list(other) and all(map(equal, one.values(), other.values()))
    if isinstance(one, (list, tuple)):
        return len(one) == len(other) and all(map(equal, one, other))
    return bool(one == other)
