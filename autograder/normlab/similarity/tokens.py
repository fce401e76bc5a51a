"""Python as a row of numbers, one for each token. Broken code has tokens too."""

import keyword
import re
import zlib
from functools import lru_cache

import numpy as np

NEWLINE = 0
# A variable's number is this plus a hash of its name. Any other token's number is below it.
VARIABLE = 1 << 32

STRING = r"""'(?!'')[^'\n]*'?|"(?!"")[^"\n]*"?"""
DOCSTRING = r"""(?s:'''[^']*.*?(?:'''|\Z)|\"\"\"[^"]*.*?(?:\"\"\"|\Z))"""
# Some code, and the docstring that ends it.
SECTION = re.compile(rf"""((?:[^#'"]+|#.*|{STRING})*)({DOCSTRING})?""")
# Brackets and commas are skipped like spaces, since formatters add and remove them.
SKIPPED = r"[ \t\r\f\xa0(),;\\]*(?:#.*)?"
NAME = r"[A-Za-z_](?:(?<=s)elf\.)?\w*"  # `self.x` is one variable.
NUMBER = r"\.?\d[\d._]*(?:[eE][+-]?\d+)?"
TOKEN = re.compile(rf"{SKIPPED}({NAME}|\n|{STRING}|{NUMBER}|\.?\w+|.)")


def tokens(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The number of each token, and its line. Comments and docstrings are left out."""
    pieces = []
    for code, docstring in SECTION.findall(text):
        pieces += [_numbers(code), np.full(docstring.count("\n"), NEWLINE, np.uint64)]
    numbers = np.concatenate(pieces)
    (places,) = np.nonzero(numbers != NEWLINE)
    newlines_before = places - np.arange(len(places))
    return numbers[places], newlines_before + 1


def without_names(numbers: np.ndarray) -> np.ndarray:
    """The same tokens, with one number for all variables."""
    return np.where(numbers >= VARIABLE, np.uint64(1), numbers)


@lru_cache(maxsize=256)  # Given and unwritten functions are the same for everyone.
def _numbers(code: str) -> np.ndarray:
    # TOKEN skips text only on its way to a token, so a last newline is added and then dropped.
    found = TOKEN.findall(code + "\n")[:-1]
    return np.fromiter(map(_number, found), np.uint64, len(found))


@lru_cache(maxsize=4096)
def _number(token: str) -> int:
    if token == "\n":
        return NEWLINE
    if token[0] in "'\"":
        token = "a string"
    elif token.lstrip(".")[:1].isdigit():
        token = "a number"
    elif (token[0].isalpha() or token[0] == "_") and not keyword.iskeyword(token):
        return VARIABLE + zlib.crc32(token.encode())
    return zlib.crc32(token.encode(errors="replace"))
