"""What a new FullyConnectedNet should hold. Random weights are judged by their statistics."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from normlab import Array, Code, Failed, Unusable, listed

from .net import AFFINE_KINDS, Net, Network, kind, shapes, sized

SIZES = (50, 44, 48, 42)
SCALE = 0.37
Shapes = Mapping[str, tuple[int, ...]]

SIGMAS = 6.5  # how far a statistic may stray; right code does so about once in 1e9 tries
MISSING = "gamma-beta-missing"

Faults = Iterator[tuple[str, Failed]]  # each with its topic


def faults(code: Code, net: Net) -> dict[str, Failed]:
    """At most one fault on each topic, by topic.

    A fault of a gamma or a beta that only follows its layer's W or b has that parameter's topic.
    So the plain network has a fault on the same topic if the two come from the same slip.
    """
    chosen = net.construct(code, sized(SIZES, weight_scale=SCALE, dtype=np.float64))
    default = net.construct(code, {"hidden_dims": [2]})
    trials = [(chosen, SIZES, SCALE, "f8"), (default, (3072, 2, 10), 0.01, "f4")]
    found: dict[str, Failed] = {}
    for model, sizes, scale, dtype in trials:
        for topic, fault in _inspect(model, shapes(net.normalization, sizes), scale, dtype):
            fault.tried = [model.tried]
            found.setdefault(topic, fault)
    if (
        "norms" in found
        and found["norms"].mistakes == (MISSING,)
        and net.ignores_normalisation(code)
    ):
        found["norms"] = Unusable(found["norms"], "option-ignored")
    if net.normalization == "batchnorm" and chosen.states == 1:
        message = f"bn_params has one dict for {len(SIZES) - 2} hidden layers."
        found["states"] = Failed(message, "shared-bn-param")
    return found


def _inspect(model: Network, wanted: Shapes, scale: float, dtype: str) -> Faults:
    if model.instance.changed_arguments():
        message = "The constructor changed the caller's hidden_dims."
        yield "dims", Failed(message, "changes-hidden-dims")
    model.match(wanted)
    params, missing = model.params(), model.missing(wanted)
    yield from _names(model, wanted)
    yield from _repeated_draws(params, model.own("W1"), model.own("W2"))
    for name in (name for name in wanted if name not in missing):
        own, group = model.own(name), kind(name)
        try:
            value = model.initial(params, name, wanted[name])
        except Unusable as fault:
            if group in AFFINE_KINDS:
                yield f"shape of {group}", fault
            elif model.shapes[own] == model.shapes.get(model.own(f"b{_number(name)}"), "absent"):
                yield "shape of b", fault
            else:
                mistakes = ["gamma-beta-misplaced"] if params.get(own) is not None else []
                yield f"shape of {group}", Unusable(fault, *mistakes)
            continue
        if (actual := np.asarray(params[own]).dtype) != dtype:
            message = f"{own} is {actual}, but should be {np.dtype(dtype)}."
            yield "dtype", Failed(message, "skips-dtype-cast")
        start = 1 if group == "gamma" else 0
        if group != "W" and (value != start).any():
            message = f"{own} should start at {start}, but holds {value[value != start][0]:.4g}."
            yield f"start of {group}", Failed(message, "initial-values")
        elif group == "W" and value.size > 1000 and (spread := _spread(own, value, scale)):
            yield "start of W", Failed(spread, "initial-values")


def _names(model: Network, wanted: Shapes) -> Faults:
    """Parameters that are missing, that are spare, or that go by other names."""
    message = f"params should hold {listed(wanted)}, but holds {listed(model.shapes)}."
    missing, owned = model.missing(wanted), set(map(model.own, wanted))
    spare = [name for name in model.shapes if name not in owned]
    norms = [name for name in wanted if kind(name) not in AFFINE_KINDS]
    weights = [name for name in wanted if kind(name) == "W"]
    lacks_layer = any(name not in norms for name in missing)
    if lacks_layer:
        widths = [shape[-1:] for shape in model.shapes.values() if isinstance(shape, list)]
        no_output = weights[-1] in missing and [wanted[weights[-1]][-1]] not in widths
        yield "layers", Unusable(message, *(["no-output-layer"] if no_output else []))
    if norms and set(norms) <= set(missing) and not spare and not model.missing(weights[:2]):
        yield "norms", Unusable(message, MISSING)
    elif set(norms) & set(missing) and not lacks_layer:
        yield "norms", Unusable(message, "gamma-beta-misplaced")
    if any(kind(name) not in ("gamma", "beta") for name in spare):
        yield "spare", Failed(message)
    elif spare and not lacks_layer:
        yield "norms", Failed(message, "gamma-beta-misplaced")
    for name in (name for name in wanted if model.own(name) != name):
        numbers = (_number(model.own(f"{each}{_number(name)}")) for each in AFFINE_KINDS)
        follows = name not in norms or model.own(name) in (kind(name) + n for n in numbers)
        yield "names" if follows else "names of norms", Failed(message, "misnamed-params")


def _number(name: str) -> str:
    return name.removeprefix(kind(name))


def _repeated_draws(params: dict[str, object], one: str, other: str) -> Faults:
    weights = [params.get(one), params.get(other)]
    first, second = (w.ravel()[:20] if isinstance(w, np.ndarray) else np.zeros(1) for w in weights)
    if first.size == second.size == 20 and first.std() and np.array_equal(first, second):
        message = f"{one} and {other} start with the same numbers."
        yield "draws", Failed(message, "same-draw-for-each-layer")


def _spread(name: str, weights: Array, scale: float) -> str | None:
    stray = SIGMAS / math.sqrt(weights.size)
    mean, std = weights.mean(), weights.std()
    if not (abs(mean) <= stray * scale and abs(std / scale - 1) <= stray / math.sqrt(2)):
        return f"{name} has mean {mean:.3g} and std {std:.3g}, but should have 0 and {scale}."
    # A normal draw puts 4.6% of its values beyond two stds. A uniform one puts none there.
    if not (np.abs(weights) > 2 * scale).any():
        return (
            f"{name} has the right std, but no tails: it is not drawn from a normal distribution."
        )
    return None
