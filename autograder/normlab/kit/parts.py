"""A part is some checks, and the points that they share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

from ..errors import UserError
from ..source.calls import top_level
from .check import Check
from .subject import Subject

CORNERS = 1 / 3  # the most of a part's points that its corner checks hold together


class Weight(NamedTuple):
    """All that a check's share of the points depends on."""

    weight: float
    essential: bool


@dataclass(frozen=True, eq=False)
class Part:
    """What a course grades, leaves as practice, gives as finished code or leaves out.

    Attributes:
        core: whether it is graded when neither --part nor a course file chooses.
        given: whether students get it as finished code, unless a course grades it.
        withheld: in a handout, the weights of the hidden checks, which are not among `checks`.
    """

    name: str
    title: str
    points: float
    checks: Sequence[Check]
    _: KW_ONLY
    core: bool = False
    given: bool = False
    withheld: Sequence[Weight] = ()

    def __post_init__(self) -> None:
        names = [check.name for check in self.checks]
        if not names:
            raise UserError(f"the part {self.name} has no checks, so any code would pass it.")
        if len(set(names)) < len(names):
            raise UserError(f"two checks of the part {self.name} have one name. Give one a `name`.")

    def check_id(self, check: Check) -> str:
        return f"{self.name}.{check.name}"

    @cached_property
    def essential(self) -> list[Check]:
        """The checks on ordinary inputs. If no visible check is marked so, every visible one is."""
        if any(check.essential and not check.hidden for check in self.checks):
            return [check for check in self.checks if check.essential]
        return [check for check in self.checks if check.essential or not check.hidden]

    @cached_property
    def weights(self) -> list[float]:
        """The weights of `checks` and then of `withheld`. Corners are scaled to fit CORNERS."""
        every = [*(Weight(c.weight, c in self.essential) for c in self.checks), *self.withheld]
        essential = sum(each.weight for each in every if each.essential)
        corners = sum(each.weight for each in every) - essential
        allowed = essential * CORNERS / (1 - CORNERS)
        scale = allowed / corners if corners > allowed else 1
        return [each.weight * (1 if each.essential else scale) for each in every]

    @property
    def subjects(self) -> list[Subject]:
        return list(dict.fromkeys(check.subject for check in self.checks))

    @property
    def definitions(self) -> dict[str, str]:
        """The file of each function or class that students write for this part."""
        return {top_level(subject.name): subject.file for subject in self.subjects}
