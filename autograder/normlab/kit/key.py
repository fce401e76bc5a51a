"""What the judge needs of an answer key: the numbers to compare against, not the code behind them.

The two keys are in the package `judge`.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from ..submission import Submission
from ..worker.protocol import Replay, Request
from ..worker.runner import Runner
from .compare import Fingerprint
from .probe import Probe
from .values import Array

Arrays = dict[str, list[Array]]  # the readings of each quantity
Fingerprints = dict[str, Fingerprint]  # of each quantity


class Variant(NamedTuple):
    """The reference with one change: a mistake, or something different that is just as right.

    Attributes:
        name: of this form of the change.
        id: of the change.
    """

    name: str
    id: str


class Reference(Protocol):
    """A backend that runs the reference."""

    submission: Submission
    runner: Runner
    watcher: Callable[[str, dict[str, object]], None]

    def __call__(
        self, activity: str, file: str, requests: Sequence[Request | Replay]
    ) -> list[object]: ...


class Key(Hashable, Protocol):
    def expected(self, probe: Probe, seed: str, *variants: str) -> Arrays:
        """What the probe reads from the reference, with any of these changes made."""

    def mistakes(self, probe: Probe) -> list[Variant]:
        """The wrong changes that alter what the probe reads."""

    def conventions(self, probe: Probe) -> list[Variant]:
        """The right changes that do."""

    def fingerprints(self, probe: Probe, seed: str, *variants: str) -> Fingerprints:
        """Of what expected gives. A handout has far more of these than of the arrays."""

    def wording(self, id: str) -> tuple[str, str] | None:
        """The summary and the hint of a mistake or a convention, if the kit has it."""

    def reference(self) -> Reference | None:
        """A handout has none."""

    def right_solutions(self, definitions: Collection[str]) -> Iterable[Reference]:
        """The reference, and its alternatives that reach the same numbers by other steps there."""

    def truth(self, call: str) -> Any:
        """What a key without the reference has in its place: see diagnosis/truth.py."""
