"""Run PyTorch code that was written for a GPU and for float32 on one CPU thread, in float64."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction

GPUS = ("cuda", "mps", "xpu")
FLOAT_TENSOR = torch.FloatTensor  # before `portable` replaces it
OLD_TYPES = {"Float": torch.float32, "Double": torch.float64, "Long": torch.int64}


class Portable(torch.overrides.TorchFunctionMode):
    """Reads every GPU as the CPU and, while the default dtype is float64, float32 as float64."""

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if function is Tensor.cuda or function is Tensor.pin_memory:
            return args[0]
        if function is Tensor.float:
            function, args = Tensor.to, (args[0], torch.float32)
        elif function is Tensor.type and args[1:]:  # such as torch.cuda.FloatTensor
            kind = (dtype for name, dtype in OLD_TYPES.items() if f".{name}Tensor" in str(args[1]))
            args = args[0], next(kind, args[1]), *args[2:]
        elif function is Tensor.to and args[1:]:
            args = args[0], _device(args[1]), *args[2:]
        kwargs = {k: _device(v) if k == "device" else _dtype(v) for k, v in (kwargs or {}).items()}
        return function(*map(_dtype, args), **kwargs)


def _device(value: object) -> object:
    is_named = isinstance(value, str | torch.device) and str(value).startswith(GPUS)
    return "cpu" if is_named or isinstance(value, int) else value


def _dtype(value: object) -> object:
    return torch.get_default_dtype() if value is torch.float32 else value


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def _distinct(function: Any) -> Callable[..., object]:
    """Wrap a function: torch's compiler, which optimisers import, refuses one with two names."""
    return lambda *args, **kwargs: function(*args, **kwargs)


def _uncompiled(code: object = None, *args: object, **kwargs: object) -> object:
    return _uncompiled if code is None else code


def _backward(*args: object, apply: Callable[..., object] = BackwardCFunction.apply) -> object:
    """Enter Portable again, because torch leaves it to run a Function's own backward pass."""
    with Portable():
        return apply(*args)


REPLACED = [
    (torch, "compile", _uncompiled),
    (torch.jit, "script", _uncompiled),
    (torch.jit, "trace", _uncompiled),
    (torch, "set_num_threads", _nothing),
    (torch, "set_num_interop_threads", _nothing),
    (torch, "set_default_device", _nothing),
    (torch, "set_default_tensor_type", _nothing),
    (torch.cuda, "set_device", _nothing),
    (torch.cuda, "synchronize", _nothing),
    (torch.cuda.nvtx, "range_push", _nothing),
    (torch.cuda.nvtx, "range_pop", _nothing),
    (BackwardCFunction, "apply", _backward),
]


@contextlib.contextmanager
def portable(dtype: torch.dtype) -> Iterator[None]:
    """Make float32 and the default dtype mean `dtype`. Afterwards torch is as it was."""
    copies = [(owner, name, _distinct(function)) for owner, name, function in REPLACED]
    floats = torch.DoubleTensor if dtype == torch.float64 else FLOAT_TENSOR
    old_types = [(owner, "FloatTensor", floats) for owner in (torch, torch.cuda)]
    with contextlib.ExitStack() as restore:
        for owner, name, replacement in copies + old_types:
            restore.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(dtype)
        with torch.enable_grad(), Portable():
            yield
