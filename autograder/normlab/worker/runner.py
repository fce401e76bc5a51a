"""Carry out the judge's requests on one package. The same class runs students and the reference.

What student code makes can be of any type, so this module has more `Any` than others.
"""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from .autograd import Graph
from .edge import fixed_draws
from .loader import Package
from .protocol import (
    Call,
    Get,
    Load,
    Method,
    Outline,
    Ref,
    Repeat,
    Request,
    Rng,
    Set,
    Signature,
    Value,
)


class Runner:
    def __init__(self, package: Package) -> None:
        self.package, self.edge = package, package.edge
        self._slots: dict[int, dict[str, Any]] = {}

    def perform(self, request: Request) -> object:
        with self.edge.running(request):
            return self.edge.outward(self._perform(request))

    def _perform(self, request: Request) -> object:
        match request:
            case Call():
                return self._call(self.find(request.file, request.name), request)
            case Method():
                return self._method(request)
            case Repeat():
                return self._repeat(request)
            case Get(target):
                return _with_text_keys(self._follow(target))
            case Set(target, values):
                for step, value in values.items():
                    _assign(self._follow(target), step, self._argument(value))
                return None
            case Outline(target):
                return self._outline(target)
            case Signature(file, name):
                return list(inspect.signature(self.find(file, name)).parameters)
            case Load(file):
                return self.package.file(file) is not None

    def find(self, file: str, name: str) -> Any:
        """A function or a class. See Subject for a name with a dot or with parentheses."""
        if name.endswith("()"):
            return self.find(file, name.removesuffix("()"))()
        module, (first, *rest) = self.package.file(file), name.split(".")
        try:
            return reduce(getattr, rest, (vars(module) if module else {})[first])
        except (KeyError, AttributeError):
            raise NotImplementedError(f"{file} has no {name}") from None

    def _call(self, function: Callable[..., Any], request: Call | Method) -> dict[str, Any]:
        """Call on copies of the arguments, and see which of the copies have changed afterwards."""
        args = [self._argument(arg) for arg in request.args]
        kwargs = {name: self._argument(value) for name, value in request.kwargs.items()}
        graph = request.autograd and Graph(request.autograd)
        value = graph.call(function, args, kwargs) if graph else function(*args, **kwargs)
        kept = {"result": value, "args": args, "call": (function, request), "graph": graph}
        self._slots[request.slot] = kept
        if request.send == "nothing":
            value = None
        elif request.send == "first" and isinstance(value, (tuple, list)) and len(value) > 1:
            value = [*value[:-1], None if value[-1] is None else f"<{type(value[-1]).__name__}>"]
        elif isinstance(value, tuple):
            value = tuple(map(_with_text_keys, value))
        pairs = zip(request.args, map(self.edge.outward, args), strict=True)
        reply = {"value": value, "changed": [i for i, pair in enumerate(pairs) if _changed(*pair)]}
        if isinstance(watched := getattr(function, "__self__", None), Graph):
            graph = watched
        if graph and graph.borrowed:
            reply["borrowed"] = graph.borrowed
        if args and isinstance(args[-1], dict) and request.send == "first":
            reply["options"] = {k: plain(v) for k, v in self.edge.outward(args[-1]).items()}
        return reply

    def _method(self, request: Method) -> dict[str, Any]:
        method = getattr(self._follow(request.target), request.name)
        if request.watch is None:
            return self._call(method, request)
        watched = self.edge.outward(self._follow(request.watch))
        before = {key: np.array(array) for key, array in watched.items()}
        reply = self._call(method, request)
        after = self.edge.outward(self._follow(request.watch))
        reply["changed"] += [key for key in before if _changed(before[key], after.get(key))]
        return reply

    def _repeat(self, request: Repeat) -> list[np.ndarray] | None:
        """None if the results differ in shape. A generator goes on from call to call."""
        function, call = self._follow(request.call)
        generator = np.random.default_rng(request.seed)

        def fresh(value: Value) -> Any:
            return generator if isinstance(value, Rng) else self._argument(value)

        results = []
        with fixed_draws(request.seed):
            for _ in range(request.times):
                kwargs = {name: fresh(value) for name, value in call.kwargs.items()}
                value = self.edge.outward(function(*map(fresh, call.args), **kwargs))
                is_several = request.outputs > 1 or call.send == "first"
                items = value[: request.outputs] if is_several else [value]
                results.append([np.array(item) for item in items])  # it may reuse its array
        try:
            return [np.stack(output) for output in zip(*results, strict=True)]
        except ValueError:
            return None

    def _outline(self, target: Ref) -> object:
        try:
            found = self._follow(target)
        except AttributeError:
            return None
        if isinstance(found, dict):
            return {str(key): getattr(value, "shape", ()) for key, value in found.items()}
        return len(set(map(id, found))) if isinstance(found, list | tuple) else None

    def _follow(self, ref: Ref) -> Any:
        found: Any = self._slots[ref.slot]
        for step in ref.path:
            is_attribute = isinstance(step, str) and step.startswith(".")
            found = getattr(found, str(step)[1:]) if is_attribute else found[step]
        return found

    def _argument(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            return self.edge.inward(value.copy())
        if kind is str:  # so that `mode is "train"` holds, as it does for a literal
            return sys.intern(value)
        if kind is Ref:
            return self._follow(value)
        if kind is Rng:
            return np.random.default_rng(value.seed)
        if isinstance(value, dict):
            return {key: self._argument(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return kind(map(self._argument, value))
        return self.edge.inward(value)


def _with_text_keys(value: object) -> object:
    """A message cannot hold a key such as ("W", 0), so the judge knows it by its text."""
    if isinstance(value, dict) and any(isinstance(key, tuple) for key in value):
        return {str(key): item for key, item in value.items()}
    return value


def _assign(target: Any, step: str, value: object) -> None:
    if step == "...":
        getattr(target, "detach", lambda: target)()[...] = value  # autograd guards a parameter
    elif step.startswith("."):
        setattr(target, step[1:], value)
    else:
        target[next((key for key in target if str(key) == step), step)] = value


def plain(value: object) -> object:
    """Numbers and text as they are now. Anything else is the code's own, and is only named."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        return value.copy()
    if value is None or isinstance(value, (np.number, int, float, str)):
        return value
    return f"<{type(value).__name__}>"


def _changed(before: object, after: object) -> bool:
    if isinstance(before, np.ndarray):
        after = np.asarray(after)
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, list) and isinstance(after, list):
        return len(before) != len(after) or any(map(_changed, before, after))
    return isinstance(before, (int, float)) and before != after
