"""Given code: rules that turn gradients into a step of the parameters.

An optimiser remembers earlier gradients, so make a new one for each network.
"""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

Arrays = dict[str, np.ndarray]


class Optimiser(Protocol):
    def step(self, params: Arrays, grads: Arrays) -> None:
        """Move every parameter, in place, against the gradient of the same name."""


@dataclass
class SGD:
    """Stochastic gradient descent. With momentum, it follows a decaying sum of past gradients."""

    learning_rate: float = 1e-2
    momentum: float = 0.0
    velocity: Arrays = field(default_factory=dict, init=False, repr=False)

    def step(self, params: Arrays, grads: Arrays) -> None:
        for name, param in params.items():
            direction = grads[name]
            if self.momentum:
                direction = self.momentum * self.velocity.get(name, 0) + direction
                self.velocity[name] = direction
            param -= self.learning_rate * direction


@dataclass
class Adam:
    """Adam (Kingma and Ba, 2015): each entry's mean gradient, in units of its typical size."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    eps: float = 1e-8
    steps: int = field(default=0, init=False, repr=False)
    mean: Arrays = field(default_factory=dict, init=False, repr=False)
    square: Arrays = field(default_factory=dict, init=False, repr=False)

    def step(self, params: Arrays, grads: Arrays) -> None:
        self.steps += 1
        for name, param in params.items():
            grad = grads[name]
            self.mean[name] = self.beta1 * self.mean.get(name, 0) + (1 - self.beta1) * grad
            self.square[name] = self.beta2 * self.square.get(name, 0) + (1 - self.beta2) * grad**2
            # Both averages started at zero, so their weights do not yet add up to one.
            mean = self.mean[name] / (1 - self.beta1**self.steps)
            square = self.square[name] / (1 - self.beta2**self.steps)
            param -= self.learning_rate * mean / (np.sqrt(square) + self.eps)
