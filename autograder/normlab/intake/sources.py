"""Pick the code from a student's files: one copy of each graded file, and what it may import."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import combinations

from ..errors import UserError
from ..submission import Submission
from . import names, tree
from .copies import FileCopy, choose, conflict, definitions
from .handin import StudentFiles
from .tree import MB
from .wanted import Wanted

MAX_SOURCE = 1 * MB
MAX_SOURCES = 16 * MB
MAX_MODULES = 1000
MAX_COPIES = 20

FRAMEWORK = re.compile(r"(?m)^(?:from|import) (torch|tensorflow|keras|jax)\b")
NUMPY = re.compile(r"\bnp\.|\bnumpy\.")


class NothingToGrade(UserError):
    """There are files, but no graded one. They may be another assignment's."""


def submission(handin: StudentFiles, wanted: Wanted) -> Submission:
    """Raises UserError if the work is missing or unreadable, or could be in either of two files."""
    if handin.refusal:
        raise handin.refusal
    search = _Search(handin, wanted)
    for file in wanted.files:
        search.look_for(file)
    sources: dict[str, str] = {}
    for folder in dict.fromkeys(copy.folder for copy in search.chosen.values()):
        sources |= search.helpers(folder)
    if search.conflicts:
        raise UserError(" ".join(dict.fromkeys(search.conflicts)))
    _require_work(handin, wanted, search.chosen)

    for file, copy in search.chosen.items():
        # A file's definitions may be in another graded file, where the judge will find them.
        if not (copy.renamed and wanted.file(copy.module)):
            subfolder = copy.path[len(copy.folder) : copy.path.rfind("/") + 1]
            sources[subfolder.lower() + file] = copy.text
    origins = {file: copy.path for file, copy in search.chosen.items()}
    return Submission(sources, origins, search.set_aside)


def _require_work(handin: StudentFiles, wanted: Wanted, chosen: dict[str, FileCopy]) -> None:
    # A file that could not be opened may hold missing work. An archive may also hold newer work.
    graded = [copy.path for copy in chosen.values()]
    is_complete = all(file in chosen and chosen[file].work for file in wanted.files)
    for path, error in handin.unopened.items():
        may_hold_work = names.may_hold_a_folder(path) or not is_complete
        if not chosen or (may_hold_work and not names.is_data_set(path, graded)):
            raise error
    if chosen:
        return
    *others, last = wanted.files
    missing = f"There is no {', '.join(others)} or {last}" if others else f"There is no {last}"
    if not handin.files:
        raise UserError(f"{missing}: the submission is empty.")
    more = f" and {len(handin.files) - 3} more" if len(handin.files) > 3 else ""
    raise NothingToGrade(f"{missing}, only {', '.join(list(handin.files)[:3])}{more}.")


class _Search:
    """The search through one student's Python files.

    Attributes:
        modules: each file's module name, by path.
        chosen: for each graded file, the copy to grade.
        set_aside: for each graded file, the text by path of written copies that were passed over.
        abandoned: the folders of the copies that were passed over.
        conflicts: a message for each set of files between which the instructor has to choose.
    """

    def __init__(self, handin: StudentFiles, wanted: Wanted) -> None:
        self.files, self.wanted = handin.files, wanted
        self.modules = {path: stem for path in self.files if (stem := names.module(path))}
        self.chosen: dict[str, FileCopy] = {}
        self.set_aside: dict[str, dict[str, str]] = {}
        self.abandoned: set[str] = set()
        self.conflicts: list[str] = []
        self._texts: dict[str, str] = {}
        self._source_bytes = 0

    def look_for(self, file: str) -> None:
        named = self._named(file)
        copies = named + self._renamed(file, named)
        if other_assignments := self.wanted.kit.layout.other_assignments:
            others = other_assignments([copy.path for copy in copies])
            copies = [copy for copy in copies if copy.path not in others] or copies
        if len(copies) > MAX_COPIES:
            raise UserError(f"There are over {MAX_COPIES} copies of {file}. Keep only one.")
        if not (copies := _without_additions(copies, self.conflicts)):
            return
        rivals = choose(copies, self.abandoned)
        best = self.chosen[file] = rivals[0]
        if len(rivals) > 1:
            self.conflicts.append(conflict(rivals))
        elif not self.wanted.file(best.module):
            _require_likeness(best)
        passed_over = [copy for copy in copies if copy is not best and copy.code != best.code]
        self.abandoned |= {copy.folder for copy in passed_over} - {copy.folder for copy in rivals}
        if texts := {copy.path: copy.text for copy in passed_over if copy.work}:
            self.set_aside[file] = texts

    def _named(self, file: str) -> list[FileCopy]:
        """The copies that go by the file's name."""
        paths = [path for path, stem in self.modules.items() if self.wanted.file(stem) == file]
        copies = [FileCopy(file, path, self._text(path), self.wanted) for path in paths]
        for copy in copies:
            if "\0" in copy.text:
                raise UserError(f"{copy.path} is not UTF-8 text. Save it as UTF-8.")
        # An optional file that has none of the graded definitions has that name by chance.
        if file in self.wanted.core or any(copy.defined for copy in copies):
            return copies
        return []

    def _renamed(self, file: str, named: list[FileCopy]) -> list[FileCopy]:
        """The files under any other name that have some of its definitions."""
        copies = [
            FileCopy(file, path, self._text(path), self.wanted)
            for path, defined in self._definitions.items()
            if self.wanted.file(self.modules[path]) is None and defined & self.wanted.files[file]
        ]
        if not named or (file not in self.wanted.core and not any(copy.work for copy in named)):
            copies += [
                FileCopy(file, other.path, other.text, self.wanted)
                for name in self.wanted.files.keys() - {file}
                for other in self._named(name)
                if definitions(other.text) & self.wanted.files[file]
            ]
        return [copy for copy in copies if not _is_for_another_framework(copy)]

    @cached_property
    def _definitions(self) -> dict[str, set[str]]:
        """The definitions of each file that is not named like a graded file, least nested first.

        The search stops at half of the limits, to leave room for the graded code.
        """
        found: dict[str, set[str]] = {}
        for path in sorted(self.modules, key=lambda path: path.count("/")):
            if 2 * self._source_bytes > MAX_SOURCES or 2 * len(self._texts) > MAX_MODULES:
                break
            if not self.wanted.file(self.modules[path]):
                with suppress(UserError):  # `helpers` raises the error if it matters.
                    found[path] = definitions(self._text(path))
        return found

    def helpers(self, folder: str) -> dict[str, str]:
        """The other modules that code in this folder can import."""
        elsewhere = tuple(other for other in self.abandoned if len(other) > len(folder))
        found: dict[str, list[str]] = {}
        for path, stem in self.modules.items():
            if path.startswith(folder) and not path.startswith(elsewhere):
                parts = [*path[len(folder) :].split("/")[:-1], stem]
                is_copy = self.wanted.file(stem) in self.chosen
                if is_copy and self.wanted.code_folder(path) == folder:
                    continue
                if all(map(str.isidentifier, parts)):
                    found.setdefault("/".join(parts) + ".py", []).append(path)
        helpers = {}
        for name, paths in found.items():
            if folder + name in paths:
                paths = [folder + name]
            if len({self._text(path) for path in paths}) > 1:
                self.conflicts.append(f"{' and '.join(paths)} differ. Keep only one {name}.")
            helpers[name] = self._text(paths[0])
        return helpers

    def _text(self, path: str) -> str:
        if path not in self._texts:
            data = tree.read(path, self.files[path], MAX_SOURCE)
            self._source_bytes += len(data)
            if self._source_bytes > MAX_SOURCES or len(self._texts) >= MAX_MODULES:
                raise UserError(
                    f"There is too much Python: the limit is {MAX_MODULES} files "
                    f"and {MAX_SOURCES // MB} MB. Leave out what the assignment does not need."
                )
            self._texts[path] = tree.text(data)
        return self._texts[path]


def _is_for_another_framework(copy: FileCopy) -> bool:
    """A file for another framework may well define the same names as the graded file."""
    if NUMPY.search(copy.text):
        return False
    return not set(FRAMEWORK.findall(copy.text)) <= set(copy.kit.libraries)


def _without_additions(copies: list[FileCopy], conflicts: list[str]) -> list[FileCopy]:
    """The copies that could be the graded file, less helper modules that only add to it."""
    if not (named := [copy for copy in copies if not copy.renamed]):
        return copies
    renamed = [copy for copy in copies if copy.renamed and copy.work]
    additions = [copy for copy in renamed if any(_adds_to(copy, own, renamed) for own in named)]
    for copy, other in combinations([copy for copy in additions if not copy.is_backup_or_test], 2):
        if any(copy.work[name] != other.work[name] for name in copy.work.keys() & other.work):
            conflicts.append(conflict([copy, other]))
    return named + [copy for copy in renamed if copy not in additions]


def _adds_to(copy: FileCopy, own: FileCopy, renamed: list[FileCopy]) -> bool:
    """Whether `own` imports `copy`, or lies beside it and has none of its definitions."""
    if own.imports(copy):
        return True
    in_use = own.work or any(map(own.imports, renamed))
    return bool(in_use) and copy.folder == own.folder and copy.defined.isdisjoint(own.defined)


def _require_likeness(copy: FileCopy) -> None:
    """A file under another name is graded only if it is plainly a version of the graded file."""
    if copy.is_test:
        reason = "looks like a test"
    elif len(copy.defined) == 1 < len(copy.kit.files[copy.file]):
        reason = f"has nothing else of {copy.file}"
    else:
        return
    raise UserError(
        f"{copy.path} defines {min(copy.defined)}, but {reason}. "
        f"If it is the work, rename it to {copy.file}."
    )
