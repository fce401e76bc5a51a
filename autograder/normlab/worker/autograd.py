"""What a PyTorch kit asks about a call: its gradients, its module's state, and what it borrowed.

A numpy kit loads this module too, so torch is imported only inside functions.
"""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from types import FrameType
from typing import Any

from .edge import flattened
from .protocol import AUTOGRAD, Autograd

ENGINE = "run_backward"  # every way of asking autograd for a gradient ends in this call


class Graph:
    """One call. The judge finds it under "graph" in the call's slot, and calls its methods.

    Attributes:
        inputs: the tracked tensors among the arguments, in order.
        borrowed: the forbidden names that have run.
    """

    def __init__(self, request: Autograd) -> None:
        self._request = request
        self.inputs: list[Any] = []
        self.borrowed: list[str] = []
        self._has_stood_in = False

    def call(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        import torch

        tracked = [args[position] for position in self._request.tracked]
        self.inputs = [
            each.requires_grad_() for each in flattened(tracked) if torch.is_tensor(each)
        ]
        self._owner: Any = getattr(function, "__self__", None)
        if torch.autograd.Function in getattr(function, "__mro__", ()):
            function = function.apply
        with self._watching(own_passes=0):
            self._result: Any = function(*args, **kwargs)
        return self._result

    def backward(self, douts: Sequence[Any], parameters: Sequence[str]) -> tuple[list[Any], bool]:
        """The gradients of the inputs and then the parameters, and whether any is written by hand.

        What the outputs do not depend on gets zeros.
        """
        import torch

        tensors = [*self.inputs, *(getattr(*_locate(self._owner, name)) for name in parameters)]
        outs = self._result if isinstance(self._result, tuple | list) else [self._result]
        pairs = zip(outs, douts, strict=False)
        terms = [(out * dout).sum() for out, dout in pairs if getattr(out, "requires_grad", False)]
        if not terms:
            return [torch.zeros_like(tensor) for tensor in tensors], False
        total = torch.stack(terms).sum()
        by_hand = _has_own_backward(total)
        with self._watching(own_passes=1 if by_hand else 0):
            found = torch.autograd.grad(total, tensors, retain_graph=True, materialize_grads=True)
        return list(found), by_hand

    def overwrites(self, dout: Any) -> bool:
        """Whether the backward pass changes the gradient that it is given for the one output."""
        import torch

        if not getattr(self._result, "requires_grad", False):
            return False
        before = dout.to(self._result.dtype)
        given = before.clone()
        torch.autograd.grad(self._result, self.inputs, given, retain_graph=True, allow_unused=True)
        return not torch.equal(given, before)

    def has_stood_in(self) -> bool:
        """Whether a stand-in ran. It is noticed only where something is forbidden."""
        return self._has_stood_in

    def load(self, values: Mapping[str, Any], parameters: Sequence[str]) -> None:
        """Put values in a module that the call made, whether or not it has registered them."""
        import torch

        module = self._module()
        for name, value in values.items():
            owner, attribute = _locate(module, name)
            own, value = torch.as_tensor(getattr(owner, attribute)), torch.as_tensor(value)
            if own.squeeze().shape != value.squeeze().shape:
                shape, right = tuple(own.shape), tuple(value.shape)
                raise ValueError(f"{name} has shape {shape}, but should have {right}")
            if isinstance(own, torch.nn.Parameter):  # Another layer may share this very one.
                own.data = value.reshape(own.shape)
            else:
                setattr(owner, attribute, value.reshape(own.shape))
            if name in parameters:
                getattr(owner, attribute).requires_grad_()

    def state(self) -> list[tuple[str, str, Any]]:
        """The name, kind and value of each tensor of a module that the call made."""
        import torch

        module = self._module()
        trained = {id(each) for each in module.parameters() if each.requires_grad}
        kinds = {
            name: ("parameter" if id(value) in trained else "buffer", value)
            for name, value in module.state_dict(keep_vars=True).items()
        }
        for prefix, inner in module.named_modules():
            for name, value in [*vars(inner).items(), *inner.named_buffers(recurse=False)]:
                items = value if isinstance(value, list | tuple) else [value]
                if any(isinstance(item, torch.Tensor | torch.nn.Module) for item in items):
                    kinds.setdefault(f"{prefix}.{name}".lstrip("."), ("unregistered", 0))
        return [(name, *pair) for name, pair in kinds.items()]

    def read(self, name: str) -> tuple[Any, bool]:
        """An attribute of what the call made, and whether it holds on to a graph."""
        value = getattr(*_locate(self._result, name))
        return value, getattr(value, "grad_fn", None) is not None

    def set_gradients(self, gradients: Sequence[Any]) -> None:
        for tensor, gradient in zip(self.inputs, gradients, strict=True):
            tensor.grad = gradient

    def parameters(self) -> list[Any]:
        return self.inputs

    def gradients(self) -> Any:
        """Those of an optimiser's parameters, end to end. None counts as zeros."""
        import torch

        found = (torch.zeros_like(p) if p.grad is None else p.grad for p in self.inputs)
        return torch.cat([each.flatten() for each in found])

    def set_groups(self, settings: Mapping[str, Any]) -> None:
        for group in self._result.param_groups:
            group.update(settings)

    def save_state(self) -> None:
        self._saved = deepcopy(self._result.state_dict())

    def restore_state(self) -> None:
        self._result.load_state_dict(deepcopy(self._saved))

    def no_grad(self) -> None:
        """From now on, the module that the call made runs with autograd off."""
        import torch

        self._module().forward = torch.no_grad()(self._module().forward)

    def _module(self) -> Any:
        import torch

        if not isinstance(self._result, torch.nn.Module):
            raise TypeError(f"{type(self._result).__name__} has to derive from nn.Module")
        return self._result

    @contextlib.contextmanager
    def _watching(self, own_passes: int) -> Iterator[None]:
        """Note what is borrowed.

        A function mode sees each operation however it is reached, but not those inside another
        operation or a backward pass. A profile function sees those. What a stand-in runs is the
        grader's own, and is not noted.

        Args:
            own_passes: how many runs of autograd are the grader's own.
        """
        if not self._request.forbidden:
            yield
            return
        import torch

        ran: list[str] = []
        stand_ins: list[FrameType] = []  # that are running

        def note(name: str) -> None:
            if not stand_ins:
                ran.append(name)

        def profile(frame: FrameType, event: str, function: Any) -> None:
            if stand_ins:
                if event == "return" and frame is stand_ins[-1]:
                    stand_ins.pop()
            elif event == "call" and _is_stand_in(frame):
                stand_ins.append(frame)
                self._has_stood_in = True
            elif event == "call" and str(frame.f_globals.get("__name__")).startswith("torch."):
                ran.append(frame.f_code.co_name)
            elif event == "c_call" and (
                function.__name__ == ENGINE
                or str(function.__module__).startswith("torch")
                or isinstance(function.__self__, torch.Tensor)
            ):
                ran.append(function.__name__)

        before = sys.getprofile()
        with _mode()(note):
            sys.setprofile(profile)
            try:
                yield
            finally:
                sys.setprofile(before)
        names = " ".join(set(ran))
        self.borrowed = [
            name
            for name in self._request.forbidden
            if (ran.count(ENGINE) > own_passes if name == AUTOGRAD else _is_among(name, names))
        ]


def _is_stand_in(frame: FrameType) -> bool:
    """The host evaluates a Subject.stand_in with `torch` as its only global."""
    return frame.f_code.co_name == "<lambda>" and set(frame.f_globals) == {"torch", "__builtins__"}


def _is_among(name: str, names: str) -> bool:
    """As whole words, so that batch_norm is in native_batch_norm_backward."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", names))


@cache
def _mode() -> Any:
    import torch

    class Noting(torch.overrides.TorchFunctionMode):
        def __init__(self, note: Callable[[str], None]) -> None:
            self.note = note

        def __torch_function__(
            self, function: Any, types: object, args: Any = (), kwargs: Any = None
        ) -> Any:
            self.note(getattr(function, "__name__", ""))
            return function(*args, **(kwargs or {}))

    return Noting


def _locate(owner: Any, dotted: str) -> tuple[Any, str]:
    """The object that has the last attribute of a dotted name, and that attribute's name."""
    *steps, last = dotted.split(".")
    for step in steps:
        owner = owner[int(step)] if isinstance(owner, list | tuple) else getattr(owner, step)
    return owner, last


def _has_own_backward(tensor: Any) -> bool:
    """Whether an autograd.Function helped to make a tensor. The grader's own does not count."""
    import torch

    from .pytorch import Supplied

    seen, waiting = set(), [tensor.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    by_hand = (node for node in seen if isinstance(node, torch.autograd.function.BackwardCFunction))
    return any(node._forward_cls is not Supplied for node in by_hand)
