"""The checks that suit any Model."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from .backward import refuse_numerical
from .check import Check
from .code import Code
from .draw import Draw
from .function import Arguments, expect_unchanged, read_outputs
from .model import Config, Configs, Model, passes, scoring
from .probe import Reading, probe
from .slopes import Point, disagreement
from .trial import Trial
from .values import Array, listed
from .verdicts import Failed, Unusable, fail_on

SIGMAS = 6.5  # the standard errors by which a statistic may be off. Right code fails 1 time in 1e9.
MANY = 200  # the fewest entries from which a random array's mean and spread are judged


def initial_params(
    model: Model, configs: Configs | None = None, *, weight: float = 2, names: bool = True
) -> Check:
    """The claim that a new model's params are the reference's, or are distributed like them.

    Args:
        configs: larger models than the usual ones, since a spread is judged from 200 entries up.
        names: False if the assignment leaves their names to the student.
    """

    def run(t: Trial) -> None:
        start = _start(model, configs or model.configs, names)
        yours = t.readings(start)
        if yours.interruption:
            raise yours.interruption
        expected = t.key.expected(start, t.seed)["summary"]
        fail_on(map(_start_fault, yours.by_quantity["summary"], expected))

    title = f"params starts with the right {'names, ' * names}shapes, values and dtype"
    return Check("initialisation", title, model, run, weight)


@probe
def _start(
    code: Code, draw: Draw, model: Model, configs: Configs, names: bool
) -> Iterator[Reading]:
    """For each parameter: its mean, std, size and itemsize."""
    misnamed = None
    for config in configs(draw):
        built = model.construct(code, config.arguments)
        built.match(config.shapes)
        params = built.params()
        message = f"params should hold {listed(config.params)}, but holds {listed(params)}."
        if built.missing(config.params):
            raise Unusable(message, tried=built.tried)
        for name, shape in config.shapes.items():
            value, own = built.initial(params, name, shape), built.own(name)
            summary = [value.mean(), value.std(), value.size, np.asarray(params[own]).itemsize]
            yield Reading("summary", own, np.array(summary), built.tried)
        if set(params) != set(config.params if names else map(built.own, config.params)):
            misnamed = misnamed or Failed(message, tried=built.tried)
    if misnamed:  # This comes last, so that it cannot hide a fault that costs more.
        raise misnamed


def _start_fault(reading: Reading, expected: Array) -> Failed | None:
    (mean, std, size, width), (right_mean, right_std, _, right_width) = reading.value, expected
    name, tried = reading.label, reading.tried
    if width != right_width:
        message = f"{name} has {8 * width:.0f}-bit entries, but should have {8 * right_width:.0f}."
        return Failed(message, "skips-dtype-cast", tried=tried)
    if right_std < 1e-9 * abs(right_mean) or not right_std:  # a constant, such as ones
        if abs(mean - right_mean) + std <= 1e-6 * abs(right_mean):
            return None
        return Failed(f"{name} should start at {right_mean:g}.", "initial-values", tried=tried)
    allowed = SIGMAS / math.sqrt(size)
    # The reference's array is a random sample too, which doubles the variance of a difference.
    mean_fits = abs(mean - right_mean) <= allowed * right_std * math.sqrt(2)
    if std > 0 and (size < MANY or (mean_fits and abs(math.log(std / right_std)) <= allowed)):
        return None
    message = (
        f"{name} has mean {mean:.3g} and std {std:.3g}. Its std should be about {right_std:.1g}."
    )
    return Failed(message, "initial-values", tried=tried)


def predictions(model: Model, *, weight: float = 2) -> Check:
    """The claim that a model scores a batch as the reference does."""

    def run(t: Trial) -> None:
        t.expect(scoring(model, model.configs), "scores")

    title = "without labels, it returns the right scores"
    return Check("scores", title, model, run, weight, essential=True)


MethodInputs = Callable[[Draw, Config], Iterable[Arguments]]


def method_values(
    model: Model,
    method: str,
    inputs: MethodInputs,
    *,
    outputs: Sequence[str] = ("out",),
    name: str = "",
    title: str = "",
    weight: float = 3,
    essential: bool = True,
) -> Check:
    """The claim that another method of a model, such as `sample`, returns the reference's values.

    Args:
        inputs: yields the arguments of each call, given the Draw and one of the model's Configs.
        outputs: a name for each array that the method returns.
    """

    def run(t: Trial) -> None:
        t.expect(_method(model, method, inputs, *outputs), *outputs)

    title = title or f"{method} returns the right values"
    return Check(name or method, title, model, run, weight, essential)


@probe
def _method(
    code: Code, draw: Draw, model: Model, method: str, inputs: MethodInputs, *outputs: str
) -> Iterator[Reading]:
    for config in model.configs(draw):
        instance = model.build(code, config).instance
        for arguments in inputs(draw, config):
            yield from read_outputs(instance.call(method, *arguments.values()), outputs, method)


def loss_values(
    model: Model,
    configs: Configs | None = None,
    *,
    name: str = "loss",
    title: str = "with labels, it returns the right loss, and leaves its inputs and params alone",
    weight: float = 3,
) -> Check:
    """The claim that a model's loss is the reference's.

    Args:
        configs: others than the model's own, such as with a penalty. Give that check its own name.
    """

    def run(t: Trial) -> None:
        expect_loss(t, model, configs or model.configs)

    return Check(name, title, model, run, weight, essential=configs is None)


def loss_gradients(
    model: Model,
    configs: Configs | None = None,
    *,
    name: str = "grads",
    title: str = "grads agrees with the slope of the loss",
    weight: float = 4,
) -> Check:
    """The claim that grads is the reference's or, if the loss is wrong, the slope of that loss."""

    def run(t: Trial) -> None:
        expect_grads(t, model, configs or model.configs)

    return Check(name, title, model, run, weight, essential=configs is None)


def expect_loss(t: Trial, model: Model, configs: Configs) -> None:
    t.expect(passes(model, configs), "loss")
    changed = t.readings(passes(model, configs)).by_quantity.get("changed", [])
    expect_unchanged([reading.label for reading in changed], "loss")


def expect_grads(t: Trial, model: Model, configs: Configs) -> None:
    training = passes(model, configs)
    if t.difference(training, "grads") and not t.difference(training, "loss"):
        t.expect(training, "grads")
    if t.difference(training, "grads") or t.numerical:
        expect_own_slope(t, model, lambda draw: next(iter(configs(draw))))
    if spare := t.readings(training).by_quantity.get("without gradient"):
        names = listed(dict.fromkeys(reading.label for reading in spare))
        raise Failed(f"grads has no {names}, which params has. So the model cannot be trained.")
    refuse_numerical(t, model, "loss")


def expect_own_slope(t: Trial, model: Model, config: Callable[[Draw], Config]) -> None:
    """Fail if grads is not the slope of the loss on two draws. One draw may lie on a kink."""
    if _own_slope(t, model, config) and (fault := _own_slope(t, model, config)):
        raise fault


def _own_slope(t: Trial, model: Model, make_config: Callable[[Draw], Config]) -> Failed | None:
    draw = t.draw.named(str(t.draw.integer()))
    config = make_config(draw)
    built = model.build(t.code, config)
    grads = built.loss(config.x, config.y)[1]
    claimed = {
        f"grads[{built.own(k)!r}]": built.gradient(grads, k, v) for k, v in config.params.items()
    }

    def total(point: Point) -> float:
        built.set(point)
        return built.loss_alone(config.x, config.y)

    evidence = disagreement(total, config.params, claimed, 1e-6, draw)
    # A gradient of zero agrees with a loss that ignores the parameter, so it must not pass.
    # The exception is a vector after a matrix: that may be a bias that normalisation cancels.
    after_matrix = False
    for (name, value), gradient in zip(config.params.items(), claimed.values(), strict=True):
        if not (evidence or gradient.any() or (after_matrix and value.ndim == 1)):
            evidence = f"The loss does not depend on {built.own(name)}."
        after_matrix = value.ndim > 1
    return Failed(evidence, tried=built.tried) if evidence else None
