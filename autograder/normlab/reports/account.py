"""A final grade in words: how it adds up, and where each missing point went."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ..course.final import FinalGrade, Lateness, QuestionGrade
from ..course.questions import Question
from ..result import Result, points
from . import text
from .losses import Loss, Run, charged, losses, runs


@dataclass(frozen=True)
class Line:
    """A row of the sum, or of the list of losses.

    Attributes:
        anchor: the id of the section that has the detail, if one does.
        place: the faulty line, if it is known.
        comment: a marker's words, which may have formulas.
    """

    amount: str
    label: str
    reason: str = ""
    anchor: str = ""
    place: str = ""
    comment: str = ""


@dataclass
class Account:
    """All that a report says about one student. The notebook and the pages lay it out."""

    result: Result
    grade: FinalGrade
    questions: Mapping[str, Question]

    @cached_property
    def losses(self) -> list[Loss]:
        return [] if self.result.attention else losses(self.result)

    @cached_property
    def runs(self) -> dict[str, list[Run]]:
        return {} if self.result.attention else runs(self.result, self.losses)

    @property
    def headline(self) -> str:
        if self.grade.total is None:
            return "No final grade yet"
        return f"Final grade: {points(self.grade.total)} out of {points(self.grade.max_total)}"

    @property
    def waiting_for(self) -> list[str]:
        """Why there is no final grade yet, in words for the student."""
        grade, reasons = self.grade, []
        if grade.attention:
            reasons.append(f"Your code could not be graded. {grade.attention}")
        if grade.held:
            reasons.append("The course staff have to look at your work again.")
        if grade.needs_late_days:
            reasons.append("The course staff have yet to settle how late your work was, if at all.")
        if grade.unmarked:
            reasons.append("Your written answers are not all marked yet.")
        return reasons

    def question_title(self, mark: QuestionGrade) -> str:
        question = self.questions.get(mark.question)
        return question.title if question else mark.question

    def terms(self) -> Iterator[Line]:
        """The lines that add up to the total."""
        grade = self.grade
        if grade.override is None and grade.score is not None and self.result.bonus:
            bonus = [check for check in self.result.checks if check.part in self.result.bonus]
            earned = sum(check.score for check in bonus)
            yield Line(text.out_of(grade.score - earned, grade.max_score), "Code")
            yield Line(text.signed(earned), "Bonus", f"You earned {text.tally(bonus)}.")
        elif grade.override is None:
            yield Line(text.out_of(grade.score, grade.max_score), "Code")
        else:
            reason = "Set by the course staff."
            if grade.score is not None:
                reason += f" The autograder gave {points(grade.score)}."
            yield Line(text.out_of(grade.override, grade.max_score), "Code", reason)
        for mark in grade.questions:
            label = f"Question: {self.question_title(mark)}"
            yield Line(text.out_of(mark.points, mark.max_points), label, anchor=_anchor(mark))
        if grade.adjustment:
            yield Line(text.signed(grade.adjustment), "Adjustment", "By the course staff.")
        if grade.late.days:
            yield Line(text.signed(-grade.late.penalty), "Lateness", _lateness(grade.late))
        if grade.total == 0 and (shortfall := -self._sum()) > 0:
            yield Line(text.signed(shortfall), "A total is never below 0")

    def _sum(self) -> float:
        grade = self.grade
        written = sum(mark.points or 0 for mark in grade.questions)
        return points((grade.code or 0) + written + grade.adjustment - grade.late.penalty)

    def deductions(self) -> Iterator[Line]:
        """Each loss with its reason: those in the code first, largest first."""
        grade = self.grade
        if grade.override is None:
            yield from self.code_deductions()
        elif (lost := grade.max_score - grade.override) > 0:
            yield Line(text.signed(-lost), "Code", "The course staff set these points.")
        for mark in grade.questions:
            if mark.points is not None and (lost := mark.max_points - mark.points) > 0:
                label = f"Question: {self.question_title(mark)}"
                yield Line(
                    text.signed(-lost), label, anchor=_anchor(mark), comment=_shortcomings(mark)
                )
        if grade.late.penalty:
            yield Line(text.signed(-grade.late.penalty), "Lateness", _lateness(grade.late))
        if grade.adjustment < 0:
            yield Line(text.signed(grade.adjustment), "Adjustment", "By the course staff.")

    def code_deductions(self) -> Iterator[Line]:
        for loss in sorted(charged(self.result, self.losses), key=lambda loss: -loss.points):
            if loss.points:
                label = text.title(self.result, loss.first.part)
                if others := len({check.part for check in loss.every_check}) - 1:
                    label += f", and {text.counted(others, 'other part')}"
                place = text.places(loss)
                anchor = f"part-{loss.first.part}"
                yield Line(text.signed(-loss.points), label, loss.reason, anchor, place)


def _anchor(mark: QuestionGrade) -> str:
    return f"question-{mark.question}"


def _shortcomings(mark: QuestionGrade) -> str:
    reasons = [comment for change, comment in mark.items if change < 0]
    reasons += [f"Not met: {comment}" for _, comment in mark.missed]
    return "\n".join([*reasons, mark.comment]).strip()


def _lateness(late: Lateness) -> str:
    words = f"{text.counted(late.days, 'day')} late"
    if late.slip_days:
        words += f", with {text.counted(late.slip_days, 'slip day')} used"
    return f"{words}."
