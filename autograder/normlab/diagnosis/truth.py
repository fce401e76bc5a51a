"""What the reference computes on the way, in each call that a check makes on public inputs.

These are numbers only, so a handout's key can carry them.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.draw import PLAIN_SEED
from ..kit.key import Key, Reference
from ..kit.parts import Part
from ..kit.verdicts import Verdict
from ..source.functions import Program
from ..worker.edge import fixed_draws
from ..worker.protocol import Method, Patch, Patched, Replay, Request
from ..worker.summary import RAISED, Summary, leaves, summarise
from .calls import MAX_CALLS, digest, public_run
from .trace import trace

MAX_ENTRIES = 50_000
FULL_CALLS = 2  # of one function in one check, whose entries a handout keeps
MAX_BYTES = 8000  # of one true value, when it is compressed. So a large mask is kept too.


class Truth(NamedTuple):
    """Of one call. Its *true values* are those of the reference's expressions.

    Attributes:
        leaves, results: the name and the summary of each number in its reply.
        random: the leaves that a random draw went into.
        is_sample: whether those are samples of many draws, whose moments are known in advance. A
            model's are not, since a few draws move all its gradients at once.
        summaries, names, entries: of each true value. It may lack a name, and a large one entries.
    """

    leaves: Sequence[str]
    results: np.ndarray
    random: Sequence[str]
    is_sample: bool
    summaries: np.ndarray
    names: Sequence[str]
    entries: Sequence[np.ndarray | float | None]

    def result(self, leaf: str) -> Summary:
        return Summary(*self.results[self.leaves.index(leaf)].tolist())

    def values(self) -> Iterator[tuple[Summary, str, np.ndarray | float | None]]:
        summaries = map(Summary._make, self.summaries.tolist())
        return zip(summaries, self.names, self.entries, strict=True)

    def defaults(self) -> list[float]:
        """The round fractions that the reference names, which are its documented defaults."""
        named = (each for _, name, each in self.values() if name and isinstance(each, float))
        return [each for each in named if each % 1 and each == float(f"{each:.3g}")]


class Truths:
    """Of one check. With the reference at hand, a call is traced when it is first needed.

    Attributes:
        calls: by digest: the check's own, and those of its probes on the numbers that `debug` uses.
        in_full: those of the calls whose entries go into a handout.
    """

    def __init__(self, key: Key, id: str, check: Check) -> None:
        self._key, self._reference = key, key.reference()
        self.calls: dict[str, list[Request]] = {}
        self.in_full: set[str] = set()
        self._raising: dict[str, Truth] = {}
        if self._reference:
            with fixed_draws():
                code = Code(self._reference, self._reference.submission)
                run = public_run(id, check, code, key)
                probes = dict.fromkeys(probe for probe, _ in run.trial.compared)
                plain = [n for probe in probes for n in probe.run(code, PLAIN_SEED).positions]
            small = [pair for pair in code.transcript.replies.items() if pair[0] in plain]
            counts: Counter[object] = Counter()
            for position, reply in [*run.replies[:MAX_CALLS], *small[:MAX_CALLS]]:
                name = digest(chain := run.chain(position))
                is_new, self.calls[name] = name not in self.calls, chain
                counts[kind := (getattr(chain[-1], "name", ""), position in plain)] += is_new
                if counts[kind] <= FULL_CALLS:
                    self.in_full.add(name)
                if isinstance(reply, Verdict) and reply.error:
                    leaf, one = RAISED + reply.error.kinds[0], _rows([summarise(1.0)])
                    self._raising[name] = Truth([leaf], one, [], False, _rows([]), [], [])

    def of(self, chain: Sequence[Request]) -> Truth | None:
        """None if the check does not make this call of right code."""
        return self.named(digest(chain))

    def stored(self, name: str) -> Truth | None:
        """As a handout has it. Entries take most of the room, so few calls keep them."""
        if not (truth := self.named(name)) or name in self.in_full:
            return truth
        return truth._replace(entries=[e if isinstance(e, float) else None for e in truth.entries])

    def named(self, name: str) -> Truth | None:
        if not self._reference:
            fields = self._key.truth(name)
            return Truth(*fields) if fields else None
        if name in self._raising or name not in self.calls:
            return self._raising.get(name)
        if (self._key, name) not in _traced:  # Checks share many of their calls.
            _traced[self._key, name] = _truth(self._reference, self.calls[name])
        return _traced[self._key, name]


truths = cache(Truths)
_traced: dict[tuple[Key, str], Truth] = {}


def stored_truths(key: Key, parts: Iterable[Part]) -> dict[str, Truth | None]:
    """What a key with no reference needs in its place, by the digest of each call."""
    found: dict[str, Truth | None] = {}
    for part in parts:
        for check in part.checks:
            known = truths(key, part.check_id(check), check)
            for name in known.calls:
                if name in known.in_full or name not in found:
                    found[name] = known.stored(name)
    return found


def _truth(reference: Reference, chain: list[Request]) -> Truth:
    def ask(patches: Sequence[Patch], request: Replay) -> object:
        return reference("", "", [Patched(patches), request])[-1]

    traced = trace(ask, Program(reference.submission.sources), chain, largest=MAX_ENTRIES)
    with fixed_draws():
        results = leaves(reference("", "", chain)[-1])
    values = {(v.summary, v.name.removeprefix("self.")): v.entries for v in traced.values}
    values = {key: entries for key, entries in values.items() if key[1].isidentifier()}
    for (_, name), entries in list(values.items()):
        # Where the reference divides by a statistic, other code multiplies by its inverse.
        if isinstance(entries, np.ndarray) and entries.size and entries.min() > 0:
            values[summarise(1 / entries), f"1 / {name}"] = 1 / entries
    named = {summary for summary, _ in values}
    values |= {(v.summary, ""): v.entries for v in traced.values if v.summary not in named}
    return Truth(
        list(results),
        _rows([summarise(result) for result in results.values()]),
        [leaf for leaf, value in traced.results.items() if value.random],
        not isinstance(chain[-1], Method),
        _rows([summary for summary, _ in values]),
        [name for _, name in values],
        list(map(_if_small, values.values())),
    )


def _if_small(entries: np.ndarray | float | None) -> np.ndarray | float | None:
    if not isinstance(entries, np.ndarray):
        return entries
    is_small = entries.nbytes <= MAX_BYTES or len(zlib.compress(entries.tobytes())) <= MAX_BYTES
    return entries if is_small else None


def _rows(summaries: list[Summary]) -> np.ndarray:
    return np.array(summaries, np.float32).reshape(-1, len(Summary._fields))
