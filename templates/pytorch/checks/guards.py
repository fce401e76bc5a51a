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
    """The second check, which code that does nothing would pass. So it waits for the first."""

    def run(t: Trial) -> None:
        check.run(t)
        if not holds(usual, t):
            raise Blocked(f"This can be judged once {usual.title}.")

    return replace(check, run=run)


def minding_own_backward(check: Check) -> Check:
    """A path left out of a hand-written backward pass gives the numbers of a detached step."""

    def run(t: Trial) -> None:
        try:
            check.run(t)
        except Failed as fault:
            if t.code.habits.get((check.subject.name, "own backward")):
                fault.mistakes = tuple(id for id in fault.mistakes if id != "detached-step")
            raise

    return replace(check, run=run)
