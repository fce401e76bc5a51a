"""Record the reference's run of a course's checks, once for a whole class.

A check's outcome depends only on the replies that it gets, and on what it finds in the source. So
where a submission gives the reference's replies and the same findings, the check passes without
being run. The replies have to be equal byte for byte, since a check may tell any difference, even
one of rounding. judge/prefetch.py fetches the replies, and compares them.
"""

import io
from collections import UserDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.draw import Draw
from ..kit.key import Key, Reference
from ..kit.parts import Part
from ..kit.subject import Subject
from ..kit.transcript import Backend
from ..kit.trial import Trial
from ..submission import Submission
from ..worker import wire
from ..worker.edge import fixed_draws
from ..worker.protocol import Repeat, Request

T = TypeVar("T")


@dataclass
class RecordedMessage:
    """One message of requests, and the reference's reply as a worker would encode it.

    There is no reply if the reference raised an exception, since that cites its own lines.
    """

    requests: list[Request]
    reply: bytes | None = None


@dataclass(eq=False)
class RecordedCheck:
    """What one check asked of the reference.

    Attributes:
        findings: each function that it gave to Trial.once to read the source, and the answer.
        builds_on: the earlier checks whose replies or findings it used, at any depth.
        must_run: whether the recording cannot tell another submission's outcome.
    """

    part: str
    messages: list[RecordedMessage] = field(default_factory=list)
    findings: list[tuple[Callable[[], object], object]] = field(default_factory=list)
    builds_on: set["RecordedCheck"] = field(default_factory=set)
    must_run: bool = False


class RecordedCode(Code):
    """Counts how often checks look at the source."""

    def __init__(self, backend: Backend, source: Submission, settings: Mapping[str, str]) -> None:
        self.source_reads = 0
        super().__init__(backend, source, settings)

    @property
    def submission(self) -> Submission:
        self.source_reads += 1
        return self._submission

    @submission.setter
    def submission(self, submission: Submission) -> None:
        self._submission = submission

    def file_of(self, subject: Subject) -> str:
        """Every request needs its file, so this does not count as a look at the source."""
        return self._submission.file_of(subject.name, subject.file)


class RecordedHabits(UserDict[tuple[str, str], object]):
    """Code.habits, which reports each key that a check reads or writes."""

    def __init__(self, on_use: Callable[[Hashable], None]) -> None:
        super().__init__()
        self._on_use = on_use

    def __contains__(self, key: object) -> bool:
        self._on_use(key)
        return key in self.data

    def __getitem__(self, key: tuple[str, str]) -> object:
        self._on_use(key)
        return self.data[key]

    def __setitem__(self, key: tuple[str, str], value: object) -> None:
        self._on_use(key)
        self.data[key] = value


class Recording(Trial):
    """A trial of the reference that keeps what each check asks, and what it takes from others.

    Attributes:
        checks: by id.
        is_finished: from then on it serves many submissions, so it must learn nothing from any.
    """

    code: RecordedCode

    def __init__(
        self, reference: Reference, key: Key, seed: str, settings: Mapping[str, str]
    ) -> None:
        super().__init__(RecordedCode(self._send, reference.submission, settings), key, seed)
        self.checks: dict[str, RecordedCheck] = {}
        self.is_finished = False
        self._reference = reference
        self._habit_finders: dict[Hashable, RecordedCheck] = {}  # by the key of a habit
        self._first_askers: dict[Hashable, RecordedCheck] = {}  # by a question of `once`
        self.code.habits = RecordedHabits(self._use_habit)

    def record(self, part: Part, check: Check) -> None:
        id, code = part.check_id(check), self.code
        self.checks[id] = self._current = current = RecordedCheck(part.name)
        code.source_reads, self.remarks = 0, []
        verdict = check.verdict(self, id)
        if verdict or code.notes or self.remarks or code.source_reads:
            current.must_run = True
        if any(isinstance(r, Repeat) for each in current.messages for r in each.requests):
            current.messages, current.must_run = [], True  # Sampling is too slow to do ahead.

    def once(self, question: Hashable, find_out: Callable[[], T]) -> T:
        if question in self._first_askers:
            self._build_on(self._first_askers[question])
            return super().once(question, find_out)
        self._require_open()
        reads, sent = self.code.source_reads, len(self._current.messages)
        answer = super().once(question, find_out)
        self._first_askers[question] = self._current
        if self.code.source_reads > reads and len(self._current.messages) == sent:
            # It only reads the source, so it can be called again on any submission's.
            self._current.findings.append((find_out, answer))
            self.code.source_reads = reads
        return answer

    def finds_the_same(self, check: RecordedCheck, submission: Submission) -> bool:
        """Whether a check's questions about the source get the reference's answers."""
        code = self.code
        code.submission, code.notes, self.remarks = submission, [], []
        try:
            is_same = all(equal(find_out(), answer) for find_out, answer in check.findings)
            return is_same and not (code.notes or self.remarks)
        except Exception:  # The check itself will meet this, and report it.
            return False

    def _use_habit(self, key: Hashable) -> None:
        self._require_open()
        self._build_on(self._habit_finders.setdefault(key, self._current))

    def _require_open(self) -> None:
        if self.is_finished:
            raise LookupError("only the recorded questions can be asked of a submission's source")

    def _build_on(self, earlier: RecordedCheck) -> None:
        if earlier is not self._current and not self.is_finished:
            self._current.builds_on |= {earlier, *earlier.builds_on}

    def _send(self, activity: str, file: str, requests: list[Request]) -> Sequence[object]:
        self._require_open()
        self._current.messages.append(message := RecordedMessage(requests))
        results = self._reference(activity, file, requests)
        message.reply = wire.encode({"results": results, "outdated": [], "printed": ""})
        return list(wire.decode(io.BytesIO(message.reply).read)["results"])


def worker_seed(seed: str) -> int:
    """For np.random in a worker, and so in the recording too."""
    return Draw(seed, "np.random").integer()


@lru_cache(maxsize=4)
def record(
    key: Key, parts: tuple[Part, ...], seed: str, settings: tuple[tuple[str, str], ...]
) -> Recording | None:
    """None for a handout's key, which has no reference."""
    if (reference := key.reference()) is None:
        return None
    recording = Recording(reference, key, seed, dict(settings))
    with fixed_draws(worker_seed(seed)):
        for part in parts:
            for check in part.checks:
                recording.record(part, check)
    recording.is_finished = True
    return recording


def equal(one: Any, other: Any) -> bool:
    """Whether two values are the same, down to their types and the bytes of their arrays."""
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
