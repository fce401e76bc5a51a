"""Checks on dropout, by its properties and never by one particular mask."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from normlab import (
    Arguments,
    Array,
    Backward,
    Blocked,
    Check,
    Code,
    Crashed,
    Draw,
    Failed,
    Function,
    Pass,
    Subject,
    Trial,
    backward_of,
    check,
    close,
    describe,
    expect_unchanged,
    fail_on,
    require_forward,
)

# Hoeffding's bound on the chance that right code misses one threshold. There are under 100.
RISK = 1e-9
RATES = (0.8, 0.3)
TABLE = (100, 80)


def as_students_p(keep: float, settings: Mapping[str, str]) -> float:
    """Some courses take p for the probability of dropping. This is its own inverse."""
    return round(1 - keep, 12) if settings.get("dropout_p") == "drop" else keep


class Dropout(Function):
    """The checks speak of the probability of keeping, whatever the course means by p."""

    def run(self, code: Code, arguments: Arguments, situation: str = "") -> Pass:
        options = arguments["options"] | {
            "p": as_students_p(arguments["options"]["p"], code.settings)
        }
        situation = "in test mode" if options["mode"] == "test" else situation
        return super().run(code, arguments | {"options": options}, situation)

    def stand_in_arguments(self, args: list[object], settings: Mapping[str, str]) -> list[object]:
        x, options = args
        if isinstance(options, dict) and "p" in options:
            options = options | {"p": as_students_p(options["p"], settings)}
        return [x, options]


def _inputs(draw: Draw) -> Iterator[Arguments]:
    yield {"x": draw.uniform((3, 4)), "options": _training(RATES[0])}


DROPOUT = Dropout(
    "dropout_forward", "layers.py", _inputs, backward="dropout_backward", gradients=["x"]
)


def dropout_checks() -> list[Check]:
    checks = (keep_rate, survivors, independence, any_shape, seeded, test_identity)
    return [*(each(DROPOUT) for each in checks), same_mask_backward(backward_of(DROPOUT))]


def margin(samples: float) -> float:
    """How far the mean of this many independent values in [0, 1] can stray, but for RISK."""
    return math.sqrt(math.log(2 / RISK) / (2 * samples))


def require_dropping(t: Trial, subject: Subject) -> None:
    if not 0 < np.count_nonzero(_trained(t, RATES[1])) < math.prod(TABLE):
        message = f"This can be judged once {DROPOUT.name} drops some entries and keeps others."
        raise Blocked(message, on=DROPOUT.name)


def require_output(t: Trial, backward: Backward) -> None:
    require_forward(t, backward, lambda: _trained(t, RATES[0]))


@check(weight=2, essential=True)
def keep_rate(t: Trial, layer: Dropout) -> None:
    """training keeps a fraction p of the entries"""
    rates = _rates(t)
    if _near(rates, RATES):
        return
    normal = [(1 + math.erf(p / math.sqrt(2))) / 2 for p in RATES]
    known = {
        "dropout-drops-nothing": [1.0, 1.0],
        "dropout-p-read-as-drop": [1 - p for p in RATES],
        "dropout-normal-draw": normal,
    }
    mistakes = [id for id, predicted in known.items() if _near(rates, predicted)]
    if _near(rates, [1 - rate for rate in normal]):
        mistakes = ["dropout-normal-draw", "dropout-p-read-as-drop"]
    kept = " and ".join(
        f"{rate:.1%} at p = {_p(t, p)}" for (rate, _), p in zip(rates, RATES, strict=True)
    )
    raise Failed(f"Of a large array, yours kept {kept}.", *mistakes)


@check(weight=2, essential=True, needs=[require_dropping])
def survivors(t: Trial, layer: Dropout) -> None:
    """a survivor, of either sign, is scaled so that each entry keeps its expected value"""
    factors = [_factor(_trained(t, p)) for p in RATES]
    x = -t.draw.uniform((20, 20), 1, 2)
    negative = _multiplier(_run(t, x, _training(RATES[0])), x)
    faults = []
    if not negative.any():
        faults.append(Failed("No negative entry survives.", "dropout-applies-relu"))
    elif not close(_factor(negative), factors[0]):
        faults.append(Failed("Negative entries are not scaled as positive ones are."))

    kept, dropped = np.array(RATES), 1 - np.array(RATES)
    # Taking p for the drop probability throughout is one mistake, and keep_rate has it.
    actual = dropped if _near(_rates(t), dropped) else kept
    if not any(close(np.array(factors) * rate, np.ones(2)) for rate in (kept, actual)):
        mistakes = []
        if close(np.array(factors), np.ones(2)):
            late = not close(_tested(t)[0], np.ones(1))
            mistakes = ["dropout-not-inverted" if late else "dropout-never-rescales"]
        elif any(close(np.array(factors), wrong) for wrong in (kept, dropped, 1 / dropped)):
            mistakes = ["dropout-wrong-scale"]
        mean = factors[0] * _rates(t)[0][0]
        message = (
            f"At p = {_p(t, RATES[0])} a survivor is {factors[0]:.6g} times its input, so on"
            f" average an entry becomes about {mean:.1f} times what it was."
        )
        faults.append(Failed(message, *mistakes))
    fail_on(faults)


@check(weight=1, needs=[require_dropping])
def independence(t: Trial, layer: Dropout) -> None:
    """each entry is dropped on its own, and each call draws afresh"""
    kept = _trained(t, RATES[1]) != 0
    _expect_independent(kept)
    x = np.ones((20, 20))
    first, second = (_run(t, x, _training(RATES[1])) for _ in range(2))
    if np.array_equal(first.out, second.out):
        raise Failed("With no seed, two calls dropped the same entries.", "dropout-fixed-mask")


@check(weight=1, needs=[require_dropping])
def any_shape(t: Trial, layer: Dropout) -> None:
    """it works on arrays of any shape, and when everything is to be kept"""
    flat = _shared_axes(_trained(t, RATES[1]) != 0)
    for shape in ((300,), (12, 14, 16), (8, 6, 10, 12)):
        x = t.draw.uniform(shape, 1, 2)
        try:
            done = _run(t, x, _training(RATES[1]))
        except Crashed as crash:
            raise Crashed(crash.error, crash, "dropout-2d-only") from None
        kept = _multiplier(done, x) != 0
        if not flat:  # or independence has it
            _expect_independent(kept)
    # keep_rate and survivors report a rate or a scale that is wrong at other values of p.
    if _near(_rates(t), RATES) and close(_factor(_trained(t, RATES[0])) * RATES[0], np.ones(())):
        x = t.draw.uniform((6, 6), 1, 2)
        if not close((done := _run(t, x, _training(1.0))).out, x):
            raise Failed(describe("out", done.out, x), tried=done.returned.tried)


@check(weight=1, needs=[require_dropping])
def seeded(t: Trial, layer: Dropout) -> None:
    """the same seed gives the same mask"""
    for seed in (0, t.draw.integer()):
        options = _training(RATES[1]) | {"seed": seed}
        first, second = (_run(t, np.ones((20, 20)), options) for _ in range(2))
        if not np.array_equal(first.out, second.out):
            message = "Two calls dropped different entries."
            raise Failed(message, "dropout-ignores-seed", tried=first.returned.tried)


@check(weight=1, essential=True, needs=[require_dropping])
def test_identity(t: Trial, layer: Dropout) -> None:
    """test mode returns its input, and neither mode changes it"""
    factors, x, done = _tested(t)
    trained = _run(t, x, _training(RATES[0]))
    expect_unchanged(done.changed + trained.changed, layer.name)
    if not close(done.out, x):
        late = close(factors, np.array(RATES[:1])) and close(
            _factor(_trained(t, RATES[0])), np.ones(())
        )
        mistakes = ["dropout-not-inverted"] if late else []
        if 0 in factors and done.out[x < 0].any():
            mistakes.append("dropout-in-test-mode")
        raise Failed(describe("out", done.out, x), *mistakes, tried=done.returned.tried)


@check(weight=2, essential=True, needs=[require_output, require_dropping])
def same_mask_backward(t: Trial, backward: Backward) -> None:
    """the backward pass uses the mask and the scale of its own forward pass"""
    shape = (20, 15)
    x, dout = t.draw.uniform(shape, 1, 2), t.draw.uniform(shape)
    modes = [_training(RATES[0]), _training(RATES[1]), {"mode": "test", "p": RATES[0]}]
    passes = [_run(t, x, options) for options in modes]
    for options, done in zip(modes, passes, strict=True):
        result = backward.run(t.code, dout, done)
        expect_unchanged(result.changed, backward.name)
        dx, multiplier = result.values["dx"], _multiplier(done, x)
        if close(dx, dout * multiplier) or (options["mode"] == "test" and close(dx, dout)):
            continue
        mistakes = []
        if dx.shape == shape and dx.any() and options["mode"] == "train":
            same_entries = np.array_equal(dx != 0, multiplier != 0)
            mistakes = ["dropout-backward-scale" if same_entries else "dropout-backward-mask"]
        evidence = describe("dx", dx, dout * multiplier, "the slope of your forward pass gives")
        raise Failed(evidence, *mistakes, tried=done.returned.tried)


def _p(t: Trial, keep: float) -> float:
    return as_students_p(keep, t.code.settings)


def _run(t: Trial, x: Array, options: dict[str, object]) -> Pass:
    return DROPOUT.run(t.code, {"x": x, "options": options})


def _training(p: float) -> dict[str, object]:
    return {"mode": "train", "p": p}


def _multiplier(done: Pass, x: Array) -> Array:
    """What each entry of x was multiplied by."""
    if done.out.shape != x.shape or not np.isfinite(done.out).all():
        raise Failed(describe("out", done.out, x), tried=done.returned.tried)
    return done.out / x


def _trained(t: Trial, p: float, shape: tuple[int, ...] = TABLE) -> Array:
    """The multipliers of one large positive array."""

    def run() -> Array:
        x = t.draw.uniform(shape, 1, 2)
        return _multiplier(_run(t, x, _training(p)), x)

    return t.once(("dropout", p, shape), run)


def _tested(t: Trial) -> tuple[Array, Array, Pass]:
    """The distinct multipliers in test mode, with the input and the pass."""
    x = t.draw.alternating(400).reshape(20, 20)
    done = _run(t, x, {"mode": "test", "p": RATES[0]})
    return np.unique(_multiplier(done, x)[x > 0].round(6)), x, done


def _factor(multiplier: Array) -> Array:
    """The one number that all survivors were multiplied by."""
    factors = multiplier[multiplier != 0]
    if not factors.size:
        raise Failed("No entry survives.")
    if not close(factors, np.full_like(factors, factors[0])):
        low, high = factors.min(), factors.max()
        raise Failed(f"Survivors are scaled by anything from {low:.4g} to {high:.4g}, not alike.")
    return factors[0]


def _rates(t: Trial) -> list[tuple[float, float]]:
    """For each of RATES, the fraction kept, and its margin given how the mask is shared."""
    shared = _shared_axes(_trained(t, RATES[1]) != 0)
    shape = (2, 8000) if shared == [0] else (8000, 2) if shared == [1] else TABLE  # as many draws
    masks = [_trained(t, p, shape) != 0 for p in RATES]
    free = [m.size / math.prod(m.shape[axis] for axis in _shared_axes(m)) for m in masks]
    exact = [m.all() or not m.any() for m in masks]
    return [(m.mean(), 0.0 if e else margin(n)) for m, n, e in zip(masks, free, exact, strict=True)]


def _near(rates: list[tuple[float, float]], predicted: Iterable[float]) -> bool:
    return all(abs(rate - p) <= slack for (rate, slack), p in zip(rates, predicted, strict=True))


def _shared_axes(kept: Array) -> list[int]:
    return [axis for axis in range(kept.ndim) if (kept == kept.take([0], axis)).all()]


def _expect_independent(kept: Array) -> None:
    if shared := _shared_axes(kept):
        message = f"On shape {kept.shape}, the mask is the same all along axis {shared[0]}."
        raise Failed(message, "dropout-shared-mask")
    rate = kept.mean()
    for axis, side in enumerate(kept.shape):
        pairs = kept.take(range(0, side, 2), axis) == kept.take(range(1, side, 2), axis)
        by_chance = rate**2 + (1 - rate) ** 2
        if abs(pairs.mean() - by_chance) > margin(pairs.size) + 2 * margin(kept.size):
            raise Failed(
                f"On shape {kept.shape}, neighbours along axis {axis} share their fate"
                f" {pairs.mean():.0%} of the time. By chance it would be {by_chance:.0%}."
            )
