"""Ask for all the replies of a part at once, since round trips cost more than the work in them.

Right code is asked just what the reference was asked, so each worker gets the recorded requests
ahead of the checks. A check that gets the reference's replies passes. Any other runs as always,
and uses a prefetched reply only for a request that equals the recorded one.
"""

import contextlib
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..kit.subject import Subject
from ..kit.verdicts import Verdict
from ..sandbox.launch import GARBLED
from ..sandbox.supervisor import Halted, Retry, Supervisor
from ..submission import Submission
from ..worker import wire
from ..worker.protocol import Call, Request, Signature, pack
from .recording import RecordedCheck, Recording, equal

SECONDS = 0.25  # for one part. They are the grader's, and not the student's.


@dataclass(frozen=True)
class Script:
    """The recorded requests of one part, addressed to the files that a student has.

    Attributes:
        messages: the messages of each check. No check uses a slot of another.
        encoded: all of them, as one batch.
    """

    messages: dict[RecordedCheck, list[list[Request]]]
    files: list[str]
    encoded: bytes


class Prefetcher:
    """Holds the replies that one submission's worker has given ahead of time.

    Args:
        subjects: of the recorded checks.
        load: has the worker load one of the submission's files.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        recording: Recording,
        submission: Submission,
        subjects: Iterable[Subject],
        load: Callable[[str], None],
    ) -> None:
        self._supervisor, self._recording, self._submission = supervisor, recording, submission
        self._load = load
        paths = tuple((s.name, submission.file_of(s.name, s.file)) for s in subjects)
        self._scripts = _scripts(recording, paths).copy()  # of the parts not fetched yet
        self._fetched: dict[RecordedCheck, list[tuple[list[Request], bytes]]] = {}
        self._matching: set[RecordedCheck] = set()  # by their own replies and findings
        self._passing: set[RecordedCheck] = set()
        self._ahead: list[tuple[list[Request], bytes]] = []  # for the check that is running
        self._used: list[list[Request]] = []

    def passes(self, id: str) -> bool:
        """Whether a check is known to pass. If not, `reply` has its replies until `end_check`."""
        if not (check := self._recording.checks.get(id)):
            return False
        if check.part in self._scripts:
            self._fetch(self._scripts.pop(check.part))
        if check in self._passing:
            return True
        self._ahead = self._fetched.get(check, []).copy()
        return False

    def end_check(self) -> None:
        self._ahead, self._used = [], []

    def reply(self, activity: str, requests: list[Request]) -> dict[str, Any] | None:
        """The worker's reply, for as long as a check asks what it asked of the reference."""
        if not (self._ahead and equal(self._ahead[0][0], requests)):
            if self._used:  # The worker has run on, so bring its slots back to this point.
                self._supervisor.exchange(activity, _batch(self._used))
            self.end_check()
            return None
        self._used.append(requests)
        try:
            return dict(wire.decode(io.BytesIO(self._ahead.pop(0)[1]).read))
        except (ValueError, TypeError):
            raise self._supervisor.halt(activity, GARBLED) from None

    def _fetch(self, script: Script) -> None:
        try:
            for file in script.files:
                self._load(file)
        except (Halted, Verdict):  # The checks will meet this too, and report it.
            return
        answer = None
        with contextlib.suppress(Halted), self._supervisor.own_time(SECONDS):
            answer = self._supervisor.exchange("prefetching", script.encoded)
        arrays = answer if type(answer) is list else []
        replies = [each.tobytes() for each in arrays if isinstance(each, np.ndarray)]
        if len(replies) != sum(map(len, script.messages.values())):
            # Code that is slow, or takes its worker down, is asked step by step from now on.
            self._scripts = {}
            self._supervisor.close()
            raise Retry
        for check, messages in script.messages.items():
            own, replies = replies[: len(messages)], replies[len(messages) :]
            self._fetched[check] = list(zip(messages, own, strict=True))
            if self._matches(check, own):
                self._matching.add(check)
        passing = {c for c in script.messages if {c, *c.builds_on} <= self._matching}
        # A check that runs can use its prefetched replies only after those that it builds on.
        for check in script.messages.keys() - passing:
            passing -= check.builds_on
        self._passing |= passing

    def _matches(self, check: RecordedCheck, replies: list[bytes]) -> bool:
        if check.must_run or replies != [message.reply for message in check.messages]:
            return False
        return not check.findings or self._recording.finds_the_same(check, self._submission)


@lru_cache(maxsize=16)
def _scripts(recording: Recording, paths: tuple[tuple[str, str], ...]) -> dict[str, Script]:
    """By part, for students who have each subject's definition in the file at these paths."""
    path_of = dict(paths)

    def addressed(request: Request) -> Request:
        if isinstance(request, Call | Signature):
            return request._replace(file=path_of.get(request.name, request.file))
        return request

    parts: dict[str, dict[RecordedCheck, list[list[Request]]]] = {}
    for check in recording.checks.values():
        messages = [list(map(addressed, message.requests)) for message in check.messages]
        parts.setdefault(check.part, {})[check] = messages
    scripts = {}
    for name, checks in parts.items():
        messages = [message for own in checks.values() for message in own]
        files = (r.file for message in messages for r in message if isinstance(r, Call | Signature))
        scripts[name] = Script(checks, list(dict.fromkeys(files)), _batch(messages))
    return scripts


def _batch(messages: list[list[Request]]) -> bytes:
    """A message that holds several, each of which the worker answers as if it had come alone."""
    return wire.encode({"batch": pack(messages)})
