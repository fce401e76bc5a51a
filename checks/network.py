"""Checks on FullyConnectedNet.

With an option, `initialisation` and `regularisation` extend the plain network's checks. They judge
what the option adds, and pass over a fault that the plain network has in the same way.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from normlab import (
    Array,
    Blocked,
    Check,
    Code,
    Crashed,
    Draw,
    Failed,
    Probe,
    Reading,
    Trial,
    Unusable,
    Unwritten,
    check,
    close,
    fail_on,
    loss_gradients,
    loss_values,
    passes,
    probe,
    same,
)

from . import network_init
from .net import (
    AFFINE_KINDS,
    BATCH,
    LARGE_BATCH,
    SHALLOW,
    TINY,
    USUAL,
    Net,
    batch,
    build,
    config,
    kind,
    net,
)

PLAIN = net()
# These make room for mode_switching, so that the weights still add up to 20.
BATCHNORM_WEIGHTS = {"scores": 3, "loss": 3, "grads": 5, "regularisation": 3}


def network_checks(model: Net) -> list[Check]:
    checks = [initialisation, scores, loss, grads, regularisation]
    if model.normalization != "batchnorm":
        return [bound(each, model) for each in checks]
    unweighted = (bound(each, model) for each in (*checks, mode_switching))
    return [replace(c, weight=BATCHNORM_WEIGHTS.get(c.name, c.weight)) for c in unweighted]


@cache
def bound(declared: Callable[[Net], Check], model: Net) -> Check:
    """A check on one network. The same arguments give the same object, for others to extend."""
    original = declared(model)
    extends = model is not PLAIN and declared in (initialisation, regularisation)
    return replace(
        original,
        run=partial(_naming_crashes, original.run, model),
        needs=[partial(_naming_crashes, need, model) for need in original.needs],
        extends=bound(declared, PLAIN) if extends else None,
    )


def _naming_crashes(run: Callable[[Trial], None], model: Net, t: Trial) -> None:
    """Tell a network that never runs from one that crashes only with some of its options."""
    try:
        run(t)
    except Crashed as crash:
        if crash.mistakes or not crash.error.frames:
            raise
        if "loss" in t.readings(training(model)).by_quantity:
            raise  # It trains with these options too, so the crash has another cause.
        for other in (PLAIN, net("batchnorm")):
            if other is not model and not t.readings(training(other)).interruption:
                named = Crashed(crash.error, crash, "configuration-crash")
                named.message += f"\nYour {other.options} network trains without crashing."
                raise named from None
        raise


def require_option(t: Trial, model: Net) -> None:
    """A network that ignores its normalisation or dropout earns nothing for that part."""
    if _ignores_option(t, model):
        evidence = f"The loss is the same with {model.options} as without."
        raise Blocked(f"This waits for {model.options} to take effect. {evidence}")


def expect_option(t: Trial, model: Net) -> None:
    """The same as a claim, for the checks that report an option that is ignored."""
    if _ignores_option(t, model):
        known = t.diagnose(training(model), "grads") if model.keep == 1 else []
        evidence = f"The loss is the same with {model.options} as without."
        raise Failed(evidence, *(known or ["option-ignored"]))


@check(weight=2)
def initialisation(t: Trial, model: Net) -> None:
    """params starts with the right names, shapes, values and dtype"""
    faults = network_init.faults(t.code, model)
    if faults and model is not PLAIN:
        with contextlib.suppress(Crashed, Unwritten):
            for topic in network_init.faults(t.code, PLAIN):
                # Names follow one habit, however many statements spell them.
                if faults.pop(topic, None) and topic != "names":
                    t.pass_over()
    fail_on(sorted(faults.values(), key=lambda fault: not isinstance(fault, Unusable)))


@check(weight=4, essential=True)
def scores(t: Trial, model: Net) -> None:
    """without labels, it returns the right scores"""
    expect_option(t, model)
    t.expect(scoring(model), "scores")


@check(weight=4, essential=True)
def loss(t: Trial, model: Net) -> None:
    """with labels, it returns the right loss, and leaves its inputs and params alone"""
    expect_option(t, model)
    loss_values(model).run(t)


@check(weight=6, essential=True, needs=[require_option])
def grads(t: Trial, model: Net) -> None:
    """grads agrees with the slope of the loss"""
    loss_gradients(model).run(t)


@check(weight=4, needs=[require_option])
def regularisation(t: Trial, model: Net) -> None:
    """reg adds the L2 penalty to the loss, and its gradient to grads"""
    if model is not PLAIN and _inherits_penalty_fault(t, model):
        t.pass_over()
        return
    faults = [t.fault(penalty(model), quantity) for quantity in ("penalty", "grads")]
    found = list(filter(None, faults))
    added = t.readings(penalty(model)).arrays().values()
    finite = all(np.isfinite(array).all() for group in added for array in group)
    if len(found) == 1 and not found[0].mistakes and finite:  # the other of the two is right
        raise Failed(found[0], "l2-loss-gradient-disagree")
    fail_on(faults)


@check(weight=4, essential=True, needs=[require_option])
def mode_switching(t: Trial, model: Net) -> None:
    """it switches train, test, train, and keeps its running statistics"""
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
    """What reg adds to the loss, and to the gradients: all together, and each by its name."""
    draw = draw.named("penalty")
    sizes, examples = (TINY, 3) if draw.plain else (USUAL, BATCH)
    x, y = batch(draw, sizes, examples)
    seed = {"seed": draw.integer()} if model.keep != 1 else {}
    configs = [config(draw, model.normalization, sizes, reg=reg, **seed) for reg in (0.0, 0.3)]
    free, held = (model.build(code, each) for each in configs)
    (base, base_grads), (total, total_grads) = free.loss(x, y), held.loss(x, y)
    yield Reading("penalty", "What reg adds to the loss", total - base, held.tried)
    unreadable = None
    for name, like in configs[0].params.items():
        try:
            added = held.gradient(total_grads, name, like) - free.gradient(base_grads, name, like)
        except Failed as fault:
            unreadable = unreadable or fault
            continue
        label = f"what reg adds to grads[{held.own(name)!r}]"
        yield Reading("grads", label, added, held.tried)
        yield Reading(name, label, added, held.tried)
    if unreadable:  # last, so that the other gradients are still judged
        raise unreadable


def _ignores_option(t: Trial, model: Net) -> bool:
    def forward_result(each: Net, x: Array, y: Array) -> Array:
        network = build(t.code, t.draw, each)
        value, gradients = network.loss(x, y)
        if value:
            return value
        # The loss has been lost on the way. The last bias's gradient also shows the scores.
        return network.gradient(gradients, f"b{len(USUAL) - 1}", np.zeros(USUAL[-1]))

    def find_out() -> bool:
        if model.keep == 1 and not t.difference(training(model), "loss"):
            return False
        x, y = batch(t.draw)
        return same(forward_result(model, x, y), forward_result(PLAIN, x, y))

    return model is not PLAIN and t.once(("ignores", model), find_out)


def _inherits_penalty_fault(t: Trial, model: Net) -> bool:
    """Whether the penalty is wrong, but only in terms in which the plain network's is wrong too."""
    if not (wrong := _wrong_terms(t, model)):
        return False
    yours, plain = t.readings(penalty(model)), t.readings(penalty(PLAIN))
    if any(each.interruption and type(each.interruption) is not Failed for each in (yours, plain)):
        return False  # Code that has crashed, or is not written, shows nothing.
    if "grads" not in yours.by_quantity and t.readings(training(model)).interruption:
        return False  # Neither does a network with no backward pass.
    if (_zero_terms(t, model) & wrong) - _zero_terms(t, PLAIN):
        return False  # The plain network adds something there, and this one skips it.
    shared = _wrong_terms(t, PLAIN)
    if "b" in map(kind, shared):  # A penalty that reaches past the weights reaches gamma and beta.
        wrong = {term for term in wrong if kind(term) in ("penalty", *AFFINE_KINDS)}
    return wrong <= shared


def _wrong_terms(t: Trial, model: Net) -> set[str]:
    """Which are wrong or absent, of "penalty" and of the parameters whose gradients reg adds to."""
    yours = t.readings(penalty(model)).arrays()
    return {
        term
        for term, (right, *_) in t.key.expected(penalty(model), t.seed).items()
        if term != "grads" and not (term in yours and close(yours[term][0], right))
    }


def _zero_terms(t: Trial, model: Net) -> set[str]:
    """The terms to which reg adds nothing."""
    yours = t.readings(penalty(model)).arrays()
    return {term for term, (added, *_) in yours.items() if not np.any(added)}
