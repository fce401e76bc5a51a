"""Code as hashes of its runs of tokens, which renaming, reformatting and comments do not change."""

import json
import keyword
import re
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..submission import Submission

RUN = 13  # tokens
KEEP_ONE_IN = 3  # Runs overlap, so a sample of them, chosen by hash, tells nearly as much.
MAX_FILES = 16
MAX_CHARACTERS = 200_000

# Brackets and commas are no tokens, since formatters add and remove them.
TOKEN = re.compile(
    r"""[A-Za-z_](?:(?<=s)elf\.)?\w*|\n|#[^\n]*"""
    r"""|(?s:'''.*?(?:'''|\Z)|\"\"\"[^"]*.*?(?:\"\"\"|\Z))|'[^'\n]*'?|"[^"\n]*"?"""
    r"""|\.?\d[\d._]*(?:[eE][+-]?\d+)?|\.?\w+|[^\s(),;\\]"""
)
IMPORT = re.compile(r"\n *(?:from|import) [^\n]*")
SKIPPED, VARIABLE = 0, 1

RECORD = np.dtype([("hash", "<u8"), ("file", "u1"), ("first", "<u4"), ("last", "<u4")])


class Runs(NamedTuple):
    """The sampled runs of one submission.

    Attributes:
        table: a RECORD for each, in order. `file` indexes `files`; `first` and `last` are lines.
    """

    files: list[str]
    table: np.ndarray

    @classmethod
    def of(cls, texts: dict[str, str]) -> "Runs":
        tables = [_runs(text[:MAX_CHARACTERS]).copy() for text in texts.values()]
        for index, table in enumerate(tables):
            table["file"] = index
        return cls(list(texts), np.concatenate([np.empty(0, RECORD), *tables]))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Runs":
        end = data.index(b"\n")
        return cls(json.loads(data[:end]), np.frombuffer(data, RECORD, offset=end + 1))

    def without(self, hashes: np.ndarray) -> "Runs":
        return Runs(self.files, self.table[~among(self.table["hash"], hashes)])


def among(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Whether each value is in a sorted array. Unlike np.isin, this does not sort it again."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def fingerprint(submission: Submission) -> bytes:
    """The runs of the graded files and of what they import, in a form to store."""
    graded = sorted(filter(None, map(submission.path_of, submission.origins)))
    code = "".join(f"\n{submission.sources[path]}" for path in graded)
    modules = set(re.findall(r"\w+", "".join(IMPORT.findall(code))))
    imported = [path for path in submission.sources if path.rpartition("/")[2][:-3] in modules]
    paths = list(dict.fromkeys(graded + sorted(imported)))[:MAX_FILES]
    runs = Runs.of({path: submission.sources[path] for path in paths})
    return json.dumps(runs.files).encode() + b"\n" + runs.table.tobytes()


def outline(line: str) -> tuple[int, ...]:
    """The kinds of a line's tokens. A line without code has none."""
    return tuple(kind for kind in map(_kind, TOKEN.findall(line)) if kind != SKIPPED)


@lru_cache(maxsize=32)  # Given code is the same for everyone.
def _runs(text: str) -> np.ndarray:
    kinds, spellings, lines = _tokens(text)
    count = max(0, len(kinds) - RUN + 1)
    # A variable counts by how far back in the run it last occurred, whatever its name.
    order = np.argsort(spellings, kind="stable")
    repeated = spellings[order[1:]] == spellings[order[:-1]]
    distance = np.zeros(len(kinds), np.uint64)
    distance[order[1:][repeated]] = np.diff(order)[repeated]
    distance[kinds != VARIABLE] = 0

    hashes = np.zeros(count, np.uint64)
    for place in range(RUN):
        back = distance[place : place + count]
        hashes += kinds[place : place + count] + np.where(back <= place, back, np.uint64(0))
        hashes *= np.uint64(0x9E3779B97F4A7C15)  # Any large odd number mixes the bits.
    (starts,) = np.nonzero((hashes >> np.uint64(32)) % np.uint64(KEEP_ONE_IN) == 0)
    table = np.zeros(len(starts), RECORD)
    table["hash"], table["first"] = hashes[starts], lines[starts]
    table["last"] = lines[starts + RUN - 1]
    return table


def _tokens(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each token: its kind, a number that only its own spelling has, and its line."""
    tokens = TOKEN.findall(text)
    numbers = {token: number for number, token in enumerate(set(tokens))}
    spellings = np.fromiter(map(numbers.__getitem__, tokens), np.intp, len(tokens))
    kinds = np.array(list(map(_kind, numbers)), np.uint64)[spellings]
    breaks = np.array([token.count("\n") for token in numbers], np.intp)[spellings]
    kept = kinds != SKIPPED
    return kinds[kept], spellings[kept], 1 + np.cumsum(breaks)[kept]


@lru_cache(maxsize=2**11)
def _kind(token: str) -> int:
    first = token[0]
    if first in "\n#" or token.startswith(("'''", '"""')):
        return SKIPPED
    if (first.isalpha() or first == "_") and not keyword.iskeyword(token):
        return VARIABLE
    if first in "'\"":
        token = "a string"
    elif token.lstrip(".")[:1].isdigit():
        token = "a number"
    return zlib.crc32(token.encode(errors="replace"))
