"""The class report, laid out as a notebook."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from ..course.questions import Cell
from . import ipynb, tables, text
from .class_report import ClassReport, folder_link
from .class_summary import Summary, Trouble

BAR_WIDTH = 25
NAMED = 3  # A longer list of students is folded away.


class Entry(NamedTuple):
    """What a table shows in one place."""

    html: str
    plain: str


def cells(report: ClassReport) -> Iterator[Cell]:
    summary = report.summary
    headline = f"Students: **{len(report.students)}**. With a score: **{len(summary.scores)}**."
    if summary.scores:
        headline += (
            f" For the code alone, the median is **{summary.median}** out of "
            f"{summary.max_score} and the mean {summary.mean}."
        )
    links = "[Grades](grades.csv) · [Written answers](answers.html) · [Your marks](manual.csv)"
    yield ipynb.prose(f"# Class report\n\n{headline}\n\n{links}")

    needy = [[_who([student.id]), _typed(why)] for student, why in report.needing_attention]
    yield from _section("Who needs attention", ["Student", "Why"], needy, empty="Nobody.")
    if summary.scores:
        yield from _teaching(summary)
    remarks = [[_typed(remark), _who(who)] for remark, who in summary.remarks.items()]
    yield from _section("Worth knowing", ["Remark", "Who"], remarks)
    pairs = [[_who([one]), _typed(other), _ours(f"{x:.2f}")] for one, other, x in report.similar]
    yield from _section("Similar code, worth a look", ["Student", "Other", "Alike"], pairs)
    everyone = [
        [_who([s.id]), _typed(s.name), _ours(s.score), _ours(s.total), _ours(s.notes)]
        for s in report.neediest_first
    ]
    yield from _section("Every student", ["Student", "Name", "Code", "Total", "Notes"], everyone)


def _teaching(summary: Summary) -> Iterator[Cell]:
    graded = len(summary.scores)
    lines = [
        f"1. For {len(trouble.students)} of {graded} students "
        f"({summary.share(len(trouble.students))}), **{ipynb.escaped(trouble.what)}**. "
        f"See *{ipynb.escaped('; '.join(trouble.parts))}*."
        for trouble in summary.to_reteach
    ]
    if hardest := summary.hardest:
        lines.append(
            f"\nThe hardest part is *{ipynb.escaped(hardest.title)}*: "
            f"{summary.share(hardest.outcomes['passed'])} have it right, and "
            f"{summary.share(hardest.outcomes['todo'])} have not written it."
        )
    advice = "\n".join(lines) or "Nothing: every check passed."
    yield ipynb.prose(f"## What to reteach\n\n{advice}")

    def counted(count: int) -> Entry:
        return _ours(f"{count}\N{NO-BREAK SPACE}({summary.share(count)})")

    def troubles(ranked: list[Trouble]) -> list[list[Entry]]:
        return [
            [
                _ours(trouble.what),
                _ours("; ".join(trouble.parts)),
                counted(len(trouble.students)),
                _ours(trouble.lost_each),
                _who(list(trouble.students)),
            ]
            for trouble in ranked
        ]

    setbacks, bands = summary.setbacks, summary.bands
    parts = [
        [_ours(part.title), counted(part.outcomes["passed"]), _bar(part.outcomes["passed"], graded)]
        + [_ours(part.outcomes[status]) for status in setbacks]
        for part in summary.parts.values()
    ]
    yield from _section("Pass rate by part", ["Part", "Right", "", *setbacks.values()], parts)
    scores = [[_ours(band), _ours(n), _bar(n, max(bands.values()))] for band, n in bands.items()]
    yield from _section("Scores", ["Score", "Students", ""], scores)
    header = ["Part", "Students", "Points lost each", "Who"]
    named, unnamed = troubles(summary.mistakes), troubles(summary.unexplained)
    yield from _section("Every mistake, commonest first", ["Mistake", *header], named)
    yield from _section("Failures that match no known mistake", ["Failure", *header], unnamed)


def _section(
    title: str, header: list[str], rows: list[list[Entry]], empty: str = ""
) -> Iterator[Cell]:
    """A heading and a table. Without rows there is no section, unless `empty` has its text."""
    if rows:
        rows = [[Entry(f"<b>{name}</b>", name) for name in header], *rows]
        html = tables.table([entry.html for entry in row] for row in rows)
        plain = "\n".join("  ".join(entry.plain for entry in row) for row in rows)
        yield ipynb.prose(f"## {title}")
        yield ipynb.output(title, html, plain)
    elif empty:
        yield ipynb.prose(f"## {title}\n\n{empty}")


def _ours(value: str | float | None) -> Entry:
    words = "" if value is None else str(value)
    return Entry(escape(words), words.replace("\N{NO-BREAK SPACE}", " "))


def _typed(words: str) -> Entry:
    """For text that may be a student's: no viewer looks for formulas inside <code>."""
    words = text.printable(words)
    return Entry(f"<code>{escape(words)}</code>" if words else "", words)


def _who(students: Sequence[str]) -> Entry:
    names = {folder_link(student): _typed(student) for student in students}
    html = ", ".join(f'<a href="{to}/report.ipynb">{name.html}</a>' for to, name in names.items())
    if len(students) > NAMED:
        html = f'<details><summary style="white-space:nowrap">Show</summary>{html}</details>'
    return Entry(html, ", ".join(name.plain for name in names.values()))


def _bar(count: int, most: int) -> Entry:
    bar = "█" * max(round(BAR_WIDTH * count / most), min(count, 1))
    return Entry(f'<span style="color:#4477aa">{bar}</span>', bar)
