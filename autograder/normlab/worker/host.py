"""One submission inside a worker: its loaded copies, and its exceptions put as data."""

import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from .arrays import is_array, is_tensor
from .edge import GRAPH, Edge
from .loader import Package, Unavailable, edge_for
from .numpy_versions import ARRAY_AS_NUMBER, needs_other_numpy
from .protocol import DEFER, TRUE_VALUE, Copy, Error, Frame, Request, rewritten
from .replay import Replayer
from .runner import Runner, plain

MAX_TEXT = 1000

AskJudge = Callable[[dict[str, object]], dict[str, Any]]


class Host:
    """Answers the judge's messages.

    Args:
        packages: names for the folder that holds the code, as import lines spell them.
        ask_judge: sends a message in the middle of a request, and waits for the answer.
    """

    def __init__(
        self,
        sources: dict[str, str],
        packages: Sequence[str],
        ask_judge: AskJudge,
        libraries: Sequence[str] = (),
    ) -> None:
        self._libraries, self._edge = libraries, edge_for(libraries)
        self._sources, self._packages, self._ask_judge = sources, packages, ask_judge
        self._calls = itertools.count()
        self._runners: dict[Copy, Replayer] = {}
        self._runner = self._runner_for(Copy())
        self._outdated: list[Frame] = []
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", ARRAY_AS_NUMBER)
        warnings.showwarning = self._note_outdated  # type: ignore[assignment]

    def answer(self, requests: list[Request], copy: Copy) -> dict[str, object]:
        """Perform the requests in order. An exception from one ends them all."""
        self._runner, self._outdated = self._runner_for(copy), []
        results = self._runner.perform(requests)
        return {"results": results, "outdated": self._outdated[:1]}

    def errors(self, error: BaseException) -> list[Error]:
        """An exception from answer, and then those of the statements skipped in loading."""
        skipped = self._runner.package.skipped[:20]
        return [describe(each, self._sources) for each in (error, *skipped)]

    def _note_outdated(
        self, message: object, category: object, filename: str, lineno: int, *rest: object
    ) -> None:
        """This numpy only warns of a statement that newer ones refuse."""
        if filename in self._sources and not self._outdated:
            self._outdated.append(Frame(filename, lineno))

    def _runner_for(self, copy: Copy) -> Replayer:
        if copy not in self._runners:
            stand_ins = {name: self._stand_in(name) for name in copy.stand_ins}
            for name, expression in copy.expressions:
                stand_ins[name] = eval(expression, {"torch": __import__("torch")})

            def replace(namespace: dict[str, object]) -> None:
                for name, function in stand_ins.items():
                    owner, _, method = name.partition(".")
                    if name in namespace:
                        namespace[name] = function
                    elif isinstance(found := namespace.get(owner), type):
                        setattr(found, method, staticmethod(function))

            sources = rewritten(self._sources, copy.rows)
            owners = {name.partition(".")[0] for name in stand_ins if "." in name}
            fallbacks: dict[str, Any] = {owner: type(owner, (), {}) for owner in owners}
            replace(fallbacks)
            fallbacks |= stand_ins | {DEFER: defer}
            package = Package(sources, self._packages, replace, fallbacks, self._libraries)
            self._runners[copy] = Replayer(Runner(package))
        return self._runners[copy]

    def _stand_in(self, name: str) -> Callable[..., object]:
        edge = self._edge

        def ask(args: Sequence[object], kwargs: dict[str, object]) -> dict[str, Any]:
            reply = self._ask_judge({"stand_in": name, "args": args, "kwargs": kwargs})
            if "refused" in reply:
                raise ValueError(f"{name} cannot work with these arguments: {reply['refused']}")
            return edge.inward(deepcopy(reply))  # The arrays of a message are read-only.

        def call(*args: Any, **kwargs: object) -> object:
            if name == TRUE_VALUE:
                args = args[0], numeric_variables(args[1], edge)
            (sent, named), number = edge.outward((args, kwargs)), next(self._calls)

            def gradients(douts: Sequence[object]) -> list[object]:
                return ask(sent, named | {GRAPH: [number, edge.outward(douts)]})["value"]

            graph = {GRAPH: [number, None]} if "torch" in self._libraries else {}
            reply = ask(sent, named | graph)
            if reply["options"]:
                options = next(a for a in (*args, *kwargs.values()) if isinstance(a, dict))
                options.update(reply["options"])
            value = tuple(reply["value"]) if isinstance(reply["value"], list) else reply["value"]
            return edge.connected(value, (args, kwargs), gradients)

        return call


def numeric_variables(variables: Mapping[str, object], edge: Edge) -> dict[str, object]:
    """Copies of a function's arrays, numbers and dicts of options, with those of its `self`."""

    def copy(value: Any) -> object:
        return value.clone() if is_tensor(value) else plain(value)

    attributes = edge.attributes(variables.get("self"))
    found: dict[str, object] = {}
    for name, value in [*variables.items(), *((f"self.{k}", v) for k, v in attributes.items())]:
        if isinstance(value, dict):
            found[name] = {key: copy(item) for key, item in value.items()}
        elif is_array(value) or isinstance(value, np.number | int | float):
            found[name] = copy(value)
    return found


class Deferred(Unavailable):
    """Takes the place of a value that could not be worked out. To test it is to use it too."""

    __bool__ = __eq__ = __ne__ = __len__ = __str__ = Unavailable._refuse


def defer(statement: Callable[[], object], name: str, count: int) -> object:
    """A statement's value or, if it crashes, one that crashes when it is used.

    Args:
        count: how many values the statement unpacks, if it does.
    """
    try:
        return statement()
    except Exception:
        deferred = type(name, (Deferred,), {})(RuntimeError(name))
        return [deferred] * count if count else deferred


def describe(error: BaseException, sources: dict[str, str]) -> Error:
    frames, trace, last = [], error.__traceback__, None
    while trace:
        if (path := trace.tb_frame.f_code.co_filename) in sources:
            frames.append(Frame(path, trace.tb_lineno))
            last = trace
        trace = trace.tb_next
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename in sources:
        text, frames = error.msg, [*frames[:-1], Frame(error.filename, error.lineno or 1)]
    kinds = [kind.__name__ for kind in type(error).__mro__ if not kind.__name__.startswith("_")]
    if "DefaultCPUAllocator" in text:  # how torch says it
        kinds.insert(0, "MemoryError")
    other = last is not None and needs_other_numpy(error, last, sources)
    return Error(kinds, text[:MAX_TEXT], frames[-3:], other)
