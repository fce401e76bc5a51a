"""A final grade in words: how it adds up, and where each missing point went."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..course import Course
from ..course.final import FinalGrade, QuestionGrade
from ..course.questions import Question, questions
from ..result import Result, points
from . import feedback, text
from .losses import Loss, losses, without_bonus


@dataclass(frozen=True)
class BreakdownRow:
    """Some points, and what they are for.

    Attributes:
        anchor: the id of the section that has the detail, if there is such a section.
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
class Breakdown:
    """All that a report says about one student. The notebook and the pages lay it out."""

    result: Result
    grade: FinalGrade
    course: Course

    @cached_property
    def losses(self) -> list[Loss]:
        return [] if self.result.attention else losses(self.result)

    @cached_property
    def feedback(self) -> dict[str, list[feedback.CheckGroup]]:
        return {} if self.result.attention else feedback.by_part(self.result)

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

    def question(self, mark: QuestionGrade) -> Question | None:
        """None if the kit's notebooks no longer ask it."""
        return questions(self.course.kit.notebooks).get(mark.question)

    def title(self, mark: QuestionGrade) -> str:
        question = self.question(mark)
        return question.title if question else mark.question

    def terms(self) -> Iterator[BreakdownRow]:
        """The rows that add up to the total."""
        grade = self.grade
        yield from self._code_terms()
        for mark in grade.questions:
            yield self._question_row(mark)
        if grade.adjustment:
            yield self._adjustment_row()
        if grade.late.days:
            yield self._lateness_row()
        written = sum(mark.points or 0 for mark in grade.questions)
        net = points((grade.code or 0) + written + grade.adjustment - grade.late.penalty)
        if grade.total == 0 and net < 0:
            yield BreakdownRow(text.signed(-net), "A total is never below 0")

    def _code_terms(self) -> Iterator[BreakdownRow]:
        grade = self.grade
        if grade.override is not None:
            reason = "Set by the course staff."
            if grade.score is not None:
                reason += f" The autograder gave {points(grade.score)}."
            yield BreakdownRow(text.out_of(grade.override, grade.max_score), "Code", reason)
        elif grade.score is not None and self.result.bonus:
            bonus = [check for check in self.result.checks if check.part in self.result.bonus]
            earned = sum(check.score for check in bonus)
            yield BreakdownRow(text.out_of(grade.score - earned, grade.max_score), "Code")
            yield BreakdownRow(text.signed(earned), "Bonus", f"You earned {text.tally(bonus)}.")
        else:
            yield BreakdownRow(text.out_of(grade.score, grade.max_score), "Code")

    def deductions(self) -> Iterator[BreakdownRow]:
        """Each loss with its reason. The code's losses come first."""
        grade = self.grade
        if grade.override is None:
            yield from self.code_deductions()
        elif (lost := grade.max_score - grade.override) > 0:
            yield BreakdownRow(text.signed(-lost), "Code", "The course staff set these points.")
        for mark in grade.questions:
            if mark.points is not None and mark.points < mark.max_points:
                amount = text.signed(mark.points - mark.max_points)
                yield replace(self._question_row(mark), amount=amount, comment=_shortcomings(mark))
        if grade.late.penalty:
            yield self._lateness_row()
        if grade.adjustment < 0:
            yield self._adjustment_row()

    def code_deductions(self) -> Iterator[BreakdownRow]:
        """The largest first."""
        for loss in sorted(without_bonus(self.result, self.losses), key=lambda loss: -loss.points):
            if loss.points:
                label = text.title(self.result, loss.first.part)
                if others := len({check.part for check in loss.every_check}) - 1:
                    label += f", and {text.counted(others, 'other part')}"
                amount, anchor = text.signed(-loss.points), f"part-{loss.first.part}"
                yield BreakdownRow(amount, label, loss.reason, anchor, text.places(loss))

    def _question_row(self, mark: QuestionGrade) -> BreakdownRow:
        amount, label = text.out_of(mark.points, mark.max_points), f"Question: {self.title(mark)}"
        return BreakdownRow(amount, label, anchor=f"question-{mark.question}")

    def _adjustment_row(self) -> BreakdownRow:
        amount = text.signed(self.grade.adjustment)
        return BreakdownRow(amount, "Adjustment", "By the course staff.")

    def _lateness_row(self) -> BreakdownRow:
        late = self.grade.late
        reason = f"{text.counted(late.days, 'day')} late"
        if late.slip_days:
            reason += f", with {text.counted(late.slip_days, 'slip day')} used"
        return BreakdownRow(text.signed(-late.penalty), "Lateness", f"{reason}.")


def rubric_rows(mark: QuestionGrade) -> Iterator[BreakdownRow]:
    """The rubric items that an answer was given, and then the items that it missed."""
    for change, words in mark.items:
        yield BreakdownRow(text.signed(change), "", comment=words)
    for worth, words in mark.missed:
        yield BreakdownRow(text.out_of(0, worth), "", comment=f"Not met: {words}")


def _shortcomings(mark: QuestionGrade) -> str:
    reasons = [comment for change, comment in mark.items if change < 0]
    reasons += [f"Not met: {comment}" for _, comment in mark.missed]
    return "\n".join([*reasons, mark.comment]).strip()
