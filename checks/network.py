"""Checks on FullyConnectedNet.

A fault that the plain network has too is charged there, if that is graded, and not again with
each option.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from normlab import (
    Blocked,
    Check,
    Code,
    Crashed,
    Draw,
    Failed,
    Probe,
    Reading,
    Trial,
    Verdict,
    check,
    close,
    fail_on,
    probe,
    same,
)
from normlab.kit.model import passes
from normlab.kit.model_checks import expect_grads, expect_loss

from . import network_init
from .net import BATCH, LARGE_BATCH, SHALLOW, TINY, USUAL, Net, batch, build, config, net

PLAIN = net()
CHARGED = "The plain network has a fault in {} too. It is charged there, and not here."


def network_checks(model: Net) -> list[Check]:
    checks = [initialisation, scores, loss, grads, regularisation]
    if model.normalization == "batchnorm":
        checks.append(mode_switching)
    return [naming_crashes(each(model), model) for each in checks]


def naming_crashes(original: Check, model: Net) -> Check:
    """Tell a network that never runs from one that crashes only with some of its options."""

    def run(t: Trial) -> None:
        try:
            original.run(t)
        except Crashed as crash:
            if crash.mistakes or not crash.error.frames:
                raise
            for other in (PLAIN, net("batchnorm")):
                if other is not model and not t.readings(training(other)).interruption:
                    remark = f"\nYour {other.options} network trains without crashing."
                    raise Crashed(
                        crash.error, crash.message + remark, "configuration-crash"
                    ) from None
            raise

    return replace(original, run=run)


@check(weight=3)
def initialisation(t: Trial, model: Net) -> None:
    """params starts with the right names, shapes, values and dtype"""
    faults = network_init.faults(t.code, model)
    if faults and _plain_is_charged(t, model) and "layers" not in faults:
        shared = set(faults) & set(network_init.faults(t.code, PLAIN))
        faults = {topic: fault for topic, fault in faults.items() if topic not in shared}
        if shared:
            t.note(CHARGED.format("its constructor"))
    fail_on(faults.values())


@check(weight=3, essential=True)
def scores(t: Trial, model: Net) -> None:
    """without labels, it returns the right scores"""
    require_option(t, model, Failed)
    t.expect(scoring(model), "scores")


@check(weight=4, essential=True)
def loss(t: Trial, model: Net) -> None:
    """with labels, it returns the right loss, and leaves its inputs and params alone"""
    require_option(t, model, Failed)
    expect_loss(t, model, model.configs)


@check(weight=6, essential=True)
def grads(t: Trial, model: Net) -> None:
    """grads agrees with the slope of the loss"""
    require_option(t, model)
    expect_grads(t, model, model.configs)


@check(weight=4)
def regularisation(t: Trial, model: Net) -> None:
    """reg adds the L2 penalty to the loss, and its gradient to grads"""
    require_option(t, model)
    if not any(t.difference(penalty(model), quantity) for quantity in ("penalty", "grads")):
        return
    if _plain_is_charged(t, model) and _penalty_as_in_plain(t, model):
        t.note(CHARGED.format("its L2 penalty"))
        return
    faults = [t.fault(penalty(model), quantity) for quantity in ("penalty", "grads")]
    if None in faults and not (fault := next(filter(None, faults))).mistakes:
        raise Failed(fault.message, "l2-loss-gradient-disagree")  # one of the two is right
    fail_on(faults)


@check(weight=5)
def mode_switching(t: Trial, model: Net) -> None:
    """it switches train, test, train, and keeps its running statistics"""
    require_option(t, model)
    t.expect(switching(model), "loss", "scores")


def training(model: Net) -> Probe:
    """The loss and its gradients, with reg left at its default."""
    return passes(model, model.configs)


@probe
def scoring(code: Code, draw: Draw, model: Net) -> Iterator[Reading]:
    """Scores from a network that has not been trained."""
    for sizes, examples in [(TINY, 3)] if draw.plain else [(USUAL, BATCH), (SHALLOW, 1)]:
        network = build(code, draw, model, sizes)
        if model.normalization == "batchnorm":
            network.start_statistics(draw, sizes)
        x = batch(draw, sizes, examples)[0]
        yield Reading("scores", "scores", network.scores(x), network.tried)


@probe
def switching(code: Code, draw: Draw, model: Net) -> Iterator[Reading]:
    """Train, test, train, test."""
    sizes, batches = (TINY, (3, 3)) if draw.plain else (USUAL, (BATCH, LARGE_BATCH))
    network = build(code, draw, model, sizes)
    network.start_statistics(draw, sizes)
    for history, examples in zip(("train", "train, test, train"), batches, strict=True):
        tried = network.tried.then(f"called to {history}")
        yield Reading("loss", "loss", network.loss(*batch(draw, sizes, examples))[0], tried)
        yield Reading(
            "scores", "scores", network.scores(batch(draw, sizes, examples)[0]), tried.then("test")
        )


@probe
def penalty(code: Code, draw: Draw, model: Net) -> Iterator[Reading]:
    """What reg adds to the loss and to the gradients. Every configuration gets the same W."""
    draw = draw.named("penalty")
    sizes, examples = (TINY, 3) if draw.plain else (USUAL, BATCH)
    x, y = batch(draw, sizes, examples)
    seed = {"seed": draw.integer()} if model.keep != 1 else {}
    configs = [config(draw, model.normalization, sizes, reg=reg, **seed) for reg in (0.0, 0.3)]
    free, held = (model.build(code, each) for each in configs)
    (base, base_grads), (total, total_grads) = free.loss(x, y), held.loss(x, y)
    yield Reading("penalty", "What reg adds to the loss", total - base, held.tried)
    for name, like in configs[0].params.items():
        added = held.gradient(total_grads, name, like) - free.gradient(base_grads, name, like)
        yield Reading("grads", f"what reg adds to grads[{name!r}]", added, held.tried)


def require_option(t: Trial, model: Net, verdict: type[Verdict] = Blocked) -> None:
    """A network that ignores its normalisation or dropout earns nothing for that part."""
    if model is not PLAIN and t.once(("ignores", model), lambda: _ignores_option(t, model)):
        evidence = f"The loss is the same with {model.options} as without."
        if verdict is Blocked:
            raise Blocked(f"This waits for {model.options} to take effect. {evidence}")
        known = t.diagnose(training(model), "grads") if model.keep == 1 else []
        raise verdict(evidence, *(known or ["option-ignored"]))


def _ignores_option(t: Trial, model: Net) -> bool:
    if model.keep == 1 and not t.difference(training(model), "loss"):
        return False
    x, y = batch(t.draw)
    return same(*(build(t.code, t.draw, each).loss(x, y)[0] for each in (model, PLAIN)))


def _plain_is_charged(t: Trial, model: Net) -> bool:
    return model is not PLAIN and PLAIN in t.graded


def _penalty_as_in_plain(t: Trial, model: Net) -> bool:
    yours, plain = t.readings(penalty(model)), t.readings(penalty(PLAIN))
    known = {r.label: r.value for group in plain.by_quantity.values() for r in group}
    return not plain.interruption and all(
        close(r.value, known.get(r.label, np.zeros_like(r.value)))
        for group in yours.by_quantity.values()
        for r in group
    )
