"""The lines that two submissions have in common, for showing them side by side."""

from typing import NamedTuple

import numpy as np

from .ngrams import Ngrams
from .search import among

MAX_GAP = 30  # sampled n-grams, which is about ten lines of changed or common code


class Passage(NamedTuple):
    """Lines of one source, counted from 1 and ends included, and their match in another."""

    file: str
    first: int
    last: int
    other_file: str
    other_first: int
    other_last: int


def passages(one: Ngrams, other: Ngrams, rare: np.ndarray) -> list[Passage]:
    """Each passage that the two share. It starts and ends with a `rare` n-gram."""
    ours, theirs = _places(one, rare), _places(other, rare)
    _, at_ours, at_theirs = np.intersect1d(
        one.hashes[ours], other.hashes[theirs], True, return_indices=True
    )
    order = np.argsort(ours[at_ours])
    ours, theirs = ours[at_ours][order], theirs[at_theirs][order]
    breaks = np.flatnonzero(_jumps(one, ours) | _jumps(other, theirs)) + 1
    return [
        Passage(*_lines(one, here), *_lines(other, there))
        for here, there in zip(np.split(ours, breaks), np.split(theirs, breaks), strict=True)
        if len(here) > 1
    ]


def _places(ngrams: Ngrams, rare: np.ndarray) -> np.ndarray:
    """Where the rare n-grams are. A repeated n-gram is left out: it could match either place."""
    hashes, places, counts = np.unique(ngrams.hashes, return_index=True, return_counts=True)
    return np.asarray(places[among(hashes, rare) & (counts == 1)])


def _jumps(ngrams: Ngrams, places: np.ndarray) -> np.ndarray:
    """For each step from one place to the next, whether it ends a passage."""
    steps, files = np.diff(places), ngrams.table["file"][places]
    return np.asarray((steps < 0) | (steps > MAX_GAP) | (files[1:] != files[:-1]))


def _lines(ngrams: Ngrams, places: np.ndarray) -> tuple[str, int, int]:
    start, end = ngrams.table[places[0]], ngrams.table[places[-1]]
    return ngrams.files[start["file"]], int(start["first"]), int(end["last"])
