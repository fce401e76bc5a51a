"""A result as HTML tables, which read well in any theme and also with every style removed.

Whatever a student wrote goes escaped inside <pre> or <code>, where no viewer looks for formulas.
"""

import re
from collections.abc import Iterable
from html import escape

from ..result import CheckResult, Result, Suspect
from . import feedback, text
from .feedback import CheckGroup

COLOURS = {
    "passed": "#1a7f37",
    "failed": "#c4262e",
    "todo": "#666",
    "blocked": "#8a5a00",
    "error": "#7d3fd1",
}
# These backgrounds are translucent, to suit light and dark themes alike.
FAULTY = "background-color:rgba(230,50,60,0.22)"
HINT = "background-color:rgba(240,180,20,0.2);padding:6px 8px"
CELL = '<td style="text-align:left;vertical-align:top">'
PRE = "white-space:pre-wrap;word-break:normal;margin:8px 0;background-color:transparent"


def parts(result: Result) -> dict[str, str]:
    return {name: part(result, groups) for name, groups in feedback.by_part(result).items()}


def part(result: Result, groups: list[CheckGroup], command: str = "") -> str:
    """One part's checks under its title."""
    checks = [check for group in groups for check in group.checks]
    name = checks[0].part
    rows = [["", f"<b>{text.tally(checks)}</b>", f"<b>{escape(text.title(result, name))}</b>"]]
    for group in groups:
        rows += [
            [_badge(check), text.out_of(check.score, check.max_score), escape(check.title)]
            for check in group.checks
        ]
        rows[-1][-1] += _explain(group)
    closing = [text.withheld(result, name), text.run_again(checks, command)]
    return table(rows) + verbatim(text.paragraphs(closing))


def _explain(group: CheckGroup) -> str:
    html = [verbatim(text.same_cause(group.cause))] if group.cause and group.is_repeat else []
    html += [*map(_excerpt, group.suspects), sentence(group.finding)]
    html += [f'<p style="{HINT}"><b>{with_code(hint)}</b></p>' for hint in group.hints]
    return "".join([*html, *map(verbatim, [group.evidence, *group.notes])])


def _excerpt(suspect: Suspect) -> str:
    lines = [f"<b>{escape(text.place(suspect.where))}</b>"]
    for line, faulty in text.excerpt(suspect):
        lines.append(f'<b style="{FAULTY}">{escape(line)}</b>' if faulty else escape(line))
    return f'<pre style="{PRE}">' + "\n".join(lines) + "</pre>"


def _badge(check: CheckResult) -> str:
    style = f"color:white;background-color:{COLOURS[check.status]};padding:1px 6px"
    return f'<b style="{style}">{text.LABELS[check.status]}</b>'


def verbatim(words: str) -> str:
    return f'<pre style="{PRE}">{escape(text.printable(words))}</pre>' if words else ""


def sentence(words: str) -> str:
    """The grader's own words, which may name the student's variables."""
    return f'<pre style="{PRE}">{with_code(words)}</pre>' if words else ""


def with_code(words: str) -> str:
    """Escape some words, and set the names between backticks as code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text.printable(words)))


def comment(words: str) -> str:
    """A marker's words, in which the viewer draws the formulas."""
    style = "white-space:pre-wrap;margin:8px 0"
    return f'<p dir="auto" style="{style}">{escape(text.printable(words))}</p>' if words else ""


def table(rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    body = "".join(f"<tr>{CELL}{f'</td>{CELL}'.join(cells)}</td></tr>\n" for cells in rows)
    return f'<table style="table-layout:auto;margin-left:0">\n{body}</table>'
