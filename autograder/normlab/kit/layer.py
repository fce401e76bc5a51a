"""A class whose objects keep their own parameters and state, and the checks on it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

from ..worker.protocol import Value
from .backward import graph_mistakes, refuse_numerical
from .check import Check
from .code import Code, Instance
from .draw import Draw
from .function import Arguments, is_nearly_right, is_wrong, read_outputs
from .probe import Reading, probe
from .slopes import Point, slope_fault
from .subject import Subject
from .trial import Trial
from .values import Array, numbers, unpacked
from .verdicts import Blocked, Failed, fail_on


@dataclass(frozen=True)
class Setup:
    """One object to try, and what is asked of it.

    Attributes:
        arguments: the constructor's, by name.
        attributes: values to set on the new object, such as its parameters.
        calls: in order, the arguments of each forward pass. A pair such as `("eval", {})` calls
            another method, whose result is ignored.
    """

    arguments: Mapping[str, Value]
    attributes: Mapping[str, Array]
    calls: Sequence[Arguments | tuple[str, Arguments]]


Setups = Callable[[Draw], Iterable[Setup]]


@dataclass(frozen=True, eq=False)
class Layer(Subject):
    """A class with a forward pass, and perhaps a backward pass and state.

    The checks reach an object only through `build`, `run`, `differentiate` and `read`. Override
    those for a class with other conventions.

    Attributes:
        setups: yields each Setup to try, with numbers from the Draw.
        forward, backward: the names of the methods. `backward` takes a gradient for each output.
        outputs: a name for each array that `forward` returns. An optimiser's `step` has none.
        gradients: the arguments of `forward` whose gradients `backward` returns, in order.
        params: for each attribute with a gradient, the attribute in which `backward` stores it.
    """

    setups: Setups
    _: KW_ONLY
    forward: str = "forward"
    backward: str = "backward"
    outputs: Sequence[str] = ("out",)
    gradients: Sequence[str] = ()
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def gradient_names(self) -> dict[str, str]:
        """The name of each gradient, by the argument or attribute that it belongs to."""
        return {**{name: f"d{name}" for name in self.gradients}, **self.params}

    def tracked(self, arguments: Arguments) -> list[int] | None:
        """The positions of the arguments of `forward` that autograd will be asked about."""
        return None

    def build(self, code: Code, setup: Setup) -> Instance:
        instance = code.construct(self, **setup.arguments)
        instance.set(**setup.attributes)
        return instance

    def run(self, instance: Instance, arguments: Arguments) -> list[Reading]:
        """One forward pass."""
        if not self.outputs:
            instance.call(self.forward, *arguments.values(), send="nothing")
            return []
        returned = instance.call(self.forward, *arguments.values(), tracked=self.tracked(arguments))
        return list(read_outputs(returned, self.outputs, self.forward))

    def differentiate(
        self, code: Code, instance: Instance, douts: Sequence[Array]
    ) -> Iterator[Reading]:
        """One backward pass: a reading for each of gradient_names."""
        names = [f"d{name}" for name in self.gradients]
        returned = instance.call(self.backward, *douts, send="all" if names else "nothing")
        items = unpacked(returned.value, names, self.backward) if names else []
        for name, item in zip(names, items, strict=True):
            yield Reading(name, name, numbers(item, name), returned.tried)
        for name in self.params.values():
            yield self.read(code, instance, name)._replace(tried=returned.tried)

    def read(self, code: Code, instance: Instance, name: str) -> Reading:
        """Read an attribute. A vector may have spare axes of length one."""
        value = code.vector(instance.get(name), name, note=False)
        return Reading(name, name, value, instance.tried)


def _passes(code: Code, layer: Layer, setup: Setup) -> Iterator[tuple[Instance, list[Reading]]]:
    """The object and its outputs, after each forward pass."""
    instance = layer.build(code, setup)
    for call in setup.calls:
        if isinstance(call, tuple):
            instance.call(call[0], *call[1].values(), send="nothing")
        else:
            yield instance, layer.run(instance, call)


@probe
def _outputs(code: Code, draw: Draw, layer: Layer, setups: Setups) -> Iterator[Reading]:
    for setup in setups(draw):
        for _, outputs in _passes(code, layer, setup):
            yield from outputs


@probe
def _state(code: Code, draw: Draw, layer: Layer, setups: Setups, *names: str) -> Iterator[Reading]:
    for setup in setups(draw):
        for number, (instance, _) in enumerate(_passes(code, layer, setup), 1):
            tried = instance.tried.then(f"after call {number} of {layer.forward}")
            yield from (layer.read(code, instance, name)._replace(tried=tried) for name in names)


@probe
def _gradients(code: Code, draw: Draw, layer: Layer, setups: Setups) -> Iterator[Reading]:
    for setup in setups(draw):
        for instance, outputs in _passes(code, layer, setup):
            douts = [draw.uniform(each.value.shape) for each in outputs]
            yield from layer.differentiate(code, instance, douts)


def layer_values(
    layer: Layer,
    setups: Setups | None = None,
    *,
    name: str = "values",
    title: str = "",
    weight: float = 4,
) -> Check:
    """The claim that each forward pass returns what the reference's does.

    Args:
        setups: others than the layer's own, such as in another mode. Give that check its own name.
    """

    def run(t: Trial) -> None:
        t.expect(_outputs(layer, setups or layer.setups), *layer.outputs)

    title = title or f"{layer.forward} returns the right values"
    return Check(name, title, layer, run, weight, essential=setups is None)


def layer_state(
    layer: Layer,
    attributes: Sequence[str],
    setups: Setups | None = None,
    *,
    name: str = "state",
    title: str = "",
    weight: float = 3,
) -> Check:
    """The claim that these attributes are the reference's after each forward pass."""

    def run(t: Trial) -> None:
        t.expect(_state(layer, setups or layer.setups, *attributes), *attributes)

    title = title or f"each call leaves the right {' and '.join(attributes)}"
    return Check(name, title, layer, run, weight, essential=setups is None)


def layer_gradients(
    layer: Layer,
    setups: Setups | None = None,
    *,
    name: str = "gradients",
    title: str = "",
    weight: float = 5,
) -> Check:
    """The claim that a backward pass after each forward pass gives the reference's gradients.

    If the forward pass is wrong but nearly right, the gradients have to be its own slopes.
    """
    if not layer.gradient_names:
        raise ValueError(f"{layer.name} needs `gradients` or `params` to be differentiated")
    chosen = setups or layer.setups
    forward, backward = _outputs(layer, chosen), _gradients(layer, chosen)

    def run(t: Trial) -> None:
        found = {each: t.fault(backward, each) for each in layer.gradient_names.values()}
        faults = {each: fault for each, fault in found.items() if fault}
        if faults and not is_wrong(t, forward, layer.outputs):
            for each, fault in faults.items():
                fault.mistakes = fault.mistakes or tuple(graph_mistakes(t, backward, each))
            fail_on(faults.values())
        if faults and not is_nearly_right(t, _outputs(layer, layer.setups), layer.outputs):
            raise Blocked(f"This waits for the output of {layer.forward} to be closer to right.")
        if faults or t.numerical:
            for setup in chosen(t.draw):
                fail_on(_own_slopes(t, layer, setup))
        refuse_numerical(t, layer, layer.backward)

    title = title or f"{layer.backward} agrees with the slope of {layer.forward}"
    return Check(name, title, layer, run, weight, essential=setups is None)


def _own_slopes(t: Trial, layer: Layer, setup: Setup) -> Iterator[Failed | None]:
    """How each gradient of a setup's first forward pass differs from the code's own slope."""
    first, arguments = next((i, c) for i, c in enumerate(setup.calls) if isinstance(c, dict))

    def forward(point: Point) -> tuple[Instance, list[Array]]:
        """Each call gets a new object, since a forward pass may change the state."""
        attributes = {k: point.get(k, v) for k, v in setup.attributes.items()}
        calls = [*setup.calls[:first], {k: point.get(k, v) for k, v in arguments.items()}]
        nudged = replace(setup, attributes=attributes, calls=calls)
        instance, readings = next(_passes(t.code, layer, nudged))
        return instance, [reading.value for reading in readings]

    instance, outputs = forward({})
    douts = [t.draw.uniform(out.shape) for out in outputs]
    claims = list(layer.differentiate(t.code, instance, douts))
    inputs = {**setup.attributes, **arguments}
    for name, claim in zip(layer.gradient_names, claims, strict=True):
        yield slope_fault(lambda point: forward(point)[1], douts, name, inputs[name], claim, t.draw)
