"""A function's backward pass, and the checks on its gradients.

A gradient is right if it is the reference's. Where the forward pass has already lost points, it
is also right if the same backward pass would be right after the fix, or if it is the numerical
gradient of that forward pass as it stands.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ..worker.protocol import Ref
from .autograd import backpropagate, graph_mistakes
from .check import Check
from .code import Code, Returned
from .compare import same
from .draw import Draw
from .function import Arguments, Function, Inputs, Pass, expect_unchanged, is_nearly_right, outputs
from .inspection import cache_mistake, differentiates_numerically
from .key import Variant
from .probe import Probe, Reading, probe
from .slopes import Point, slope_fault, weighted
from .subject import Subject
from .trial import Trial
from .values import Array, numbers, unpacked
from .verdicts import Blocked, Crashed, Failed, Unwritten, Verdict, fail_on

Douts = Array | Sequence[Array]  # the gradient of the one output, or of each


@dataclass(frozen=True)
class Gradients:
    """What came of one backward pass: dx and the others by name, and whether it overwrote dout."""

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
        """One item for each gradient, as it came."""
        try:
            returned = code.call(self, [*(dout if isinstance(dout, Sequence) else [dout]), cache])
        except Crashed as crash:
            crash.mistakes = crash.mistakes or tuple(self.cache_mistakes(code))
            raise
        items = unpacked(returned.value, self.names, self.name)
        if all(item is None for item in items):
            raise code.unwritten(self, f"{self.name} returns None")
        return items, returned

    def cache_mistakes(self, code: Code) -> list[str]:
        """What the source shows of a backward pass that is known to be wrong."""
        return list(filter(None, [cache_mistake(code.submission, self.forward, self)]))

    def run(self, code: Code, dout: Douts, done: Pass) -> Gradients:
        items, returned = self.call(code, dout, done.cache)
        values: dict[str, Array] = {}
        for argument, item in zip(self.forward.gradients, items, strict=True):
            name, shape = f"d{argument}", np.shape(done.arguments[argument])
            is_vector = len(shape) == 1 or (
                bool(values) and max(shape, default=0) == np.prod(shape)
            )
            noted = len(shape) == 1
            values[name] = code.vector(item, name, noted) if is_vector else numbers(item, name)
        douts = enumerate(self.forward.outputs)
        return Gradients(values, [f"d{name}" for i, name in douts if i in returned.changed])


class AutogradBackward(Backward):
    """The backward pass that autograd runs for a function. It has that function's name."""

    def run(self, code: Code, dout: Douts, done: Pass) -> Gradients:
        douts = dout if isinstance(dout, Sequence) else [dout]
        return Gradients(backpropagate(code, self, done.returned, douts, self.names), [])

    def cache_mistakes(self, code: Code) -> list[str]:
        return []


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
    # As in a network, all the forward passes come first: a cache has to stand on its own.
    passes = [backward.forward.run(code, arguments) for arguments in inputs(draw)]
    for done in passes:
        dout = backward.forward.douts(done, draw)
        step = "backward" if backward.forward.autograd else backward.name
        for name, value in backward.run(code, dout, done).values.items():
            yield Reading(name, name, value, done.returned.tried.then(f"then {step}"))


@cache
def gradient_probe(backward: Backward, inputs: Inputs) -> Probe:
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
    chosen = inputs or function.inputs
    if function.is_loss:
        title = title or f"{function.name} returns the slope of its loss"
        claim = partial(_expect_gradients_of_loss, function, chosen)
        return Check(name, title, function, claim, weight, essential=inputs is None)
    backward = backward_of(function)

    def run(t: Trial) -> None:
        fail_on([gradient_fault(t, backward, chosen, each) for each in backward.names])
        refuse_numerical(t, backward, "backward" if function.autograd else "")

    if function.autograd:
        title = title or f"the gradients of {function.name} agree with its slope"
        return Check(name, title, function, run, weight, essential=inputs is None)
    title = title or f"{backward.name} agrees with the slope of the forward pass"
    needs = [partial(require_output, backward=backward, inputs=chosen)]
    return Check(name, title, backward, run, weight, essential=inputs is None, needs=needs)


def _expect_gradients_of_loss(function: Function, inputs: Inputs, t: Trial) -> None:
    results = outputs(function, inputs)
    faults = {name: t.fault(results, name) for name in function.gradient_names}
    for name, fault in faults.items():
        if fault:
            usual = outputs(function, function.inputs)
            if not t.difference(results, function.outputs[0]):
                continue
            if not is_nearly_right(t, usual, function.passed_on):
                continue
        if fault or t.numerical:
            slope = _own_slope(t, function, inputs, name)
            faults[name] = slope and (fault or slope)
    fail_on(faults.values())
    refuse_numerical(t, function)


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
    done = backward.forward.run(t.code, arguments)
    dout = backward.forward.douts(done, t.draw)
    first = backward.run(t.code, dout, done)
    expect_unchanged(first.changed, backward.name)
    second = backward.run(t.code, dout, done).values
    for name, value in first.values.items():
        if np.isfinite(value).all() and not same(second[name], value):
            twice = f"Called twice with the same dout and cache, {backward.name}"
            # A new cache undoes damage to the old one, but not chance or a global variable.
            afresh = backward.run(t.code, dout, backward.forward.run(t.code, arguments)).values
            mistakes = ["changes-the-cache"] if same(afresh[name], value) else []
            raise Failed(f"{twice} gave another {name}.", *mistakes)


def require_a_gradient(t: Trial, backward: Backward) -> None:
    """Doing nothing changes nothing too, so at least one gradient has to be right."""
    if all(gradient_fault(t, backward, backward.forward.inputs, name) for name in backward.names):
        raise Blocked(f"This can be judged once {backward.name} gets a gradient right.")
    refuse_numerical(t, backward)


def require_forward(t: Trial, backward: Backward, run_forward: Callable[[], object]) -> None:
    """Without a forward pass there is no cache, and so nothing to judge."""
    try:
        run_forward()
    except Verdict as trouble:
        if isinstance(trouble, Unwritten):
            # If the backward pass is a stub too, say that instead.
            with contextlib.suppress(Failed):
                backward.call(t.code, [np.ones((2, 2))] * len(backward.forward.outputs), None)
        name = backward.forward.name
        raise Blocked(f"This waits for {name}. {trouble}", on=name, cause=trouble) from None


def require_output(t: Trial, backward: Backward, inputs: Inputs) -> None:
    forward = outputs(backward.forward, inputs)
    require_forward(t, backward, lambda: _is_wrong(t, forward, backward.forward))
    crash = t.readings(gradient_probe(backward, inputs)).interruption
    if isinstance(crash, Crashed) and not crash.mistakes and inputs == backward.forward.inputs:
        with contextlib.suppress(Verdict):  # then it crashes on its own cache too
            if not _stands_alone(t, backward):
                crash.mistakes = ("cached-array-overwritten",)


def refuse_numerical(t: Trial, backward: Subject, method: str = "") -> None:
    """Fail a backward pass that measures its slopes. Call this once its gradients are compared.

    Its source has to show the method, and its numbers too, or else a student who only tests an
    exact gradient against a measured one would be accused. A complex step leaves no such trace,
    so there the source decides. It cannot for a model, whose source also reaches its layers.
    """

    def find_out() -> bool:
        submission = t.code.submission
        complex_step = not method and any(".imag" in text for text in submission.sources.values())
        return (complex_step or backward in t.inexact) and differentiates_numerically(
            submission, backward, method
        )

    if t.once(("numerical", backward, backward in t.inexact), find_out):
        message = f"{backward.name} nudges its input and measures the slope. That earns nothing."
        raise Failed(message, "numerical-backward")


def _is_wrong(t: Trial, forward: Probe, function: Function) -> bool:
    return any(t.difference(forward, name) for name in function.outputs)


def _causes(t: Trial, forward: Probe, function: Function) -> list[Variant]:
    """The known mistakes that give the first wrong output."""
    wrong = (name for name in function.outputs if t.difference(forward, name))
    return next((t.suspects(forward, name) for name in wrong), [])


def follows_reference(t: Trial, backward: Backward, inputs: Inputs, name: str) -> bool:
    """Whether a gradient is the reference's, given what the student's forward pass cached."""
    forward, backward_probe = outputs(backward.forward, inputs), gradient_probe(backward, inputs)
    if not t.difference(backward_probe, name):
        return True
    causes = _causes(t, forward, backward.forward)
    return any(t.matches(backward_probe, name, cause) for cause in causes)


def gradient_fault(
    t: Trial, backward: Backward, inputs: Inputs, name: str, smooth: Inputs | None = None
) -> Failed | None:
    """How one gradient is wrong. It is diagnosed on the function's own inputs only.

    Args:
        smooth: those of the inputs on which a right gradient is the slope, if not all.
    """
    forward, backward_probe = outputs(backward.forward, inputs), gradient_probe(backward, inputs)

    def judge() -> Failed | None:
        if follows_reference(t, backward, inputs, name):
            evidence = _own_slope(t, backward, smooth or inputs, name) if t.numerical else None
        elif forward_wrong:
            backward.forward.require_nearly_right(t)
            evidence = _own_slope(t, backward, smooth or inputs, name)
        else:
            evidence = t.difference(backward_probe, name)
        if not evidence:
            return None
        if inputs != backward.forward.inputs:
            return Failed(evidence)
        after = _causes(t, forward, backward.forward)
        if not _stands_alone(t, backward):
            return Failed(evidence, "cached-array-overwritten")
        mistakes = t.diagnose(backward_probe, name, after) or backward.cache_mistakes(t.code)
        if not (mistakes or forward_wrong) and backward.forward.autograd:
            mistakes = graph_mistakes(t, backward_probe, name)
        return Failed(evidence, *mistakes)

    forward_wrong = _is_wrong(t, forward, backward.forward)
    t.difference(backward_probe, name)  # so that each check that asks has it in t.compared
    return t.once(("gradient", backward_probe, name), judge)


def _stands_alone(t: Trial, backward: Backward) -> bool:
    """Whether a cache gives the same gradients after another forward pass as before it."""

    def find_out() -> bool:
        function = backward.forward
        first, second = (next(iter(function.inputs(t.draw))) for _ in range(2))
        dout = function.douts(function.run(t.code, first), t.draw)

        def after(*others: Arguments) -> dict[str, Array]:
            done = function.run(t.code, first)
            for arguments in others:
                function.run(t.code, arguments)
            return backward.run(t.code, dout, done).values

        # A gradient that differs from call to call anyway shows nothing.
        at_once, again, later = after(), after(), after(second)
        return all(same(later[k], v) or not same(again[k], v) for k, v in at_once.items())

    return t.once(("stands alone", backward), find_out)


def _own_slope(t: Trial, subject: Backward | Function, inputs: Inputs, name: str) -> Failed | None:
    faults = (_slope_at(t, subject, arguments, name) for arguments in inputs(t.draw))
    return next(filter(None, faults), None)


def _slope_at(
    t: Trial, subject: Backward | Function, arguments: Arguments, name: str
) -> Failed | None:
    function = subject.forward if isinstance(subject, Backward) else subject
    done, argument = function.run(t.code, arguments), name.removeprefix("d")
    if isinstance(subject, Backward):
        douts = function.douts(done, t.draw)
        claimed = subject.run(t.code, douts, done).values[name]
    else:
        douts, claimed = [np.ones(done.out.shape)], done.outputs[name]

    def total(point: Point) -> float:
        return weighted(function.run(t.code, arguments | point).outputs.values(), douts)

    evidence = slope_fault(total, argument, arguments[argument], name, claimed, t.draw)
    return Failed(evidence, tried=done.returned.tried) if evidence else None
