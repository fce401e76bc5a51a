"""The loops behind the experiments. Each runs your latest code, once per seed, and returns charts.

`arms` are the setups to compare, by label. An arm whose code is unwritten is left out.
"""

import copy
import timeit
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from assignment.solver import accuracy
from data.datasets import Splits

from .charts import Chart
from .student import Code, inputs_to, your_code
from .training import Setup, train

Array = np.ndarray
Arm = TypeVar("Arm")

SEEDS = (0, 1, 2)
ACCURACY = "validation accuracy"


def measure(arms: dict[str, Arm], run: Callable[[Code, Arm, int], Any]) -> dict[str, Array]:
    """What `run` returns for each arm, with a row for each seed."""
    results = {}
    for label, arm in arms.items():
        with your_code(f'"{label}"') as mine:
            results[label] = np.array([run(mine, arm, seed) for seed in SEEDS], dtype=float)
    return results


def pick(results: dict[str, Array], index: int) -> dict[str, Array]:
    """One of the several quantities that each run returned."""
    return {label: runs[:, index] for label, runs in results.items()}


def padded(values: Sequence[Any] | Array, shape: tuple[int, ...]) -> Array:
    """What a run measured, with NaN for all that it would have measured had it not diverged."""
    full = np.full(shape, np.nan)
    full[: len(values)] = values
    return full


def curves(data: Splits, title: str, arms: dict[str, Setup], epochs: int) -> list[Chart]:
    """The mean training loss in each epoch, and the validation accuracy after it."""

    def run(mine: Code, setup: Setup, seed: int) -> list[Array]:
        _, history = train(mine, replace(setup, epochs=epochs), data, seed)
        finished, steps = len(history.accuracies), len(data.train[1]) // setup.batch_size
        losses = np.reshape(history.losses[: finished * steps], (finished, steps)).mean(axis=1)
        return [padded(losses, (epochs,)), padded(history.accuracies, (epochs,))]

    results, x = measure(arms, run), list(range(1, epochs + 1))
    return [
        Chart(title, "epoch", "training loss", x, pick(results, 0)),
        Chart(title, "epoch", ACCURACY, x, pick(results, 1)),
    ]


def sweep(data: Splits, title: str, arms: dict[str, Setup], **settings: list[Any]) -> Chart:
    """The best validation accuracy as settings change together. The first is the x axis."""
    changes = [
        dict(zip(settings, row, strict=True)) for row in zip(*settings.values(), strict=True)
    ]

    def run(mine: Code, setup: Setup, seed: int) -> list[float]:
        histories = [train(mine, replace(setup, **change), data, seed)[1] for change in changes]
        return [np.nan if history.diverged else max(history.accuracies) for history in histories]

    name, x = next(iter(settings.items()))
    chart = Chart(title, name.replace("_", " "), f"best {ACCURACY}", x, measure(arms, run))
    if not chart.named and 0 < 10 * min(x) <= max(x):
        chart.log = "x"
    return chart


def follow(
    data: Splits,
    arms: dict[str, Setup],
    steps: list[int],
    probe: Callable[[Any], Any],
) -> dict[str, Array]:
    """What `probe` finds in the network after each of these numbers of steps, from 0 upwards."""

    if steps[:1] != [0] or steps != sorted(set(steps)):
        raise ValueError(f"steps must start at 0 and rise, unlike {steps}")

    def run(mine: Code, setup: Setup, seed: int) -> Array:
        found = []

        def observe(net: Any, taken: int) -> None:
            if taken in steps:
                found.append(probe(copy.deepcopy(net)))  # A copy, to leave training undisturbed.

        epochs = steps[-1] // (len(data.train[1]) // setup.batch_size) + 1
        train(mine, replace(setup, epochs=epochs), data, seed, observe)
        return padded(found, (len(steps), *np.shape(found[0])))

    return measure(arms, run)


def warm_up(data: Splits, arms: dict[str, Setup], steps: list[int]) -> list[Chart]:
    """During training: how near the first running variance is to the truth, and the accuracy."""
    X = data.train[0][:1000]

    def probe(net: Any) -> list[float]:
        running = net.bn_params[0].get("running_var", 0)
        actual = (X @ net.params["W1"]).var(axis=0)
        return [np.mean(running / actual), accuracy(net, data.validation)]

    results = follow(data, arms, steps, probe)
    ratios, scores = ({label: runs[..., i] for label, runs in results.items()} for i in range(2))
    return [
        Chart("The first batch norm", "training step", "running / actual variance", steps, ratios),
        Chart("The same weights, scored in test mode", "training step", ACCURACY, steps, scores),
    ]


def inside(data: Splits, arms: dict[str, Setup], steps: list[int]) -> list[Chart]:
    """Per layer and during training: what the ReLUs receive, and the size of the gradients."""
    X, y = (part[:256] for part in data.train)
    edges = np.linspace(-3.1, 3.1, 32)
    centres = list((edges[1:] + edges[:-1]) / 2)
    depth, *others = {setup.depth for setup in arms.values()}
    if others:
        raise ValueError("every arm needs the same depth, so that their layers can be compared")
    layers = list(range(1, depth + 1))

    def probe(net: Any) -> Array:
        inputs = inputs_to("relu_forward", net, X, y)
        _, grads = net.loss(X, y)
        spreads = [x.std() for x in inputs]
        norms = [np.linalg.norm(grads[f"W{layer}"]) for layer in layers]
        shares = np.histogram(inputs[-1], edges)[0] / inputs[-1].size
        return np.concatenate([spreads, norms, shares])

    results = follow(data, arms, steps, probe)
    views: list[tuple[str, str, list[Any], slice, str]] = [
        ("hidden layer", "std of the ReLU's input", layers, slice(depth), "y"),
        ("input to the last ReLU", "share of values", centres, slice(2 * depth, None), ""),
        ("hidden layer", "norm of the weights' gradient", layers, slice(depth, 2 * depth), "y"),
    ]
    charts = []
    for xlabel, ylabel, x, columns, log in views:
        for label, runs in results.items():
            moments = {f"step {step}": runs[:, i, columns] for i, step in enumerate(steps)}
            charts.append(Chart(label, xlabel, ylabel, x, moments, log))
    return charts


def backward_times(batch_sizes: list[int], features: int) -> list[Chart]:
    """The time of one call to each backward pass (the best of five rounds), and their ratio."""

    def run(mine: Code, name: str, seed: int) -> list[float]:
        rng, times = np.random.default_rng(seed), []
        gamma, beta = rng.normal(size=(2, features))
        for size in batch_sizes:
            x, dout = rng.normal(size=(2, size, features))
            _, cache = mine.layers.batchnorm_forward(x, gamma, beta, {"mode": "train"})
            call = partial(getattr(mine.layers, name), dout, cache)
            times.append(min(timeit.repeat(call, number=20, repeat=5)) / 20 * 1e6)
        return times

    times = measure({"staged": "batchnorm_backward", "simplified": "batchnorm_backward_alt"}, run)
    ratio = {"staged / simplified": np.divide(*times.values())} if len(times) == 2 else {}
    title = f"The backward pass, with {features} features"
    return [
        Chart(title, "batch size", "microseconds per call", batch_sizes, times, "xy"),
        Chart(title, "batch size", "ratio of times", batch_sizes, ratio, "x"),
    ]
