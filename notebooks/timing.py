"""How long your two backward passes take. This uses one core, so that nothing competes."""

import timeit
from functools import partial

import numpy as np

from . import runner
from .charts import Chart
from .student import Code, few_prints, your_code

PASSES = {"staged": "batchnorm_backward", "simplified": "batchnorm_backward_alt"}


def backward_times(batch_sizes: list[int], features: int) -> list[Chart]:
    """The time of one call to each backward pass, and their ratio."""
    times = {}
    for label, name in PASSES.items():
        with your_code(f'"{label}"') as mine:
            rows = [
                [_microseconds(mine, name, (size, features), seed) for size in batch_sizes]
                for seed in runner.SEEDS
            ]
            times[label] = np.array(rows)
    ratio = {"staged / simplified": np.divide(*times.values())} if len(times) == 2 else {}
    title = f"The backward pass, with {features} features"
    parts = frozenset(PASSES[label] for label in times)
    return [
        Chart(title, "batch size", "microseconds per call", batch_sizes, times, "xy", parts),
        Chart(title, "batch size", "ratio of times", batch_sizes, ratio, "x", parts),
    ]


def _microseconds(mine: Code, name: str, shape: tuple[int, int], seed: int) -> float:
    """The best of five rounds, since other programs can only slow a round down."""
    rng = np.random.default_rng(seed)
    x, dout = rng.normal(size=(2, *shape))
    gamma, beta = rng.normal(size=(2, shape[1]))
    _, cache = mine.layers.batchnorm_forward(x, gamma, beta, {"mode": "train"})
    call = partial(getattr(mine.layers, name), dout, cache)
    with few_prints(0) as prints:
        call()
    if prints:
        raise NotImplementedError(f"take out the print in {prints[0]}, which would be timed too")
    return min(timeit.repeat(call, number=20, repeat=5)) / 20 * 1e6
