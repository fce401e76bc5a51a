"""What a new FullyConnectedNet should hold. Random weights are judged by their statistics."""

import math
from collections.abc import Iterator

import numpy as np

from normlab import Array, Code, Draw, Failed, Verdict, numbers, same
from normlab.kit.draw import PUBLIC_SEED
from normlab.kit.model_checks import SIGMAS
from normlab.kit.values import listed

from .net import Net, Network, config, kind, shapes, sized

SIZES = (50, 44, 48, 42)
SCALE = 0.37
MISSING = "gamma-beta-missing"


def faults(code: Code, net: Net) -> dict[str, Failed]:
    """At most one fault on each topic, by topic."""
    chosen = net.construct(code, sized(SIZES, weight_scale=SCALE, dtype=np.float64))
    default = net.construct(code, {"hidden_dims": [2]})
    trials = [(chosen, SIZES, SCALE, "f8"), (default, (3072, 2, 10), 0.01, "f4")]
    found: dict[str, Failed] = {}
    for model, sizes, scale, dtype in trials:
        wanted = shapes(net.normalization, sizes)
        for topic, message, *mistakes in _inspect(code, model, wanted, scale, dtype):
            found.setdefault(topic, Failed(f"{message}\nTried: {model.tried}", *mistakes))
    if "norms" in found and found["norms"].mistakes == (MISSING,) and _ignores_option(code, net):
        found["norms"] = Failed(found["norms"].message, "option-ignored")
    if net.normalization == "batchnorm" and chosen.states == 1:
        message = f"bn_params has one dict for {len(SIZES) - 2} hidden layers."
        found["states"] = Failed(message, "shared-bn-param")
    return found


def _ignores_option(code: Code, net: Net) -> bool:
    """Whether gamma and beta would go unused, even if the constructor made them."""
    chosen = config(Draw(PUBLIC_SEED, "option"), net.normalization)
    try:
        losses = []
        for gamma in (1, 2):
            model = net.construct(code, chosen.arguments)
            scaled = {"gamma1": gamma * chosen.params["gamma1"]}
            model.instance.update("params", values=chosen.params | scaled)
            losses.append(model.loss(chosen.x, chosen.y)[0])
    except Verdict:
        return False
    return same(*losses)


def _inspect(
    code: Code, model: Network, wanted: dict[str, tuple[int, ...]], scale: float, dtype: str
) -> Iterator[tuple[str, ...]]:
    """Yield a topic, a message and any mistakes for each thing that is wrong."""
    if model.instance.changed_arguments():
        yield "dims", "The constructor changed the caller's hidden_dims.", "changes-hidden-dims"
    params = model.params()
    yield from _names(model.shapes, wanted)
    yield from _repeated_draws(params)
    for name in (name for name in wanted if name in params):
        raw, shape, group = params[name], wanted[name], kind(name)
        value = code.vector(raw, name) if len(shape) == 1 else numbers(raw, name)
        if value.shape != shape:
            scalar = ["gamma-beta-misplaced"] if group in ("gamma", "beta") else []
            yield group, f"{name} has shape {value.shape}, but should have {shape}.", *scalar
            continue
        if (actual := np.asarray(raw).dtype) != dtype:
            yield (
                "dtype",
                f"{name} is {actual}, but should be {np.dtype(dtype)}.",
                "skips-dtype-cast",
            )
        start = 1 if group == "gamma" else 0
        if group != "W" and (value != start).any():
            message = f"{name} should start at {start}, but holds {value[value != start][0]:.4g}."
            yield group, message, "initial-values"
        elif group == "W" and value.size > 1000 and (spread := _spread(name, value, scale)):
            yield group, spread, "initial-values"


def _names(
    made: dict[str, object], wanted: dict[str, tuple[int, ...]]
) -> Iterator[tuple[str, ...]]:
    """Compare the names, given the shape of each parameter that was made."""
    missing, extra = [n for n in wanted if n not in made], [n for n in made if n not in wanted]
    message = f"params should hold {listed(wanted)}, but holds {listed(made)}."
    norms = [name for name in (*missing, *extra) if kind(name) in ("gamma", "beta")]
    last = list(wanted)[-2]
    widths = [shape[-1:] for shape in made.values() if isinstance(shape, list)]
    if last in missing and [wanted[last][-1]] not in widths:
        yield "layers", message, "no-output-layer"
    elif len(norms) < len(missing) + len(extra):
        yield "layers", message, *(["misnamed-params"] if len(missing) == len(extra) else [])
    elif norms and not any(kind(name) in ("gamma", "beta") for name in made):
        yield "norms", message, MISSING
    elif norms:
        yield (
            "norms",
            message,
            *(["misnamed-params"] if "gamma0" in extra else ["gamma-beta-misplaced"]),
        )


def _repeated_draws(params: dict[str, object]) -> Iterator[tuple[str, ...]]:
    weights = [params.get(name) for name in ("W1", "W2")]
    first, second = (w.ravel()[:20] if isinstance(w, np.ndarray) else np.zeros(1) for w in weights)
    if first.size == second.size == 20 and first.std() and np.array_equal(first, second):
        yield "draws", "W1 and W2 start with the same numbers.", "same-draw-for-each-layer"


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
