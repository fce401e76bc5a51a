"""The class report, laid out as a notebook."""

import re
from collections.abc import Iterator
from html import escape

from ..course.questions import Cell
from . import ipynb, tables, text
from .class_report import Bar, ClassReport, StudentLinks, TableCell, folder_link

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
    if isinstance(cell, Bar):
        return "█" * max(round(BAR_WIDTH * cell.value / cell.maximum), min(cell.value, 1))
    words = ", ".join(cell.ids) if isinstance(cell, StudentLinks) else str(cell)
    return text.printable(words.replace("\N{NO-BREAK SPACE}", " "))


def _html(cell: TableCell) -> str:
    if isinstance(cell, Bar):
        return f'<span style="color:#4477aa">{_plain(cell)}</span>'
    if isinstance(cell, StudentLinks):
        links = ", ".join(
            f'<a href="{folder_link(id)}/report.ipynb">{_html(id)}</a>' for id in cell.ids
        )
        summary = f'<summary style="white-space:nowrap">{cell.folded}</summary>'
        return f"<details>{summary}{links}</details>" if cell.folded else links
    # A formula starts with $ or a backslash, and no viewer looks for formulas inside <code>.
    return re.sub(r"[$\\]", r"<code>\g<0></code>", escape(text.printable(str(cell))))
