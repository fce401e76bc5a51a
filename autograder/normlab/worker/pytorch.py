"""The edge of a PyTorch kit: arrays go in as tensors, and tensors come out as arrays."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from .edge import Edge


class TorchEdge(Edge):
    def inward(self, value: Any) -> Any:
        return _each(_to_torch, value)

    def outward(self, value: Any) -> Any:
        return _each(_to_numpy, value)

    @contextlib.contextmanager
    def running(self, request: object = None) -> Iterator[None]:
        before = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32 if _has_float32(request) else torch.float64)
        try:
            with torch.enable_grad():
                yield
        finally:
            torch.set_default_dtype(before)


def warm_up() -> None:
    """Have torch make the imports that it puts off until first use."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(2, 2)
    out = layer(torch.randn(2, 2))
    out.backward(torch.ones(2, 2))
    torch.optim.AdamW(layer.parameters()).step()
    repr(out)


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each(convert, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_each(convert, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return convert(value)


def _to_torch(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return torch.from_numpy(value.copy()) if value.ndim else value.item()  # as on the wire
    if isinstance(value, type) and issubclass(value, np.generic):
        return getattr(torch, np.dtype(value).name)
    return value


def _to_numpy(value: Any) -> Any:
    if isinstance(value, torch.dtype):
        return _to_numpy(torch.empty(1, dtype=value)).dtype.type
    if not isinstance(value, torch.Tensor):
        return value
    with torch._C.DisableTorchFunction():
        dtype = torch.float32 if value.dtype == torch.bfloat16 else value.dtype
        return value.detach().to_dense().to(dtype, copy=True).numpy(force=True)[()]


def _has_float32(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_float32, value.values() if isinstance(value, dict) else value))
    return value is np.float32 or isinstance(value, np.ndarray) and value.dtype == np.float32
