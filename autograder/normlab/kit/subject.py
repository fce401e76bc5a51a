"""What a check is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Subject:
    """A function or a class that students write.

    Attributes:
        name: "Conv.forward" is a static method, and "make()" is what the function `make` returns.
        file: the file that defines it in the kit. A student may define it in another.
        uses: other subjects that it calls. The reference's code stands in for a faulty one of
            those, so list nothing that would do this subject's own work.
        forbidden: in a PyTorch kit, names of torch's functions that it may not run, such as
            "batch_norm". "autograd" means that its backward pass has to be written by hand.
        stand_in: in a PyTorch kit, an expression in `torch` that does the same work. It replaces
            a student's faulty code for the subjects that use this one. Unlike the reference's
            code, it can replace a class, and it works in a handout.
    """

    name: str
    file: str
    _: KW_ONLY
    uses: Sequence["Subject"] = ()
    forbidden: Sequence[str] = ()
    stand_in: str = ""

    @property
    def label(self) -> str:
        """A name that no other subject has, for messages and for the names of probes."""
        return self.name

    @property
    def partner(self) -> "Subject":
        """The forward pass of a backward pass. Any other subject is its own partner."""
        return self

    def adapt(self, t: Any) -> None:
        """Given a Trial, find the calling conventions of a student's code. See Code.habits."""

    def diagnostic_probes(self) -> Iterable[Any]:
        """Each Probe that runs only on wrong work. A handout's key needs their numbers too."""
        return ()

    def stand_in_arguments(self, args: list[object], settings: Mapping[str, str]) -> list[object]:
        """The arguments for the reference, when student code calls this under these settings."""
        return args
