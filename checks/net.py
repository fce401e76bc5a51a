"""FullyConnectedNet as the checks see it, and the networks that it is asked to be."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np

from normlab import (
    PUBLIC_SEED,
    Array,
    Built,
    Code,
    Config,
    Draw,
    Failed,
    Instance,
    Model,
    Unwritten,
    Verdict,
    reach,
    same,
)

from .blocks import AFFINE, RELU, SOFTMAX
from .dropout import DROPOUT, as_students_p
from .family import BATCHNORM, LAYERNORM
from .layers import statistics
from .source import mentions

# Sizes from the input to the scores. The deep one has a W10, which sorts and parses unlike W9.
USUAL = (6, 5, 8, 7, 4)
SHALLOW = (6, 5, 3)
DEEP = (6, *[4] * 10, 3)
TINY = (2, 3, 2, 3)  # to follow by hand
BATCH, LARGE_BATCH = 9, 140
AFFINE_KINDS = ("W", "b")  # the parameters that the plain network has too


@dataclass(frozen=True, eq=False)
class Net(Model):
    """One configuration of FullyConnectedNet. Get one from `net`."""

    normalization: str | None = None
    keep: float = 1

    @property
    def options(self) -> str:
        names = [self.normalization, "dropout" if self.keep != 1 else None]
        return " and ".join(filter(None, names)) or "plain"

    @cached_property
    def label(self) -> str:
        return f"{self.name} ({self.options})"

    def construct(self, code: Code, arguments: Mapping[str, Any]) -> "Network":
        network = self._construct(code, arguments)
        if self.normalization and self._lacks_normalisation(code, network, arguments):
            raise code.unwritten(self, f"With {self.normalization}, params has no gamma or beta")
        return network

    def ignores_normalisation(self, code: Code) -> bool | None:
        """Whether the loss is the plain network's, even with a gamma and a beta put in params.

        None if the plain network gives no loss to compare with.
        """
        losses = []
        for each in (net(), net(self.normalization)):
            chosen = config(Draw(PUBLIC_SEED, "option"), each.normalization)
            try:
                network = each._construct(code, chosen.arguments)
                network.match(chosen.shapes)
                network.shapes |= dict.fromkeys(network.missing(chosen.params))
                network.set(chosen.params)
                losses.append(network.loss(chosen.x, chosen.y)[0])
            except Verdict:
                return False if losses else None
        return same(*losses)

    def _construct(self, code: Code, arguments: Mapping[str, Any]) -> "Network":
        """Options that are at their defaults are not passed."""
        named = dict(arguments)
        hidden_dims = named.pop("hidden_dims")
        if self.normalization or self.keep != 1:
            named |= self._options_for(code)
        return Network(code, self, code.construct(self, hidden_dims, **named))

    def build(self, code: Code, config: Config) -> "Network":
        network = self.construct(code, config.arguments)
        network.match(config.shapes)
        # Every option needs W and b. If one is missing, only `initialisation` fails for it.
        missing = network.missing(config.params)
        network.shapes |= {name: None for name in missing if kind(name) in AFFINE_KINDS}
        network.set(config.params)
        if self.normalization == "batchnorm" and network.states == 1 and "gamma2" in config.params:
            message = "The hidden layers have one dict in bn_params between them."
            raise Failed(message, "shared-bn-param")
        return network

    def _lacks_normalisation(
        self, code: Code, network: "Network", arguments: Mapping[str, Any]
    ) -> bool:
        """Whether there is no sign of one: in params, in the loss, or as a failed attempt."""
        hidden_dims = arguments["hidden_dims"]
        assert isinstance(hidden_dims, list)
        if len(network.shapes) > 2 * (len(hidden_dims) + 1):
            return False
        if (question := (self.label, "lacks normalisation")) not in code.habits:
            attempted = mentions(code, self, "gamma") or any(
                re.search(r"\wnorm\w*\(|NORMALIZATIONS\[", ast.unparse(function))
                for function in reach(code.submission, self, "loss")
            )
            code.habits[question] = not attempted and self.ignores_normalisation(code) is not False
        return bool(code.habits[question])

    def _options_for(self, code: Code) -> dict[str, Any]:
        """In the words of this constructor. Older ones have `dropout` and `use_batchnorm`."""
        if not isinstance(signature := code.habits.get((self.name, "signature")), list):
            signature = code.habits[self.name, "signature"] = code.parameters(self)
        options: dict[str, Any] = {}
        if self.normalization and "use_batchnorm" in signature and "normalization" not in signature:
            if self.normalization != "batchnorm":
                raise Unwritten(f"Your constructor has no option for {self.normalization}.")
            options["use_batchnorm"] = True
        elif self.normalization:
            options["normalization"] = self.normalization
        if self.keep != 1 and "dropout" in signature:
            options["dropout"] = as_students_p(self.keep, code.settings)
        elif self.keep != 1:
            options["dropout_keep_ratio"] = self.keep
        return options


class Network(Built):
    """One FullyConnectedNet.

    Attributes:
        states: how many distinct dicts its bn_params holds.
    """

    def __init__(self, code: Code, net: Net, instance: Instance) -> None:
        params, states = instance.outline("params", "bn_params")
        super().__init__(code, net, instance, params)
        self.states = min(states, 100) if type(states) is int else 0

    def start_statistics(self, draw: Draw, sizes: tuple[int, ...] = USUAL) -> None:
        if self.states < len(sizes) - 2:
            raise Failed("Its bn_params should be a list with a dict for each hidden layer.")
        for i, width in enumerate(sizes[1:-1]):
            self.instance.update("bn_params", i, values=statistics(draw, width, 0.3, 1))


def net(normalization: str | None = None, keep: float = 1) -> Net:
    """The same object for the same options."""
    return _net(normalization, keep)


@cache
def _net(normalization: str | None, keep: float) -> Net:
    uses = [AFFINE, RELU, SOFTMAX]
    if normalization == "layernorm":
        uses.append(LAYERNORM)
    if normalization == "batchnorm" or keep != 1:  # dropout is also tried with batch norm
        uses.append(BATCHNORM)
    if keep != 1:
        uses.append(DROPOUT)
    configs = partial(_usual_configs, normalization)
    return Net("FullyConnectedNet", "fc_net.py", configs, normalization, keep, uses=uses)


def _usual_configs(normalization: str | None, draw: Draw) -> Iterator[Config]:
    if draw.plain:
        yield config(draw, normalization, TINY, examples=3)
        return
    yield config(draw, normalization, USUAL)
    yield config(draw, normalization, SHALLOW, examples=SHALLOW[1])  # its hidden layer is square
    if not normalization:
        yield config(draw, normalization, DEEP, examples=LARGE_BATCH)


def config(
    draw: Draw,
    normalization: str | None,
    sizes: tuple[int, ...] = USUAL,
    examples: int = BATCH,
    **arguments: Any,
) -> Config:
    """A float64 network with known parameters, and a batch for it."""
    params = _parameters(draw.seed, draw.name, normalization, sizes)
    return Config(
        sized(sizes, dtype=np.float64, **arguments), params, *batch(draw, sizes, examples)
    )


def build(code: Code, draw: Draw, net: Net, sizes: tuple[int, ...] = USUAL) -> Network:
    return net.build(code, config(draw, net.normalization, sizes))


def sized(sizes: tuple[int, ...], **arguments: Any) -> dict[str, Any]:
    """The constructor's arguments for a network of these sizes."""
    hidden_dims = list(sizes[1:-1])
    return {
        "hidden_dims": hidden_dims,
        "input_dim": sizes[0],
        "num_classes": sizes[-1],
        **arguments,
    }


def batch(draw: Draw, sizes: tuple[int, ...] = USUAL, examples: int = BATCH) -> tuple[Array, Array]:
    """Examples that have to be flattened, and their labels."""
    return draw.uniform((examples, 2, sizes[0] // 2), -2, 2), draw.labels(examples, sizes[-1])


@cache
def shapes(normalization: str | None, sizes: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """The parameters that a network should have."""
    result: dict[str, tuple[int, ...]] = {}
    for i in range(1, len(sizes)):
        result[f"W{i}"] = sizes[i - 1], sizes[i]
        result[f"b{i}"] = (sizes[i],)
        if normalization and i < len(sizes) - 1:
            result[f"gamma{i}"] = result[f"beta{i}"] = (sizes[i],)
    return result


def kind(name: str) -> str:
    """W for W2, and so on."""
    return name.rstrip("0123456789")


@lru_cache(maxsize=128)
def _parameters(
    seed: str, stream_name: str, normalization: str | None, sizes: tuple[int, ...]
) -> dict[str, Array]:
    """Values that keep most units alive, shut some off, and give scores of both signs."""
    params = {}
    for name, shape in shapes(normalization, sizes).items():
        stream = Draw(seed, f"{stream_name}/{sizes}/{name}")  # the same with any normalisation
        if kind(name) == "W":
            limit = 2 / shape[0] ** 0.5
            params[name] = stream.uniform(shape, -limit, limit)
        elif kind(name) == "gamma" or name == f"b{len(sizes) - 1}":
            params[name] = stream.alternating(shape[0])
        else:
            params[name] = stream.uniform(shape, 0.1, 0.6)
    return params
