"""format2.zip is a class that 0.2.0 graded twice and marked, without its reports.

history.txt is what that release's `history` printed, in UTC. It had dropped valedee_44.
"""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from record.term import (
    MANUAL,
    OUT,
    QUESTION,
    column,
    grade,
    normlab,
    save,
    table,
    typed,
    upload,
)

from normlab.classroom import jobs
from normlab.record import migrate, rubric
from normlab.record.opening import opened

IDS = {"quillada": 41, "reedbo": 42, "stonecy": 43, "valedee": 44}
UPLOADED = {"quillada": 91, "reedbo": 67, "stonecy": 87}


@pytest.fixture(autouse=True)
def _old_class(_term):
    shutil.unpack_archive(Path(__file__).with_name("format2.zip"), ".")


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "", text).strip()


def test_it_opens_with_every_attempt_rubric_and_mark_and_no_regrading(monkeypatch):
    monkeypatch.delattr(jobs.Service, "grade")
    before = table(OUT / "grades.csv")
    assert undated(normlab("history", OUT)).startswith(undated(Path("history.txt").read_text()))
    assert upload(100, **IDS)[0] == UPLOADED
    for old, new in zip(before, table(OUT / "grades.csv"), strict=True):
        assert old.items() <= new.items()
    with opened(OUT) as record:
        assert [item.points for item in rubric.items(record, QUESTION)] == [7, 4]
        first, second = record.attempts("quillada_41")
        assert "ddof=1" in record.code(first.id).sources["layers.py"]
        assert record.result("quillada_41", first.id).score == 12 and second.score == 84
        assert record.picture(record.answer("reedbo_42", QUESTION).blocks[-1].text)
    normlab("drop", OUT, "valedee_44", "--undo")
    assert column("score")["valedee_44"] == "84"


def test_it_has_the_tables_of_a_new_record_and_is_out_of_wal_mode():
    def layout(out):
        with opened(out, create=True) as record:
            names = record.db.execute("SELECT name FROM sqlite_master ORDER BY name").fetchall()
            columns = [record.db.execute(f"PRAGMA table_info({n})").fetchall() for (n,) in names]
            return names, columns, record.db.execute("PRAGMA journal_mode").fetchone()

    assert layout(OUT) == layout(Path("new"))
    assert layout(OUT)[2] == ("delete",)


def test_grading_the_same_download_again_holds_no_mark():
    assert "need your attention" not in grade()
    assert column("late_penalty")["reedbo_42"] == "20"


def test_a_sheet_from_before_the_upgrade_can_still_be_typed_into():
    old = table(MANUAL)
    upload(100, **IDS)
    save(typed(old, "reedbo_42", late_days="1", hidden_bias="4"))
    assert upload(100, **IDS)[0] == UPLOADED | {"reedbo": 78}


def test_its_late_days_belong_to_its_due_time():
    course = Path("course.toml")
    course.write_text(course.read_text().replace("03-06", "03-07"))
    assert "reedbo_42: The due time has moved" in grade()


def test_a_student_whose_folder_was_deleted_is_named_until_the_next_upload():
    for student in "quillada_41", "reedbo_42":
        (OUT / "students" / student).mkdir(parents=True, exist_ok=True)
    shutil.rmtree(OUT / "students/stonecy_43", ignore_errors=True)
    normlab("history", OUT)
    assert "normlab drop DIR STUDENT):\n  stonecy_43" in grade()
    assert "normlab drop DIR STUDENT): 1\n  stonecy_43" in upload(100, **IDS)[1]
    assert "normlab drop" not in upload(100, **IDS)[1]


def test_an_upload_from_before_the_upgrade_can_be_written_again():
    Path("upload.csv").write_text("Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\n")
    assert upload(100, **IDS)[0] == UPLOADED


def test_an_upgrade_that_is_stopped_loses_nothing(monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migrate, "pack", stop)
        normlab("history", OUT)
    with closing(sqlite3.connect(OUT / "state.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
    assert upload(100, **IDS)[0] == UPLOADED
