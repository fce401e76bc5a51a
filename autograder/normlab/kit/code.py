"""Code under test, as probes see it: a student's in a worker, or the reference in this process."""

import itertools
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..submission import Submission
from ..worker.protocol import (
    Autograd,
    Call,
    Get,
    Method,
    Outline,
    Ref,
    Repeat,
    Request,
    Set,
    Signature,
    Step,
    Value,
)
from .autograd import crash_mistakes, refuse_borrowed
from .crossing import Crossing
from .inspection import forgets_to_return, lines_of, progress
from .subject import Subject
from .transcript import Backend, Transcript
from .values import Array, entries, numbers
from .verdicts import Failed, Tried, Unwritten

Sent = Literal["all", "first", "nothing"]


@dataclass(frozen=True)
class Returned:
    """What came of one call. `value` and `options` are as the code gave them, and not vetted.

    Attributes:
        changed: the positions of the arguments that it overwrote, and the keys of watched arrays.
        options: its last argument as it was afterwards, if that is a dict and it made a cache.
    """

    value: object
    changed: list[int | str]
    options: dict[str, object]
    slot: int
    tried: Tried

    @property
    def result(self) -> Ref:
        return Ref(self.slot, ("result",))

    def argument(self, position: int) -> Ref:
        """The very object that the code was given."""
        return Ref(self.slot, ("args", position))


class Code:
    """Calls the functions and classes of one submission.

    Attributes:
        settings: the course's choices among the kit's SETTINGS. The reference has none.
        habits: what Subject.adapt has found out.
        notes: remarks gathered on the way, for the check that is running.
        transcript: every request so far, and its reply.
    """

    def __init__(
        self,
        backend: Backend,
        submission: Submission,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.submission = submission
        self.settings = settings or {}
        self.habits: MutableMapping[tuple[str, str], object] = {}
        self.notes: list[str] = []
        self.transcript = Transcript(backend)
        self._files: dict[str, str] = {}
        self._slots, self._crossing = itertools.count(), Crossing()

    def call(
        self,
        subject: Subject,
        args: Sequence[Value],
        send: Sent = "all",
        situation: str = "",
        tracked: Sequence[int] | None = None,
    ) -> Returned:
        """Call a function that has to return something.

        Args:
            situation: such as "in test mode". A function that hangs in one is tried in others.
            tracked: the positions of the arguments that autograd will be asked about.
        """
        slot, file, autograd = self.next_slot(), self.file_of(subject), _autograd(subject, tracked)
        request = Call(slot, file, subject.name, list(args), {}, send, autograd)
        activity, tried = f"{subject.name} {situation}".strip(), Tried(subject.name, args)
        (reply,) = self.send(subject, activity, tried, [request])
        returned = _returned(reply, request.slot, tried)
        if returned.value is None:
            self.refuse_none(subject, "", activity)
        return returned

    def construct(self, subject: Subject, *args: Value, **kwargs: Value) -> "Instance":
        slot, file = self.next_slot(), self.file_of(subject)
        return Instance(
            self, subject, Call(slot, file, subject.name, list(args), kwargs, "nothing")
        )

    def ask_graph(self, subject: Subject, call: Returned, method: str, *args: Value) -> object:
        """Call a method of a call's Graph, which is in worker/autograd.py. Nothing is vetted."""
        request = Method(self.next_slot(), Ref(call.slot, ("graph",)), method, [*args], {}, "all")
        tried = call.tried.then(f"then {method}")
        (reply,) = self.send(subject, f"{subject.name}.{method}", tried, [request])
        return entries(reply).get("value")

    def repeat(
        self, subject: Subject, returned: Returned, times: int, outputs: int, seed: int
    ) -> object:
        """For each output of a call, its values in many more such calls. They are not vetted."""
        request = Repeat(Ref(returned.slot, ("call",)), times, outputs, seed)
        return self.send(subject, f"{subject.name}, called many times,", returned.tried, [request])[
            0
        ]

    def parameters(self, subject: Subject) -> list[str]:
        """The names in a signature."""
        request = Signature(self.file_of(subject), subject.name)
        (names,) = self.send(subject, subject.name, Tried(subject.name), [request])
        return [name for name in names if type(name) is str] if type(names) is list else []

    def overwrite(self, subject: Subject, array: Ref, values: Array) -> None:
        """Change an array in place, as an optimiser would."""
        self.send(subject, subject.name, Tried(subject.name), [Set(array, {"...": values})])

    def vector(self, value: object, name: str, note: bool = True) -> Array:
        """Accept a vector with spare axes of length one."""
        array = numbers(value, name)
        if array.ndim == 1 or array.size not in (1, *array.shape):
            return array
        if note:
            self.notes.append(
                f"{name} has spare axes of length one. That costs nothing here, but broadcasting"
                " can turn such a shape into a silent bug."
            )
        return array.ravel()

    def send(
        self, subject: Subject, activity: str, tried: Tried, requests: list[Request]
    ) -> Sequence[object]:
        requests = [self._sendable(request) for request in requests]
        try:
            replies = self.transcript.send(activity, self.file_of(subject), requests)
        except Failed as fault:
            fault.tried = [tried]
            if fault.error and not fault.mistakes:
                fault.mistakes = crash_mistakes(fault.error.text)
            raise
        for request, reply in zip(requests, replies, strict=True):
            if isinstance(request, Call | Method):
                refuse_borrowed(subject, entries(reply).get("borrowed"))
                self._crossing.received(entries(reply).get("value"), Ref(request.slot, ("result",)))
            elif isinstance(request, Get):
                self._crossing.received(reply, request.target)
        return replies

    def _sendable(self, request: Request) -> Request:
        cross = self._crossing.argument
        if isinstance(request, Call | Method):
            return request._replace(args=cross([*request.args]), kwargs=cross({**request.kwargs}))
        if isinstance(request, Set):
            return request._replace(values=cross({**request.values}))
        return request

    def refuse_none(self, subject: Subject, method: str, activity: str) -> None:
        if forgets_to_return(self.submission, subject, method):
            raise Failed(f"{activity} works something out, but returns None.", "forgets-to-return")
        raise self.unwritten(subject, f"{activity} returns None")

    def unwritten(self, subject: Subject, evidence: str, whole: bool = True) -> Unwritten | Failed:
        """The verdict on code that gives no result. Only a stub is said to be unwritten.

        Args:
            whole: False if the result is a step that a written function may still lack.
        """
        file = self.submission.own_name(self.file_of(subject))
        if line := self.submission.conflict(self.file_of(subject), subject.name):
            return Failed(f"In {file}, line {line} is a merge-conflict marker.")
        state = progress(self.submission, lines_of(self.submission, subject))
        if state == "stub":
            return Unwritten(f"{evidence}, so it is not written yet. Write it in {file}.")
        if state == "written" and whole:
            return Failed(f"{evidence}.")
        return Unwritten(f"{evidence}. If you have yet to write that step, it goes in {file}.")

    def file_of(self, subject: Subject) -> str:
        if subject.name not in self._files:
            self._files[subject.name] = self.submission.file_of(subject.name, subject.file)
        return self._files[subject.name]

    def forget(self) -> None:
        """Begin a new check. Its slots have the same numbers, whatever came before it."""
        self.notes, self._slots, self._crossing = [], itertools.count(), Crossing()

    def next_slot(self) -> int:
        return next(self._slots)


class Instance:
    """An object in the worker. To save round trips, making and setting wait for the next call.

    Attributes:
        calls: how many methods have been called.
        last: what came of the latest.
    """

    last: Returned

    def __init__(self, code: Code, subject: Subject, request: Call) -> None:
        self.tried = Tried(subject.name, request.args, request.kwargs)
        self._code, self._subject = code, subject
        self._ref = Ref(request.slot, ("result",))
        self._waiting: list[Request] = [request]
        self._changed: list[int | str] = []
        self.calls = 0

    def call(
        self,
        method: str,
        *args: Value,
        send: Sent = "all",
        situation: str = "",
        watch: str | None = None,
        tracked: Sequence[int] | None = None,
        **kwargs: Value,
    ) -> Returned:
        """Call a method that has to return something, unless `send` is "nothing".

        Args:
            watch: an attribute that holds a dict of arrays, which the method must not overwrite.
        """
        watched = self._ref.at(f".{watch}") if watch else None
        slot, autograd = self._code.next_slot(), _autograd(self._subject, tracked)
        request = Method(slot, self._ref, method, list(args), kwargs, send, watched, autograd)
        activity = f"{method} {situation}".strip()
        tried = self.tried.then(str(Tried(f"then {method}", args, kwargs)))
        returned = _returned(self._ask(activity, request, tried=tried)[-1], request.slot, tried)
        if returned.value is None and send != "nothing":
            self._code.refuse_none(self._subject, method, f"{self._subject.name}.{activity}")
        self.calls, self.last = self.calls + 1, returned
        return returned

    def tell_graph(self, method: str, *args: Value) -> None:
        """Call a method of the constructor's Graph, together with the next request."""
        graph = Ref(self._ref.slot, ("graph",))
        self._waiting.append(Method(self._code.next_slot(), graph, method, [*args], {}, "all"))

    def ask_graph(self, method: str, *args: Value) -> object:
        self.tell_graph(method, *args)
        return entries(self._ask("__init__")[-1]).get("value")

    def get(self, attribute: str) -> object:
        return self._ask("__init__", Get(self._ref.at(f".{attribute}")))[-1]

    def set(self, **attributes: Value) -> None:
        self._waiting.append(Set(self._ref, {f".{k}": v for k, v in attributes.items()}))

    def update(self, attribute: str, *steps: Step, values: Mapping[str, Value]) -> None:
        """Assign to entries of a dict that an attribute holds, or leads to."""
        self._waiting.append(Set(self._ref.at(f".{attribute}", *steps), dict(values)))

    def outline(self, *attributes: str) -> Sequence[object]:
        """For each attribute: a dict's shapes, a list's count of distinct objects, or None."""
        requests = [Outline(self._ref.at(f".{name}")) for name in attributes]
        return self._ask("__init__", *requests)[-len(requests) :]

    def changed_arguments(self) -> list[int | str]:
        """The positions of the arguments that the constructor changed, once it has run."""
        return self._changed

    def _ask(self, method: str, *requests: Request, tried: Tried | None = None) -> Sequence[object]:
        batch, self._waiting = [*self._waiting, *requests], []
        situation = self._subject.label.removeprefix(self._subject.name)
        activity = f"{self._subject.name}.{method}{situation}"
        replies = self._code.send(self._subject, activity, tried or self.tried, batch)
        if isinstance(batch[0], Call):
            self._changed = _returned(replies[0], batch[0].slot, self.tried).changed
        return replies


def _autograd(subject: Subject, tracked: Sequence[int] | None) -> Autograd | None:
    if tracked is None and not subject.partner.forbidden:
        return None
    return Autograd([*(tracked or ())], [*subject.partner.forbidden])


def _returned(reply: object, slot: int, tried: Tried) -> Returned:
    fields = entries(reply)
    listed = fields.get("changed")
    changed = [i for i in listed if type(i) in (int, str)] if type(listed) is list else []
    return Returned(fields.get("value"), changed, entries(fields.get("options")), slot, tried)
