"""Which submissions are so alike that an instructor should look. It never changes a score.

tokens -> ngrams (code as hashes) -> search (who shares rare hashes) -> passages (where) -> Pair
"""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..course import Course
from ..stubs import stubs
from . import search
from .earlier import earlier_work
from .ngrams import Ngrams, fingerprint
from .passages import Passage, passages

__all__ = ["Pair", "Passage", "earlier_work", "fingerprint", "pairs"]

# A pair is left off once both students are listed this often, so that a ring stays readable.
ENOUGH_PAIRS = 2


@dataclass(frozen=True)
class Pair:
    """Two submissions that are worth a look.

    Attributes:
        score: from 0 to 1, the share of the shorter work's rare code that both have.
        earlier: whether `other` is not a classmate, but a name in `earlier_work`.
    """

    student: str
    other: str
    score: float
    passages: list[Passage]
    earlier: bool = False

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"passages": list(map(list, self.passages))}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Pair":
        shared = [Passage(*passage) for passage in record["passages"]]
        return cls(record["student"], record["other"], record["score"], shared, record["earlier"])


def pairs(
    students: Collection[str], fingerprint_of: Callable[[str], bytes], course: Course
) -> list[Pair]:
    """The pairs of two students, or of a student and some earlier work, most alike first.

    Fingerprints are fetched one at a time, since a large class's would fill the memory.
    """
    if not students:
        return []
    earlier = {name: fingerprint(work) for name, work in earlier_work(course).items()}
    starter = search.distinct(Ngrams.of(stubs(course)).hashes)

    def own_ngrams(name: str) -> Ngrams:
        files, table = Ngrams.from_bytes(earlier.get(name) or fingerprint_of(name))
        return Ngrams(files, table.compress(~search.among(table["hash"], starter)))

    matches = _matches([*sorted(students), *earlier], own_ngrams)
    matches.sort(key=lambda match: (-match.score, match.student, match.other))
    found = []
    times_listed: Counter[tuple[str, bool]] = Counter()
    for score, student, other, rare in matches:
        if score < search.THRESHOLD or student in earlier:
            continue
        is_earlier = other in earlier
        involved = [student] if is_earlier else [student, other]
        if any(times_listed[who, is_earlier] < ENOUGH_PAIRS for who in involved):
            times_listed.update((who, is_earlier) for who in involved)
            shared = passages(own_ngrams(student), own_ngrams(other), rare)
            found.append(Pair(student, other, round(score, 2), shared, is_earlier))
    return found


class _Match(NamedTuple):
    """Two submissions that may be alike. `rare` has the hashes of the first's rare n-grams."""

    score: float
    student: str
    other: str
    rare: np.ndarray


def _matches(names: list[str], ngrams_of: Callable[[str], Ngrams]) -> list[_Match]:
    """Each exact copy with the last of its group, and then the groups that may be alike."""
    # Exact copies count once, or else enough of them would make their code look common.
    copies: dict[bytes, list[str]] = {}
    for name in names:
        copies.setdefault(search.distinct(ngrams_of(name).hashes).tobytes(), []).append(name)
    groups = list(copies.values())
    rare = search.only_rare([np.frombuffer(hashes, "<u8") for hashes in copies])
    del copies  # Its keys are as large as `rare`.

    matches = []
    for group, own in zip(groups, rare, strict=True):
        matches += [_Match(search.score(own, own), name, group[-1], own) for name in group[:-1]]
    for one, other in search.candidates(rare):
        score = search.score(rare[one], rare[other])
        matches.append(_Match(score, groups[one][0], groups[other][0], rare[one]))
    return matches
