"""How a check is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from .subject import Subject
from .trial import Trial
from .verdicts import Verdict

P = ParamSpec("P")
S = TypeVar("S", bound=Subject)


@dataclass(frozen=True, eq=False)
class Check:
    """One claim about a subject. `run` returns if it holds, and raises a Verdict if not.

    Attributes:
        weight: its share of a part's points, relative to the part's other checks.
        essential: whether it tries ordinary inputs, and not a corner. See Part.
        needs: its prerequisites. Each runs first, and raises Blocked unless it holds.
        extends: a check of another part on the same code, of which this one judges only the rest.
            Where a course does not grade that part, this check has to pass both.
        hidden: whether it stays out of handouts. The checks of solutions/checks/ do.
    """

    name: str
    title: str
    subject: Subject
    run: Callable[[Trial], None]
    weight: float = 1
    essential: bool = False
    needs: Sequence[Callable[[Trial], None]] = ()
    extends: "Check | None" = None
    hidden: bool = False

    def verdict(self, trial: Trial, id: str) -> Verdict | None:
        """None if the claim holds. The id picks the inputs."""
        try:
            trial.begin(id, self.subject)
            for need in self.needs:
                need(trial)
            self.run(trial)
        except Verdict as verdict:
            return verdict
        return None


def check(
    weight: float = 1, essential: bool = False, needs: Sequence[Callable[..., None]] = ()
) -> Callable[[Callable[Concatenate[Trial, S, P], None]], Callable[Concatenate[S, P], Check]]:
    """Turn procedure(trial, subject, ...) into a function from the subject and the rest to a Check.

    The procedure's name is the check's, and its docstring is the claim that students read. Each of
    `needs` takes the same arguments as the procedure.
    """

    def declare(
        procedure: Callable[Concatenate[Trial, S, P], None],
    ) -> Callable[Concatenate[S, P], Check]:
        def bind(subject: S, /, *args: P.args, **kwargs: P.kwargs) -> Check:
            def bound(function: Callable[..., None]) -> Callable[[Trial], None]:
                return lambda trial: function(trial, subject, *args, **kwargs)

            name, prerequisites = procedure.__name__, [bound(need) for need in needs]
            title = procedure.__doc__ or name
            return Check(name, title, subject, bound(procedure), weight, essential, prerequisites)

        return bind

    return declare
