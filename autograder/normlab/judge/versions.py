"""A submission as it is judged for one part, with other parts' faults put right."""

from dataclasses import dataclass, field
from functools import cached_property

from ..kit.subject import Subject
from ..worker.protocol import Row
from .operations import Recipe


@dataclass(frozen=True)
class Version:
    """Versions add up with +. The empty one is the code as it was handed in.

    Attributes:
        stand_ins: the functions whose calls the reference answers.
        rows: new text for some lines. Of two for one line, the later counts.
        true_values: those that the new lines ask the judge for.
        notes: tell the student which parts pay for the lines that were changed.
    """

    stand_ins: tuple[Subject, ...] = ()
    rows: tuple[Row, ...] = ()
    true_values: tuple[Recipe, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)

    def __add__(self, other: "Version") -> "Version":
        return Version(
            self.stand_ins + other.stand_ins,
            self.rows + other.rows,
            self.true_values + other.true_values,
            self.notes + other.notes,
        )

    @cached_property
    def supplies(self) -> frozenset[object]:
        """What a worker can learn of the reference while it runs this version."""
        return frozenset((*self.stand_ins, *self.true_values))

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return {recipe.name: recipe for recipe in self.true_values}


HANDED_IN = Version()
