"""The entries of a catalogue: mistakes, and work that is different but right."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from .edits import Edit


class Change:
    """One way to depart from the reference, and the forms that it takes.

    Args:
        id: lower-case words joined by hyphens. Results and course files refer to it.
        summary: what it is, in one line.
        hint: shown to the student. It must never give the code.
        forms: edits, or lists of edits. Each edit by itself makes the whole change.
        keep_numbers: whether a handout stores its whole arrays, and not just their fingerprints.
    """

    kind: ClassVar[Literal["mistake", "convention", "style"]]

    def __init__(
        self,
        id: str,
        summary: str,
        hint: str,
        *forms: Edit | Iterable[Edit],
        keep_numbers: bool = False,
    ) -> None:
        self.id, self.summary, self.hint, self.keep_numbers = id, summary, hint, keep_numbers
        self.edits = flatten(id, forms)


class Mistake(Change):
    """Wrong work. A student whose numbers match it is told its summary and its hint."""

    kind = "mistake"


class Convention(Change):
    """Right work that gives other numbers. It gets full marks, and its hint as a note."""

    kind = "convention"


class Style(Change):
    """Right work that gives the same numbers. `verify` proves that it gets full marks."""

    kind = "style"

    def __init__(self, id: str, summary: str, *forms: Edit | Iterable[Edit]) -> None:
        super().__init__(id, summary, "", *forms)


def flatten(id: str, forms: Iterable[Edit | Iterable[Edit]]) -> list[Edit]:
    """One list of edits, from any mixture of edits and lists of edits."""
    edits: list[Edit] = []
    for form in forms:
        edits += [form] if isinstance(form, Edit) else form
    if not edits or not all(isinstance(edit, Edit) for edit in edits):
        raise TypeError(f"the forms of {id} have to be one or more edits")
    return edits
