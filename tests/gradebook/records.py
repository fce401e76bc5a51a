"""Results and tables for these tests."""

import csv
import io

from normlab.result import CheckResult, Result

# The ways in which a spreadsheet saves a table again.
SAVED = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "title": lambda text: "Homework 2\n\n" + text,
    "tabs": lambda text: _delimited(text, "\t"),
    "decimal commas": lambda text: _delimited(text, ";").replace(".5", ",5").replace(".0", ",0"),
    "separator line": lambda text: "sep=;\n" + _delimited(text, ";"),
}


def _delimited(text, delimiter):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(csv.reader(io.StringIO(text)))
    return saved.getvalue()


def result(student, score, **about):
    """A score of None stands for a student who needs attention."""
    if score is None:
        return Result(student, 100, attention="The zip is corrupt.", about=about)
    halves = [CheckResult(id, "fc_net", "Works", "passed", score / 2, 50) for id in "ab"]
    return Result(student, 100, halves, about=about)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
