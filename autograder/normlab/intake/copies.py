"""Which of several copies of a graded file is the student's work.

A copy is passed over only on evidence. Dates are none: zips, Drive and git all reset them.
"""

import re
from collections.abc import Collection
from functools import cached_property

from . import names
from .wanted import Wanted

DEFINITION = re.compile(r"\n(?:def|class) +(\w+)")
PROSE = r"(?s)'''.*?(?:'''|\Z)|" + r'""".*?(?:"""|\Z)|#[^\n]*'
CONSTANTS = r"""'[^'\n]*'|"[^"\n]*"|\de-\d|->"""
CONSTRUCTOR = r"(?s)def __init__\b.*?(?=\bdef )"
# Arithmetic, or any call but one that makes an error to raise.
WORK = r"[-+*/@]|(?<!def )\b(?!\w+Error\()\w+\("


def definitions(text: str) -> set[str]:
    """The names of a file's top-level functions and classes."""
    return set(DEFINITION.findall(f"\n{text}"))


class Copy:
    """A candidate for one graded file. It is read as text, so broken code compares too."""

    def __init__(self, file: str, path: str, text: str, wanted: Wanted) -> None:
        self.file, self.path, self.text, self.kit = file, path, text, wanted.kit
        self.module = names.module(path) or ""
        self.folder = wanted.code_folder(path)
        self.renamed = wanted.file(self.module) != file

    def imports(self, other: "Copy") -> bool:
        return bool(re.search(rf"(?m)^ *(from|import) .*\b{re.escape(other.module)}\b", self.code))

    @cached_property
    def defined(self) -> set[str]:
        """The graded functions and classes that it has, written or not."""
        return definitions(self.text) & self.kit.files[self.file]

    @cached_property
    def code(self) -> str:
        """The text without comments, docstrings and blank lines."""
        lines = (line.rstrip() for line in re.sub(PROSE, "", self.text).splitlines())
        return "\n".join(filter(None, lines))

    @cached_property
    def work(self) -> dict[str, str]:
        """The code of each graded function or class that is no longer a stub."""
        _, *pieces = DEFINITION.split(f"\n{self.code}")
        work = {}
        for name, body in zip(pieces[::2], pieces[1::2], strict=True):
            # Even the stub of a class does arithmetic in its constructor.
            telling = re.sub(CONSTANTS, "", re.sub(CONSTRUCTOR, "", body, count=1))
            if name in self.defined and re.search(
                WORK, re.sub(self.kit.layout.starter, "", telling)
            ):
                work[name] = body.strip()
        return work

    @property
    def is_test(self) -> bool:
        """Whether it is a test, which may define a graded function to compare with."""
        if not self.renamed:
            return False
        if names.TEST.search(self.module):
            return True
        named_alike = self.file.removesuffix(".py").lower() in self.module.lower()
        return not named_alike and bool(re.search(r"\n(def test_|class Test)", self.text))

    @property
    def put_aside(self) -> bool:
        """Whether its name says that it is not the work."""
        return self.is_test or bool(names.BACKUP.search(self.path))


def choose(copies: list[Copy], abandoned: Collection[str]) -> list[Copy]:
    """The copy to grade, and after it any that differ and could as well be.

    `abandoned` are folders whose other graded files were passed over.
    """
    if len(copies) == 1:
        return copies
    copies = [copy for copy in copies if copy.work and copy.folder not in abandoned] or copies
    copies = [copy for copy in copies if not any(_replaces(other, copy) for other in copies)]
    copies.sort(key=lambda c: (c.put_aside, c.renamed, c.path.count("/"), len(c.path)))
    if not any(copy.work for copy in copies):
        return [max(copies, key=lambda copy: (not copy.renamed, len(copy.code)))]
    return copies if any(rival.code != copies[0].code for rival in copies) else copies[:1]


def undecided(rivals: list[Copy]) -> str:
    *others, last = (copy.path for copy in rivals)
    return (
        f"{', '.join(others)} and {last} differ, and {'any' if others[1:] else 'either'} could be "
        f"the {rivals[0].file} to grade. Keep only one."
    )


def _replaces(copy: Copy, other: Copy) -> bool:
    """Whether `copy` only adds to `other`, or does all it does under a more telling name."""
    if other.work.items() < copy.work.items():
        return True
    if not other.work.keys() <= copy.work.keys():
        return False
    if copy.put_aside != other.put_aside:
        return other.put_aside
    return _packed_from(copy, other)


def _packed_from(copy: Copy, other: Copy) -> bool:
    """Whether `other` is in an archive that was made from, or unpacked to, the folder of `copy`."""
    endings = "|".join(map(re.escape, names.ARCHIVES))
    match = re.fullmatch(rf"(?is)(.*/)?([^/]*?)(?:{endings})/(.+)", other.path)
    if not match:
        return False
    beside, stem, inside = match.groups("")
    return copy.path == f"{beside}{stem}/{inside}" or (
        "/" in inside and copy.path == beside + inside
    )
