"""The edge of a PyTorch kit: arrays go in as tensors, and tensors come out as arrays."""

import io
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch

from .edge import Edge, Gradients, arrays_in, flattened
from .portable import portable


class TorchEdge(Edge):
    def inward(self, value: Any) -> Any:
        return _each(_to_torch, value)

    def outward(self, value: Any) -> Any:
        return _each(_to_numpy, value)

    def running(self, request: object = None) -> AbstractContextManager[object]:
        """Code computes in float32 only where the judge sends float32."""
        is_single = any(map(_is_float32, flattened(request)))
        return portable(torch.float32 if is_single else torch.float64)

    def attributes(self, instance: object) -> dict[str, object]:
        own = super().attributes(instance)
        if not isinstance(instance, torch.nn.Module):
            return own
        public = {name: value for name, value in own.items() if not name.startswith("_")}
        return public | instance._parameters | instance._buffers

    def connected(self, result: Any, arguments: object, gradients: Gradients) -> Any:
        several = isinstance(result, tuple)
        items = [
            torch.tensor(item) if isinstance(item, float) else item
            for item in (result if several else [result])
        ]
        places = [i for i, item in enumerate(items) if _is_real(item)]
        inputs = arrays_in(arguments)
        if places and any(getattr(each, "requires_grad", False) for each in inputs):

            def backward(douts: Sequence[object]) -> list[object]:
                given = dict(zip(places, douts, strict=True))
                return gradients([given.get(i) for i in range(len(items))])

            outputs = Supplied.apply([items[i] for i in places], backward, *inputs)
            for i, output in zip(places, outputs, strict=True):
                items[i] = output
        return tuple(items) if several else items[0]

    def gradients(
        self,
        function: Callable[..., Any],
        args: list[object],
        arrays: Sequence[object],
        douts: Sequence[object],
    ) -> list[object]:
        tensors = {id(array): _to_torch(array) for array in arrays}
        leaves = {key: each.requires_grad_() for key, each in tensors.items() if _is_real(each)}

        def convert(value: object) -> object:
            return leaves[id(value)].clone() if id(value) in leaves else _to_torch(value)

        result = function(*_each(convert, args))
        outputs = result if isinstance(result, tuple | list) else [result]
        pairs = zip(outputs, self.inward(douts), strict=True)
        total: Any = sum((out * dout).sum() for out, dout in pairs if dout is not None)
        if not getattr(total, "requires_grad", False):
            return [None] * len(arrays)
        found = torch.autograd.grad(total, [*leaves.values()], allow_unused=True)
        return [dict(zip(leaves, found, strict=True)).get(id(array)) for array in arrays]


class Supplied(torch.autograd.Function):
    """A step of the graph whose outputs came from the judge, as its gradients will."""

    @staticmethod
    def forward(ctx: Any, outputs: list[Any], gradients: Gradients, *inputs: object) -> object:
        ctx.gradients = gradients
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *douts: object) -> object:
        pairs = zip(ctx.gradients(douts), ctx.needs_input_grad[2:], strict=True)
        return None, None, *(gradient if is_needed else None for gradient, is_needed in pairs)


def warm_up() -> None:
    """Have torch make the imports that it puts off until first use."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(2, 2)
    out = layer(torch.randn(2, 2))
    out.backward(torch.ones(2, 2))
    torch.optim.AdamW(layer.parameters()).step()
    repr(out)
    torch.save(out, file := io.BytesIO())
    torch.load(io.BytesIO(file.getvalue()))


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each(convert, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_each(convert, item) for item in value]
        if hasattr(value, "_make"):  # a named tuple, as a cache may be
            return value._make(items)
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


def _is_real(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _is_float32(value: object) -> bool:
    return value is np.float32 or isinstance(value, np.ndarray) and value.dtype == np.float32
