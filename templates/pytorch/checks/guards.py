"""Conditions that are added to a ready-made check."""

from dataclasses import replace

from normlab import Blocked, Check, Failed, Trial, Verdict


def holds(check: Check, t: Trial) -> bool:
    try:
        check.run(t)
    except Verdict:
        return False
    return True


def once_right(usual: Check, check: Check) -> Check:
    """Make `check` wait until `usual` passes, since code that does nothing would pass it."""

    def run(t: Trial) -> None:
        check.run(t)
        if not holds(usual, t):
            raise Blocked(f"This can be judged once {usual.title}.")

    return replace(check, run=run)


def any_axes(usual: Check, check: Check) -> Check:
    """`check` has the inputs of `usual` with other leading axes. If only it fails, name why."""

    def run(t: Trial) -> None:
        try:
            check.run(t)
        except Failed as fault:
            if holds(usual, t):
                fault.mistakes = ("fixed-axes",)
            raise

    title = "it works for any number of leading axes"
    return replace(check, name="any_axes", title=title, run=run, weight=2)


def minding_own_backward(check: Check) -> Check:
    """Never blame a detached step if the backward pass is written by hand.

    A path that is left out of such a backward pass gives the same numbers.
    """

    def run(t: Trial) -> None:
        try:
            check.run(t)
        except Failed as fault:
            if t.code.habits.get((check.subject.name, "own backward")):
                fault.mistakes = tuple(id for id in fault.mistakes if id != "detached-step")
            raise

    return replace(check, run=run)
