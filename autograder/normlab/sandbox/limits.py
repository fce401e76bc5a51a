"""What one submission may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The limits for all of a submission's checks together.

    Attributes:
        seconds: time spent running or sleeping. Waiting for a busy CPU is free.
        memory_mb: on top of what Python and numpy take.
    """

    seconds: float = 6
    memory_mb: int = 512
