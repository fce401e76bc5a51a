"""manual.csv is the instructor's: it is read as typed, and nothing typed is ever lost."""

import pytest
from gradebook.records import SAVED, result, rows, write_record

from normlab.classroom import publish
from normlab.course import Course
from normlab.errors import UserError
from normlab.record import totals

COURSE = Course(questions={"depth": 4})
STUDENTS = ["Zoë", "ada", "bo"]
HEADER = "student,depth,adjustment,override,comment\n"
TYPED = HEADER + 'ada,3.5,-2,,"Good, but late"\nbo,,,80,\nZoë,0,,,\n'
BLANK = None, 0, None, ""
MEANT = {"ada": (3.5, -2, None, "Good, but late"), "bo": (None, 0, 80, ""), "Zoë": (0, 0, None, "")}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "manual.csv"


@pytest.fixture
def grades(path):
    """Gives the final grades, once these students have joined and the file has this text."""

    def take_in(text=None, students=STUDENTS, course=COURSE, score=90):
        write_record(path.parent, [result(student, score) for student in students], course)
        if text is not None:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with publish.settled(path.parent) as record:
            return totals.final_grades(record)

    return take_in


@pytest.fixture
def read(grades):
    return lambda *arguments, **options: {
        student: (grade.questions[0].points, grade.adjustment, grade.override, grade.comment)
        for student, grade in grades(*arguments, **options).items()
    }


def test_the_first_run_writes_a_row_for_everyone(read, path):
    assert read() == dict.fromkeys(STUDENTS, BLANK)
    assert rows(path)[0] == [*HEADER.strip().split(","), "gradebook_ids", "#version"]
    assert [row[0] for row in rows(path)[1:]] == STUDENTS


@pytest.mark.parametrize("save", [str, *SAVED.values()], ids=["clean", *SAVED])
def test_it_reads_the_same_however_it_is_saved(read, path, save, capsys):
    assert read(save(TYPED)) == MEANT
    assert "ada: depth blank -> 3.5" in capsys.readouterr().out
    written = path.read_bytes()
    assert read(students=["cy"]) == MEANT | {"cy": BLANK}
    assert not capsys.readouterr().out
    assert path.read_bytes().startswith(written)
    assert path.read_bytes().splitlines()[-1].startswith(b"cy")


def test_it_is_written_back_as_it_was_laid_out(read, path):
    read("Homework 2\nmarker;Depth;student\nme;3,50;bo\nyou;;ada\n")
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    starts = ["Homework 2", "marker;Depth;student;adjustment", "me;3,50;bo;", "you;;ada;", ";;Zoë;"]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts


def test_columns_and_rows_may_be_moved_and_notes_added(read):
    text = "Adjustment,#section,marker, Student ,DEPTH\n1,7,me,BO,2\n,8,me,ada,\n"
    assert read(text)["bo"] == (2, 1, None, "")


def test_a_new_question_gets_a_column_and_all_else_stays(read, path, capsys):
    before = read(TYPED.replace("Good, but late", "-2 for lateness;=see mail"))
    capsys.readouterr()
    assert read(students=[], course=Course(questions={"depth": 4, "timing": 2})) == before
    assert rows(path)[0][-1] == "timing" and not capsys.readouterr().out
    assert before["ada"] == (3.5, -2, None, "-2 for lateness;=see mail")


@pytest.mark.parametrize("id", ["123456789012345", "1-2", "12e3", "mar12", "3jan", "=ada", "-bo"])
def test_an_id_that_a_spreadsheet_would_change_is_guarded(read, path, id):
    read(students=[id])
    assert rows(path)[1][0] == f"'{id}"
    assert read(f"student,adjustment\n'{id},1\n", [])[id][1] == 1


def test_an_id_may_lose_its_leading_zeros(read):
    assert read("student,adjustment\n42,1\n", ["0042", "43"])["0042"][1] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "adda,1,,,\n", "row 2: no graded student is called 'adda'. The nearest is 'ada'"),
        (HEADER + ",1,,,\n", "row 2: there are entries, but no student"),
        (HEADER + "ada,1,,,\n\nada,2,,,\n", "row 4: ada is in row 2 too"),
        (HEADER + "ada,5,,,\n", "depth is '5' for ada. Write a number from 0 to 4"),
        (HEADER + "ada,3/4,,,\n", "depth is '3/4'"),
        (HEADER + "ada,,-10%,,\n", "adjustment is '-10%'"),
        (HEADER + "ada,,,101,\n", "override is '101'"),
        (HEADER + "ada,3,5,,,\n", "6 cells under 5 headings"),
        (HEADER + 'ada,,,,"Good\nbo,1,,,\n', "line 2: a quote is not closed"),
        ("student,adjustmnet\nada,1\n", "would not count. Rename it to one of adjustment"),
        ("student,bonus\nada,1\n", "'bonus', would not count"),
        ("student,depth,Depth\nada,1,2\n", "two 'depth' columns"),
        ("name,depth\nada,1\n", "no header row with a `student` column"),
        (TYPED.encode("cp1252"), "CSV UTF-8"),
        (TYPED.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_slip_is_named_and_the_file_is_left_alone(read, path, text, message):
    with pytest.raises(UserError, match=message):
        read(text)
    assert path.read_bytes() == (text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    ("score", "cells", "total"),
    [
        (90, "3.5,-2,", 91.5),
        (90, "0,,0", 0),
        (None, "1,,70", 71),
        (None, "0,5,", None),
        (90, ",,", None),
        (4, "0,-10,", 0),
        (0.2, "0,0.1,", 0.3),
    ],
)
def test_total(grades, score, cells, total):
    assert grades(f"{HEADER}ada,{cells},\n", ["ada"], score=score)["ada"].total == total
