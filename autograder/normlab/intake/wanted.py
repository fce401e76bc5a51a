"""All that intake knows of an assignment: the files and definitions to look for."""

import re
from dataclasses import dataclass

from ..course import Course
from ..kit import Kit


@dataclass(frozen=True)
class Wanted:
    """The files of a course's graded parts, and of the core parts that those build on.

    Attributes:
        files: for each file, the functions and classes to look for.
        core: the files that have a core part.
    """

    kit: Kit
    files: dict[str, set[str]]
    core: set[str]

    @classmethod
    def by(cls, course: Course) -> "Wanted":
        wanted = cls(course.kit, {}, set())
        for part in course.kit.parts.values():
            is_core = part.core and part.name not in (*course.given, *course.left_out)
            if is_core or part.name in course.parts:
                for name, file in part.definitions.items():
                    wanted.files.setdefault(file, set()).add(name)
            if is_core:
                wanted.core.update(part.definitions.values())
        return wanted

    def file(self, module: str) -> str | None:
        """The graded file that goes by this module name, in any letter case."""
        name = f"{module}.py".lower()
        return next((file for file in self.files if file.lower() == name), None)

    def code_folder(self, path: str) -> str:
        """The folder that a graded file's imports start from: empty, or ending in a slash."""
        folder = path[: path.rfind("/") + 1]
        for name in self.kit.layout.subfolders:
            if f"/{folder}".lower().endswith(f"/{name.lower()}/"):
                return folder[: -len(name) - 1]
        return folder

    def is_own_folder(self, name: str) -> bool:
        """Whether a folder of this name is part of one student's work, and so not a student."""
        layout = self.kit.layout
        numbered = re.fullmatch(r"(?i)(assignment|hw|homework)[ _-]?\d*", name)
        return bool(numbered) or name.lower() in (*layout.packages, *layout.subfolders, "notebooks")
