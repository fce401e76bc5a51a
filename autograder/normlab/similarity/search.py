"""Find the submissions that share many rare n-grams, without comparing every pair.

A submission is a sorted array of its distinct hashes here.
"""

from collections.abc import Iterator

import numpy as np

# An n-gram is rare if no more than this share of the submissions has it, or this number.
RARE_SHARE, RARE_COUNT = 0.05, 4
# Fewer rare n-grams than this, which is about twenty lines' worth, cannot make a full score.
MIN_NGRAMS = 60
THRESHOLD = 0.4
# `_links` misses some of what a pair shares, so a candidate needs less than THRESHOLD.
LINKED_SHARE = THRESHOLD / 3


def among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Whether each value is in a sorted array. Unlike np.isin, this does not sort it again."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def distinct(values: np.ndarray) -> np.ndarray:
    """Sorted, and without repeats. np.unique takes several times as long."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def only_rare(submissions: list[np.ndarray]) -> list[np.ndarray]:
    """Each submission, without the hashes that many have."""
    limit = max(RARE_COUNT, int(RARE_SHARE * len(submissions)))
    common = _more_often_than(limit, _merged(submissions))
    return [own[~among(own, common)] for own in submissions]


def _merged(arrays: list[np.ndarray]) -> np.ndarray:
    merged = np.concatenate(arrays)
    merged.sort()  # in place, since this is the largest array of the search
    return merged


def _more_often_than(count: int, ordered: np.ndarray) -> np.ndarray:
    """The values that a sorted array has more than `count` times."""
    return distinct(ordered[count:][ordered[count:] == ordered[:-count]])


def score(one: np.ndarray, other: np.ndarray) -> float:
    """The share of the smaller set of rare n-grams that is in the larger set too."""
    return int(among(one, other).sum()) / max(min(len(one), len(other)), MIN_NGRAMS)


def candidates(rare: list[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs of indices, the lower first, that may score above THRESHOLD."""
    sizes = np.array([len(own) for own in rare])
    links = _merged(list(_links(rare)))
    # Most pairs share an n-gram or two by chance, and counting them all would fill the memory.
    pairs = _more_often_than(int(LINKED_SHARE * MIN_NGRAMS) - 1, links)
    counts = links.searchsorted(pairs, "right") - links.searchsorted(pairs)
    ones, others = np.divmod(pairs, len(rare))
    needed = LINKED_SHARE * np.maximum(np.minimum(sizes[ones], sizes[others]), MIN_NGRAMS)
    return zip(ones[counts >= needed].tolist(), others[counts >= needed].tolist(), strict=True)


def _links(rare: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The number `one * len(rare) + other`, for each n-gram that links those two submissions.

    Each holder of an n-gram is linked to the next two holders and to the last, not to all.
    So the work grows only as the class does.
    """
    repeated = _more_often_than(1, _merged(rare))
    shared = [own[among(own, repeated)] for own in rare]
    hashes = np.concatenate(shared)
    numbers = np.arange(len(rare), dtype=np.min_scalar_type(len(rare) ** 2))
    holders = np.repeat(numbers, list(map(len, shared)))
    del shared
    holders = holders[np.argsort(hashes, kind="stable")]
    hashes.sort()
    for step in 1, 2:
        same = hashes[step:] == hashes[:-step]
        yield holders[:-step][same] * len(rare) + holders[step:][same]
    (far,) = np.nonzero(hashes[3:] == hashes[:-3])
    last = np.searchsorted(hashes, hashes[far], "right") - 1
    yield holders[far] * len(rare) + holders[last]
