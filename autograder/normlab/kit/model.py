"""A class with parameters and a loss, and the probes that suit any such class."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..worker.protocol import Value
from .code import Code, Instance
from .draw import Draw
from .probe import Reading, probe
from .subject import Subject
from .values import Array, entries, is_sequence, kind_of, listed, numbers
from .verdicts import Blocked, Failed, Unusable

Shapes = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True)
class Config:
    """One model to try, and a batch for it.

    Attributes:
        arguments: the constructor's, by name.
        params: these replace the model's own, so that wrong initial values fail no other check.
    """

    arguments: Mapping[str, Value]
    params: dict[str, Array]
    x: Array
    y: Array

    @property
    def shapes(self) -> Shapes:
        return {name: value.shape for name, value in self.params.items()}


Configs = Callable[[Draw], Iterable[Config]]


@dataclass(frozen=True, eq=False)
class Model(Subject):
    """A class with a dict `params`. `loss(X)` returns scores, and `loss(X, y)` `(loss, grads)`.

    Attributes:
        configs: yields each Config to try, with numbers from the Draw.
    """

    configs: Configs

    def construct(self, code: Code, arguments: Mapping[str, Value]) -> "Built":
        return Built(code, self, code.construct(self, **arguments))

    def build(self, code: Code, config: Config) -> "Built":
        """A model with known parameters."""
        built = self.construct(code, config.arguments)
        built.match(config.shapes)
        built.set(config.params)
        return built


class Built:
    """One object of a Model. Its methods take the kit's names for parameters: see match.

    Attributes:
        shapes: the shape of each entry that its constructor put in params, by its own names.
        changed: the inputs and params that its loss method has overwritten.
    """

    def __init__(
        self, code: Code, model: Model, instance: Instance, outline: object = None
    ) -> None:
        self.code, self.model, self.instance, self.tried = code, model, instance, instance.tried
        self.shapes = entries(outline or instance.outline("params")[0])
        self.changed: list[str] = []
        self._names: dict[str, str] = {}
        if not self.shapes:
            raise code.unwritten(model, f"{model.name} has no params")

    def params(self) -> dict[str, object]:
        return entries(self.instance.get("params"))

    def match(self, wanted: Shapes) -> None:
        """Find the model's own names for the wanted parameters, where params lacks the kit's.

        Names that differ only in a number are a family, such as W1 and W2. Each family is matched
        as a whole: by its names if that is possible, and else by its shapes and their order.
        """
        free, own_families, unmatched = dict(self.shapes), _families(self.shapes), []

        def accept(family: list[str], own: list[str]) -> bool:
            if len(own) != len(family):
                return False
            self._names.update(zip(family, own, strict=True))
            for name in own:
                del free[name]
            return True

        for stem, family in _families(wanted).items():
            if set(family) <= set(free):
                accept(family, family)
            elif not accept(family, [k for k in _family_like(stem, own_families) if k in free]):
                unmatched.append(family)
        for family in unmatched:
            # The kit's names keep their meanings, so b1 never stands for a missing gamma1.
            candidates = {k: shape for k, shape in free.items() if k in family or k not in wanted}
            accept(family, _by_shape([wanted[name] for name in family], candidates))

    def own(self, name: str) -> str:
        """What this model calls a parameter."""
        return self._names.get(name, name)

    def missing(self, names: Iterable[str]) -> list[str]:
        """The parameters that params does not hold under any name."""
        return [name for name in names if self.own(name) not in self.shapes]

    def initial(self, params: dict[str, object], name: str, shape: tuple[int, ...]) -> Array:
        """An entry of a new model's params. Raise Unusable unless it has this shape."""
        own = self.own(name)
        try:
            value = (self.code.vector if len(shape) == 1 else numbers)(params.get(own), own)
        except Failed as fault:
            raise Unusable(fault, tried=self.tried) from None
        if value.shape != shape:
            message = f"{own} has shape {value.shape}, but should have {shape}."
            raise Unusable(message, tried=self.tried)
        return value

    def set(self, params: Mapping[str, Array]) -> None:
        """Overwrite entries of params. A vector becomes a row if the model's own was one."""
        if missing := self.missing(params):
            raise Blocked(
                f"This waits for params to hold {listed(missing)}. It has {listed(self.shapes)}."
            )
        params = {self.own(name): value for name, value in params.items()}
        rows = {k: v[None] for k, v in params.items() if self.shapes[k] == [1, *v.shape]}
        self.instance.update("params", values={**params, **rows})

    def scores(self, x: Array) -> Array:
        value = self.instance.call("loss", x, situation="in test mode").value
        if is_sequence(value, 2):
            raise Failed("Without labels, loss should return the scores alone, and not a pair.")
        return numbers(value, "What loss(X) returns")

    def loss(self, x: Array, y: Array, watch: bool = False) -> tuple[Array, dict[str, object]]:
        """Return the loss and grads, whose entries `gradient` validates. `watch` sets `changed`."""
        returned = self.instance.call("loss", x, y, watch="params" if watch else None)
        names: dict[int | str, str] = {0: "X", 1: "y"} | {name: name for name in self.shapes}
        self.changed += [names[each] for each in returned.changed if each in names]
        if not is_sequence(pair := returned.value, 2) or not isinstance(pair[1], dict):
            raise Failed(f"loss(X, y) should return (loss, grads), but returned {kind_of(pair)}.")
        loss = numbers(pair[0], "The loss").squeeze()
        if not pair[1] and not loss.any():
            raise self.code.unwritten(self.model, "loss(X, y) returns no loss and no grads")
        if loss.ndim:
            raise Failed(f"The loss should be one number, but has shape {loss.shape}.")
        return loss, pair[1]

    def loss_alone(self, x: Array, y: Array) -> float:
        """The loss, for a model that has already returned a well-formed pair."""
        value = self.instance.call("loss", x, y, send="first").value
        return float(numbers(value[0] if is_sequence(value, 2) else None, "The loss").sum())

    def gradient(self, grads: dict[str, object], name: str, like: Array) -> Array:
        if (name := self.own(name)) not in grads:
            raise Failed(f"grads has no entry {name!r}. It has {listed(grads)}.")
        label = f"grads[{name!r}]"
        if like.ndim == 1:
            gradient = self.code.vector(grads[name], label)
        else:
            gradient = numbers(grads[name], label)
        if gradient.shape != like.shape:
            raise Failed(f"{label} has shape {gradient.shape}, but {name} has {like.shape}.")
        return gradient


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by their stem, which is the name without digits. Sort each group by number."""
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(re.sub(r"\d", "", name), []).append(name)
    return {stem: sorted(family, key=lambda k: (len(k), k)) for stem, family in families.items()}


def _family_like(stem: str, families: dict[str, list[str]]) -> list[str]:
    """The family with this stem, or else the only one that contains it, as "('gamma', 0)" does."""
    if stem in families:
        return families[stem]
    alike = [family for other, family in families.items() if len(stem) > 2 and stem in other]
    return alike[0] if len(alike) == 1 else []


def _by_shape(shapes: list[tuple[int, ...]], candidates: dict[str, object]) -> list[str]:
    """For each shape in turn, the first candidate that has it and is not yet taken, if any."""
    taken: list[str] = []
    for shape in shapes:
        fitting = [k for k, own in candidates.items() if _sides(own) == _sides(shape)]
        taken += [name for name in fitting if name not in taken][:1]
    return taken


def _sides(shape: object) -> list[object] | None:
    """A shape without its axes of length one."""
    return [side for side in shape if side != 1] if isinstance(shape, list | tuple) else None


@probe
def passes(code: Code, draw: Draw, model: Model, configs: Configs) -> Iterator[Reading]:
    """The loss and its gradients, and whatever they overwrote."""
    results: list[tuple[Built, dict[str, Array], dict[str, object]]] = []
    for config in configs(draw):
        built = model.build(code, config)
        loss, grads = built.loss(config.x, config.y, watch=not results)
        yield Reading("loss", "loss", loss, built.tried)
        for name in built.changed:
            yield Reading("changed", name, loss, built.tried)
        results.append((built, config.params, grads))
    # The gradients are read last, since a missing one ends the probe.
    for built, params, grads in results:
        for name in reversed(params):
            gradient = built.gradient(grads, name, params[name])
            yield Reading("grads", f"grads[{built.own(name)!r}]", gradient, built.tried)
        for name in built.shapes:  # Training looks up a gradient for every parameter.
            if name not in grads:
                yield Reading("without gradient", name, loss, built.tried)


@probe
def scoring(code: Code, draw: Draw, model: Model, configs: Configs) -> Iterator[Reading]:
    """Scores from a model that has not been trained."""
    for config in configs(draw):
        built = model.build(code, config)
        yield Reading("scores", "scores", built.scores(config.x), built.tried)
