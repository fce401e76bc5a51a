"""What an instructor chooses: parts, points and limits."""

from dataclasses import dataclass, field

from .parts import PARTS


@dataclass(frozen=True)
class Limits:
    """What one submission may use.

    Attributes:
        seconds: time spent running or sleeping, in all. Waiting for a busy CPU is free.
        memory_mb: on top of what Python and numpy take.
    """

    seconds: float = 6
    memory_mb: int = 512


@dataclass(frozen=True)
class Course:
    """The points of each graded part and written question, and the limits."""

    parts: dict[str, float] = field(
        default_factory=lambda: {part.name: part.points for part in PARTS.values() if part.core}
    )
    questions: dict[str, float] = field(default_factory=dict)
    limits: Limits = Limits()
