"""A student's final grade, and how it adds up. `record.totals.final_grade` works it out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QuestionGrade:
    """The mark for one written answer.

    Attributes:
        points: None while the answer is unmarked, or its mark is held.
        items: the points and comment of each rubric item that the answer was given.
        missed: the same for the items that earn points, and that it was not given.
    """

    question: str
    points: float | None
    max_points: float
    items: tuple[tuple[float, str], ...] = ()
    missed: tuple[tuple[float, str], ...] = ()
    comment: str = ""


@dataclass(frozen=True)
class Lateness:
    """What the course's late policy makes of a late submission.

    Attributes:
        days: past the student's own due time, slip days included.
        slip_days: how many of those days were free.
        penalty: the points taken off, as a positive number.
    """

    days: int = 0
    slip_days: int = 0
    penalty: float = 0


@dataclass(frozen=True)
class FinalGrade:
    """total = (override, or else score) + questions + adjustment - late.penalty, and at least 0.

    Attributes:
        total: None while `withheld` has a reason.
        score: the autograder's points, or None for a student who needs attention.
        override: None if there is no override, or it is held.
        attention: why there is no score. None once an override has settled that.
        held: the field of each mark that someone must confirm or retype, with the reason.
        needs_late_days: why the late penalty is not known. Empty if it is known.
        gradebook_ids: who else gets this grade in the gradebook.
        waiting: the points that wait on each crash, with the crash's place. They never hold the
            grade, and an override settles them.
    """

    student: str
    total: float | None
    max_total: float
    score: float | None
    max_score: float
    override: float | None = None
    questions: tuple[QuestionGrade, ...] = ()
    adjustment: float = 0
    late: Lateness = Lateness()
    comment: str = ""
    attention: str | None = None
    held: tuple[tuple[str, str], ...] = ()
    unmarked: tuple[str, ...] = ()
    needs_late_days: str = ""
    gradebook_ids: tuple[str, ...] = ()
    name: str = ""
    waiting: tuple[tuple[float, str], ...] = ()

    @property
    def code(self) -> float | None:
        """The points for the code that count."""
        return self.score if self.override is None else self.override

    @property
    def above_full(self) -> bool:
        return self.total is not None and self.total > self.max_total

    @property
    def decisions(self) -> list[str]:
        """What the instructor has to decide, apart from marking answers."""
        reasons = [reason for _, reason in self.held]
        if self.attention:
            reasons.insert(0, self.attention)
        if self.needs_late_days:
            reasons.append(self.needs_late_days)
        return reasons

    @property
    def withheld(self) -> list[str]:
        """Why there is no total yet, in words for the instructor. Empty if there is one."""
        if self.unmarked:
            return [*self.decisions, f"Not marked yet: {', '.join(self.unmarked)}."]
        return self.decisions
