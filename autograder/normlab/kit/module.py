"""PyTorch's classes: an nn.Module and an optimiser. The checks of a Layer serve both."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..worker.protocol import Autograd, Call, Value
from .backward import backpropagate
from .check import Check
from .code import Code, Instance, Returned
from .draw import Draw
from .function import Arguments
from .layer import Layer, Setup
from .probe import Reading, probe
from .trial import Trial
from .values import Array, is_sequence, listed, numbers
from .verdicts import Failed, Tried, fail_on

KINDS = ["parameter", "buffer", "unregistered"]
MAX_STATE = 1000  # the most entries of a student's state_dict that are read
ACTIONS = ["no_grad", "set_groups", "save_state", "restore_state"]  # methods of the worker's Graph


@dataclass(frozen=True, eq=False)
class Module(Layer):
    """An nn.Module, which autograd differentiates. Its attributes may be dotted, as "norm.weight".

    After `("no_grad", {})` among a Setup's calls, the forward passes run with autograd off.

    Attributes:
        parameters: the attributes whose gradients are compared, after those of `gradients`.
    """

    _: KW_ONLY
    parameters: Sequence[str] = ()

    @property
    def gradient_names(self) -> dict[str, str]:
        return super().gradient_names | {name: f"{name}.grad" for name in self.parameters}

    def tracked(self, arguments: Arguments) -> list[int]:
        return [list(arguments).index(name) for name in self.gradients]

    def build(self, code: Code, setup: Setup) -> Instance:
        instance = _construct(code, self, [], {**setup.arguments})
        instance.tell_graph("load", {**setup.attributes}, list(self.parameters))
        return instance

    def differentiate(
        self, code: Code, instance: Instance, douts: Sequence[Array]
    ) -> Iterator[Reading]:
        names = list(self.gradient_names.values())
        found = backpropagate(code, self, instance.last, douts, names, self.parameters)
        tried = instance.last.tried.then("then backward")
        return (Reading(name, name, value, tried) for name, value in found.items())

    def read(self, code: Code, instance: Instance, name: str) -> Reading:
        reply = instance.ask_graph("read", name)
        value, has_graph = reply if is_sequence(reply, 2) else (None, False)
        if has_graph is True:
            message = f"After a call of {self.forward}, {name} has a grad_fn."
            raise Failed(message, "keeps-the-graph", tried=instance.tried)
        return Reading(name, name, code.vector(value, name, note=False), instance.tried)


@dataclass(frozen=True, eq=False)
class Optimiser(Layer):
    """A torch.optim.Optimizer. Its outputs are the parameters after each step.

    A Setup's first argument is a list of arrays, or of groups that hold some. Each call gives a
    gradient, or None, for each of those arrays in order. Between steps there may be
    `("set_groups", {"settings": {"lr": 0.1}})`, `("save_state", {})` and `("restore_state", {})`.
    For `layer_state`, the attribute "grad" is all the parameters' gradients, end to end.
    """

    _: KW_ONLY
    forward: str = "step"
    outputs: Sequence[str] = ("parameters",)

    def build(self, code: Code, setup: Setup) -> Instance:
        (_, parameters), *options = setup.arguments.items()
        return _construct(code, self, [parameters], dict(options))

    def run(self, instance: Instance, arguments: Arguments) -> list[Reading]:
        instance.tell_graph("set_gradients", list(arguments.values()))
        tried = instance.call(self.forward, send="nothing").tried
        after = instance.ask_graph("parameters")
        if not is_sequence(after, len(arguments)):
            raise Failed(f"{self.name} has lost a parameter.", tried=tried)
        tried = tried.then(f"for step {instance.calls}")
        pairs = zip(arguments, after, strict=True)
        return [Reading(self.outputs[0], name, numbers(item, name), tried) for name, item in pairs]

    def read(self, code: Code, instance: Instance, name: str) -> Reading:
        if name != "grad":
            return super().read(code, instance, name)
        return Reading(name, name, numbers(instance.ask_graph("gradients"), name), instance.tried)


class _TorchInstance(Instance):
    """An object on which a Setup may call ACTIONS too, though they are not its own methods."""

    def call(self, method: str, *args: Value, **options: Any) -> Returned:
        if method not in ACTIONS:
            return super().call(method, *args, **options)
        self.tell_graph(method, *args)
        self.tried = self.tried.then(str(Tried(f"then {method}", args)))
        return Returned(None, [], {}, self._ref.slot, self.tried)


def _construct(code: Code, layer: Layer, tracked: list[Value], kwargs: Arguments) -> Instance:
    autograd = Autograd(list(range(len(tracked))), [])
    slot, file = code.next_slot(), code.file_of(layer)
    request = Call(slot, file, layer.name, tracked, kwargs, "nothing", autograd)
    return _TorchInstance(code, layer, request)


@probe
def _state_dict(code: Code, draw: Draw, module: Module, *initial: str) -> Iterator[Reading]:
    """The kind and shape of each tensor in a new module, and the values of those in `initial`."""
    for setup in module.setups(draw):
        instance = _construct(code, module, [], {**setup.arguments})
        reply = instance.ask_graph("state")
        for entry in reply[:MAX_STATE] if isinstance(reply, list) else ():
            if is_sequence(entry, 3) and type(entry[1]) is str and entry[1] in KINDS:
                name, value = str(entry[0])[:60], numbers(entry[2], str(entry[0])[:60])
                kind_and_shape = np.array([KINDS.index(entry[1]), *value.shape])
                yield Reading(name, name, kind_and_shape, instance.tried)
                if name in initial:
                    yield Reading(f"new {name}", f"a new module's {name}", value, instance.tried)


def module_state_dict(
    module: Module, initial: Sequence[str] = (), *, name: str = "state_dict", weight: float = 2
) -> Check:
    """The claim that a new module has just the reference's parameters and buffers.

    They are compared by name and shape, so either module's state_dict would load into the other.

    Args:
        initial: the entries that also have to start at the reference's values.
    """
    state = _state_dict(module, *initial)

    def run(t: Trial) -> None:
        if (readings := t.readings(state)).interruption:
            raise readings.interruption
        yours, right = _tensors(readings.arrays()), _tensors(t.key.expected(state, t.seed))
        fail_on(_tensor_fault(entry, right[entry], yours) for entry in _registered(right))
        if extra := [entry for entry in _registered(yours) if entry not in _registered(right)]:
            raise Failed(f"The state_dict should not have {listed(extra)}.")
        for entry in initial:
            if wrong := t.difference(state, f"new {entry}"):
                raise Failed(wrong, *(t.diagnose(state, f"new {entry}") or ["initial-values"]))

    title = "its state_dict has the right parameters and buffers"
    return Check(name, title, module, run, weight, essential=True)


class StateTensor(NamedTuple):
    """One tensor of a module: which of KINDS it is, and its shape in each Setup."""

    kind: str
    shapes: list[tuple[int, ...]]


def _tensors(arrays: dict[str, list[Array]]) -> dict[str, StateTensor]:
    """Decode the readings of _state_dict."""
    return {
        name: StateTensor(KINDS[int(rows[0][0])], [tuple(map(int, row[1:])) for row in rows])
        for name, rows in arrays.items()
        if not name.startswith("new ")
    }


def _registered(tensors: dict[str, StateTensor]) -> list[str]:
    return [name for name, tensor in tensors.items() if tensor.kind != "unregistered"]


def _tensor_fault(name: str, right: StateTensor, yours: dict[str, StateTensor]) -> Failed | None:
    if any(f"{name}.".startswith(f"{other}.") for other in yours.keys() - _registered(yours)):
        return Failed(f"{name} is there, but not in the state_dict.", "unregistered-tensor")
    if name not in yours:
        return Failed(f"The state_dict has no {name}. It has {listed(_registered(yours))}.")
    if right.kind == "parameter" and yours[name].kind != "parameter":
        return Failed(f"{name} should be a parameter that requires grad.", "unregistered-tensor")
    if right.kind == "buffer" and yours[name].kind != "buffer":
        return Failed(f"{name} should be a buffer, and not a parameter.")
    for shape, expected in zip(yours[name].shapes, right.shapes, strict=False):
        if shape != expected:
            return Failed(f"{name} has shape {shape}, but should have {expected}.")
    return None
