"""A student's report: the final grade and each loss, then every part with its lesson."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from html import escape

from ..course import Course
from ..course.final import FinalGrade
from ..course.questions import Cell
from ..result import CheckResult, Result
from . import ipynb, lessons, tables, text
from .breakdown import Breakdown, BreakdownRow, rubric_rows
from .feedback import CheckGroup


class Reports:
    """Makes the reports of one course. What they all share is prepared once, on first need."""

    def __init__(self, course: Course, html: bool) -> None:
        self.course, self.html = course, html
        self._latest_pass: dict[str, tuple[list[CheckResult], Cell]] = {}

    def files(self, result: Result, grade: FinalGrade) -> dict[str, bytes]:
        """The report's files by name."""
        breakdown = Breakdown(result, grade, self.course)
        files = {"report.ipynb": ipynb.dumps(self._cells(breakdown))}
        if self.html:
            files["report.html"] = self.page(breakdown)
        return files

    def page(self, breakdown: Breakdown) -> bytes:
        from . import pages  # Jinja is slow to import, and a notebook does not need it.

        return pages.render("report.html", breakdown=breakdown, lessons=self._lessons)

    @cached_property
    def _lessons(self) -> dict[str, str]:
        every = lessons.by_part(self.course.kit.notebooks)
        return {part: lesson for part, lesson in every.items() if part in self.course.parts}

    def _cells(self, breakdown: Breakdown) -> Iterator[Cell]:
        result = breakdown.result
        yield ipynb.prose(f"# {ipynb.escaped(self.course.title)}: your report")
        yield _summary(breakdown)
        for part, groups in breakdown.feedback.items():
            heading = f"## {ipynb.escaped(text.title(result, part))}"
            yield ipynb.prose(self._lessons.get(part, heading))
            yield self._part(result, part, groups)
        if breakdown.grade.questions:
            yield ipynb.prose("## Written answers")
        for mark in breakdown.grade.questions:
            amount = text.out_of(mark.points, mark.max_points)
            comment = "Not marked yet." if mark.points is None else mark.comment
            rows = [BreakdownRow(amount, breakdown.title(mark), comment=comment)]
            rows += rubric_rows(mark)
            html = _with_id(f"question-{mark.question}", _table(rows))
            yield ipynb.output(f"Mark: {mark.question}", html, _plain(rows))

    def _part(self, result: Result, part: str, groups: list[CheckGroup]) -> Cell:
        """Most students pass a part alike, so the cell of the latest pass is used again."""
        checks = [check for group in groups for check in group.checks]
        if (latest := self._latest_pass.get(part)) and latest[0] == checks:
            return latest[1]
        html = _with_id(f"part-{part}", tables.part(result, groups, text.STUDENT_COMMAND))
        plain = text.part(result, groups, text.STUDENT_COMMAND)
        cell = ipynb.output(f"Results: {part}", html, plain)
        if all(check.status == "passed" for check in checks):
            self._latest_pass[part] = checks, cell
        return cell


def _summary(breakdown: Breakdown) -> Cell:
    grade, headline = breakdown.grade, "No final grade yet"
    if grade.total is not None:
        headline = f"Final grade: {text.number(grade.total)} out of {text.number(grade.max_total)}"
    remarks = text.paragraphs([f"For {breakdown.result.student}", *breakdown.waiting_for])
    comment = grade.comment and f"Comment: {grade.comment}"
    html = [f"<h2>{headline}</h2>", tables.verbatim(remarks), tables.comment(comment)]
    plain = [headline, remarks, comment]
    total = BreakdownRow(text.out_of(grade.total, grade.max_total), "Total")
    for heading, rows in (
        ("Where points were lost", list(breakdown.deductions())),
        ("How it adds up", [*breakdown.terms(), total]),
    ):
        if rows:
            html += [f"<h3>{heading}</h3>", _table(rows)]
            plain += [heading, _plain(rows)]
    html.append(tables.verbatim(text.files(breakdown.result)))
    return ipynb.output("Results: summary", "".join(html), text.printable(text.paragraphs(plain)))


def _with_id(id: str, html: str) -> str:
    return f'<div id="{escape(id)}">{html}</div>'


def _table(rows: Iterable[BreakdownRow]) -> str:
    cells = []
    for row in rows:
        label = escape(row.label)
        if row.anchor:
            label = f'<a href="#{escape(row.anchor)}">{label}</a>'
        detail = tables.sentence(_detail(row)) + tables.comment(row.comment)
        cells.append([f"<b>{row.amount}</b>", label + detail])
    return tables.table(cells)


def _plain(rows: Iterable[BreakdownRow]) -> str:
    lines = (f"{row.amount:>11}  {row.label}  {_detail(row)}{row.comment}".rstrip() for row in rows)
    return text.printable("\n".join(lines))


def _detail(row: BreakdownRow) -> str:
    return f"{row.place}: {row.reason}" if row.place else row.reason
