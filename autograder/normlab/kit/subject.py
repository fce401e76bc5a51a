"""What a check is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .probe import Probe
    from .trial import Trial


@dataclass(frozen=True, eq=False)
class Subject:
    """A function or a class that students write.

    Attributes:
        name: "Conv.forward" is a static method, and "make()" is what the function `make` returns.
        file: where the kit has it. A student who defines it only elsewhere is graded there.
        uses: other subjects that it is built from. Where a student's is faulty, the reference's
            stands in for it, so list nothing that would do this subject's own work.
        forbidden: in a PyTorch kit, names of torch's functions that it may not run, such as
            "batch_norm". "autograd" means that its backward pass has to be written by hand.
        stand_in: in a PyTorch kit, an expression in `torch` that does the same work. It stands in
            for a faulty one where it is used, even if that is a class or the key is a handout's.
    """

    name: str
    file: str
    _: KW_ONLY
    uses: Sequence["Subject"] = ()
    forbidden: Sequence[str] = ()
    stand_in: str = ""

    @property
    def label(self) -> str:
        """Tells it from every other subject, in the names of probes and in messages."""
        return self.name

    @property
    def partner(self) -> "Subject":
        """The subject that made its cache, or else itself. Partners are stood in for together."""
        return self

    def adapt(self, t: "Trial") -> None:
        """Find out the habits of a student's code that calls have to respect. See Code.habits."""

    def diagnostic_probes(self) -> Iterable["Probe"]:
        """Probes that only wrong work meets. A handout's key has to hold their numbers too."""
        return ()

    def stand_in_arguments(self, args: list[object], settings: Mapping[str, str]) -> list[object]:
        """The arguments for the reference, when student code calls this under these settings."""
        return args
