"""Where the judge's arrays meet a kit's library. This module never imports torch by itself."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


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


def edge_for(libraries: Sequence[str]) -> Edge:
    if "torch" not in libraries:
        return Edge()
    from .pytorch import TorchEdge

    return TorchEdge()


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
