"""One student's code, as intake hands it to the judge."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import lru_cache

CONFLICT_MARKER = re.compile(r"(?m)^[ \t]*(<{7}|>{7})(?!\S)")


@dataclass(frozen=True)
class Submission:
    """The Python files that student code may import.

    Attributes:
        sources: text by POSIX path, relative to the folder that holds the code. The graded
            files go by the names that the kit gives them, whatever the student called them.
        origins: for each graded file, where it was in what the student handed in.
        set_aside: for a graded file, the text by path of each other version that was passed over.
        supplied: the paths of the sources that the grader has added.
    """

    sources: dict[str, str]
    origins: dict[str, str] = field(default_factory=dict)
    set_aside: dict[str, dict[str, str]] = field(default_factory=dict)
    supplied: list[str] = field(default_factory=list)

    def digest(self) -> str:
        """Changes whenever anything that decides the score changes."""
        versions = sorted(text for copies in self.set_aside.values() for text in copies.values())
        content = [*sorted(self.sources.items()), *versions]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def path_of(self, file: str) -> str | None:
        """Where a file of this name is, in whichever folder."""
        paths = [path for path in self.sources if path.rpartition("/")[2] == file]
        return min(paths, key=_nesting, default=None)

    def file_of(self, definition: str, file: str) -> str:
        """The source that has a function or a class: the kit's `file`, unless only another has."""
        own, definition = self.path_of(file), _top_level(definition)
        if own and definition in _definitions(self.sources[own]):
            return own
        others = [path for path, text in self.sources.items() if definition in _definitions(text)]
        if own and re.search(
            rf"(?m)^(?:{definition} *=|from .*\b{definition}\b)", self.sources[own]
        ):
            return own
        return min(others, key=_nesting, default=own or file)

    def conflict(self, path: str, definition: str) -> int | None:
        """The line of a merge-conflict marker in or around a function or a class, if any."""
        text, definition = self.sources.get(path, ""), _top_level(definition)
        # A definition ends with the last indented line before the next one.
        lines = rf"(?m)^(?:def|class) +{definition}\b.*(?:(?:\n(?!def |class ).*)*\n[ \t]+\S)?"
        for found in list(re.finditer(lines, text))[-1:]:
            earlier = list(CONFLICT_MARKER.finditer(text, 0, found.start()))
            is_open = earlier and "<" in earlier[-1][1]
            if marker := earlier[-1] if is_open else CONFLICT_MARKER.search(text, *found.span()):
                return text.count("\n", 0, marker.start()) + 1
        return None

    def own_name(self, path: str) -> str:
        """One of the sources' paths, with the name that the student gave the file."""
        folder, slash, file = path.rpartition("/")
        return folder + slash + self.origins.get(file, file).rpartition("/")[2]


def _top_level(definition: str) -> str:
    return definition.partition(".")[0].partition("(")[0]


@lru_cache(maxsize=64)
def _definitions(text: str) -> frozenset[str]:
    """The names of a file's top-level functions and classes."""
    return frozenset(re.findall(r"\n(?:def|class) +(\w+)", "\n" + text))


def _nesting(path: str) -> tuple[int, int, str]:
    return path.count("/"), len(path), path
