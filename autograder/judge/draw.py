"""Random inputs that are the same on every machine and every numpy, and betray no seed."""

import hashlib
import math

import numpy as np

PUBLIC_SEED = "public"


class Draw:
    """A stream of arrays, fixed by a seed and a name."""

    def __init__(self, seed: str, name: str) -> None:
        self._seed, self.name, self._count = seed, name, 0

    def named(self, name: str) -> "Draw":
        """Another stream from the same seed."""
        return Draw(self._seed, name)

    def uniform(self, shape: tuple[int, ...], low: float = -1, high: float = 1) -> np.ndarray:
        self._count += 1
        label = f"{self._seed}/{self.name}/{self._count}".encode()
        bits = np.frombuffer(hashlib.shake_128(label).digest(4 * math.prod(shape)), "<u4")
        return bits.reshape(shape) * ((high - low) / 2**32) + low

    def alternating(self, size: int, low: float = 0.5, high: float = 1.5) -> np.ndarray:
        """Magnitudes between low and high, with every second one negative."""
        values = self.uniform((size,), low, high)
        values[1::2] *= -1
        return values

    def integer(self) -> int:
        return int(self.uniform((1,), 1, 2**31)[0])
