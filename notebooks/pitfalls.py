"""Experiments that misuse a right network on purpose, to see what each mistake costs."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from assignment.solver import Examples, accuracy, restore, snapshot
from data.datasets import Splits

from .charts import Chart
from .experiments import measure, pick
from .student import Code, inputs_to
from .training import Setup, build, train

Array = np.ndarray

ACCURACY = "test accuracy"


def train_mode_accuracy(net: Any, examples: Examples, order: Array, batch_size: int) -> float:
    """The mistake: score batches in training mode. It also changes the running statistics."""
    X, y = examples
    batches = np.split(order, range(batch_size, len(order), batch_size))
    scores = [inputs_to("softmax_loss", net, X[rows], y[rows])[0] for rows in batches]
    return float(np.mean(np.concatenate(scores).argmax(axis=1) == y[order]))


def wrong_mode(data: Splits, arms: dict[str, Setup]) -> Chart:
    """The same trained network and test images, scored in five ways."""
    by_class = np.argsort(data.test[1], kind="stable")

    def score(net: Any, shuffled: Array) -> list[float]:
        return [
            accuracy(net, data.test),
            train_mode_accuracy(net, data.test, shuffled, 50),
            train_mode_accuracy(net, data.test, shuffled, 2),
            train_mode_accuracy(net, data.test, by_class, 50),
            accuracy(net, data.test),
        ]

    x = [
        "test\nmode",
        "train mode,\nshuffled 50s",
        "train mode,\npairs",
        "train mode,\n50s by class",
        "test mode\nafterwards",
    ]
    return Chart("Evaluating in train mode", "", ACCURACY, x, _on_trained(data, arms, score, 5))


def lost_statistics(data: Splits, arms: dict[str, Setup]) -> Chart:
    """A trained network, restored with and without its running statistics."""

    def score(net: Any, shuffled: Array) -> list[float]:
        scores = []
        for state in [snapshot(net), copy.deepcopy(net.params)]:
            restore(net, state)
            scores.append(accuracy(net, data.test))
        return scores

    x = ["parameters and\nrunning statistics", "parameters only"]
    return Chart("Saving and loading", "", ACCURACY, x, _on_trained(data, arms, score, 2))


def shifted(data: Splits, arms: dict[str, Setup], shifts: list[float]) -> list[Chart]:
    """Brighter test images, before and after the running statistics have been shown them."""
    X, y = data.test

    def score(net: Any, shuffled: Array) -> list[list[float]]:
        before, after = [], []
        for shift in shifts:
            brighter, adapted = X + shift, copy.deepcopy(net)
            before.append(accuracy(net, (brighter, y)))
            for rows in np.resize(shuffled, (40, 50)):
                # Labels only select training mode here: these are made up, and no weight moves.
                adapted.loss(brighter[rows], np.zeros_like(rows))
            after.append(accuracy(adapted, (brighter, y)))
        return [before, after]

    results = _on_trained(data, arms, score, (2, len(shifts)))
    titles = ["Statistics from the training images", "Statistics from the shifted images"]
    xlabel = "brightness added to every pixel, in stds"
    return [Chart(t, xlabel, ACCURACY, shifts, pick(results, i)) for i, t in enumerate(titles)]


def accumulated(data: Splits, arms: dict[str, Setup], sizes: list[int]) -> Chart:
    """How far the mean gradient of a batch's pieces is from the gradient of the whole."""
    whole = max(sizes)
    if any(whole % size for size in sizes):
        raise ValueError(f"every size must divide the largest, unlike {sizes}")

    def run(mine: Code, setup: Setup, seed: int) -> list[Any]:
        net, (X, y) = build(mine, setup, data, seed), data.train
        batch = np.random.default_rng(seed).choice(len(y), whole, replace=False)

        def gradient(size: int) -> Array:
            pieces = [net.loss(X[rows], y[rows])[1] for rows in batch.reshape(-1, size)]
            flat = [np.concatenate([grad.ravel() for grad in grads.values()]) for grads in pieces]
            return np.mean(flat, axis=0)

        exact = gradient(whole)
        return [np.linalg.norm(gradient(size) - exact) / np.linalg.norm(exact) for size in sizes]

    title, ylabel = f"One batch of {whole}, taken in pieces", "relative change in the gradient"
    return Chart(title, "size of each piece", ylabel, sizes, measure(arms, run), "x")


def _on_trained(
    data: Splits,
    arms: dict[str, Setup],
    score: Callable[[Any, Array], Any],
    shape: int | tuple[int, ...],
) -> dict[str, Array]:
    """Train each arm, and call `score` with the network and a random order of the test set."""

    def run(mine: Code, setup: Setup, seed: int) -> Any:
        net, history = train(mine, setup, data, seed)
        if history.diverged:
            return np.full(shape, np.nan)
        with np.errstate(all="ignore"):
            return score(net, np.random.default_rng(seed).permutation(len(data.test[1])))

    return measure(arms, run)
