"""The lesson's experiment: a small transformer on your code, with its norms and without them."""

import math
from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import Tensor, nn

from normlab.lesson import Files, failing

TOKENS, PERIOD, LENGTH = 8, 3, 9
DIM, DEPTH = 24, 4
BATCH, STEPS = 24, 80
RATES = (0.003, 0.01, 0.03, 0.1, 0.3)
ARMS = {"with RMSNorm": True, "without": False}

Accuracies = dict[str, np.ndarray]  # for each arm, by rate and seed


def sequences(count: int) -> Tensor:
    """Each repeats its own PERIOD random tokens, as 5 0 2 5 0 2 5 0 2 does."""
    return torch.randint(TOKENS, (count, PERIOD)).repeat(1, LENGTH // PERIOD)


class Transformer(nn.Module):
    """Scores each possible next token, wherever the tokens so far settle which it is."""

    def __init__(self, modules: Any, has_norms: bool) -> None:
        super().__init__()
        self.tokens = nn.Embedding(TOKENS, DIM)
        self.positions = nn.Parameter(torch.randn(LENGTH - 1, DIM))
        self.blocks = nn.Sequential(*(modules.Block(DIM, 2 * DIM) for _ in range(DEPTH)))
        self.norm = modules.RMSNorm(DIM)
        self.head = nn.Linear(DIM, TOKENS)
        if not has_norms:
            self.norm = nn.Identity()
            for block in self.blocks:
                block.norm1 = block.norm2 = nn.Identity()

    def forward(self, batch: Tensor) -> Tensor:
        x = self.blocks(self.tokens(batch[:, :-1]) + self.positions)
        return self.head(self.norm(x[:, PERIOD - 1 :]))


def accuracy(mine: Files, has_norms: bool, rate: float, seed: int) -> float:
    """Train, and then test on new sequences. A seed gives both arms the same weights and data."""
    torch.manual_seed(seed)
    model = Transformer(mine.modules, has_norms)
    optimiser = mine.optim.AdamW(model.parameters(), lr=rate)
    test = sequences(500)
    for _ in range(STEPS):
        batch = sequences(BATCH)
        loss = nn.functional.cross_entropy(model(batch).transpose(1, 2), batch[:, PERIOD:])
        if not math.isfinite(loss.item()):
            break
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        return (model.eval()(test).argmax(dim=-1) == test[:, PERIOD:]).float().mean().item()


def sweep(mine: Files, seeds: Iterable[int] = (0, 1, 2)) -> Accuracies:
    threads, seeds = torch.get_num_threads(), list(seeds)
    torch.set_num_threads(1)  # On tensors this small, more threads only wait for each other.
    try:
        return {
            arm: np.array([[accuracy(mine, has_norms, r, s) for s in seeds] for r in RATES])
            for arm, has_norms in ARMS.items()
        }
    finally:
        torch.set_num_threads(threads)


def plot(accuracies: Accuracies) -> None:
    """Each line is the mean over the seeds, and its band is their range."""
    _, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for (arm, runs), style in zip(accuracies.items(), ["o-", "s--"], strict=True):
        axes.plot(RATES, runs.mean(axis=1), style, label=arm)
        axes.fill_between(RATES, runs.min(axis=1), runs.max(axis=1), alpha=0.2)
    axes.axhline(1 / TOKENS, color="grey", linestyle=":", label="guessing")
    axes.set(xscale="log", xlabel="learning rate", ylabel="accuracy on new sequences")
    axes.set_xticks(RATES, map(str, RATES))
    axes.set_ylim(0, 1.05)
    axes.legend(loc="center left")
    title = f"{DEPTH} blocks, after {STEPS} steps of AdamW"
    if wrong := failing("rmsnorm", "attention", "block", "adamw"):
        title += f"\nDrawn with code that fails its checks: {', '.join(wrong)}"
    axes.set_title(title)
    plt.show()
