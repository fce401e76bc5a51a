"""The ways in which a check ends without passing."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from ..result import Status
from ..worker.protocol import Error, Ref, Rng


class Tried:
    """A call, with any remark on it. It is put into words only if something fails."""

    def __init__(
        self,
        name: str,
        args: Iterable[object] = (),
        kwargs: Mapping[str, object] | None = None,
        remark: str = "",
    ) -> None:
        self._name, self._args, self._kwargs, self._remark = name, args, kwargs or {}, remark

    def then(self, remark: str) -> "Tried":
        return Tried(self._name, self._args, self._kwargs, f"{self._remark}, {remark}")

    def __str__(self) -> str:
        named = [f"{name}={_brief(value)}" for name, value in self._kwargs.items()]
        return f"{self._name}({', '.join([*map(_brief, self._args), *named])}){self._remark}"


class Verdict(Exception):
    """Why a check does not pass.

    Args:
        message: the evidence, for the student. Give another verdict to repeat its evidence.
        mistakes: the ids of the known mistakes that the evidence shows.
        tried: the call that shows it.

    Attributes:
        error: the exception that student code raised, if the verdict rests on one.
        stub: the NotImplementedError, if it rests on one.
        comparison: the probe and the quantity that differed from the key's, if it rests on those.
    """

    status: Status

    def __init__(
        self, message: "str | Verdict", *mistakes: str, tried: Tried | None = None
    ) -> None:
        self.message, self.mistakes = str(message), mistakes
        self.tried = [tried] if tried else []
        self.error: Error | None = None
        self.stub: Error | None = None
        self.comparison: Hashable = None
        if isinstance(message, Verdict):
            self.tried, self.error = self.tried or message.tried, message.error
            self.comparison = message.comparison

    def __str__(self) -> str:
        return self.message


class Failed(Verdict):
    """The claim is false."""

    status: Status = "failed"


class Unusable(Failed):
    """The claim is false in a way that no ordinary input escapes, whichever check has found it."""


class Borrowed(Unusable):
    """Student code has a library do its work. No value is wrong, so there is no line to find."""


class Crashed(Failed):
    """Student code raised an exception."""

    error: Error

    def __init__(self, error: Error, message: str | Verdict, *mistakes: str) -> None:
        super().__init__(message, *mistakes)
        self.error = error


class Stopped(Failed):
    """Student code hung, or took its worker down."""


class Unwritten(Verdict):
    status: Status = "todo"


class Blocked(Verdict):
    """The claim cannot be judged until something else is right.

    Args:
        on: the name of the function or class that has to be, if not the check's own subject.
        cause: the verdict on that code, if it crashed or gave no result.
    """

    status: Status = "blocked"

    def __init__(self, message: str, on: str = "", cause: Verdict | None = None) -> None:
        super().__init__(message)
        self.on, self.cause = on, cause
        if cause:
            self.error, self.stub = cause.error, cause.stub


def fail_on(faults: Iterable[Verdict | None]) -> None:
    """If there are faults, fail with the first one and each other that names a new mistake."""
    found = list(filter(None, faults))
    if not found:
        return
    kind = Unusable if any(isinstance(fault, Unusable) for fault in found) else Failed
    whole = kind(found[0], *found[0].mistakes)
    for fault in found:
        if new := [id for id in fault.mistakes if id not in whole.mistakes]:
            whole.message += f"\n{fault.message}"
            whole.mistakes += tuple(new)
            whole.tried = whole.tried + fault.tried
    raise whole


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"<{' x '.join(map(str, value.shape))}>"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list) and any(isinstance(item, np.ndarray | dict) for item in value):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Ref):
        return "cache" if value.path[0] == "result" else "the same dict"
    if isinstance(value, Rng):
        return "rng"
    if isinstance(value, type):
        return f"np.{value.__name__}"
    return repr(value)[:60]
