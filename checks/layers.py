"""The normalisation layers as the checks see them, and the inputs that they are tried on."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from normlab import (
    Arguments,
    Array,
    Code,
    Draw,
    Function,
    Pass,
    Probe,
    Trial,
    Verdict,
    close,
    outputs,
)

from . import pooling

STATISTICS = ("running_mean", "running_var")


@dataclass(frozen=True, eq=False)
class Case:
    """One kind of input to try. Axis 1 holds the features or channels.

    Attributes:
        shape: of x. Unequal sides keep a mixed-up axis from going unnoticed.
        args: arguments between beta and the options.
        options: entries of the options dict.
        start: the size of the running mean and std to start from, relative to x's spread.
        smooth: whether finite differences agree with a right backward pass.
        spread: of x, for a layer that does not standardise. Others are tried at each of SCALES.
    """

    shape: tuple[int, ...]
    args: dict[str, int] = field(default_factory=dict)
    options: dict[str, float] = field(default_factory=dict)
    start: tuple[float, float] | None = None
    smooth: bool = True
    spread: float = 3

    def small_shape(self) -> tuple[int, ...]:
        """Few enough entries to follow by hand."""
        examples, channels, *pixels = self.shape
        channels = min(channels, 2 * self.args["G"] if "G" in self.args else 2 if pixels else 3)
        return min(examples, 2 if pixels else 4), channels, *(min(side, 2) for side in pixels)


class Scale(NamedTuple):
    """How far x spreads, the eps to give, and whether gamma is one and beta zero."""

    spread: float
    eps: float | None = None
    neutral: bool = False


# eps vanishes beside a wide spread, and a neutral gamma and beta hide what is done with them.
# So each scale shows mistakes of its own, and two mistakes do not blur into one.
SCALES = {
    "wide": Scale(1000),
    "given eps": Scale(0.02, eps=3e-4, neutral=True),
    "default eps": Scale(0.004),
    "zero eps": Scale(0.004, eps=0.0),
}


@dataclass(frozen=True, eq=False)
class Batches:
    """Inputs for a layer: each of some cases, at one scale and in one mode.

    Attributes:
        standardises: whether the layer has gamma, beta and eps.
        mode: empty for a layer that has no modes.
    """

    cases: tuple[Case, ...]
    standardises: bool
    mode: str
    scale: str = "wide"
    kind: str = "usual"

    @property
    def label(self) -> str:
        return f"{self.kind} {self.scale} {self.mode}"

    @cached_property
    def smooth(self) -> "Batches":
        """Those on which finite differences agree with a right backward pass."""
        return replace(self, cases=tuple(case for case in self.cases if case.smooth))

    def __call__(self, draw: Draw) -> Iterator[Arguments]:
        return (self.one(draw, case) for case in self.cases)

    def one(self, draw: Draw, case: Case) -> Arguments:
        spread, eps, neutral = SCALES[self.scale] if self.standardises else Scale(case.spread)
        shape = case.shape
        if draw.plain:
            shape, spread = case.small_shape(), min(spread, 4)
        arguments: Arguments = {"x": draw.uniform(shape, -0.5 * spread, 1.5 * spread)}
        if self.standardises:
            channels = shape[1]
            arguments["gamma"] = np.ones(channels) if neutral else draw.alternating(channels)
            arguments["beta"] = (
                np.zeros(channels) if neutral else draw.alternating(channels, 0.2, 2)
            )
        options: dict[str, object] = {"mode": self.mode} if self.mode else {}
        options |= case.options
        if eps is not None:
            options["eps"] = eps
        if start := (0.5, 0.8) if self.mode == "test" else case.start:
            options |= statistics(draw, shape[1], start[0] * spread, start[1] * spread)
        return arguments | case.args | {"options": options}


def statistics(draw: Draw, channels: int, mean: float, std: float) -> dict[str, Array]:
    """Running statistics of about this size."""
    return {
        "running_mean": draw.alternating(channels, 0.8 * mean, 1.2 * mean),
        "running_var": draw.uniform((channels,), 0.7 * std**2, 1.4 * std**2),
    }


def with_options(arguments: Arguments, **options: object) -> Arguments:
    return arguments | {"options": arguments["options"] | options}


@dataclass(frozen=True, eq=False)
class Layer(Function):
    """A pair of functions, `<name>_forward` and `<name>_backward`. Make one with `layer`.

    Attributes:
        edges: inputs of unusual shapes, or with a setting at the end of its range.
        gamma_shapes: the shapes that gamma may come in, with -1 for C. One has to work.
    """

    inputs: Batches
    edges: tuple[Case, ...] = ()
    gamma_shapes: tuple[tuple[int, ...], ...] = ((-1,),)

    @property
    def standardises(self) -> bool:
        return self.inputs.standardises

    @property
    def has_modes(self) -> bool:
        return bool(self.inputs.mode)

    def batches(self, scale: str = "wide", mode: str = "train") -> Batches:
        return _batches(self, scale, mode, "usual")

    def edge_batches(self, mode: str = "train") -> Batches:
        return _batches(self, "wide", mode, "edges")

    def example(
        self, draw: Draw, scale: str = "wide", mode: str = "train", case: Case | None = None
    ) -> Arguments:
        """The arguments of one call."""
        return self.batches(scale, mode).one(draw, case or self.inputs.cases[0])

    def output(self, scale: str = "wide", mode: str = "train") -> Probe:
        return outputs(self, self.batches(scale, mode))

    def run(self, code: Code, arguments: Arguments, situation: str = "") -> Pass:
        """Give the code its vectors in the shapes that it wants."""
        if (shape := self._habit(code, "gamma", self.gamma_shapes[0])) != (-1,):
            arguments = arguments | {k: arguments[k].reshape(shape) for k in ("gamma", "beta")}
        options = arguments["options"]
        if isinstance(options, dict):  # or it is the dict of an earlier call
            if (shape := self._habit(code, "statistics", (-1,))[: arguments["x"].ndim]) != (-1,):
                shaped = {k: options[k].reshape(shape) for k in STATISTICS if k in options}
                arguments = with_options(arguments, **shaped)
            situation = "in test mode" if options.get("mode") == "test" else situation
        return super().run(code, arguments, situation)

    def out_shape(self, done: Pass) -> tuple[int, ...]:
        return done.arguments["x"].shape

    def require_nearly_right(self, t: Trial) -> None:
        if t.difference(self.output(), "out") and not pooling.normalises(t, self):
            raise self.far_from_right()

    def diagnostic_probes(self) -> list[Probe]:
        return [pooling.influence(self)]

    def adapt(self, t: Trial) -> None:
        if len(self.gamma_shapes) > 1:
            best = max(self.gamma_shapes, key=lambda shape: self._merit(t, shape))
            t.code.habits[self.name, "gamma"] = best
        if self.standardises and self.has_modes:
            with contextlib.suppress(Verdict):
                mean = self.run(t.code, self.example(t.draw)).returned.options.get("running_mean")
                channels = self.inputs.cases[0].shape[1]
                if isinstance(mean, np.ndarray) and mean.squeeze().shape == (channels,):
                    shape = tuple(-1 if side > 1 else 1 for side in mean.shape)
                    t.code.habits[self.name, "statistics"] = shape

    def _habit(self, code: Code, vectors: str, default: tuple[int, ...]) -> tuple[int, ...]:
        shape = code.habits.get((self.name, vectors))
        return shape if isinstance(shape, tuple) else default

    def _merit(self, t: Trial, shape: tuple[int, ...]) -> tuple[int, int, int]:
        """With gamma in this shape: how many outputs are right, are shaped rightly, and exist."""
        t.code.habits[self.name, "gamma"] = shape
        yours = self.output().run(t.code, t.seed).arrays().get("out", [])
        pairs = list(zip(yours, t.key.expected(self.output(), t.seed)["out"], strict=False))
        right, shaped = (close(a, b) for a, b in pairs), (a.shape == b.shape for a, b in pairs)
        return sum(right), sum(shaped), len(pairs)


@cache
def _batches(layer: Layer, scale: str, mode: str, kind: str) -> Batches:
    """The same object for the same arguments, so that a probe of them runs only once."""
    usual = layer.inputs
    if (scale, mode, kind) == ("wide", "train", "usual"):
        return usual
    cases = layer.edges if kind == "edges" else usual.cases
    if scale != "wide":  # Shapes have no bearing on eps, so one case is enough.
        cases = cases[:1]
    return Batches(cases, usual.standardises, mode if layer.has_modes else "", scale, kind)


def layer(
    name: str,
    file: str,
    cases: tuple[Case, ...],
    edges: tuple[Case, ...],
    modes: bool = False,
    standardises: bool = True,
    gamma_shapes: tuple[tuple[int, ...], ...] = ((-1,),),
) -> Layer:
    return Layer(
        f"{name}_forward",
        file,
        Batches(cases, standardises, "train" if modes else ""),
        edges,
        gamma_shapes,
        backward=f"{name}_backward",
        gradients=["x", "gamma", "beta"] if standardises else ["x"],
    )
