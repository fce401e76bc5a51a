"""What an instructor chooses: the kit, what becomes of each part, the points and the policies."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import edition
from ..errors import UserError, require_known
from ..kit import Kit, builtin
from ..result import points
from ..sandbox.limits import Limits

if TYPE_CHECKING:
    from ..kit.parts import Part

FORMAT = 2
# These are stored only when set, so a course that was stored without them has not changed.
OPTIONAL_KEYS = ("bonus", "max_attempts", "term")

GRADED, PRACTICE, GIVEN, LEFT_OUT = "graded", "practice", "given", "left out"


@dataclass(frozen=True)
class Course:
    """One use of a kit. docs/course-file.md explains each choice.

    Attributes:
        parts: the points of each graded part, bonus or not. If empty, the kit's core parts.
        questions: the points of each graded question.
        title: if empty, the kit's.
        due: a date or time in ISO form, any other text, or empty.
        ungraded: PRACTICE, GIVEN or LEFT_OUT, for the parts where the course says which.
        waived: the ids of the checks and mistakes that cost nothing.
        settings: a value for each of the kit's own settings. Those not given take its default.
        late_table: the course file's [late], with its dates in ISO form.
        compare_with: a folder of earlier work, to search for copies.
        term: the term file, whose assignments share slip days.
        assigned: the parts that the course file grades, even after `only` has chosen others.
        bonus: the graded parts that add to the score, and not to the maximum.
        max_attempts: how many of a student's submissions Gradescope grades. None is no limit.
    """

    parts: dict[str, float] = field(default_factory=dict)
    questions: dict[str, float] = field(default_factory=dict)
    limits: Limits = Limits()
    kit: Kit = field(default_factory=builtin)
    title: str = ""
    due: str = ""
    ungraded: dict[str, str] = field(default_factory=dict)
    left_out_questions: frozenset[str] = frozenset()
    waived: frozenset[str] = frozenset()
    settings: dict[str, str] = field(default_factory=dict)
    late_table: dict[str, Any] = field(default_factory=dict)
    hide_results: bool = False
    compare_with: Path | None = None
    term: Path | None = None
    assigned: tuple[str, ...] = ()
    bonus: frozenset[str] = frozenset()
    max_attempts: int | None = None

    def __post_init__(self) -> None:
        defaults = {name: allowed[0] for name, allowed in self.kit.settings.items()}
        object.__setattr__(self, "parts", self.parts or core_parts(self.kit))
        object.__setattr__(self, "assigned", tuple(self.assigned or self.parts))
        object.__setattr__(self, "title", self.title or self.kit.title)
        object.__setattr__(self, "settings", defaults | self.settings)

    def role(self, part: str) -> str:
        """GRADED, PRACTICE, GIVEN or LEFT_OUT."""
        if part in self.parts:
            return GRADED
        return self.ungraded.get(part, GIVEN if self.kit.parts[part].given else PRACTICE)

    @property
    def practice(self) -> tuple[str, ...]:
        """The parts that students may write and check, for no points."""
        return self._with_role(PRACTICE)

    @property
    def given(self) -> tuple[str, ...]:
        """The parts that students get as finished code."""
        return self._with_role(GIVEN)

    @property
    def left_out(self) -> tuple[str, ...]:
        """The parts that students never see."""
        return self._with_role(LEFT_OUT)

    @property
    def paying(self) -> "list[Part]":
        """The parts that can lose points. A fault is charged to the first of them that runs it."""
        assigned = [name for name in self.kit.parts if name in self.assigned]
        others = [name for name in self.kit.parts if name in self.parts and name not in assigned]
        return [self.kit.parts[name] for name in assigned + others if self.parts.get(name) != 0]

    @property
    def max_score(self) -> float:
        """Full marks for code."""
        return points(sum(worth for name, worth in self.parts.items() if name not in self.bonus))

    @property
    def best_score(self) -> float:
        """Full marks for code, and every bonus."""
        return points(sum(self.parts.values()))

    def only(self, names: Sequence[str]) -> "Course":
        """The same course with just these parts graded, or "all". No names leaves it as it is."""
        absent = self.left_out if edition.HANDOUT else ()
        known = [name for name in self.kit.parts if name not in absent]
        for name in names:
            require_known(name, [*known, "all"], "part")
        parts = {
            name: self.parts.get(name, self.kit.parts[name].points)
            for name in known
            if name in names or "all" in names
        }
        return replace(self, parts=parts) if names else self

    def plain(self) -> "Course":
        """A course that grades every part of the same kit, with no waiver or setting."""
        return Course(kit=self.kit, limits=self.limits).only(["all"])

    def public(self) -> "Course":
        """The same course without its kit's hidden checks."""
        return replace(self, kit=replace(self.kit, public=True))

    def released(self) -> "Course":
        """The course for a handout or a Gradescope zip: it names no student and no local folder."""
        return replace(self, kit=builtin(), late_table={}, compare_with=None, term=None)

    def dumps(self, folder: Path = Path("/")) -> str:
        """As JSON. Paths are relative to `folder`, so that they can be moved along with it."""
        own_kit = None if self.kit == builtin() else self.kit.root
        record = vars(self) | {
            "limits": asdict(self.limits),
            "kit": _relative(own_kit, folder),
            "left_out_questions": sorted(self.left_out_questions),
            "waived": sorted(self.waived),
            "compare_with": _relative(self.compare_with, folder),
            "bonus": sorted(self.bonus),
            "term": _relative(self.term, folder),
        }
        record = {key: value for key, value in record.items() if value or key not in OPTIONAL_KEYS}
        return json.dumps({"format": FORMAT} | record, indent=1)

    @classmethod
    def loads(cls, text: str, folder: Path = Path("/")) -> "Course":
        """Read what `dumps` wrote. A key that an older normlab did not write gets its default."""
        record = json.loads(text)
        if record.pop("format") > FORMAT:
            raise UserError("this course was saved by a newer normlab. Upgrade this one.")
        record["limits"] = Limits(**record["limits"])
        for name in "left_out_questions", "waived", "bonus":
            record[name] = frozenset(record.get(name, ()))
        if kit := record.pop("kit", None):
            record["kit"] = Kit((folder.resolve() / kit).resolve())
        for name in "compare_with", "term":
            if path := record.pop(name, None):
                record[name] = (folder.resolve() / path).resolve()
        return cls(**record)

    def _with_role(self, role: str) -> tuple[str, ...]:
        return tuple(name for name in self.kit.parts if self.role(name) == role)


def core_parts(kit: Kit) -> dict[str, float]:
    """What is graded unless a course chooses. A kit that marks no part as core grades them all."""
    core = [part for part in kit.parts.values() if part.core]
    written = [part for part in kit.parts.values() if not part.given]
    return {part.name: part.points for part in core or written}


def _relative(path: Path | None, folder: Path) -> str | None:
    if path is None:
        return None
    if path.anchor != folder.resolve().anchor:  # on another of Windows' drives
        return str(path)
    return os.path.relpath(path, folder.resolve())
