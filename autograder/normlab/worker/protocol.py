"""What the judge can ask of a worker, and the form in which an exception comes back.

Caches, models and other objects stay in the worker. The judge gives each call a slot number, and
later points at the call's result or arguments with a Ref. No request depends on an earlier reply
for its numbers, so a list of requests can be run again on other code.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

# What the changed lines of a Copy call: see worker/host.py.
TRUE_VALUE, DEFER = "_normlab_true_value", "_normlab_defer"

AUTOGRAD = "autograd"  # as a forbidden name, it stands for any gradient that autograd works out

Step = int | str  # an index, a key, or an attribute's name after a dot


@dataclass(frozen=True)
class Ref:
    """Something in the worker: a call's slot, and the way from there, starting at its "result"."""

    slot: int
    path: tuple[Step, ...]

    def at(self, *steps: Step) -> "Ref":
        return Ref(self.slot, (*self.path, *steps))


@dataclass(frozen=True)
class Rng:
    """An argument that arrives as np.random.default_rng(seed)."""

    seed: int


Plain: TypeAlias = np.ndarray | float | str | type[np.generic] | Ref | Rng | None
Value: TypeAlias = "Plain | Sequence[Value] | Mapping[str, Value]"


class Autograd(NamedTuple):
    """Make a call as worker/autograd.py does. Its slot then has a "graph".

    Attributes:
        tracked: the positions of the arguments whose tensors require grad.
        forbidden: the reply lists those of these functions of torch that ran.
    """

    tracked: Sequence[int]
    forbidden: Sequence[str]


class Call(NamedTuple):
    """Call a function or a class, that a file of the submission defines.

    Attributes:
        send: how much of the result to send back. "first" keeps the last of several, the cache.
    """

    slot: int
    file: str
    name: str
    args: Sequence[Value]
    kwargs: Mapping[str, Value]
    send: Literal["all", "first", "nothing"]
    autograd: Autograd | None = None


class Method(NamedTuple):
    """Call a method of an object.

    Attributes:
        watch: a dict of arrays. The reply lists those of its keys that the call overwrote.
    """

    slot: int
    target: Ref
    name: str
    args: Sequence[Value]
    kwargs: Mapping[str, Value]
    send: Literal["all", "first", "nothing"]
    watch: Ref | None = None
    autograd: Autograd | None = None


class Repeat(NamedTuple):
    """Make an earlier call many more times, and stack the results of each of its outputs.

    Attributes:
        seed: of np.random, for as long as this takes.
    """

    call: Ref
    times: int
    outputs: int
    seed: int


class Get(NamedTuple):
    target: Ref


class Set(NamedTuple):
    """Assign to several entries or attributes of an object. The step "..." is a whole array."""

    target: Ref
    values: Mapping[str, Value]


class Outline(NamedTuple):
    """The shapes in a dict, or how many distinct objects a list holds, without their contents."""

    target: Ref


class Signature(NamedTuple):
    """The names of a function's or a class's parameters."""

    file: str
    name: str


class Load(NamedTuple):
    file: str


Request = Call | Method | Repeat | Get | Set | Outline | Signature | Load


class Patch(NamedTuple):
    """Other source for the function that begins on a line."""

    path: str
    line: int
    text: str


class Row(NamedTuple):
    """Other text for one line."""

    path: str
    line: int
    text: str


class Copy(NamedTuple):
    """The submission loaded afresh, with some lines changed and some calls sent to the judge.

    Attributes:
        stand_ins: the functions whose calls the judge answers.
        expressions: the name and the Subject.stand_in of each function that needs no judge.
    """

    stand_ins: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    expressions: tuple[tuple[str, str], ...] = ()


def rewritten(sources: dict[str, str], rows: Sequence[Row]) -> dict[str, str]:
    sources = sources.copy()
    for path, line, text in rows:
        lines = [*re.split("\r\n?|\n", sources[path]), ""]
        lines[line - 1] = text
        sources[path] = "\n".join(lines)
    return sources


class Patched(NamedTuple):
    """Put patches in force for the rest of this message's requests."""

    patches: Sequence[Patch]


class Visit(NamedTuple):
    """Which functions of these files some requests run, apart from those under a trusted one."""

    requests: Sequence[Request]
    paths: Sequence[str]
    trusted: Sequence[str]


EVERY_TURN = -1


class Swap(NamedTuple):
    """Another value for the assignment at a site of instrumented code, in one of its turns.

    Attributes:
        skips: whether the code's own value is not worked out first, since that may crash.
    """

    site: int
    turn: int
    value: np.ndarray | float
    skips: bool = True


class Trace(NamedTuple):
    """Run requests on instrumented patches, and record the values that these compute.

    Attributes:
        douts: if the last request is a backward pass, its gradient for each output. Then the slope
            of the forward pass is measured too, with respect to each array in it.
        largest: the reply has the values themselves too, up to this size.
    """

    requests: Sequence[Request]
    douts: Sequence[np.ndarray]
    swaps: Sequence[Swap]
    largest: int


class Screen(NamedTuple):
    """Run requests once for each experiment, and summarise some of the results.

    Attributes:
        experiments: each is a list of swaps. Its position also picks a candidate in the patches.
    """

    requests: Sequence[Request]
    experiments: Sequence[Sequence[Swap]]
    leaves: Sequence[str]
    max_steps: int


Replay = Patched | Visit | Trace | Screen
KINDS = (*get_args(Request), *get_args(Replay), Autograd, Patch, Swap, Copy, Row)
# What a message holds as {"<tag>": [arguments]}, by the tag.
TAGGED: dict[str, Callable[..., object]] = {
    "<ref>": lambda slot, *path: Ref(slot, path),
    "<rng>": Rng,
    "<dtype>": lambda name: np.dtype(name).type,
    "<dict>": lambda *pairs: dict(pairs),
    "<tuple>": lambda *items: items,
    **{f"<{kind.__name__}>": kind for kind in KINDS},
}


class Frame(NamedTuple):
    path: str
    line: int


def deferred_name(crash: Frame) -> str:
    """Any error that comes of using the value of a deferred statement has this in its text."""
    return f"{DEFER} {crash.line}."


class Error(NamedTuple):
    """An exception from student code.

    Attributes:
        kinds: the names of its class and of those that the class derives from.
        frames: the way to it through the student's own files.
        other_numpy: whether the statement is right under another numpy that is supported.
    """

    kinds: Sequence[str]
    text: str
    frames: Sequence[Frame]
    other_numpy: bool = False


def pack(value: object) -> object:
    """A request, or a value in one, in the terms of JSON and arrays."""
    if isinstance(value, (np.ndarray, str, int, float)) or value is None:
        return value
    if isinstance(value, Ref):
        return {"<ref>": [value.slot, *value.path]}
    if isinstance(value, Rng):
        return {"<rng>": [value.seed]}
    if isinstance(value, dict):
        if all(isinstance(key, str) and key[:1] not in ("<", "$") for key in value):
            return {key: pack(item) for key, item in value.items()}
        return {"<dict>": [pack(pair) for pair in value.items()]}
    if isinstance(value, list):
        return [pack(item) for item in value]
    if isinstance(value, tuple):
        tag = f"<{type(value).__name__}>"
        return {tag if tag in TAGGED else "<tuple>": [pack(item) for item in value]}
    if isinstance(value, type):
        return {"<dtype>": [np.dtype(value).name]}
    return value


def unpack(item: dict[str, Any]) -> object:
    """Undo pack for one dict of a message. wire.decode has done so for those inside it."""
    if len(item) == 1:
        for tag, arguments in item.items():
            if tag in TAGGED:
                return TAGGED[tag](*arguments)
    return item
