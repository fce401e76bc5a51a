"""Layers on tensors, with backward passes by hand. A forward pass returns (out, cache)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import fold, unfold

from assignment.a3_helper import softmax_loss  # type: ignore[import-not-found]

from .fully_connected_networks import Linear, ReLU

Options = dict[str, Any]
Gradients = tuple[Tensor, Tensor, Tensor]


class Conv:
    @staticmethod
    def forward(x: Tensor, w: Tensor, b: Tensor, conv_param: Options) -> tuple[Tensor, Any]:
        """Cross-correlate x (N, C, H, W) with w (F, C, HH, WW), by `stride` and with zero `pad`."""
        # BEGIN SOLUTION
        stride, pad = conv_param["stride"], conv_param["pad"]
        windows = unfold(x, tuple(w.shape[2:]), padding=pad, stride=stride)
        height = (x.shape[2] + 2 * pad - w.shape[2]) // stride + 1
        out = w.flatten(1) @ windows + b[:, None]
        return out.unflatten(2, (height, -1)), (x, w, windows, stride, pad)
        # END SOLUTION

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Gradients:
        """Return (dx, dw, db)."""
        # BEGIN SOLUTION
        x, w, windows, stride, pad = cache
        dwindows = w.flatten(1).T @ dout.flatten(2)
        dx = fold(dwindows, x.shape[2:], w.shape[2:], padding=pad, stride=stride)
        dw = (dout.flatten(2) @ windows.mT).sum(0).reshape(w.shape)
        return dx, dw, dout.sum((0, 2, 3))
        # END SOLUTION


class MaxPool:
    @staticmethod
    def forward(x: Tensor, pool_param: Options) -> tuple[Tensor, Any]:
        """Take the largest of each `pool_height` x `pool_width` window, by `stride`."""
        # BEGIN SOLUTION
        size, stride = (pool_param["pool_height"], pool_param["pool_width"]), pool_param["stride"]
        windows = unfold(x, size, stride=stride).unflatten(1, (x.shape[1], -1))
        out, winners = windows.max(2, keepdim=True)
        mask = torch.zeros_like(windows).scatter(2, winners, 1)
        height = (x.shape[2] - size[0]) // stride + 1
        return out.reshape(*x.shape[:2], height, -1), (x, mask, size, stride)
        # END SOLUTION

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Tensor:
        """Return dx. Where windows overlap, their gradients add up."""
        # BEGIN SOLUTION
        x, mask, size, stride = cache
        dwindows = mask * dout.flatten(2)[:, :, None]
        return fold(dwindows.flatten(1, 2), x.shape[2:], size, stride=stride)
        # END SOLUTION


class BatchNorm:
    @staticmethod
    def forward(x: Tensor, gamma: Tensor, beta: Tensor, bn_param: Options) -> tuple[Tensor, Any]:
        """Normalise each column of x (N, D) by sqrt(var + eps), then scale and shift it.

        bn_param holds `mode`, `eps` (1e-5), `momentum` (0.9), `running_mean` and `running_var`
        (both from 0). "train" mode uses the batch's mean and its variance with divisor N, and
        sets each running statistic to momentum * old + (1 - momentum) * batch. "test" mode uses
        the running statistics.
        """
        # BEGIN SOLUTION
        eps, momentum = bn_param.get("eps", 1e-5), bn_param.get("momentum", 0.9)
        old_mean = bn_param.get("running_mean", torch.zeros_like(gamma))
        old_var = bn_param.get("running_var", torch.zeros_like(gamma))
        mean, var = old_mean, old_var
        if bn_param["mode"] == "train":
            mean = x.mean(0)
            var = x.var(0, correction=0)
            bn_param["running_mean"] = momentum * old_mean + (1 - momentum) * mean
            bn_param["running_var"] = momentum * old_var + (1 - momentum) * var
        std = torch.sqrt(var + eps)
        z = (x - mean) / std
        return gamma * z + beta, (z, std, gamma)
        # END SOLUTION

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Gradients:
        """Return (dx, dgamma, dbeta) after a training pass, one step of the graph at a time."""
        # BEGIN SOLUTION
        z, std, gamma = cache
        dz = dout * gamma
        dvar = -(dz * z).sum(0) / (2 * std**2)
        dmean = -dz.sum(0) / std
        dx = dz / std + (dmean + 2 * dvar * z * std) / len(z)
        return dx, (dout * z).sum(0), dout.sum(0)
        # END SOLUTION

    @staticmethod
    def backward_alt(dout: Tensor, cache: Any) -> Gradients:
        """Return the same gradients, from a formula that you have simplified on paper."""
        # BEGIN SOLUTION
        z, std, gamma = cache
        dgamma, dbeta = (dout * z).sum(0), dout.sum(0)
        return gamma / std * (dout - (dbeta + z * dgamma) / len(z)), dgamma, dbeta
        # END SOLUTION


class SpatialBatchNorm:
    @staticmethod
    def forward(x: Tensor, gamma: Tensor, beta: Tensor, bn_param: Options) -> tuple[Tensor, Any]:
        """Batch norm for each channel of x (N, C, H, W)."""
        # BEGIN SOLUTION
        last = x.movedim(1, 3)
        out, cache = BatchNorm.forward(last.flatten(0, 2), gamma, beta, bn_param)
        return out.reshape(last.shape).movedim(3, 1), cache
        # END SOLUTION

    @staticmethod
    def backward(dout: Tensor, cache: Any) -> Gradients:
        """Return (dx, dgamma, dbeta)."""
        # BEGIN SOLUTION
        last = dout.movedim(1, 3)
        dx, dgamma, dbeta = BatchNorm.backward(last.flatten(0, 2), cache)
        return dx.reshape(last.shape).movedim(3, 1), dgamma, dbeta
        # END SOLUTION


class DeepConvNet:
    """{3 x 3 conv, size kept - [batch norm] - ReLU - [2 x 2 pool]} x (L - 1) - linear - softmax.

    `max_pools` lists the layers that pool, from 0. `params` holds W1, b1, gamma1, beta1 and so
    on, or names of your own. Each W is normal with std `weight_scale`, b and beta are 0, and
    gamma is 1.
    """

    def __init__(
        self,
        input_dims: Sequence[int] = (3, 32, 32),
        num_filters: Sequence[int] = (8, 8, 8, 8, 8),
        max_pools: Sequence[int] = (0, 1, 2, 3, 4),
        batchnorm: bool = False,
        num_classes: int = 10,
        weight_scale: float = 1e-3,
        reg: float = 0.0,
        dtype: torch.dtype = torch.float32,
        device: str = "cpu",
    ) -> None:
        self.num_layers, self.max_pools = len(num_filters) + 1, max_pools
        self.batchnorm, self.reg, self.dtype = batchnorm, reg, dtype
        self.bn_params: list[Options] = [{} for _ in num_filters]
        self.params: dict[str, Tensor] = {}
        # BEGIN SOLUTION
        channels, height, width = input_dims
        params = {}
        for i, filters in enumerate(num_filters, 1):
            params[f"W{i}"] = weight_scale * torch.randn(filters, channels, 3, 3)
            params[f"b{i}"] = torch.zeros(filters)
            if batchnorm:
                params[f"gamma{i}"], params[f"beta{i}"] = torch.ones(filters), torch.zeros(filters)
            if i - 1 in max_pools:
                height, width = height // 2, width // 2
            channels = filters
        features = channels * height * width
        params[f"W{self.num_layers}"] = weight_scale * torch.randn(features, num_classes)
        params[f"b{self.num_layers}"] = torch.zeros(num_classes)
        self.params = {name: value.to(device, dtype) for name, value in params.items()}
        # END SOLUTION

    def loss(self, X: Tensor, y: Tensor | None = None) -> Any:
        """Return the scores in test mode or, with y, (loss, grads) in training mode.

        The penalty is reg * sum(W**2) over every W, with no half.
        """
        for bn_param in self.bn_params:
            bn_param["mode"] = "test" if y is None else "train"
        # BEGIN SOLUTION
        steps: list[tuple[Any, list[str], list[Options]]] = []
        for i, bn_param in enumerate(self.bn_params, 1):
            steps.append((Conv, [f"W{i}", f"b{i}"], [{"stride": 1, "pad": 1}]))
            if self.batchnorm:
                steps.append((SpatialBatchNorm, [f"gamma{i}", f"beta{i}"], [bn_param]))
            steps.append((ReLU, [], []))
            if i - 1 in self.max_pools:
                steps.append((MaxPool, [], [{"pool_height": 2, "pool_width": 2, "stride": 2}]))
        steps.append((Linear, [f"W{self.num_layers}", f"b{self.num_layers}"], []))
        out, caches = X.to(self.dtype), []
        for layer, names, options in steps:
            out, cache = layer.forward(out, *(self.params[name] for name in names), *options)
            caches.append(cache)
        if y is None:
            return out
        loss, dout = softmax_loss(out, y)
        grads: dict[str, Tensor] = {}
        for layer, names, _ in reversed(steps):
            slopes = layer.backward(dout, caches.pop())
            dout, *others = slopes if names else [slopes]
            grads.update(zip(names, others, strict=True))
        for i in range(1, self.num_layers + 1):
            w = self.params[f"W{i}"]
            loss = loss + self.reg * (w * w).sum()
            grads[f"W{i}"] = grads[f"W{i}"] + 2 * self.reg * w
        return loss, grads
        # END SOLUTION
