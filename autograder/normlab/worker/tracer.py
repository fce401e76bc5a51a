"""What traced code calls as it runs. normlab/diagnosis/instrument.py writes those calls into it.

An array is followed by its identity, so it keeps its history through caches, dicts and helpers.
A tensor counts as an array.
A *site* is a numbered expression of the source, and each time that it runs is one of its *turns*.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, TypeVar

import numpy as np

from .arrays import entries, in_place_of, is_array, is_tensor
from .edge import Edge
from .protocol import EVERY_TURN, Swap
from .summary import Number, Summary, direction, is_integer, is_number, summarise

T = TypeVar("T")

GIVEN = -1  # the site of a value that no traced expression made
MAX_VALUES = 2000
MAX_SOURCES = 40
MAX_TURNS = 12  # of one site that are told apart. The last stands for all the later ones too.
MAX_FOLLOWED = 100_000  # objects


class OutOfSteps(BaseException):
    """No `except Exception` in student code catches this."""


class Hook:
    """Runs one experiment. It counts statements, so that an endless loop costs a bounded time.

    Attributes:
        candidate: which of the edits that were compiled together is in force.
        edge: that of the code which is running.
        is_starting: whether the present request has yet to run a statement.
    """

    def __init__(self, max_steps: int, candidate: int = -1, swaps: Sequence[Swap] = ()) -> None:
        self.steps, self._max_steps, self.candidate = 0, max_steps, candidate
        self.edge, self.is_starting = Edge(), True
        self._swaps = {swap.site: swap for swap in swaps}
        self._turns: Counter[int] = Counter()

    def at(self, statement: int) -> None:
        self.steps += 1
        if self.steps > self._max_steps:
            raise OutOfSteps

    def mark(self) -> int:
        return 0

    def read(self, site: int, value: T) -> T:
        return value

    def made(self, site: int, mark: int, value: T) -> T:
        return value

    def skips(self, site: int) -> list[None]:
        """Whether a value that is about to be swapped is not to be worked out."""
        return [None] if self._is_due(site) and self._swaps[site].skips else []

    def named(self, site: int, value: Any) -> Any:
        """What is assigned or returned at a site."""
        if self._is_due(site):
            true = self._swaps[site].value
            value = in_place_of(value, true) if is_tensor(value) else self.edge.inward(copy(true))
        self._turns[site] += 1
        return value

    def filled(self, site: int, statement: int, array: Any) -> None:
        """A statement has assigned to a part of something."""
        if self._is_due(site):
            entries(array)[...] = self._swaps[site].value
        self._turns[site] += 1

    def wrote(self, site: int, statement: int, value: object) -> None:
        """A statement such as `p -= step` has run. An optimiser's result is the tensor itself."""
        if self._is_due(site) and is_tensor(value):
            true = self._swaps[site].value
            if np.shape(true) == entries(value).shape:
                entries(value)[...] = true

    def _is_due(self, site: int) -> bool:
        return site in self._swaps and self._swaps[site].turn in (self._turns[site], EVERY_TURN)


class Tracer(Hook):
    """Records each value that the code computes, and the values that it was computed from.

    Attributes:
        sites, sources, summaries, values: of each value, by its number.
        assignments: the turn in which each site of an assignment last got each value.
        kinds: "array", "float", "int" or the name of another type, for each site.
        ran: the statements that ran, in the order of their first run.
        entry: the first statement of the last request that ran any.
        arrays: how often each site has given an array of floats.
        has_tensors, has_graph: whether any value was a tensor, and one that autograd follows.
    """

    def __init__(self, max_steps: int, swaps: Sequence[Swap] = ()) -> None:
        super().__init__(max_steps, swaps=swaps)
        self.sites: list[int] = []
        self.sources: list[list[int]] = []
        self.summaries: list[Summary] = []
        self.values: list[Any] = []
        self.assignments: dict[tuple[int, int], int] = {}
        self.kinds: dict[int, str] = {}
        self.ran: dict[int, int] = {}
        self.arrays: Counter[int] = Counter()
        self.has_tensors = self.has_graph = False
        self.entry = 0
        self._operands: list[object] = []
        self._numbers: dict[int, int] = {}
        self._made_at: dict[int, list[int]] = {}
        self._overwritten: set[int] = set()
        self._alive: list[object] = []  # so that no identity is used twice

    @property
    def full(self) -> bool:
        return len(self.sites) >= MAX_VALUES or len(self._alive) >= MAX_FOLLOWED

    def finish(self) -> None:
        """Summarise the values that stand for many turns. Only their last is kept."""
        while self._overwritten:
            number = self._overwritten.pop()
            self.summaries[number] = summarise(self.values[number])

    def number(self, value: object) -> int | None:
        return self._numbers.get(id(value))

    def find(self, result: Number) -> int | None:
        """The value that a result is, or is a copy of."""
        if (number := self.number(result)) is not None or not is_number(result):
            return number
        summary = summarise(result)
        copies = (n for n, each in enumerate(self.summaries) if _is_same(each, summary))
        return max(copies, default=None)

    def at(self, statement: int) -> None:
        super().at(statement)
        self.ran[statement] = len(self._operands)
        if self.is_starting:
            self.entry, self.is_starting = statement, False

    def mark(self) -> int:
        return len(self._operands)

    def read(self, site: int, value: T) -> T:
        if not self.full:
            self._operands.append(value)
            self._note_kind(site, value)
            if isinstance(array := entries(value), np.ndarray) and array.dtype.kind == "f":
                self.arrays[site] += 1
        return value

    def made(self, site: int, mark: int, value: T) -> T:
        """An expression has its value, and the operands since the mark went into it."""
        operands = self._operands[mark:]
        del self._operands[mark:]
        is_tuple = type(value) is tuple
        # Several arrays may come in a list too, as from np.split, or as torch.max gives them.
        are_arrays = isinstance(value, list | tuple) and all(map(is_array, value[:8]))
        items: Any = value if is_tuple or are_arrays else [value]
        new = [item for item in items[:8] if is_number(item) and self.number(item) is None]
        if (is_tuple or is_tensor(value)) and items and self._has_changed(items[0]):
            new.insert(0, items[0])  # a layer, or a method such as mul_, has worked in place
        if new and not self.full and not _holds(operands, value):
            sources = self._sources(operands)
            for item in new:
                self._add(site, sources, item, len(new))
            for item in items[:8]:
                # What a layer keeps in its cache is its own affair: it stands or falls with out.
                if isinstance(item, tuple | list | dict):
                    self._remember(item, self._numbers[id(new[0])])
        return self.read(site, value)

    def named(self, site: int, value: Any) -> Any:
        value = super().named(site, value)
        self._note_kind(site, value)
        if not self.full and (is_number(value) or is_integer(value)):
            if is_integer(value) or self.number(value) is None:
                is_made = is_integer(value) or site in self._swaps
                self._add(site if is_made else GIVEN, [], value)
            self.assignments[site, self._numbers[id(value)]] = self._turns[site] - 1
            if is_integer(value):  # Equal integers are one object, so they cannot be followed.
                del self._numbers[id(value)]
        return value

    def filled(self, site: int, statement: int, array: Any) -> None:
        super().filled(site, statement, array)
        self._note_kind(site, array)
        if is_number(array) and not self.full:
            self.wrote(site, statement, array)
            self.assignments[site, self._numbers[id(array)]] = self._turns[site] - 1

    def wrote(self, site: int, statement: int, value: object) -> None:
        """A statement has changed a value in place, and so too any array that it is a view of."""
        super().wrote(site, statement, value)
        if is_number(value) and not self.full:
            owner = getattr(value, "_base" if is_tensor(value) else "base", None)
            for each in [owner, value] if self.number(owner) is not None else [value]:
                before = [each] if self.number(each) is not None else []
                sources = self._sources([*before, *self._operands[self.ran[statement] :]])
                self._add(site, sources, each)

    def _has_changed(self, value: Any) -> bool:
        if (number := self.number(value)) is None or not is_array(value):
            return False
        return not _is_same(self.summaries[number], summarise(value))

    def _note_kind(self, site: int, value: Any) -> None:
        if is_tensor(value):
            self.has_tensors = True
            self.has_graph |= value.requires_grad
        if is_array(value):
            self.kinds[site] = "array"
        elif isinstance(value, float | np.floating):
            self.kinds[site] = "float"
        elif is_integer(value):
            self.kinds[site] = "int"
        elif value is not None:
            self.kinds[site] = type(value).__name__

    def _sources(self, operands: list[object]) -> list[int]:
        found: dict[int, None] = {}
        for value, _ in zip(self._within(operands, 3), range(MAX_SOURCES), strict=False):
            if self.number(value) is None:
                self._add(GIVEN, [], value)
            found[self._numbers[id(value)]] = None
        return list(found)

    def _within(self, values: Any, depth: int) -> Iterator[object]:
        for value in values[:MAX_SOURCES]:
            if is_number(value) or self.number(value) is not None:
                yield value
            elif depth and isinstance(value, tuple | list):
                yield from self._within(value, depth - 1)

    def _add(self, site: int, sources: list[int], value: Any, per_turn: int = 1) -> None:
        earlier = self._made_at.setdefault(site, [])
        if site != GIVEN and len(earlier) >= MAX_TURNS * per_turn:
            earlier.append(number := earlier.pop(-per_turn))
            self.values[number] = entries(value)
            self._overwritten.add(number)
        else:
            earlier.append(number := len(self.sites))
            self.sites.append(site)
            self.sources.append(sources)
            self.summaries.append(summarise(value))
            self.values.append(copy(entries(value)))
        self._remember(value, number)

    def _remember(self, value: object, number: int) -> None:
        self._numbers[id(value)] = number
        self._alive.append(value)


def _is_same(one: Summary, other: Summary) -> bool:
    """Here nan equals nan."""
    return one == other or (math.isnan(one.skew) and repr(one) == repr(other))


def _holds(operands: list[object], value: object) -> bool:
    """Whether a value was only looked up in one of the operands, and not computed."""
    for operand in operands[:1]:
        if isinstance(operand, dict | list | tuple):
            items = operand.values() if isinstance(operand, dict) else operand
            return any(item is value for item in items)
    return False


class Nudge(Hook):
    """Moves the array at one site a little, along the direction that a Summary projects on.

    Attributes:
        distance, form: how far it was moved, and its form as in a Summary.
    """

    def __init__(self, max_steps: int, site: int, fraction: float) -> None:
        super().__init__(max_steps)
        self._site, self._fraction, self.distance, self.form = site, fraction, 0.0, 0.0

    def read(self, site: int, value: Any) -> Any:
        if site != self._site:
            return value
        self.form = summarise(value).form
        self.distance = self._fraction * (float(np.abs(array := entries(value)).max()) or 1.0)
        moved = array + self.distance * direction(array.size).reshape(array.shape)
        return in_place_of(value, moved) if is_tensor(value) else moved

    def made(self, site: int, mark: int, value: T) -> T:
        return self.read(site, value)
