"""Set two passages of code side by side, so that the lines which match share a row."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from .tokens import tokens, without_names

MAX_LINES = 1000  # A longer passage is aligned roughly, since the work grows with the square.


class AlignedLines(NamedTuple):
    """The index of a line on each side, or None where that side has a gap."""

    left: int | None
    right: int | None
    matches: bool


def align(left: Sequence[str], right: Sequence[str]) -> list[AlignedLines]:
    """Lines match if they differ only in names, constants, comments and spacing."""
    ours, theirs = list(map(_outline, left)), list(map(_outline, right))
    matcher = SequenceMatcher(lambda line: not line, ours, theirs, autojunk=len(theirs) > MAX_LINES)
    return [
        AlignedLines(one, other, tag == "equal" and one is not None and bool(ours[one]))
        for tag, start, end, other_start, other_end in matcher.get_opcodes()
        for one, other in zip_longest(range(start, end), range(other_start, other_end))
    ]


def _outline(line: str) -> bytes:
    """What two lines have to share in order to match. Empty for a line without code."""
    return without_names(tokens(line)[0]).tobytes()
