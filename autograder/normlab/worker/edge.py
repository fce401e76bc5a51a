"""Where the judge's arrays meet a kit's library. This module never imports torch by itself."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

# Given the gradient at each output of a call, returns that of each of arrays_in(its arguments).
Gradients = Callable[[Sequence[object]], list[object]]
# Among a stand-in's keywords, this has the call's number and, to ask for Gradients, the douts.
GRAPH = "_normlab_graph"


class Edge:
    """The edge of a numpy kit, which has nothing to convert. pytorch.py has the other one."""

    def inward(self, value: Any) -> Any:
        """A value from the judge, as the code takes it."""
        return value

    def outward(self, value: Any) -> Any:
        """A value from the code, as the judge takes it."""
        return value

    def running(self, request: object = None) -> contextlib.AbstractContextManager[object]:
        """What has to be in force while the code answers a request, or loads."""
        return contextlib.nullcontext()

    def attributes(self, instance: object) -> dict[str, object]:
        return getattr(instance, "__dict__", {})

    def connected(self, result: Any, arguments: object, gradients: Gradients) -> Any:
        """The judge's result for some arguments, joined to them in autograd's graph."""
        return result

    def gradients(
        self,
        function: Callable[..., Any],
        args: list[object],
        arrays: Sequence[object],
        douts: Sequence[object],
    ) -> list[object]:
        """The judge's side of `connected`: a call's gradient for each of the arrays in its args."""
        raise TypeError("numpy has no autograd")


def flattened(value: object) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from flattened(item)
    else:
        yield value


def arrays_in(value: object) -> list[Any]:
    """The arrays or tensors that a message of this value holds. Those with no axes are numbers."""
    return [each for each in flattened(value) if getattr(each, "ndim", 0)]


def seed_draws(seed: int) -> None:
    """Seed np.random and, where it is loaded, torch."""
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def fixed_draws(seed: int = 0) -> Iterator[None]:
    """Draw from a seed, and afterwards go on drawing as if nothing had happened."""
    with contextlib.ExitStack() as restore:
        restore.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
        seed_draws(seed)
        yield
