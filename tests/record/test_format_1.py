"""format1.zip is a class that was graded and marked in format 1, without its reports."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from marking.markers import Marker
from record.term import MANUAL, OUT, QUESTION, canvas, column, grade, normlab, table, upload

from normlab.classroom import jobs, publish
from normlab.errors import UserError
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record import totals
from normlab.record.opening import opened
from normlab.record.store import Record

FOLDER = Path("untouched")
IDS = {"quillada": 41, "reedbo": 42, "stonecy": 43, "valedee": 44, "eve": 45}
UPLOADED = {"quillada": 106, "reedbo": 48.5, "stonecy": 55, "eve": 106}


@pytest.fixture(autouse=True)
def _old_class(_term):
    for target in ".", FOLDER:
        shutil.unpack_archive(Path(__file__).with_name("format1.zip"), target)


def test_it_opens_with_every_result_mark_and_answer_and_no_regrading(monkeypatch):
    monkeypatch.delattr(jobs.Service, "grade")
    shutil.rmtree("class")
    assert upload(110, **IDS)[0] == UPLOADED
    assert table(OUT / "grades.csv") == table(FOLDER / "graded/grades.csv")
    assert column("#note", MANUAL)["quillada_41"] == "asked about Q1"
    for path in (FOLDER / "graded/students").glob("*/result.json"):
        old = json.loads(path.read_bytes())
        new = json.loads(path.relative_to(FOLDER).read_bytes())
        for old_check, new_check in zip(old.pop("checks"), new["checks"], strict=True):
            assert old_check.items() <= new_check.items()
        assert old.items() <= new.items()
    with publish.settled(OUT) as record:
        assert record.setting("secret") == 7
        assert record.answer("reedbo_42", QUESTION).text == "It is too small to matter, naïvely."
        code = record.code(record.student("reedbo_42").attempt).sources["layers.py"]
        assert code == (FOLDER / "class/reedbo_LATE_42_7003_layers.py").read_text()
        assert [row.unmarked for row in totals.listing(record)] == [[], [], [], [QUESTION]]


def test_the_marking_pages_show_its_answers_and_marks(monkeypatch):
    monkeypatch.delattr(jobs.Service, "grade")
    with publish.settled(OUT):
        keys = Keys()
    marker = Marker(create_app(OUT, keys), keys, "Kim")
    assert "too small to matter" in marker.open(f"/questions/{QUESTION}/students/reedbo_42").text
    page = marker.open("/students/reedbo_42").text
    assert "48.5" in page and "Two days late, see mail" in page


def test_grading_the_same_download_again_holds_no_mark():
    printed = grade()
    assert "reedbo_42: code 56 -> 0, because it was graded again after an upgrade" in printed
    assert "need your attention" not in printed
    assert column("total") == {
        "quillada_41": "10",
        "reedbo_42": "0",
        "stonecy_43": "55",
        "valedee_44": "",
    }


def test_marks_belong_to_what_was_graded_before_the_upgrade():
    Path("class/stonecy_43_7005_submission.zip").unlink()
    shutil.copy("class/valedee_44_7006_layers.py", "class/stonecy_43_8000_layers.py")
    assert "stonecy_43: The submission has changed since override was given" in grade()


def older_download(first):
    files = {
        path.name.split("_", 3)[3]: path.read_text() for path in Path("class").glob("quillada*")
    }
    return canvas(
        "other", ("quillada_41", first, files | {"layers.py": files["layers.py"] + "x = 1"})
    )


def test_canvas_work_that_may_be_older_than_the_recorded_work_is_held():
    assert "quillada_41: This differs from the work graded before" in grade(older_download(5000))
    grade(older_download(6000))
    assert column("total")["quillada_41"] == ""
    grade()
    assert column("total")["quillada_41"] == "10"
    assert "have a newer attempt" in grade(older_download(5000))


def test_the_instructor_can_say_that_it_is_newer():
    grade(older_download(9000))
    grade("other", "--newest")
    grade(older_download(9100))
    assert column("total")["quillada_41"] == "10"


@pytest.mark.parametrize(("words", "total"), [("See", "10"), ("Now see", "")])
def test_a_mark_outlasts_the_new_way_of_reading_pictures(words, total):
    link = " ![plot](attachment:plot.png)"
    with closing(sqlite3.connect(OUT / "state.db")) as db, db:
        query = "UPDATE students SET work = json_set(work, ?, ?) WHERE student = 'quillada_41'"
        db.execute(query, [f"$.answers.{QUESTION}", f"See{link}"])
    cell = {
        "cell_type": "markdown",
        "source": f"**Answer {QUESTION}:** {words}{link}",
        "attachments": {"plot.png": {"image/png": "iVBORw0KGgo="}},
    }
    Path("class/quillada_41_7002_1_batchnorm.ipynb").write_text(json.dumps({"cells": [cell]}))
    grade()
    assert column("total")["quillada_41"] == total


def test_an_edited_result_is_not_believed():
    shutil.copy(OUT / "students/quillada_41/result.json", OUT / "students/reedbo_42/result.json")
    with pytest.raises(UserError, match="did not finish"):
        upload(110, **IDS)


def test_a_student_who_was_dropped_stays_dropped():
    shutil.rmtree(OUT / "students/valedee_44")
    assert upload(110, **IDS)[0] == UPLOADED
    assert "valedee_44" not in column("total")


def test_an_upgrade_that_is_stopped_loses_nothing(monkeypatch):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Record, "add_result", stop)
        with opened(OUT):
            pass
    assert upload(110, **IDS)[0] == UPLOADED


def test_canvas_feedback_asks_for_the_download_again():
    with pytest.raises(UserError, match="until you grade Canvas's download again"):
        normlab("gradebook", OUT, "--feedback", "feedback.zip")


def test_a_group_that_was_read_as_a_user_gets_no_strangers_row():
    """Format 1 read team_41_77_7001_layers.py as the file 7001_layers.py of user 41."""
    with closing(sqlite3.connect(OUT / "state.db")) as db, db:
        query = (
            "UPDATE students SET work = json_set(work, ?, ?, ?, ?) WHERE student = 'quillada_41'"
        )
        db.execute(query, ['$.origins."layers.py"', "7001_layers.py", "$.about.name", "team"])
    grades, printed = upload(110, **IDS)
    assert grades == {"reedbo": 48.5, "stonecy": 55, "eve": 106}
    assert "quillada (41)" in printed.partition("with no submission")[2]
