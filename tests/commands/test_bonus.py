"""Bonus parts, from the course file to the upload, and the columns of grades.csv."""

import json
from pathlib import Path

import nbformat
import pytest
from commands.small_kit import NO_DOUBLE, SOLUTION, small_course
from commands.support import normlab, table, write

from normlab import course
from normlab.course import Course
from normlab.course.file import MARK_COLUMNS
from normlab.errors import UserError
from normlab.judge import Judge
from normlab.record import marks
from normlab.release import handout
from normlab.reports import gradescope, text
from normlab.reports.class_summary import ClassSummary
from normlab.result import Result
from normlab.submission import Submission

BONUS = "[parts]\nattention = 10\n[bonus]\ntotal = 5\n"


def load(toml):
    return course.load(write(Path(), {"course.toml": toml}) / "course.toml")


def ask(folder, *ids):
    cells = [nbformat.v4.new_markdown_cell(f"**Question {id}.** Why?") for id in ids]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells), write(folder / "notebooks", {}) / "1.ipynb"
    )


def test_a_bonus_leaves_the_core_parts_and_the_maximum():
    chosen = load("[bonus]\nlayernorm = 5\n[gradescope]\nmax_attempts = 10")
    assert (chosen.max_score, chosen.best_score, chosen.max_attempts) == (100, 105, 10)
    assert Course.loads(chosen.dumps()) == chosen
    assert "bonus" not in Course().dumps() and "max_attempts" not in Course().dumps()
    assert load("[bonus]\nbatchnorm_backward_alt = 4").max_score == 90
    assert (
        load("[parts]\nothers = 'left out'\n[bonus]\nlayernorm = 5").role("layernorm") == "graded"
    )
    assert "|`layernorm`|5, as a bonus|" in handout.kit_files(chosen)["README.md"].decode()


@pytest.mark.parametrize(
    "toml, message",
    [
        ("[bonus]\nlayernrom = 5", "layernorm"),
        ("[bonus]\nlayernorm = -1", "0 or more"),
        ("[bonus]\nlayernorm = 'practice'", "must be a number"),
        ("[parts]\nlayernorm = 5\n[bonus]\nlayernorm = 5", "under both"),
        ("bonus = 5", "as a heading"),
        ("max_attempts = 5", "belongs under .gradescope"),
        ("[gradescope]\nmax_attempts = 0", "1 or more"),
        ("[gradescope]\nmax_attempts = 2.5", "whole number"),
        ("[gradescope]\nmax_attempts = true", "must be a number"),
    ],
)
def test_a_slip_is_refused(toml, message):
    with pytest.raises(UserError, match=message):
        load(toml)


def test_check_and_gradescope_add_a_bonus_and_never_ask_for_it(tmp_path):
    with Judge(small_course(tmp_path, BONUS)) as judge:
        both, one = (judge.grade(Submission({"work.py": t}), "") for t in (SOLUTION, NO_DOUBLE))
        judge.parts = {"total": 5}
        assert not judge.grade(Submission({"work.py": NO_DOUBLE}), "").passed
    assert (both.score, one.score, both.max_score, one.passed) == (15, 10, 10, True)
    assert "Score: 15/10" in text.report(both) and "Doubling (bonus)" in text.report(both)
    assert Result.from_json(json.loads(json.dumps(both.to_json()))) == both
    summary = ClassSummary([both, one], 10)
    assert summary.bands["Full marks"] == 2 and not summary.biggest_loss
    hosted = gradescope.results(both)
    assert hosted["score"] == 15
    assert [(test["score"], test["max_score"]) for test in hosted["tests"]] == [(10, 10), (5, 0)]


def test_a_bonus_reaches_the_grades_the_reports_and_the_upload(tmp_path):
    late = "[late]\ndue = 2030-01-01T00:00:00Z\npercent_per_day = 10\n"
    small_course(tmp_path, BONUS + late)
    work = {"ada": SOLUTION, "bob": NO_DOUBLE, "cy": SOLUTION, "di": NO_DOUBLE}
    write(Path("class"), {name: {"work.py": code} for name, code in work.items()})
    write(Path("out"), {})
    normlab("grade", "class", "--out", "out", "--jobs", 1)
    write(Path("out"), {"manual.csv": "student,override,late_days\ncy,,2\ndi,14,\n"})
    export = "Student,ID,SIS Login ID,Section,HW (1)\n    Points Possible,,,,10\nAda,1,ada,A,\n"
    write(Path(), {"export.csv": export})
    normlab("gradebook", "out", "export.csv", "--out", "upload.csv", "--column", "HW (1)")
    assert float(table(Path("upload.csv"))[-1]["HW (1)"]) == 15

    rows = table(Path("out/grades.csv"))
    assert [row["total"] for row in rows] == ["15", "10", "13", "14"]
    assert {(row["max_score"], row["max_total"]) for row in rows} == {("10", "10")}
    assert [row["total (part)"] for row in rows] == ["5", "0", "5", "0"]
    assert (rows[0]["attention (part)"], rows[0]["attention"]) == ("10", "")
    report = Path("out/students/bob/report.ipynb").read_text(encoding="utf-8")
    assert "You earned 0/5" in report and "Where points were lost" not in report


def test_every_part_and_question_has_a_column(tmp_path):
    ask(tmp_path, "forward", "Score", "why")
    small_course(tmp_path, "[questions]\nforward = 1\nScore = 1\nwhy = 1")
    write(Path("class"), {"ada": {"work.py": SOLUTION}})
    normlab("grade", "class", "--out", "out", "--jobs", 1)
    assert list(table(Path("out/grades.csv"))[0])[3:10] == [
        *("attention (part)", "total (part)", "forward (part)", "backward"),
        *("forward (question)", "Score (question)", "why"),
    ]
    normlab("grade", "class", "--out", "out", "--jobs", 1, "--part", "attention")
    assert table(Path("out/trial.csv"))[0]["attention (part)"] == "12"


def test_a_question_cannot_share_a_field_with_another_mark(tmp_path):
    assert MARK_COLUMNS.split() == ["student", *marks.fields(Course())]
    ask(tmp_path, "override")
    with pytest.raises(UserError, match="cannot be called override"):
        small_course(tmp_path, "[questions]\noverride = 1")
