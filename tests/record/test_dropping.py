"""Only `drop` takes a student out of the class, and it can be undone."""

import shutil
from pathlib import Path

import pytest
from record.term import COURSE, OUT, column, folder, grade, normlab, type_in, upload, work

from normlab.classroom import publish
from normlab.errors import UserError
from normlab.record import dropping
from normlab.record.opening import opened

BOTH = {"ada": 108, "bo": 55}


@pytest.fixture(autouse=True)
def _marked(_term):
    grade(folder(ada=work(), bo=work(50, "My own words.", note="my own code")))
    type_in("ada", hidden_bias="8")
    type_in("bo", hidden_bias="5")


def uploaded():
    return upload(110, ada=1, bo=2)[0]


@pytest.mark.parametrize("command", [grade, uploaded])
def test_a_deleted_folder_is_written_back(command):
    shutil.rmtree("class/bo")
    shutil.rmtree(OUT / "students/bo")
    command()
    assert (OUT / "students/bo/report.ipynb").exists() and uploaded() == BOTH


def test_a_drop_outlasts_the_same_download_and_can_be_undone():
    assert "normlab drop graded bo --undo" in normlab("drop", OUT, "bo")
    assert list(column("total")) == ["ada"] and not (OUT / "students/bo").exists()
    assert "In the download, but dropped:\n  bo" in grade()
    assert uploaded() == {"ada": 108}
    assert "Dropped, and so" in normlab("history", OUT, "bo")
    normlab("drop", OUT, "bo", "--undo")
    assert (OUT / "students/bo/report.ipynb").exists() and uploaded() == BOTH
    story = normlab("history", OUT, "bo")
    assert story.index("dropped, by") < story.index("brought back, by")


def test_whoever_comes_back_has_been_graded_like_the_rest():
    normlab("drop", OUT, "bo")
    Path("course.toml").write_text(COURSE.replace("forward = 60", "forward = 120"))
    assert "1 student: 1 graded now, 0 unchanged" in grade(folder("others", ada=work()))
    normlab("drop", OUT, "bo", "--undo")
    assert column("score") == {"ada": "160", "bo": "60"}


def test_a_new_attempt_brings_a_student_back():
    normlab("drop", OUT, "bo")
    assert "back with a new attempt:\n  bo" in grade(folder(bo=work(60, "My own words.")))
    assert uploaded() == BOTH | {"bo": 65}


def test_a_drop_in_the_browser_reaches_the_files():
    publish.refresh(OUT)
    with opened(OUT) as record:
        dropping.drop(record, "bo", "tam")
        with pytest.raises(UserError, match="only student"):
            dropping.drop(record, "ada", "tam")
    publish.refresh(OUT)
    assert list(column("total")) == ["ada"]


def test_erasing_leaves_none_of_their_work():
    with opened(OUT) as record:
        query = (
            "SELECT submission, answer FROM attempts a JOIN code ON code.attempt = a.id "
            "JOIN answers ON answers.attempt = a.id WHERE student = 'bo'"
        )
        stored = record.db.execute(query).fetchone()
    assert all(data in (OUT / "state.db").read_bytes() for data in stored)
    with opened(OUT):  # as while the marking pages are served
        normlab("drop", OUT, "bo", "--erase")
        left = b"".join(path.read_bytes() for path in OUT.rglob("*") if path.is_file())
    assert not any(data in left for data in (*stored, b"My own words"))
    assert uploaded() == {"ada": 108}
