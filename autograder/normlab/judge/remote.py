"""One submission's code, in a worker. Every reply is vetted here, or turned into a verdict."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ..kit.subject import Subject
from ..kit.verdicts import Stopped
from ..sandbox.launch import GARBLED, Launcher
from ..sandbox.limits import Limits
from ..sandbox.supervisor import Halted, Supervisor
from ..submission import Submission
from ..worker.protocol import Copy, Frame, Load, Request, pack
from .explain import explain, read_error
from .prefetch import Prefetcher
from .recording import Recording

MAX_PRINTED = 600
MAX_ERRORS = 21

T = TypeVar("T")

AnswerStandIn = Callable[[str, list[Any], dict[str, Any]], dict[str, object]]


class Remote(Supervisor):
    """Sends requests to the worker that a Supervisor keeps.

    Attributes:
        printed: the end of what student code has printed since this was last cleared.
        outdated: statements that this numpy has warned of, and that newer ones refuse.
    """

    def __init__(
        self,
        launcher: Launcher,
        limits: Limits,
        submission: Submission,
        packages: Sequence[str],
        seed: int,
    ) -> None:
        greeting = {"sources": submission.sources, "packages": packages, "seed": seed}
        super().__init__(launcher, limits, greeting)
        self.printed = ""
        self.outdated: list[Frame] = []
        self._submission = submission
        self._loaded: set[tuple[int, str, Copy | None]] = set()
        self._prefetcher: Prefetcher | None = None

    def prefetch(self, recording: Recording, subjects: Iterable[Subject]) -> None:
        """From now on, ask for the recorded requests of each part ahead of its checks."""
        self._prefetcher = Prefetcher(self, recording, self._submission, subjects, self._load)

    def is_known_to_pass(self, id: str) -> bool:
        """Whether a check would get the reference's replies. Ask this as the check begins."""
        return self._prefetcher is not None and self._prefetcher.passes(id)

    def attempt(self, run: Callable[[], T]) -> T:
        def run_one_check() -> T:
            try:
                return run()
            finally:
                if self._prefetcher:
                    self._prefetcher.end_check()

        return super().attempt(run_one_check)

    def ask(
        self,
        activity: str,
        file: str,
        requests: list[Request],
        copy: Copy | None = None,
        answer: AnswerStandIn | None = None,
    ) -> list[object]:
        """Have the worker perform some requests, and return a result for each.

        Args:
            activity: what the time is charged to, in words that a student can follow.
            file: the one that the requests need. Loading it is an activity of its own.
            copy: of the code, if not as it was handed in. Its stand-ins come back for `answer`.
        """
        if activity in self.stopped:
            raise Stopped(self.stopped[activity])
        try:
            self._load(file, copy, answer)
            if self._prefetcher and not copy:
                reply = self._prefetcher.reply(activity, requests)
                if reply:
                    return self._read(activity, reply, len(requests))
            return self._request(activity, requests, copy, answer)
        except Halted as halted:
            raise Stopped(str(halted)) from None

    def _load(
        self, file: str, copy: Copy | None = None, answer: AnswerStandIn | None = None
    ) -> None:
        """The student pays for one copy of the files. The grader asks for any others."""
        if self.connected and (self.workers, file, copy) in self._loaded:
            return
        reload = bool(copy) or self.workers > 1 or not self.connected
        printed, activity = self.printed, f"loading {self._submission.own_name(file)}"
        self._request(activity, [Load(file)], copy, answer, reload)
        self.printed = printed  # what a file prints as it loads explains no check
        self._loaded.add((self.workers, file, copy))

    def _request(
        self,
        activity: str,
        requests: list[Request],
        copy: Copy | None,
        answer: AnswerStandIn | None,
        reload: bool = False,
    ) -> list[object]:
        reply = self.exchange(activity, pack([requests, copy]), reload)
        try:
            while "stand_in" in reply and answer and copy and reply["stand_in"] in copy.stand_ins:
                message = answer(reply["stand_in"], reply["args"], reply["kwargs"])
                reply = self.exchange(activity, message, reload)
        except (ValueError, TypeError, LookupError, OverflowError):
            raise self.halt(activity, GARBLED) from None
        return self._read(activity, reply, len(requests))

    def _read(self, activity: str, reply: dict[str, Any], count: int) -> list[object]:
        try:
            self.printed = (self.printed + reply["printed"])[-MAX_PRINTED:]
            if "errors" not in reply:
                return self._results(reply, count)
            errors = reply["errors"][:MAX_ERRORS]
            error, *skipped = (read_error(fields, self._submission) for fields in errors)
        except (ValueError, TypeError, LookupError, OverflowError):
            raise self.halt(activity, GARBLED) from None
        if "MemoryError" in error.kinds:
            self.out_of_memory()
        raise explain(error, skipped, self._submission)

    def _results(self, reply: dict[str, Any], count: int) -> list[object]:
        if type(results := reply["results"]) is not list or len(results) != count:
            raise ValueError("there is not one result for each request")
        for path, line in reply["outdated"][:1]:
            if path in self._submission.sources and not self.outdated:
                self.outdated.append(Frame(path, min(int(line), 1 << 31)))
        return results
