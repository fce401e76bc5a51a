"""Random inputs that are the same on every machine and every numpy, and betray no seed."""

import hashlib
import math
from functools import lru_cache

import numpy as np

from ..worker.protocol import Rng

PUBLIC_SEED = "public"
PLAIN_SEED = "plain"  # gives round numbers, for a student who follows a case by hand
LARGEST_CACHED = 20_000


class Draw:
    """A stream of read-only arrays, fixed by a seed and a name."""

    def __init__(self, seed: str, name: str) -> None:
        self.seed, self.name, self._count = seed, name, 0

    @property
    def plain(self) -> bool:
        """Whether the numbers are for checking by hand. Inputs should then be few and small."""
        return self.seed == PLAIN_SEED

    def named(self, name: str) -> "Draw":
        """Another stream from the same seed."""
        return Draw(self.seed, name)

    def uniform(self, shape: tuple[int, ...], low: float = -1, high: float = 1) -> np.ndarray:
        return self._array(shape, low, high, False)

    def arrays(self, **shapes: tuple[int, ...]) -> dict[str, np.ndarray]:
        """A uniform array for each name."""
        return {name: self.uniform(shape) for name, shape in shapes.items()}

    def labels(self, count: int, classes: int) -> np.ndarray:
        return self.integers((count,), 0, classes)

    def integers(self, shape: tuple[int, ...], low: int, high: int) -> np.ndarray:
        """Whole numbers from low to high - 1."""
        return np.minimum(low + self.uniform(shape, 0, high - low).astype(np.int64), high - 1)

    def generator(self) -> Rng:
        """An argument that the code gets as a np.random.Generator."""
        return Rng(self.integer())

    def alternating(self, size: int, low: float = 0.5, high: float = 1.5) -> np.ndarray:
        """Magnitudes between low and high, with every second one negative."""
        return self._array((size,), low, high, True)

    def integer(self) -> int:
        return int(self.uniform((1,), 1, 2**31)[0])

    def _array(self, shape: tuple[int, ...], low: float, high: float, signs: bool) -> np.ndarray:
        self._count += 1
        make = _cached_values if math.prod(shape) <= LARGEST_CACHED else _values
        values = make(f"{self.seed}/{self.name}/{self._count}", shape, low, high, signs)
        if self.seed == PLAIN_SEED:
            return values.round(-math.floor(math.log10((high - low) / 4)))
        return values


def _values(label: str, shape: tuple[int, ...], low: float, high: float, signs: bool) -> np.ndarray:
    bits = hashlib.shake_128(label.encode()).digest(4 * math.prod(shape))
    values = np.asarray(np.ndarray(shape, "<u4", bits) * ((high - low) / 2**32))
    values += low
    if signs:
        values[1::2] *= -1
    values.flags.writeable = False
    return values


# The student, the reference and each mistake get the same arrays.
_cached_values = lru_cache(maxsize=2048)(_values)
