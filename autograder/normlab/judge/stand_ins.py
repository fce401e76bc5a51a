"""Run the reference's functions and operations for student code, on arguments that may be anything.

Only numbers and the bare name of an error go back, and the work that calls can cause is bounded.
"""

import inspect
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from ..kit.key import Key, Reference
from ..worker.protocol import TRUE_VALUE
from .versions import Version

MAX_RESULT = 1 << 22  # entries of any array that the arguments could be combined into
MAX_ENTRIES = 2_000_000  # of all arguments and outputs together, since caches hold on to them
MAX_WHOLE_NUMBER = 32  # a stride or a padding, but not a seed
MAX_ITEMS = 16
SECONDS = 1.0


class StandIns:
    """Answers the calls that one version of a submission makes. With no reference, it refuses."""

    def __init__(self, key: Key, version: Version, settings: Mapping[str, str]) -> None:
        self._key, self._version, self._settings = key, version, settings
        self._subjects = {subject.name: subject for subject in version.stand_ins}
        self._caches: list[object] = []
        self._entries, self._seconds = 0, 0.0

    @cached_property
    def _reference(self) -> Reference | None:
        return self._key.reference()

    def answer(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, object]:
        if self._reference is None:
            return {"refused": "it does not pass its own checks"}
        try:
            if name == TRUE_VALUE:
                return {"value": self._true_value(*args), "options": {}}
            subject = self._subjects[name]
            function = self._reference.runner.find(subject.file, subject.name)
            bound = inspect.signature(function).bind(*args, **kwargs).args if kwargs else args
            given = subject.stand_in_arguments(list(map(self._vet, bound)), self._settings)
            self._expect_small([arg for arg in given if isinstance(arg, np.ndarray)])
            options = dict(given[-1]) if given and isinstance(given[-1], dict) else {}
            value = self._call(function, given)
        except Exception as error:
            shapes = [arg.shape for arg in args[:5] if isinstance(arg, np.ndarray)]
            return {"refused": f"{type(error).__name__}, with arrays of shapes {shapes}"}
        if getattr(subject, "backward", ""):
            self._caches.append(value[-1])
            value = [*value[:-1], {"cache number": len(self._caches) - 1}]
        after = given[-1] if options and isinstance(given[-1], dict) else {}
        return {
            "value": value,
            "options": {k: v for k, v in after.items() if v is not options.get(k)},
        }

    def _true_value(self, name: str, variables: dict[str, object]) -> object:
        recipe, self._entries = self._version.recipes[name], 0  # nothing of the last one is kept
        given = {each: self._vet(variables[each]) for each in recipe.variables}
        self._expect_small([each for each in given.values() if isinstance(each, np.ndarray)])
        return self._call(recipe.follow, [given])

    def _call(self, function: Callable[..., Any], args: list[object]) -> Any:
        start = time.thread_time()
        try:
            with _until(start + SECONDS - self._seconds):
                return function(*args)
        finally:
            self._seconds += time.thread_time() - start

    def _vet(self, value: object, key: str = "") -> object:
        """A copy of the value with only what a function of arrays can use, or an error."""
        if isinstance(value, dict):
            if "cache number" in value:
                return self._caches[value["cache number"]]
            plain = [k for k, v in value.items() if not isinstance(v, dict | list)]
            return {k: self._vet(value[k], k) for k in plain[:MAX_ITEMS]}
        if isinstance(value, list) and len(value) <= MAX_ITEMS:
            return tuple(map(self._vet, value))
        if isinstance(value, np.ndarray) and value.size:
            self._entries += value.size + 100
            if self._entries > MAX_ENTRIES:
                raise MemoryError
            return value.copy()
        if isinstance(value, int) and abs(value) > MAX_WHOLE_NUMBER and key != "seed":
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
