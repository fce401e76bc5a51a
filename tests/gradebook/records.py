"""Results and tables for these tests."""

import csv
import io

from normlab.intake.answer import Answer, Block
from normlab.record.opening import opened
from normlab.record.work import Work
from normlab.result import CheckResult, Result
from normlab.submission import Submission
from normlab.systems.identity import Identity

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


def write_record(out, results, course, answers=None):
    """A finished record of these results, with each student's answers as texts by question."""
    with opened(out, create=True) as record, record.writing():
        record.remember(finished=True, course=course.dumps(out))
        for each in results:
            texts = (answers or {}).get(each.student, {})
            theirs = {name: Answer((Block("markdown", text),)) for name, text in texts.items()}
            code = Submission({})
            work = Work(
                each.student,
                Identity.from_json(each.about),
                "code",
                code,
                theirs,
                attention=each.attention,
            )
            record.add_result(record.add_attempt(work), each, "setup", "cohort")
    return out
