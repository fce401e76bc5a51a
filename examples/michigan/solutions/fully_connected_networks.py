"""Dropout, and two layers that are given. A forward pass returns (out, cache)."""

from typing import Any

import torch
from torch import Tensor


class Linear:
    @staticmethod
    def forward(x: Tensor, w: Tensor, b: Tensor) -> tuple[Tensor, Any]:
        return x.flatten(1) @ w + b, (x, w)

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> tuple[Tensor, Tensor, Tensor]:
        x, w = cache
        return (dout @ w.T).reshape(x.shape), x.flatten(1).T @ dout, dout.sum(0)


class ReLU:
    @staticmethod
    def forward(x: Tensor) -> tuple[Tensor, Any]:
        return x.clamp(min=0), x

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Tensor:
        return dout * (cache > 0)


class Dropout:
    @staticmethod
    def forward(x: Tensor, dropout_param: dict[str, Any]) -> tuple[Tensor, Any]:
        """In "train" `mode`, drop each entry with probability `p`, and keep its expected value.

        In "test" mode, return x as it is.
        """
        # BEGIN SOLUTION
        p = dropout_param["p"] if dropout_param["mode"] == "train" else 0
        mask = (torch.rand_like(x) >= p).to(x.dtype) / (1 - p)
        return x * mask, mask
        # END SOLUTION

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Tensor:
        """Return dx."""
        # BEGIN SOLUTION
        return dout * cache
        # END SOLUTION
