"""A function whose output is random, and the check on its distribution.

The student's sample is compared with one of the reference's, of the same size. If both come from
one distribution, the values in any range are shared between the two as in sampling without
replacement. Serfling's inequality bounds how uneven that share can be, for any distribution.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from .check import Check
from .code import Code
from .compare import is_whole
from .draw import PUBLIC_SEED, Draw
from .function import Function, Inputs
from .key import Arrays, Variant
from .probe import Probe, Reading, probe
from .trial import Trial
from .values import Array, exact, is_sequence
from .verdicts import Failed

RISK = 1e-9  # the highest chance that one check fails right code
BINS = 32  # the most bins for the values of one entry
ROUNDING = 1e-5  # Values this close, relative to the largest, count as equal.
WEIGHTED_SUMS = 2  # of an output's entries. They show whether the entries vary together.
PAIRED = 512  # Every pair among this many entries is compared.


def distribution(
    function: Function,
    inputs: Inputs | None = None,
    *,
    name: str = "distribution",
    title: str = "",
    weight: float = 4,
    calls: int = 2000,
) -> Check:
    """The claim that a function's random output is distributed as the reference's.

    Right code fails with a chance below 1e-9. The code may draw from np.random, from a generator
    of its own, or from an argument that is `draw.generator()`.

    Args:
        inputs: others than the function's own. Give that check its own name.
        calls: how many to make on each input. Four times as many show a difference half as large.
    """
    sampling = _samples(function, inputs or function.inputs, calls)

    def run(t: Trial) -> None:
        if not (fault := _difference(t, sampling, t.key.expected(sampling, t.seed), t.seed)):
            return

        def fits(variant: Variant) -> bool:
            known = t.key.expected(sampling, PUBLIC_SEED, variant.name)
            return bool(known) and not _difference(t, sampling, known, PUBLIC_SEED)

        if not any(map(fits, t.key.conventions(sampling))):
            ids = {variant.id for variant in t.key.mistakes(sampling) if fits(variant)}
            raise Failed(fault, *(ids if len(ids) == 1 else ()))

    title = title or f"{function.name} gives each result as often as it should"
    return Check(name, title, function, run, weight, essential=inputs is None)


def _sampled(
    code: Code, draw: Draw, function: Function, inputs: Inputs, calls: int
) -> Iterator[Reading]:
    for arguments in inputs(draw):
        once, count = function.run(code, arguments).returned, len(function.outputs)
        stacks = code.repeat(function, once, calls, count, draw.integer())
        if not is_sequence(stacks, count) or not all(_is_stack(each, calls) for each in stacks):
            message = f"{function.name} should return numbers of one shape at every call."
            raise Failed(message, tried=once.tried)
        for name, stack in zip(function.outputs, stacks, strict=True):
            yield Reading(name, name, exact(stack, f"The {name} of {function.name}"), once.tried)


def _is_stack(value: object, calls: int) -> bool:
    return isinstance(value, np.ndarray) and value.shape[:1] == (calls,)


_samples = probe(_sampled)


def is_sampling(probe: Probe) -> bool:
    return probe.procedure is _sampled


def _difference(t: Trial, sampling: Probe, known: Arrays, seed: str) -> Failed | None:
    readings = t.readings(sampling, seed)
    pairs = [
        pair
        for name, group in known.items()
        for pair in zip(readings.of(name, len(group)), group, strict=False)
    ]
    if len(known) > 1:  # one output may depend on another
        inputs = len(pairs) // len(known)
        for outputs in [pairs[i::inputs] for i in range(inputs)]:
            label = f"concatenate({', '.join(known)})"
            yours = _joined(reading.value for reading, _ in outputs)
            joined = outputs[0][0]._replace(label=label, value=yours)
            pairs.append((joined, _joined(expected for _, expected in outputs)))
    for reading, expected in pairs:
        if evidence := unlike(reading.label, reading.value, expected, RISK / len(pairs)):
            return Failed(evidence, tried=reading.tried)
    return None


def _joined(stacks: Iterable[Array]) -> Array:
    return np.hstack([stack.reshape(len(stack), -1) for stack in stacks])


def unlike(label: str, yours: Array, expected: Array, risk: float) -> str | None:
    """How two samples differ by more than chance, if they do. Their first axis is the calls."""
    calls, shape = len(expected), expected.shape[1:]
    if yours.shape[1:] != shape:
        return f"{label} has shape {yours.shape[1:]}, but should have {shape}."
    if np.isfinite(expected).all() and not np.isfinite(yours).all():
        return f"{label} is not always finite."
    pooled = np.nan_to_num(np.concatenate([yours, expected]).reshape(2 * calls, -1).astype(float))
    entries, rounding = pooled.shape[1], 0 if is_whole(expected) else ROUNDING
    tests = 2 * BINS * (entries + WEIGHTED_SUMS) + math.comb(min(entries, PAIRED), 2)
    limit = math.log(2 * tests / risk)
    for index, column in zip(np.ndindex(shape), pooled.T, strict=True):
        if found := _uneven(column, rounding, limit):
            low, high, mine, right = found
            values = f"{low:.6g}" if low == high else f"from {low:.6g} to {high:.6g}"
            return (
                f"In {calls} calls, {label}{list(index) or ''} was {values} in {mine / calls:.1%}"
                f" of them. It should be in about {right / calls:.0%}."
            )
    if pair := _uneven_pair(pooled[:, :PAIRED], rounding, limit):
        one, other = (f"{label}{list(map(int, np.unravel_index(i, shape)))}" for i in pair[:2])
        return (
            f"Each entry looks right alone, but {one} and {other} do not vary together rightly."
            f" In {calls} calls, one was high and the other low in {pair[2] / calls:.1%} of them."
            f" It should be in about {pair[3] / calls:.0%}."
        )
    weights = np.cos(np.outer(np.arange(entries), np.arange(WEIGHTED_SUMS)) ** 1.5)
    if any(_uneven(column, ROUNDING, limit) for column in (pooled @ weights).T):
        return f"Each entry of {label} looks right alone, but they do not vary together rightly."
    return None


def _uneven(pooled: Array, rounding: float, limit: float) -> tuple[float, float, int, int] | None:
    """Find the range of values that the two samples share least evenly.

    The ranges tried are each bin, and all bins up to each one. Equal values share a bin.

    Args:
        pooled: the student's sample of one entry, followed by the reference's.

    Returns:
        The range's ends and each sample's count in it, or None if its surprise is within `limit`.
    """
    order, size = np.argsort(pooled), len(pooled)
    values, firsts = pooled[order], np.concatenate([[0], np.cumsum(order < size // 2)])
    cuts = _cuts(values, rounding)
    if len(cuts) > BINS:
        cuts = np.unique(cuts[np.searchsorted(cuts, np.arange(1, BINS + 1) * size // BINS)])
    starts, ends = np.concatenate([[0], cuts[:-1], 0 * cuts]), np.tile(cuts, 2)
    both, mine = ends - starts, firsts[ends] - firsts[starts]
    surprise = _surprise(mine, both, size)
    if surprise[worst := surprise.argmax()] <= limit:
        return None
    return values[starts[worst]], values[ends[worst] - 1], mine[worst], (both - mine)[worst]


def _uneven_pair(pooled: Array, rounding: float, limit: float) -> tuple[int, int, int, int] | None:
    """Find the two entries whose dependence differs most between the two samples.

    An entry is high in a call if it is above the median of both samples together.

    Returns:
        The two entries and, for each sample, in how many calls just one of them is high. None if
        the surprise is within `limit`.
    """
    size, high = len(pooled), np.empty(pooled.shape)
    for i, values in enumerate(np.sort(pooled.T)):
        cuts = _cuts(values, rounding)
        high[:, i] = pooled[:, i] > values[cuts[np.abs(cuts - size // 2).argmin()] - 1]
    mine, right = (half.T @ (1 - half) + (1 - half).T @ half for half in np.split(high, 2))
    surprise = _surprise(mine, mine + right, size)
    one, other = divmod(int(surprise.argmax()), len(surprise))
    if surprise[one, other] <= limit:
        return None
    return one, other, mine[one, other], right[one, other]


def _cuts(values: Array, rounding: float) -> Array:
    """Where each run of equal values ends, in sorted values."""
    gaps = np.diff(values) > rounding * np.abs(values).max()
    return np.append(np.flatnonzero(gaps) + 1, len(values))


def _surprise(mine: Array, both: Array, size: int) -> Array:
    """Of `size` calls, `both` show an event, and `mine` of those are the student's.

    Right code gives so uneven a share with a chance below 2 exp(-surprise).
    """
    surprise: Array = (2 * mine - both) ** 2 / (2 * np.maximum(both, 1) * (1 - (both - 1) / size))
    return surprise
