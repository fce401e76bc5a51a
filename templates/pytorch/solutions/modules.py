"""Batch norm twice, RMSNorm, causal attention, and a transformer block made of the last two.

Build each from tensor arithmetic. Each docstring says which of PyTorch's finished versions earn
nothing there. Leave the tensors that you are given unchanged, and keep the default arguments.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn


class BatchNorm1d(nn.Module):
    """Batch norm for (N, C) input. Its state_dict loads into torch.nn.BatchNorm1d, and back.

    Check it with the part batchnorm_module.
    """

    def __init__(self, num_features: int, eps: float = 1e-5, momentum: float = 0.1) -> None:
        """Keep eps and momentum, and register the state under these names.

        Parameters: weight (C,) of ones, and bias (C,) of zeros.
        Buffers: running_mean (C,) of zeros, running_var (C,) of ones, and num_batches_tracked,
        an integer tensor with no axes that starts at 0.
        """
        super().__init__()
        # BEGIN SOLUTION
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(num_features))
        self.bias = nn.Parameter(torch.zeros(num_features))
        self.running_mean: Tensor
        self.running_var: Tensor
        self.num_batches_tracked: Tensor
        self.register_buffer("running_mean", torch.zeros(num_features))
        self.register_buffer("running_var", torch.ones(num_features))
        self.register_buffer("num_batches_tracked", torch.tensor(0))
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Normalise each feature of x (N, C), then scale it by weight and shift it by bias.

        In training, where N is at least 2, use the batch's mean and variance (divisor N), with
        eps added to the variance. Then count the batch, and move both running statistics: the
        batch gets the weight `momentum`, and the old value keeps the rest. The variance that goes
        into running_var has the divisor N - 1. No buffer may join the autograd graph.

        After eval(), the running statistics stand in for the batch's, and no buffer changes.

        Autograd supplies the backward pass. Do not use batch_norm or another finished norm.

        In training you may call your BatchNormFunction. A fault in that function then costs only
        its own part, provided that this module gets its buffers or its eval() mode right.
        """
        # BEGIN SOLUTION
        if self.training:
            mean = x.mean(dim=0)
            var = x.var(dim=0, correction=0)
            n = len(x)
            unbiased = var * n / (n - 1)
            keep = 1 - self.momentum
            self.running_mean = keep * self.running_mean + self.momentum * mean.detach()
            self.running_var = keep * self.running_var + self.momentum * unbiased.detach()
            self.num_batches_tracked += 1
        else:
            mean = self.running_mean
            var = self.running_var

        centred = x - mean
        std = torch.sqrt(var + self.eps)
        z = centred / std
        return self.weight * z + self.bias
        # END SOLUTION


class BatchNormFunction(torch.autograd.Function):
    """Training-mode batch norm, with a backward pass of your own and no running statistics.

    Call it as BatchNormFunction.apply(x, weight, bias, eps).

    Check it with the part batchnorm_function.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        """Return what BatchNorm1d returns in training, for x (N, C) and weight and bias (C,).

        Keep what backward needs with ctx.save_for_backward. Do not use batch_norm or another
        finished norm.
        """
        # BEGIN SOLUTION
        mean = x.mean(dim=0)
        var = x.var(dim=0, correction=0)
        std = torch.sqrt(var + eps)
        z = (x - mean) / std
        ctx.save_for_backward(z, std, weight)
        return weight * z + bias
        # END SOLUTION

    @staticmethod
    def backward(ctx: Any, dout: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        """From dout (N, C), return dx (N, C), dweight (C,), dbias (C,), and None for eps.

        Each x[n, c] reaches the loss three ways: directly, through its column's mean, and through
        its column's variance. Derive the formula. Calling autograd here earns nothing, and
        neither does differentiating numerically.
        """
        # BEGIN SOLUTION
        z, std, weight = ctx.saved_tensors
        dweight = (dout * z).sum(dim=0)
        dbias = dout.sum(dim=0)
        dz = dout * weight
        through_mean = dz.mean(dim=0)
        through_var = z * (dz * z).mean(dim=0)
        dx = (dz - through_mean - through_var) / std
        return dx, dweight, dbias, None
        # END SOLUTION


class RMSNorm(nn.Module):
    """Scale each vector by its own root mean square. There is no centring, bias or buffer.

    Check it with the part rmsnorm.
    """

    def __init__(self, dim: int, eps: float = 1e-6) -> None:
        """Keep eps, and register one parameter: weight (dim,) of ones."""
        super().__init__()
        # BEGIN SOLUTION
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(dim))
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Divide x (..., dim) by the root of its mean square plus eps, then scale it by weight.

        The mean is over the last axis, and eps goes under the root. x has any number of leading
        axes, or none. Do not use rms_norm or another finished norm.
        """
        # BEGIN SOLUTION
        mean_square = (x**2).mean(dim=-1, keepdim=True)
        rms = torch.sqrt(mean_square + self.eps)
        z = x / rms
        return self.weight * z
        # END SOLUTION


def causal_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Give each position a weighted mean of the values at that position and before it.

    Position i scores position j by the dot product of q[i] and k[j], divided by the root of D.
    Its weights are the softmax of its scores over j <= i. You may use softmax, but not
    scaled_dot_product_attention or MultiheadAttention.

    Args:
        q, k: (..., T, D) queries and keys, with any number of leading axes, or none.
        v: (..., T, E) values.

    Returns:
        (..., T, E).

    Check it with the part attention.
    """
    # BEGIN SOLUTION
    length, width = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / math.sqrt(width)
    future = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1)
    masked = scores.masked_fill(future, -math.inf)
    weights = torch.softmax(masked, dim=-1)
    return weights @ v
    # END SOLUTION


class Block(nn.Module):
    """A pre-norm transformer block with one attention head, on your RMSNorm and causal_attention.

    Check it with the part block.
    """

    def __init__(self, dim: int, hidden: int) -> None:
        """Make these layers, under these names. No nn.Linear has a bias.

        norm1, norm2: RMSNorm(dim).
        query, key, value, proj: nn.Linear from dim to dim.
        up: nn.Linear from dim to hidden.
        down: nn.Linear from hidden to dim.
        """
        super().__init__()
        # BEGIN SOLUTION
        self.norm1 = RMSNorm(dim)
        self.query = nn.Linear(dim, dim, bias=False)
        self.key = nn.Linear(dim, dim, bias=False)
        self.value = nn.Linear(dim, dim, bias=False)
        self.proj = nn.Linear(dim, dim, bias=False)
        self.norm2 = RMSNorm(dim)
        self.up = nn.Linear(dim, hidden, bias=False)
        self.down = nn.Linear(hidden, dim, bias=False)
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Add two branches in turn to x (..., T, dim). Each reads the sum so far.

        The first is norm1; then query, key and value; causal_attention; and proj.
        The second is norm2, up, ReLU and down.

        Only a branch's input is normalised, never the sum. Do not use PyTorch's transformer layers
        or MultiheadAttention. This part grades only how the pieces are joined, so nn.RMSNorm and
        scaled_dot_product_attention cost nothing here, though they earn nothing in their own parts.
        """
        # BEGIN SOLUTION
        normed = self.norm1(x)
        attended = causal_attention(self.query(normed), self.key(normed), self.value(normed))
        mixed = x + self.proj(attended)
        renormed = self.norm2(mixed)
        features = torch.relu(self.up(renormed))
        return mixed + self.down(features)
        # END SOLUTION
