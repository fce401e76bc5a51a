"""Run the reference's functions and operations for student code, on arguments that may be anything.

Only numbers and the bare name of an error go back, and the work that calls can cause is bounded.
"""

import inspect
import math
import sys
import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..kit.draw import PUBLIC_SEED, Draw
from ..kit.key import Key, Reference
from ..kit.subject import Subject
from ..worker.edge import GRAPH, arrays_in, fixed_draws
from ..worker.protocol import TRUE_VALUE
from ..worker.runner import Runner
from .versions import Version

MAX_RESULT = 1 << 22  # entries of any array that the arguments could be combined into
MAX_ENTRIES = 2_000_000  # of all arguments and outputs together, since caches hold on to them
MAX_WHOLE_NUMBER = 32  # always allowed as a size; see _vet_all for larger ones
MAX_ITEMS = 16
SECONDS = 1.0

Place = tuple[object, ...]  # an argument's position, then the keys and indices within it
Prepared = tuple[Callable[..., Any], list[Any]]  # what to call, and its vetted arguments


class StandIns:
    """Answers the calls that one version of a submission makes. With no reference, it refuses."""

    def __init__(self, key: Key, version: Version, settings: Mapping[str, str]) -> None:
        self._key, self._version, self._settings = key, version, settings
        self._subjects = {subject.name: subject for subject in version.stand_ins}
        self._caches: list[object] = []
        self._copies: dict[int, np.ndarray] = {}  # of one call's arrays, by the id of each
        self._entries, self._seconds = 0, 0.0

    @cached_property
    def _reference(self) -> Reference | None:
        return self._key.reference()

    def answer(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, object]:
        if self._reference is None:
            return {"refused": "it does not pass its own checks"}
        runner, subject, self._copies = self._reference.runner, self._subjects.get(name), {}
        try:
            number, douts = kwargs.pop(GRAPH, (None, None))
            if name == TRUE_VALUE:
                function, given = self._true_value(*args)
            else:
                function, given = self._stand_in(runner, self._subjects[name], args, kwargs)
            # A call is made again for its gradients, and has to draw the same numbers then.
            draws = nullcontext() if number is None else fixed_draws(number)
            with runner.edge.running(given), draws:
                if douts is not None:
                    arrays = [self._copies.get(id(each)) for each in arrays_in([args, kwargs])]
                    asked = [function, given, arrays, self._vet_all(douts[:MAX_ITEMS], {})]
                    gradients = self._call(runner.edge.gradients, asked)
                    return {"value": runner.edge.outward(gradients), "options": {}}
                given = runner.edge.inward(given)
                options = dict(given[-1]) if given and isinstance(given[-1], dict) else {}
                value = self._call(function, given)
        except Exception as error:
            shapes = [arg.shape for arg in args[:5] if isinstance(arg, np.ndarray)]
            return {"refused": f"{type(error).__name__}, with arrays of shapes {shapes}"}
        if getattr(subject, "backward", ""):
            self._caches.append(value[-1])
            value = [*value[:-1], {"cache number": len(self._caches) - 1}]
        after = given[-1] if options and isinstance(given[-1], dict) else {}
        changed = {k: v for k, v in after.items() if v is not options.get(k)}
        return runner.edge.outward({"value": value, "options": changed})

    def _stand_in(
        self, runner: Runner, subject: Subject, args: list[Any], kwargs: dict[str, Any]
    ) -> Prepared:
        function = runner.find(subject.file, subject.name)
        bound = inspect.signature(function).bind(*args, **kwargs).args if kwargs else args
        vetted = self._vet_all(bound, _own_sizes(subject))
        given = subject.stand_in_arguments(vetted, self._settings)
        self._expect_small([arg for arg in given if isinstance(arg, np.ndarray)])
        return function, given

    def _true_value(self, name: str, variables: dict[str, object]) -> Prepared:
        recipe, self._entries = self._version.recipes[name], 0  # nothing of the last one is kept
        vetted = self._vet_all([variables[each] for each in recipe.variables], {})
        self._expect_small([each for each in vetted if isinstance(each, np.ndarray)])
        return recipe.follow, [dict(zip(recipe.variables, vetted, strict=True))]

    def _call(self, function: Callable[..., Any], args: list[object]) -> Any:
        start = time.thread_time()
        try:
            with _until(start + SECONDS - self._seconds):
                return function(*args)
        finally:
            self._seconds += time.thread_time() - start

    def _vet_all(self, values: Sequence[object], own_sizes: Mapping[Place, int]) -> list[object]:
        """Whole numbers stay whole up to twice what the kit passes in the same place.

        So do larger ones, if the largest array could gain an axis for each, and two for the
        largest, as it does from a padding.
        """
        large = {
            place: min(size, MAX_RESULT)
            for place, size in _sizes(values)
            if size > max(MAX_WHOLE_NUMBER, 2 * own_sizes.get(place, 0))
        }
        entries = max((each.size for each in values if isinstance(each, np.ndarray)), default=1)
        if entries * math.prod(large.values()) * max(large.values(), default=1) <= MAX_RESULT:
            large = {}
        return [self._vet(value, (i,), large) for i, value in enumerate(values)]

    def _vet(self, value: object, place: Place, too_large: Container[Place]) -> object:
        """A copy of the value with only what a function of arrays can use, or an error."""
        if isinstance(value, dict):
            if "cache number" in value:
                return self._caches[value["cache number"]]
            plain = [k for k, v in value.items() if not isinstance(v, dict | list)]
            return {k: self._vet(value[k], (*place, k), too_large) for k in plain[:MAX_ITEMS]}
        if isinstance(value, list) and len(value) <= MAX_ITEMS:
            return tuple(self._vet(item, (*place, i), too_large) for i, item in enumerate(value))
        if isinstance(value, np.ndarray) and value.size:
            self._entries += value.size + 100
            if self._entries > MAX_ENTRIES:
                raise MemoryError
            copy = self._copies[id(value)] = value.copy()
            return copy
        if isinstance(value, int) and place in too_large:
            return float(value)  # good for arithmetic, but not as a size
        if isinstance(value, str):
            return value[:20]
        if value is None or isinstance(value, int | float):
            return value
        raise TypeError

    def _expect_small(self, arrays: list[np.ndarray]) -> None:
        axes = max((array.ndim for array in arrays), default=0)
        shapes = [(1,) * (axes - array.ndim) + array.shape for array in arrays]
        broadcast = math.prod(map(max, zip(*shapes, strict=True)))
        outer = math.prod(sorted(array.size for array in arrays)[-2:])
        if max(broadcast, outer) > MAX_RESULT:
            raise MemoryError


def _sizes(value: object, place: Place = ()) -> Iterator[tuple[Place, int]]:
    """The magnitude of each whole number that could be a size."""
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "seed":
                yield from _sizes(item, (*place, key))
    elif isinstance(value, int | np.integer):
        yield place, abs(int(value))


@cache
def _own_sizes(subject: Subject) -> dict[Place, int]:
    """The largest whole number in each place of a function's own inputs."""
    calls = subject.inputs(Draw(PUBLIC_SEED, "")) if hasattr(subject, "inputs") else ()
    sizes = (pair for arguments in calls for pair in _sizes([*arguments.values()]))
    return dict(sorted(sizes, key=lambda pair: pair[1]))


@contextmanager
def _until(deadline: float) -> Iterator[None]:
    """Raise TimeoutError at the first call after this much of the thread's time."""

    def look(*event: object) -> None:
        if time.thread_time() > deadline:
            raise TimeoutError

    before = sys.gettrace()
    sys.settrace(look)
    try:
        yield
    finally:
        sys.settrace(before)
