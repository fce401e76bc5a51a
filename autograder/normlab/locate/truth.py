"""What the reference computes on the way, for each call that a check makes on the public inputs.

These are summaries only, so a handout's key can carry them.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.verdicts import Verdict
from ..source.functions import Program
from ..worker.protocol import Method, Patch, Patched, Replay, Request
from ..worker.replay import fixed_draws
from ..worker.summary import RAISED, Summary, leaves, summarise
from .calls import MAX_CALLS, digest, rehearse
from .trace import trace


class Truth(NamedTuple):
    """Of one call.

    Attributes:
        leaves, results: the name and the summary of each number in its reply.
        random: the leaves that a random draw went into.
        is_sample: whether those are samples of many draws, whose moments are known in advance. A
            model's are not, since a few draws move all its gradients at once.
        steps, names: the summary of each value on the way that none did, and its name if any.
    """

    leaves: Sequence[str]
    results: np.ndarray
    random: Sequence[str]
    is_sample: bool
    steps: np.ndarray
    names: Sequence[str]

    def result(self, leaf: str) -> Summary:
        return Summary(*self.results[self.leaves.index(leaf)].tolist())


class Truths:
    """Of one check. With the reference at hand, a call is traced when it is first asked for."""

    def __init__(self, key: Key, id: str, check: Check) -> None:
        self._known = {name: Truth(*fields) for name, fields in key.traces(id).items()}
        self._calls: dict[str, list[Request]] = {}
        self._reference = key.reference()
        if self._reference:
            with fixed_draws():
                run = rehearse(id, check, Code(self._reference, self._reference.submission), key)
            for position, reply in run.replies[:MAX_CALLS]:
                name = digest(chain := run.chain(position))
                self._calls[name] = chain
                if isinstance(reply, Verdict) and reply.error:
                    leaf, one = RAISED + reply.error.kinds[0], _rows([summarise(1.0)])
                    self._known[name] = Truth([leaf], one, [], False, _rows([]), [])

    def of(self, chain: Sequence[Request]) -> Truth | None:
        """None if the check does not make this call of right code."""
        return self._named(digest(chain))

    def stored(self) -> dict[str, Any]:
        return {name: self._named(name) for name in self._calls}

    def _named(self, name: str) -> Truth | None:
        if name in self._calls and name not in self._known:
            self._known[name] = self._trace(self._calls[name])
        return self._known.get(name)

    def _trace(self, chain: list[Request]) -> Truth:
        reference = self._reference
        assert reference

        def ask(patches: Sequence[Patch], request: Replay) -> object:
            return reference("", "", [Patched(patches), request])[-1]

        traced = trace(ask, Program(reference.submission.sources), chain)
        with fixed_draws():
            results = leaves(reference("", "", chain)[-1])
        values = [value for value in traced.values if not value.random]
        named = dict.fromkeys((v.summary, v.name) for v in values if v.name.isidentifier())
        known = {summary for summary, _ in named}
        steps = named | dict.fromkeys((v.summary, "") for v in values if v.summary not in known)
        return Truth(
            list(results),
            _rows([summarise(result) for result in results.values()]),
            [leaf for leaf, value in traced.results.items() if value.random],
            not isinstance(chain[-1], Method),
            _rows([summary for summary, _ in steps]),
            [name for _, name in steps],
        )


truths = cache(Truths)


def _rows(summaries: list[Summary]) -> np.ndarray:
    return np.array(summaries, np.float32).reshape(-1, len(Summary._fields))
