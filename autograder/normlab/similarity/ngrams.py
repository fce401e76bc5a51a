"""Code as hashes of its n-grams, which renaming, reformatting and comments do not change.

An n-gram is LENGTH tokens in a row.
"""

import json
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..submission import Submission
from .tokens import VARIABLE, tokens, without_names

LENGTH = 13
KEEP_ONE_IN = 3  # N-grams overlap, so a sample of them, chosen by hash, tells nearly as much.
MAX_FILES = 16
MAX_CHARACTERS = 200_000
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Any large odd number mixes the bits.

IMPORT = re.compile(r"\n *(?:from|import) [^\n]*")
ROW = np.dtype([("hash", "<u8"), ("file", "u1"), ("first", "<u4"), ("last", "<u4")])


class Ngrams(NamedTuple):
    """The sampled n-grams of one submission.

    Attributes:
        table: a ROW for each, in order. `file` indexes `files`; `first` and `last` are lines.
    """

    files: list[str]
    table: np.ndarray

    @classmethod
    def of(cls, texts: dict[str, str]) -> "Ngrams":
        tables = [_table(text[:MAX_CHARACTERS], file) for file, text in enumerate(texts.values())]
        return cls(list(texts), np.frombuffer(b"".join(tables), ROW))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Ngrams":
        end = data.index(b"\n")
        return cls(json.loads(data[:end]), np.frombuffer(data, ROW, offset=end + 1))

    def to_bytes(self) -> bytes:
        return json.dumps(self.files).encode() + b"\n" + self.table.tobytes()

    @property
    def hashes(self) -> np.ndarray:
        return self.table["hash"]


def fingerprint(submission: Submission) -> bytes:
    """The n-grams of the graded files and of what they import, in a form to store."""
    graded = sorted(filter(None, map(submission.path_of, submission.origins)))
    code = "".join(f"\n{submission.sources[path]}" for path in graded)
    modules = set(re.findall(r"\w+", "".join(IMPORT.findall(code))))
    imported = [path for path in submission.sources if path.rpartition("/")[2][:-3] in modules]
    paths = list(dict.fromkeys(graded + sorted(imported)))[:MAX_FILES]
    return Ngrams.of({path: submission.sources[path] for path in paths}).to_bytes()


@lru_cache(maxsize=16)  # A given file is the same for everyone.
def _table(text: str, file: int) -> bytes:
    numbers, lines = tokens(text)
    hashes = _hashes(numbers)
    (starts,) = np.nonzero((hashes >> np.uint64(32)) % np.uint64(KEEP_ONE_IN) == 0)
    table = np.empty(len(starts), ROW)
    table["hash"], table["file"] = hashes[starts], file
    table["first"], table["last"] = lines[starts], lines[starts + LENGTH - 1]
    return table.tobytes()


def _hashes(numbers: np.ndarray) -> np.ndarray:
    """A hash of each n-gram. A variable counts only by where in the n-gram it last occurred."""
    distances = np.zeros(len(numbers), np.uint8)  # to the last use of the same variable
    for distance in reversed(range(1, LENGTH)):
        distances[distance:][numbers[distance:] == numbers[:-distance]] = distance
    distances[numbers < VARIABLE] = 0

    kinds, count = without_names(numbers), max(0, len(numbers) - LENGTH + 1)
    hashes = np.zeros(count, np.uint64)
    for place in range(LENGTH):
        back = distances[place : place + count]
        hashes += kinds[place : place + count] + back * (back <= place)
        hashes *= MULTIPLIER
    return hashes
