"""A rule that carries state from one call to the next, and the check on its steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .check import Check
from .code import Code
from .draw import Draw
from .function import Inputs
from .probe import Reading, probe
from .subject import Subject
from .trial import Trial
from .values import is_sequence, kind_of, listed, numbers
from .verdicts import Failed, Tried


@dataclass(frozen=True, eq=False)
class Update(Subject):
    """A function `(value, ..., state)` that returns `(next value, state)`, as an optimiser does.

    The state is a dict, or None at the start. The value may be updated in place.

    Attributes:
        inputs: yields the arguments of the first call of each run. Later calls get the value and
            the state that came back, and the other arguments drawn afresh.
        state: the entries of the state that have to be right too.
    """

    inputs: Inputs
    _: KW_ONLY
    state: Sequence[str] = ()
    calls: int = 4

    def own_keys(self, code: Code) -> Mapping[str, str]:
        """The student's key for each entry of the state, where other starter code renames one."""
        return {}


@probe
def trajectory(code: Code, draw: Draw, update: Update, inputs: Inputs) -> Iterator[Reading]:
    """The step and the state of each call. A small step would not show in the value itself."""
    own = update.own_keys(code)
    for run in zip(*(list(inputs(draw)) for _ in range(update.calls)), strict=True):
        (name, value), *_, (_, first_state) = run[0].items()
        if first_state:
            first_state = {own.get(key, key): item for key, item in first_state.items()}
        state = first_state
        for number, arguments in enumerate(run, 1):
            args = [value, *list(arguments.values())[1:-1]]
            returned = code.call(update, [*args, state])
            tried = Tried(update.name, [*args, first_state]).then(f"call {number}")
            if not is_sequence(pair := returned.value, 2) or not isinstance(pair[1], dict):
                got = kind_of(returned.value)
                raise Failed(f"{update.name} should return (next {name}, a dict), not {got}.")
            if pair[0] is None:
                raise code.unwritten(update, f"{update.name} returns None for the next {name}")
            moved = numbers(pair[0], f"The next {name}")
            if moved.shape != np.shape(value):
                raise Failed(f"The next {name} has shape {moved.shape}, not {np.shape(value)}.")
            yield Reading("step", f"the change in {name}", moved - value, tried)
            for quantity in update.state:
                key = own.get(quantity, quantity)
                if key not in pair[1]:
                    raise Failed(f"The state has no {key!r}. It has {listed(pair[1])}.")
                yield Reading(quantity, f"state[{key!r}]", numbers(pair[1][key], key), tried)
            value, state = moved, returned.result.at(1)


def steps(
    update: Update,
    inputs: Inputs | None = None,
    *,
    name: str = "steps",
    title: str = "",
    weight: float = 4,
    state: bool = True,
) -> Check:
    """The claim that an update moves its value and its state as the reference does.

    Args:
        inputs: others than the update's own, such as defaults. Give that check its own name.
        state: whether to compare the state too, or only the steps.
    """

    def run(t: Trial) -> None:
        t.expect(
            trajectory(update, inputs or update.inputs), "step", *(update.state if state else ())
        )

    title = title or f"{update.name} takes the right steps, call after call"
    return Check(name, title, update, run, weight, essential=inputs is None)
