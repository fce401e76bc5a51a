"""The update rules of optim.py."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from normlab import (
    Arguments,
    Blocked,
    Check,
    Code,
    Draw,
    Failed,
    Inputs,
    Trial,
    Update,
    check,
    expect_unchanged,
    lines_of,
    steps,
    trajectory,
)

from .blocks import both_signs

# Each rule's settings, none at its default. Here epsilon is too small to matter.
SETTINGS: dict[str, dict[str, float]] = {
    "sgd_momentum": {"learning_rate": 0.45, "momentum": 0.6},
    "rmsprop": {"learning_rate": 0.45, "decay_rate": 0.7, "epsilon": 1e-14},
    "adam": {"learning_rate": 0.45, "beta1": 0.6, "beta2": 0.8, "epsilon": 1e-14},
}
STATE = {"sgd_momentum": ["velocity"], "rmsprop": ["cache"], "adam": ["m", "v", "t"]}
STARTERS_SLIP = "config.setdefault('t', 1)"


@dataclass(frozen=True, eq=False)
class Rule(Update):
    """An update rule. Its state may go by the names that UCLA's starter gives it."""

    def own_keys(self, code: Code) -> Mapping[str, str]:
        if "config.setdefault('a', " in lines_of(code.submission, self):
            return {"cache": "a", "m": "v", "v": "a"}
        return {}


def _call(
    draw: Draw,
    config: Mapping[str, object] | None,
    shape: tuple[int, ...] = (3, 4),
    size: float = 1,
) -> Arguments:
    """A small w, so that float32 does not lose a step beside it."""
    if draw.plain:
        shape = (2,)
    dw = size * draw.uniform(shape, 0.5, 2) * both_signs(draw, shape)
    return {"w": 0.1 * draw.uniform(shape), "dw": dw, "config": config}


def _resumed(rule: str, draw: Draw, settings: Mapping[str, float], size: float = 1) -> Arguments:
    """A call in the middle of a run."""
    arguments = _call(draw, settings, size=size)
    gradient = size * draw.uniform(arguments["dw"].shape, 0.4, 1)
    earlier = {"velocity": gradient, "m": gradient, "cache": gradient**2, "v": gradient**2, "t": 3}
    return arguments | {"config": {**settings, **{key: earlier[key] for key in STATE[rule]}}}


def fresh_start(rule: str, draw: Draw) -> Iterator[Arguments]:
    yield _call(draw, SETTINGS[rule])


def given_settings(rule: str, draw: Draw) -> Iterator[Arguments]:
    yield from fresh_start(rule, draw)
    yield _resumed(rule, draw, SETTINGS[rule])


def default_settings(draw: Draw) -> Iterator[Arguments]:
    yield _call(draw, None)
    yield _call(draw, {}, shape=(5,), size=1e3)
    yield _call(draw, {"learning_rate": 0.5}, shape=(2, 1, 3, 2))


def no_memory(rule: str, draw: Draw) -> Iterator[Arguments]:
    """Zero is a setting like any other, and not a call for the default."""
    decays = {key: 0.0 for key in SETTINGS[rule] if key not in ("learning_rate", "epsilon")}
    yield _resumed(rule, draw, SETTINGS[rule] | decays)


def small_gradients(rule: str, draw: Draw) -> Iterator[Arguments]:
    """As small as a given epsilon, and as the default one."""
    yield _resumed(rule, draw, SETTINGS[rule] | {"epsilon": 0.3}, size=0.3)
    settings = {key: value for key, value in SETTINGS[rule].items() if key != "epsilon"}
    yield _resumed(rule, draw, settings, size=1e-8)


def update_checks(rule: str) -> list[Check]:
    # Libraries store other multiples of the velocity, and take the same steps from a fresh start.
    # So the velocity has a check of its own, and the other checks look at the steps alone.
    has_velocity = "velocity" in STATE[rule]
    given, simple = partial(given_settings, rule), partial(no_memory, rule)
    usual = partial(fresh_start, rule) if has_velocity else given
    update = Rule(rule, "optim.py", usual, state=STATE[rule])

    def on(inputs: Inputs, name: str, title: str, weight: float) -> Check:
        return steps(update, inputs, name=name, title=title, weight=weight, state=not has_velocity)

    checks = [
        steps(update, weight=7, state=not has_velocity),
        on(
            default_settings, "defaults", "what config lacks has its default, for w of any shape", 1
        ),
        on(simple, "no_memory", "the past may have a weight of zero", 0.5),
        gradient_unchanged(update, simple),
    ]
    if has_velocity:
        title = "it stores the velocity that the docstring defines, and resumes from one"
        checks.append(steps(update, given, name="velocity", title=title, weight=1))
    if "epsilon" in SETTINGS[rule]:
        title = "epsilon, given or default, does its job when the gradient is tiny"
        checks.append(on(partial(small_gradients, rule), "epsilon", title, 1))
    return [_excusing_starter(each) for each in checks] if rule == "adam" else checks


def _excusing_starter(check: Check) -> Check:
    """The same check, except that a line of an old CS231n starter is not the student's fault."""

    def run(t: Trial) -> None:
        try:
            check.run(t)
        except Failed as fault:
            text = t.code.submission.sources.get(t.code.file_of(check.subject), "")
            is_that_starter = "def sgd(" in text and STARTERS_SLIP in text
            if not (is_that_starter and set(fault.mistakes) == {"adam-counts-from-one"}):
                raise
            t.note(f"Your starter has {STARTERS_SLIP}. Adam counts from 0, but that costs nothing.")

    return replace(check, run=run)


@check(weight=0.5)
def gradient_unchanged(t: Trial, update: Update, simple: Inputs) -> None:
    """it leaves dw as it was"""
    for arguments in update.inputs(t.draw):
        if 1 in t.code.call(update, list(arguments.values())).changed:
            expect_unchanged(["dw"], update.name)
    if t.difference(trajectory(update, simple), "step"):
        raise Blocked(f"This can be judged once {update.name} takes the right steps.")
