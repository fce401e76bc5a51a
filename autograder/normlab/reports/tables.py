"""A result as HTML tables, which read well in any theme and also with every style removed.

Whatever a student wrote goes escaped inside <pre> or <code>, where no viewer looks for formulas.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape

from ..result import CheckResult, Result, Suspect
from . import text
from .losses import Run, losses, runs

COLOURS = {
    "passed": "#1a7f37",
    "failed": "#c4262e",
    "todo": "#666",
    "blocked": "#8a5a00",
    "error": "#7d3fd1",
}
# These backgrounds are translucent, to suit light and dark themes alike.
FAULTY = "background-color:rgba(230,50,60,0.22)"
DIAGNOSIS = "background-color:rgba(240,180,20,0.2);padding:6px 8px"
CELL = '<td style="text-align:left;vertical-align:top">'
PRE = "white-space:pre-wrap;word-break:normal;margin:8px 0;background-color:transparent"


def parts(result: Result, command: str = "") -> dict[str, str]:
    """Each part's checks under its title."""
    tables, by_part = {}, result.by_part()
    for name, part_runs in runs(result, losses(result)).items():
        title = escape(text.title(result, name))
        rows = [["", f"<b>{text.tally(by_part[name])}</b>", f"<b>{title}</b>"]]
        for run in part_runs:
            rows += [[_badge(c), text.tally([c]), escape(c.title)] for c in run.checks]
            rows[-1][-1] += _explain(run)
        closing = [text.withheld(result, name), text.run_again(by_part[name], command)]
        tables[name] = table(rows) + verbatim(text.paragraphs(closing))
    return tables


def _explain(run: Run) -> str:
    html = [verbatim(text.same_cause(run.repeats))] if run.repeats else []
    if run.loss:
        html += [*map(_excerpt, run.loss.suspects), sentence(run.loss.located.finding)]
    html += [f'<p style="{DIAGNOSIS}"><b>{with_code(words)}</b></p>' for words in run.diagnoses]
    html += [verbatim(paragraph) for paragraph in run.evidence]
    return "".join([*html, *(verbatim(f"Note: {note}") for note in run.notes)])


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


def table(rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    body = "".join(f"<tr>{CELL}{f'</td>{CELL}'.join(cells)}</td></tr>\n" for cells in rows)
    return f'<table style="table-layout:auto;margin-left:0">\n{body}</table>'
