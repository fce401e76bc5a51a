"""A student's report: the final grade and each loss, then every part with its lesson."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from html import escape

from ..course import Course
from ..course.final import FinalGrade, QuestionGrade
from ..course.questions import Cell, questions
from ..result import CheckResult, Result
from . import ipynb, lessons, tables, text
from .account import Account, Line


class Reports:
    """Makes the reports of one course. What they all share is prepared once, on first need."""

    def __init__(self, course: Course, html: bool) -> None:
        self.course, self.html = course, html
        self._passed: dict[str, tuple[list[CheckResult], Cell]] = {}

    def files(self, result: Result, grade: FinalGrade) -> dict[str, bytes]:
        """The report's files by name."""
        account = self.account(result, grade)
        files = {"report.ipynb": ipynb.dumps(self._cells(account))}
        if self.html:
            files["report.html"] = self.page(account)
        return files

    def account(self, result: Result, grade: FinalGrade) -> Account:
        return Account(result, grade, questions(self.course.kit.notebooks))

    def page(self, account: Account) -> bytes:
        from . import pages

        return pages.render(
            "report.html", course=self.course, account=account, lessons=self._lessons
        )

    @cached_property
    def _lessons(self) -> dict[str, str]:
        every = lessons.by_part(self.course.kit.notebooks)
        return {part: lesson for part, lesson in every.items() if part in self.course.parts}

    def _cells(self, account: Account) -> Iterator[Cell]:
        result = account.result
        yield ipynb.prose(f"# {ipynb.escaped(self.course.title)}: your report")
        yield _opening(account)
        if not result.attention:
            for part, cell in self._results(result).items():
                heading = f"## {ipynb.escaped(text.title(result, part))}"
                yield ipynb.prose(self._lessons.get(part, heading))
                yield cell
        if account.grade.questions:
            yield ipynb.prose("## Written answers")
        for mark in account.grade.questions:
            lines = list(_feedback(account, mark))
            html = _target(f"question-{mark.question}", _table(lines))
            yield ipynb.output(f"Mark: {mark.question}", html, _plain(lines))

    def _results(self, result: Result) -> dict[str, Cell]:
        """A cell for each part. Most students pass a part alike, so the latest pass is kept."""
        by_part, cells = result.by_part(), {}
        for part, (checks, cell) in self._passed.items():
            if by_part.get(part) == checks:
                cells[part] = cell
        rest = replace(result, checks=[check for check in result.checks if check.part not in cells])
        plain = text.parts(rest, text.STUDENT_COMMAND)
        for part, html in tables.parts(rest, text.STUDENT_COMMAND).items():
            cells[part] = ipynb.output(
                f"Results: {part}", _target(f"part-{part}", html), plain[part]
            )
            if all(check.status == "passed" for check in by_part[part]):
                self._passed[part] = by_part[part], cells[part]
        return {part: cells[part] for part in by_part}


def _opening(account: Account) -> Cell:
    grade = account.grade
    remarks = [f"For {account.result.student}", *account.waiting_for]
    comment = grade.comment and f"Comment: {grade.comment}"
    html = [f"<h2>{account.headline}</h2>", tables.verbatim(text.paragraphs(remarks))]
    html.append(tables.comment(comment))
    plain = [account.headline, *remarks, comment]
    total = Line(text.out_of(grade.total, grade.max_total), "Total")
    for heading, lines in (
        ("Where points were lost", list(account.deductions())),
        ("How it adds up", [*account.terms(), total]),
    ):
        if lines:
            html += [f"<h3>{heading}</h3>", _table(lines)]
            plain += [heading, _plain(lines)]
    html.append(tables.verbatim(text.files(account.result)))
    return ipynb.output("Results: summary", "".join(html), text.printable(text.paragraphs(plain)))


def _feedback(account: Account, mark: QuestionGrade) -> Iterator[Line]:
    comment = "Not marked yet." if mark.points is None else mark.comment
    yield Line(
        text.out_of(mark.points, mark.max_points), account.question_title(mark), comment=comment
    )
    for change, words in mark.items:
        yield Line(text.signed(change), "", comment=words)
    for worth, words in mark.missed:
        yield Line(text.out_of(0, worth), "", comment=f"Not met: {words}")


def _target(anchor: str, html: str) -> str:
    return f'<div id="{escape(anchor)}">{html}</div>'


def _table(lines: Iterable[Line]) -> str:
    rows = []
    for line in lines:
        label = escape(line.label)
        if line.anchor:
            label = f'<a href="#{escape(line.anchor)}">{label}</a>'
        detail = tables.sentence(_detail(line)) + tables.comment(line.comment)
        rows.append([f"<b>{line.amount}</b>", label + detail])
    return tables.table(rows)


def _plain(lines: Iterable[Line]) -> str:
    rows = (
        f"{line.amount:>11}  {line.label}  {_detail(line)}{line.comment}".rstrip() for line in lines
    )
    return text.printable("\n".join(rows))


def _detail(line: Line) -> str:
    return f"{line.place}: {line.reason}" if line.place else line.reason
