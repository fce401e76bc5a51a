"""The class report, laid out as a notebook."""

from collections.abc import Iterator
from html import escape

from ..course.questions import Cell
from . import ipynb, tables, text
from .class_report import Bar, ClassReport, StudentLinks, TableCell, Untrusted, folder_link

BAR_WIDTH = 25
LINKS = "[Grades](grades.csv) · [Written answers](answers.html) · [Your marks](manual.csv)"


def cells(report: ClassReport) -> Iterator[Cell]:
    summary = report.summary
    headline = f"Students: **{len(report.students)}**. With a score: **{len(summary.scores)}**."
    if summary.scores:
        headline += (
            f" For the code alone, the median is **{summary.median}** out of "
            f"{summary.max_score} and the mean {summary.mean}."
        )
    yield ipynb.prose(f"# Class report\n\n{headline}\n\n{LINKS}")
    for section in report.sections():
        yield ipynb.prose(text.paragraphs([f"## {section.title}", section.markdown]))
        if section.rows:
            header = [f"<b>{name}</b>" for name in section.columns]
            html = tables.table([header, *(map(_html, row) for row in section.rows)])
            plain = "\n".join("  ".join(map(_plain, r)) for r in [section.columns, *section.rows])
            yield ipynb.output(section.title, tables.sentence(section.caption) + html, plain)


def _plain(cell: TableCell) -> str:
    match cell:
        case Bar(value, maximum):
            return "█" * max(round(BAR_WIDTH * value / maximum), min(value, 1))
        case StudentLinks(ids):
            return text.printable(", ".join(ids))
        case Untrusted(words):
            return text.printable(words)
    return str(cell).replace("\N{NO-BREAK SPACE}", " ")


def _html(cell: TableCell) -> str:
    match cell:
        case Bar():
            return f'<span style="color:#4477aa">{_plain(cell)}</span>'
        case StudentLinks(ids):
            links = ", ".join(
                f'<a href="{folder_link(id)}/report.ipynb">{_html(Untrusted(id))}</a>' for id in ids
            )
            summary = f'<summary style="white-space:nowrap">{cell.folded}</summary>'
            return f"<details>{summary}{links}</details>" if cell.folded else links
        case Untrusted(words):  # No viewer looks for formulas inside <code>.
            return f"<code>{escape(_plain(cell))}</code>" if words else ""
    return escape(str(cell))
