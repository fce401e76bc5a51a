"""manual.csv is the instructor's: it is read as typed, and nothing typed is ever lost."""

import pytest
from gradebook.records import SAVED, result, rows

from normlab.classroom import manual
from normlab.classroom.manual import Manual
from normlab.course import Course
from normlab.errors import UserError

COURSE = Course(questions={"depth": 4})
STUDENTS = ["ada", "bo", "Zoë"]
HEADER = "student,depth,adjustment,override,comment\n"
TYPED = HEADER + 'ada,3.5,-2,,"Good, but late"\nbo,,,80,\nZoë,0,,,\n'
MEANT = {
    "ada": Manual({"depth": 3.5}, -2, "Good, but late"),
    "bo": Manual(override=80, unmarked=("depth",)),
    "Zoë": Manual({"depth": 0}),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "manual.csv"


@pytest.fixture
def read(path):
    def sync(text, students=STUDENTS, course=COURSE):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return manual.sync(path.parent, students, course)

    return sync


def test_the_first_run_writes_a_row_for_everyone(path):
    marks = manual.sync(path.parent, STUDENTS, COURSE)
    assert marks == dict.fromkeys(STUDENTS, Manual(unmarked=("depth",)))
    assert rows(path)[0] == ["student", "depth", *manual.COLUMNS]
    assert [row[0] for row in rows(path)[1:]] == STUDENTS


@pytest.mark.parametrize("save", [str, *SAVED.values()], ids=["clean", *SAVED])
def test_it_reads_the_same_however_it_is_saved_and_only_grows(read, path, save):
    assert read(save(TYPED)) == MEANT
    assert path.read_bytes() == save(TYPED).encode()
    grown = MEANT | {"cy": Manual(unmarked=("depth",))}
    assert read(save(TYPED).rstrip(), [*STUDENTS, "cy"]) == grown
    assert path.read_bytes().startswith(save(TYPED).rstrip().encode())
    assert path.read_bytes().splitlines()[-1].startswith(b"cy")


def test_columns_and_rows_may_be_moved_and_notes_added(read):
    text = "Adjustment,#section,marker, Student ,DEPTH\n1,7,me,BO,2\n,8,me,ada,\n"
    assert read(text)["bo"] == Manual({"depth": 2}, 1)


def test_a_new_question_gets_a_column_and_all_else_stays(read, path):
    course = Course(questions={"depth": 4, "timing": 2})
    text = TYPED.replace("Good, but late", "-2 for lateness;=see mail")
    before = read(text, course=course)
    assert rows(path)[0][-1] == "timing"
    assert manual.sync(path.parent, STUDENTS, course) == before
    assert before["ada"] == Manual(
        {"depth": 3.5}, -2, "-2 for lateness;=see mail", None, ("timing",)
    )


@pytest.mark.parametrize("id", ["123456789012345", "1-2", "12e3", "mar12", "3jan", "=ada", "-bo"])
def test_an_id_that_a_spreadsheet_would_change_is_guarded(read, path, id):
    manual.sync(path.parent, [id], Course())
    assert rows(path)[1][0] == f"'{id}"
    assert read(f"student,adjustment\n'{id},1\n", [id])[id].adjustment == 1


def test_an_id_may_lose_its_leading_zeros(read):
    assert read("student,adjustment\n42,1\n", ["0042", "43"])["0042"].adjustment == 1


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
    ("score", "marks", "total"),
    [
        (90, Manual({"depth": 3.5}, -2), 91.5),
        (90, Manual(override=0), 0),
        (None, Manual({"depth": 1}, override=70), 71),
        (None, Manual(adjustment=5), None),
        (90, Manual(unmarked=("depth",)), None),
        (4, Manual(adjustment=-10), 0),
        (0.2, Manual(adjustment=0.1), 0.3),
    ],
)
def test_total(score, marks, total):
    assert manual.total(result("ada", score), marks) == total
