"""A part is some checks, and the points that they share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from ..errors import UserError
from .check import Check
from .subject import Subject


@dataclass(frozen=True, eq=False)
class Part:
    """What a course grades, leaves as practice, gives as finished code or leaves out.

    Attributes:
        core: whether it is graded when neither --part nor a course file chooses.
        given: whether students get it as finished code, unless a course grades it.
    """

    name: str
    title: str
    points: float
    checks: Sequence[Check]
    _: KW_ONLY
    core: bool = False
    given: bool = False

    def __post_init__(self) -> None:
        names = [check.name for check in self.checks]
        if not names:
            raise UserError(f"the part {self.name} has no checks, so any code would pass it.")
        if len(set(names)) < len(names):
            raise UserError(f"two checks of the part {self.name} have one name. Give one a `name`.")

    def check_id(self, check: Check) -> str:
        return f"{self.name}.{check.name}"

    @property
    def essential(self) -> list[Check]:
        """The checks on ordinary inputs. The others try corners. If none is marked, all count."""
        return [check for check in self.checks if check.essential] or list(self.checks)

    @property
    def subjects(self) -> list[Subject]:
        return list(dict.fromkeys(check.subject for check in self.checks))

    @property
    def definitions(self) -> dict[str, str]:
        """The file of each function or class that students write for this part."""
        return {subject.name: subject.file for subject in self.subjects}
