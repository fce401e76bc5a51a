"""The only names that the grader calls. Your own code may be in any file that this one imports."""

import math
from typing import Any

import torch
from torch import Tensor


def run_rmsnorm(d_model: int, eps: float, weights: Tensor, in_features: Tensor) -> Tensor:
    """Divide x (..., d_model) by sqrt(mean(x**2) + eps) on its last axis, and apply the gain."""
    # BEGIN SOLUTION
    square = (in_features**2).mean(-1, keepdim=True)
    root = torch.sqrt(square + eps)
    return weights * in_features / root
    # END SOLUTION


def run_softmax(in_features: Tensor, dim: int) -> Tensor:
    """The softmax along an axis. It stays finite for large inputs."""
    # BEGIN SOLUTION
    shifted = in_features - in_features.amax(dim, keepdim=True)
    return shifted.exp() / shifted.exp().sum(dim, keepdim=True)
    # END SOLUTION


def run_scaled_dot_product_attention(
    Q: Tensor, K: Tensor, V: Tensor, mask: Tensor | None = None
) -> Tensor:
    """softmax(Q K^T / sqrt(d_k)) V, for Q (..., queries, d_k) and V (..., keys, d_v).

    A query attends to a key where mask (..., queries, keys) is true.
    """
    # BEGIN SOLUTION
    scores = Q @ K.mT / math.sqrt(Q.shape[-1])
    masked = scores if mask is None else scores.masked_fill(~mask, -math.inf)
    return run_softmax(masked, -1) @ V
    # END SOLUTION


def get_adamw_cls() -> Any:
    """Return a torch.optim.Optimizer class that takes (params, lr, betas, eps, weight_decay).

    Each step is Adam's, with both bias corrections. It also takes lr * weight_decay of each
    parameter away, before or after that step. A parameter without a gradient stays as it is.
    """
    # BEGIN SOLUTION
    return AdamW
    # END SOLUTION


# BEGIN SOLUTION
class AdamW(torch.optim.Optimizer):
    def __init__(
        self, params: Any, lr: float, betas: tuple[float, float], eps: float, weight_decay: float
    ) -> None:
        options = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        super().__init__(params, options)

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            lr, (beta1, beta2) = group["lr"], group["betas"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                t, m, v = self.state[p].get("moments", (1, 0, 0))
                m = beta1 * m + (1 - beta1) * p.grad
                v = beta2 * v + (1 - beta2) * p.grad**2
                self.state[p]["moments"] = t + 1, m, v
                rate = lr * math.sqrt(1 - beta2**t) / (1 - beta1**t)
                change = rate * m / (v.sqrt() + group["eps"])
                p.data = (p.data - change) * (1 - lr * group["weight_decay"])


# END SOLUTION
