"""Treat a tensor as an array while tracing. A tensor exists only once a kit has imported torch."""

import sys
from typing import Any

import numpy as np


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or is_tensor(value)


def entries(value: Any) -> Any:
    """A tensor as an array that shares its memory, outside the graph. Anything else as it is."""
    if isinstance(value, np.ndarray) or not is_tensor(value):
        return value
    try:
        return value.numpy(force=True)
    except (TypeError, RuntimeError):  # numpy has no such dtype or layout, so it is not followed
        return None


def in_place_of(tensor: Any, true_value: Any) -> Any:
    """A tensor with other entries, and with the first one's class and place in the graph."""
    torch = sys.modules["torch"]
    new = torch.tensor(np.array(true_value))
    if new.is_floating_point() and tensor.is_floating_point():
        joined = (tensor if tensor.shape == new.shape else tensor.sum().expand(new.shape)).clone()
        joined.detach().copy_(new)
        new = joined
    if isinstance(tensor, torch.nn.Parameter):
        return torch.nn.Parameter(new.detach(), tensor.requires_grad)
    return new
