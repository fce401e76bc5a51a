"""Choose the student's work among several copies of a graded file.

File dates are never used, since zips, Drive and git all reset them.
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
# What a stub lacks: arithmetic, or a call other than the one that makes its error.
WORK = r"[-+*/@]|(?<!def )\b(?!\w+Error\()\w+\("


def definitions(text: str) -> set[str]:
    """The names of a file's top-level functions and classes."""
    return set(DEFINITION.findall(f"\n{text}"))


class FileCopy:
    """A file that may be one of the graded files. It is never parsed, so it may be broken.

    Attributes:
        file: the graded file's name in the kit.
        renamed: the student's file has another name.
    """

    def __init__(self, file: str, path: str, text: str, wanted: Wanted) -> None:
        self.file, self.path, self.text, self.kit = file, path, text, wanted.kit
        self.module = names.module(path) or ""
        self.folder = wanted.code_folder(path)
        self.renamed = wanted.file(self.module) != file

    def imports(self, other: "FileCopy") -> bool:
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
            logic = re.sub(CONSTANTS, "", re.sub(CONSTRUCTOR, "", body, count=1))
            if name in self.defined and re.search(WORK, re.sub(self.kit.layout.starter, "", logic)):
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
    def is_backup_or_test(self) -> bool:
        return self.is_test or bool(names.BACKUP.search(self.path))


def choose(copies: list[FileCopy], abandoned: Collection[str]) -> list[FileCopy]:
    """The copy to grade, followed by any different copies that have as good a claim.

    Args:
        abandoned: folders in which a copy of another graded file was passed over.
    """
    if len(copies) == 1:
        return copies
    copies = [copy for copy in copies if copy.work and copy.folder not in abandoned] or copies
    copies = [copy for copy in copies if not any(_replaces(other, copy) for other in copies)]
    copies.sort(key=lambda c: (c.is_backup_or_test, c.renamed, c.path.count("/"), len(c.path)))
    if not any(copy.work for copy in copies):
        return [max(copies, key=lambda copy: (not copy.renamed, len(copy.code)))]
    return copies if any(rival.code != copies[0].code for rival in copies) else copies[:1]


def conflict(rivals: list[FileCopy]) -> str:
    """What to tell the instructor of copies that have an equal claim."""
    *others, last = (copy.path for copy in rivals)
    return (
        f"{', '.join(others)} and {last} differ, and {'any' if others[1:] else 'either'} could be "
        f"the {rivals[0].file} to grade. Keep only one."
    )


def _replaces(copy: FileCopy, other: FileCopy) -> bool:
    """Whether `copy` has all the written code of `other`, and more code or a better name."""
    if other.work.items() < copy.work.items():
        return True
    if not other.work.keys() <= copy.work.keys():
        return False
    if copy.is_backup_or_test != other.is_backup_or_test:
        return other.is_backup_or_test
    return _packed_from(copy, other)


def _packed_from(copy: FileCopy, other: FileCopy) -> bool:
    """Whether `other` is in an archive that was made from, or unpacked to, the folder of `copy`."""
    endings = "|".join(map(re.escape, names.ARCHIVES))
    match = re.fullmatch(rf"(?is)(.*/)?([^/]*?)(?:{endings})/(.+)", other.path)
    if not match:
        return False
    beside, stem, inside = match.groups("")
    return copy.path == f"{beside}{stem}/{inside}" or (
        "/" in inside and copy.path == beside + inside
    )
