"""A function's backward pass, and the checks on its gradients.

A gradient is right if it equals the reference's. A wrong forward pass loses its own points, and
must not cost the backward pass too. So after a wrong forward pass, a gradient is also right if

- it equals that of the reference with the same known mistake in its forward pass, or
- the forward pass is nearly right, and the gradient is its slope.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..worker.protocol import Ref
from .check import Check
from .code import Code, Returned
from .compare import error_ratios, same
from .draw import Draw
from .function import (
    Arguments,
    Function,
    Inputs,
    Pass,
    expect_unchanged,
    is_nearly_right,
    is_wrong,
    outputs,
)
from .inspection import cache_mistake, differentiates_numerically
from .key import Variant
from .probe import Probe, Reading, probe
from .slopes import Point, slope_fault
from .subject import Subject
from .trial import Trial
from .values import Array, is_sequence, numbers, unpacked
from .verdicts import Blocked, Crashed, Failed, Unwritten, Verdict, fail_on

FAR = 100  # times the tolerance. Outputs within the tolerance cannot put a gradient this far off.

Douts = Array | Sequence[Array]  # the gradient of the one output, or of each


class Gradients(NamedTuple):
    """The result of one backward pass: each gradient by name, and the douts that it overwrote."""

    values: dict[str, Array]
    changed: list[str]


@dataclass(frozen=True, eq=False)
class Backward(Subject):
    """The function that takes `(*douts, cache)` after `forward`. Get one from backward_of."""

    forward: Function

    @property
    def partner(self) -> Function:
        return self.forward

    @property
    def names(self) -> list[str]:
        return self.forward.gradient_names

    def call(self, code: Code, dout: Douts, cache: Ref | None) -> tuple[list[object], Returned]:
        """Call it, and return an item for each gradient. The items are not yet validated."""
        try:
            returned = code.call(self, [*_listed(dout), cache])
        except Crashed as crash:
            crash.mistakes = crash.mistakes or tuple(self.cache_mistakes(code))
            raise
        items = unpacked(returned.value, self.names, self.name)
        if all(item is None for item in items):
            raise code.unwritten(self, f"{self.name} returns None")
        return items, returned

    def cache_mistakes(self, code: Code) -> list[str]:
        """The mistake with the cache that the source shows. Ask only of a wrong backward pass."""
        mistake = cache_mistake(code.submission, self.forward, self)
        return [mistake] if mistake else []

    def run(self, code: Code, dout: Douts, done: Pass) -> Gradients:
        items, returned = self.call(code, dout, done.cache)
        values: dict[str, Array] = {}
        for argument, name, item in zip(self.forward.gradients, self.names, items, strict=True):
            shape = np.shape(done.arguments[argument])
            is_parameter = bool(values)  # The first gradient is the input's.
            if len(shape) == 1:
                values[name] = code.vector(item, name)
            elif is_parameter and max(shape, default=0) == math.prod(shape):  # as in (1, C, 1, 1)
                values[name] = code.vector(item, name, note=False)
            else:
                values[name] = numbers(item, name)
        douts = enumerate(self.forward.outputs)
        return Gradients(values, [f"d{name}" for i, name in douts if i in returned.changed])


class AutogradBackward(Backward):
    """The backward pass that autograd runs for a function. It has that function's name."""

    def run(self, code: Code, dout: Douts, done: Pass) -> Gradients:
        return Gradients(backpropagate(code, self, done.returned, _listed(dout), self.names), [])

    def cache_mistakes(self, code: Code) -> list[str]:
        return []


def _listed(dout: Douts) -> Sequence[Array]:
    return dout if isinstance(dout, Sequence) else [dout]


def backpropagate(
    code: Code,
    subject: Subject,
    forward: Returned,
    douts: Sequence[Array],
    names: Sequence[str],
    parameters: Sequence[str] = (),
) -> dict[str, Array]:
    """Have autograd give the gradients of a call's tracked arguments, and then of `parameters`."""
    reply = code.ask_graph(subject, forward, "backward", list(douts), list(parameters))
    if not (is_sequence(reply, 2) and is_sequence(found := reply[0], len(names))):
        raise Failed(f"{subject.name} has no gradient for each of {', '.join(names)}.")
    code.habits[subject.name, "own backward"] = reply[1] is True
    return {name: numbers(item, name) for name, item in zip(names, found, strict=True)}


def graph_mistakes(t: Trial, gradients: Probe, name: str) -> list[str]:
    """Explain a wrong gradient of right outputs. Autograd errs only where a step is detached."""
    if t.code.habits.get((gradients.subject.name, "own backward"), True):
        return []
    yours, expected = t.readings(gradients).arrays()[name], t.key.expected(gradients, t.seed)[name]
    is_far = len(yours) == len(expected) and FAR < max(error_ratios(yours, expected)) < math.inf
    return ["detached-step"] if is_far else []


@cache
def backward_of(function: Function, name: str = "") -> Backward:
    """A function's backward pass or, by name, a second one that takes the same cache."""
    if function.autograd and function.gradients:
        return AutogradBackward(function.name, function.file, function)
    if not (function.backward and function.gradients):
        raise ValueError(f"{function.name} needs `backward` and `gradients` to be differentiated")
    return Backward(name or function.backward, function.file, function)


@probe
def _gradients(code: Code, draw: Draw, backward: Backward, inputs: Inputs) -> Iterator[Reading]:
    # All the forward passes come first, as in a network. No call may spoil an earlier cache.
    passes = [backward.forward.run(code, arguments) for arguments in inputs(draw)]
    for done in passes:
        dout = backward.forward.douts(done, draw)
        step = "backward" if backward.forward.autograd else backward.name
        for name, value in backward.run(code, dout, done).values.items():
            yield Reading(name, name, value, done.returned.tried.then(f"then {step}"))


@cache
def gradient_probe(backward: Backward, inputs: Inputs) -> Probe:
    """The probe that reads each gradient, on each of some inputs."""
    return _gradients(backward, inputs).after(outputs(backward.forward, inputs))


def gradients(
    function: Function,
    inputs: Inputs | None = None,
    *,
    name: str = "gradients",
    title: str = "",
    weight: float = 5,
) -> Check:
    """The claim that a function's backward pass, or a loss itself, returns the right gradients.

    Args:
        inputs: others than the function's own, such as edge cases. Give that check its own name.
    """
    chosen, essential = inputs or function.inputs, inputs is None
    if function.is_loss:

        def run_loss(t: Trial) -> None:
            fail_on(_loss_fault(t, function, chosen, each) for each in function.gradient_names)
            refuse_numerical(t, function)

        title = title or f"{function.name} returns the slope of its loss"
        return Check(name, title, function, run_loss, weight, essential)
    backward = backward_of(function)

    def run(t: Trial) -> None:
        fail_on(gradient_fault(t, backward, chosen, each) for each in backward.names)
        refuse_numerical(t, backward, "backward" if function.autograd else "")

    if function.autograd:
        title = title or f"the gradients of {function.name} agree with its slope"
        return Check(name, title, function, run, weight, essential)
    title = title or f"{backward.name} agrees with the slope of the forward pass"
    needs = [partial(require_output, backward=backward, inputs=chosen)]
    return Check(name, title, backward, run, weight, essential, needs)


def _loss_fault(t: Trial, loss: Function, inputs: Inputs, name: str) -> Failed | None:
    """How one gradient of a loss is wrong. If the loss is far off, it fails and does not wait."""
    results = outputs(loss, inputs)
    if not (fault := t.fault(results, name)):
        return _own_slope(t, loss, inputs, name) if t.numerical else None
    is_own_slope = (
        is_wrong(t, results, loss.passed_on)
        and is_nearly_right(t, outputs(loss, loss.inputs), loss.passed_on)
        and not _own_slope(t, loss, inputs, name)
    )
    return None if is_own_slope else fault


def backward_changes_nothing(function: Function | Backward, weight: float = 1) -> Check:
    """The claim that a backward pass can be called twice."""
    backward = function if isinstance(function, Backward) else backward_of(function)
    usual = backward.forward.inputs

    def run(t: Trial) -> None:
        expect_repeatable(t, backward, next(iter(usual(t.draw))))
        require_a_gradient(t, backward)

    title = "the backward pass leaves dout and the cache as they were"
    needs = [partial(require_output, backward=backward, inputs=usual)]
    return Check("backward_changes_nothing", title, backward, run, weight, needs=needs)


def expect_repeatable(t: Trial, backward: Backward, arguments: Arguments) -> None:
    """Fail unless a second backward pass with the same dout and cache gives the same gradients."""
    done = backward.forward.run(t.code, arguments)
    dout = backward.forward.douts(done, t.draw)
    first = backward.run(t.code, dout, done)
    expect_unchanged(first.changed, backward.name)
    second = backward.run(t.code, dout, done).values
    for name, value in first.values.items():
        if np.isfinite(value).all() and not same(second[name], value):
            twice = f"Called twice with the same dout and cache, {backward.name}"
            # If a new cache gives the first result again, the old cache was overwritten.
            afresh = backward.run(t.code, dout, backward.forward.run(t.code, arguments)).values
            mistakes = ["changes-the-cache"] if same(afresh[name], value) else []
            raise Failed(f"{twice} gave another {name}.", *mistakes)


def require_a_gradient(t: Trial, backward: Backward) -> None:
    """Raise Blocked unless a gradient is right. Useless code must not pass a corner check."""
    if all(gradient_fault(t, backward, backward.forward.inputs, name) for name in backward.names):
        raise Blocked(f"This can be judged once {backward.name} gets a gradient right.")
    refuse_numerical(t, backward)


def require_forward(t: Trial, backward: Backward, run_forward: Callable[[], object]) -> None:
    """Raise Blocked if the forward pass gives no result, since there is then no cache."""
    try:
        run_forward()
    except Verdict as trouble:
        if isinstance(trouble, Unwritten):
            # If the backward pass is a stub too, this call raises Unwritten, which says more.
            with contextlib.suppress(Failed):
                backward.call(t.code, [np.ones((2, 2))] * len(backward.forward.outputs), None)
        name = backward.forward.name
        raise Blocked(f"This waits for {name}. {trouble}", on=name, cause=trouble) from None


def require_output(t: Trial, backward: Backward, inputs: Inputs) -> None:
    """Raise Blocked unless the forward pass gives outputs, right or wrong, on these inputs.

    If the backward pass then crashes because a later call has spoilt its cache, name that mistake.
    """
    function = backward.forward
    require_forward(t, backward, lambda: is_wrong(t, outputs(function, inputs), function.outputs))
    crash = t.readings(gradient_probe(backward, inputs)).interruption
    if isinstance(crash, Crashed) and not crash.mistakes and inputs == function.inputs:
        with contextlib.suppress(Verdict):  # It crashes on a fresh cache too.
            if not _cache_survives(t, backward):
                crash.mistakes = ("cached-array-overwritten",)


def refuse_numerical(t: Trial, backward: Subject, method: str = "") -> None:
    """Fail a backward pass that uses finite differences. Call this after comparing its gradients.

    The source has to show a finite difference, and the gradients have to be inexact. The source
    alone would accuse a student who only tests an exact gradient against a numerical one.
    The complex-step method is exact, so for code that has `.imag` the source alone decides. That
    does not hold for a `method` of a class, whose source includes the layers that it calls.
    """
    is_inexact = backward in t.inexact

    def is_numerical() -> bool:
        submission = t.code.submission  # Read only in here, so that a recording can ask again.
        complex_step = not method and any(".imag" in text for text in submission.sources.values())
        if not (complex_step or is_inexact):
            return False
        return differentiates_numerically(submission, backward, method)

    if t.once(("numerical", backward, is_inexact), is_numerical):
        message = f"{backward.name} nudges its input and measures the slope. That earns nothing."
        raise Failed(message, "numerical-backward")


def _forward_mistakes(t: Trial, function: Function, inputs: Inputs) -> list[Variant]:
    """The known mistakes that give the first wrong output."""
    forward = outputs(function, inputs)
    for name in function.outputs:
        if t.difference(forward, name):
            return t.suspects(forward, name)
    return []


def follows_reference(t: Trial, backward: Backward, inputs: Inputs, name: str) -> bool:
    """Whether a gradient is the reference's, with or without the forward pass's known mistake."""
    backward_probe = gradient_probe(backward, inputs)
    if not t.difference(backward_probe, name):
        return True
    mistakes = _forward_mistakes(t, backward.forward, inputs)
    return any(t.matches(backward_probe, name, mistake) for mistake in mistakes)


def gradient_fault(
    t: Trial, backward: Backward, inputs: Inputs, name: str, smooth: Inputs | None = None
) -> Failed | None:
    """How one gradient is wrong. A mistake is named only on the function's own inputs.

    Args:
        smooth: the inputs on which to measure slopes, if some of `inputs` lie on a kink.
    """
    function, backward_probe = backward.forward, gradient_probe(backward, inputs)
    # Both comparisons are made for every check that asks, so that t.compared has them.
    forward_is_wrong = is_wrong(t, outputs(function, inputs), function.outputs)
    difference = t.difference(backward_probe, name)

    def find_evidence() -> Failed | None:
        if follows_reference(t, backward, inputs, name):
            return _own_slope(t, backward, smooth or inputs, name) if t.numerical else None
        if not forward_is_wrong:
            return difference
        function.require_nearly_right(t)
        return _own_slope(t, backward, smooth or inputs, name)

    def name_mistakes() -> list[str]:
        earlier = _forward_mistakes(t, function, inputs)
        if not _cache_survives(t, backward):
            return ["cached-array-overwritten"]
        mistakes = t.diagnose(backward_probe, name, earlier) or backward.cache_mistakes(t.code)
        if function.autograd and not (mistakes or forward_is_wrong):
            return graph_mistakes(t, backward_probe, name)
        return mistakes

    def judge() -> Failed | None:
        if not (evidence := find_evidence()):
            return None
        return Failed(evidence, *(name_mistakes() if inputs == function.inputs else ()))

    return t.once(("gradient", backward_probe, name), judge)


def _cache_survives(t: Trial, backward: Backward) -> bool:
    """Whether a cache gives the same gradients after another forward pass as before it."""

    def find_out() -> bool:
        function = backward.forward
        first, second = (next(iter(function.inputs(t.draw))) for _ in range(2))
        dout = function.douts(function.run(t.code, first), t.draw)

        def gradients_after(*others: Arguments) -> dict[str, Array]:
            done = function.run(t.code, first)
            for arguments in others:
                function.run(t.code, arguments)
            return backward.run(t.code, dout, done).values

        at_once, again, later = gradients_after(), gradients_after(), gradients_after(second)
        # A gradient that differs from call to call anyway shows nothing.
        return all(same(later[k], v) or not same(again[k], v) for k, v in at_once.items())

    return t.once(("cache survives", backward), find_out)


def _own_slope(t: Trial, subject: Backward | Function, inputs: Inputs, name: str) -> Failed | None:
    """How one gradient, of a backward pass or of a loss, differs from the code's own slope."""
    function = subject.forward if isinstance(subject, Backward) else subject
    argument = name.removeprefix("d")

    def forward(arguments: Arguments, point: Point) -> list[Array]:
        return list(function.run(t.code, arguments | point).outputs.values())

    for arguments in inputs(t.draw):
        done = function.run(t.code, arguments)
        if isinstance(subject, Backward):
            douts = function.douts(done, t.draw)
            gradient = subject.run(t.code, douts, done).values[name]
        else:
            douts, gradient = [np.ones(done.out.shape)], done.outputs[name]
        claim = Reading(name, name, gradient, done.returned.tried)
        nudged = partial(forward, arguments)
        if fault := slope_fault(nudged, douts, argument, arguments[argument], claim, t.draw):
            return fault
    return None
