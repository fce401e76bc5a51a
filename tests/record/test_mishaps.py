"""A wrong file or a stopped run changes no upload in silence, and destroys nothing."""

import os
import shutil
import time
from pathlib import Path

import pytest
from record.term import (
    CODE_ONLY,
    COURSE,
    MANUAL,
    OUT,
    QUESTION,
    canvas,
    column,
    folder,
    grade,
    normlab,
    refused,
    type_in,
    upload,
    work,
)

from normlab.classroom import jobs
from normlab.course import Course
from normlab.errors import UserError
from normlab.record.opening import opened
from normlab.release import gradescope

MONDAY, FRIDAY = 1.7e9, 1.7e9 + 4 * 86400
MOODLE = "Ada Quill_5521_assignsubmission_file"


@pytest.fixture(autouse=True)
def _no_questions(_term):
    Path("course.toml").write_text(CODE_ONLY)


def dated(name, when, score, form=None, student="ada"):
    for path in Path(folder(name, **{student: work(score), "bo": work()})).rglob("*"):
        os.utime(path, (when, when))
    return shutil.make_archive(name, form, name) if form else name


def totals_after(*downloads):
    return [(grade(each), *column("total").values())[1] for each in downloads]


@pytest.mark.parametrize("form", [None, "zip", "gztar"])
def test_an_older_download_of_your_own_is_held(form):
    old, new = dated("mon", MONDAY, 50, form), dated("fri", FRIDAY, 90, form)
    assert totals_after(new, old, old, new, old) == ["90", "", "", "90", ""]


@pytest.mark.parametrize("form", [None, "zip", "gztar"])
def test_a_file_browsers_clutter_does_not_make_an_old_download_new(form):
    old = dated("mon", MONDAY, 50)
    Path(old, "ada/.DS_Store").write_text("opened today")
    old = shutil.make_archive(old, form, old) if form else old
    assert totals_after(dated("fri", FRIDAY, 90, form), old) == ["90", ""]


def test_your_own_folder_can_be_edited_and_reverted_in_place():
    for when, score in (FRIDAY, 90), (MONDAY, 50), (MONDAY - 9, 90), (FRIDAY, 50):
        assert totals_after(dated("class", when, score)) == [str(score)]
        grade(folder("latecomers", cy=work()))


@pytest.mark.parametrize("student", ["ada", MOODLE])
def test_an_attempt_without_a_date_may_be_as_new_as_its_grading(student):
    new = dated("fri", FRIDAY, 90, "zip", student)
    grade(new)
    with opened(OUT) as record:
        record.db.execute("UPDATE attempts SET dated = 0")  # as an upgrade leaves it
    old = dated("mon", MONDAY, 50, "zip", student)
    later = dated("later", time.time() + 60, 70, "zip", student)
    assert totals_after(old, new, later) == ["", "90", "70"]


@pytest.mark.parametrize("field", ["adjustment", "comment", "gradebook_ids"])
def test_every_field_of_another_assignments_sheet_is_held(field):
    grade(folder("hw1", ada=work(50), bo=work()))
    type_in("ada", **{field: "2"})
    grade("hw1")
    OUT.rename("graded1")
    grade(folder(ada=work(90), bo=work()))
    shutil.copy("graded1/manual.csv", MANUAL)
    assert "ada" not in upload(100, ada=1, bo=2)[0]
    assert column(field, MANUAL)["ada"] == "2 (held)"
    type_in("ada", **{field: ""})
    assert upload(100, ada=1, bo=2)[0] == {"ada": 90, "bo": 100}


def test_a_row_without_a_version_is_held_where_its_own_field_has_new_work():
    Path("course.toml").write_text(COURSE)
    grade(folder(ada=work(), bo=work()))
    grade(folder(ada=work(90), bo=work(answer="Second thoughts.")))
    for _ in range(2):
        MANUAL.write_text(f"student,{QUESTION}\nada,2\nbo,2\n")
        assert upload(110, ada=1, bo=2)[0] == {"ada": 92}
    type_in("bo", hidden_bias="2")
    assert upload(110, ada=1, bo=2)[0] == {"ada": 92, "bo": 102}


def test_no_output_replaces_a_file_that_is_not_its_own():
    download = shutil.make_archive("d", "zip", canvas("d", ("ada_41", 7000, work())))
    grade(download)
    for _ in range(2):
        upload(100, ada=41)
        normlab("gradebook", OUT, "--feedback", "reports.zip")
    shutil.copy("export.csv", "earlier.csv")
    Path("handout/assignment").mkdir(parents=True)
    for target in map(Path, [download, "earlier.csv", "course.toml"]):
        before = target.read_bytes()
        for command in (
            ["gradebook", OUT, "export.csv", "--out", "new.csv", "--feedback"],
            ["gradebook", OUT, "export.csv", "--out"],
            ["pack", "handout", "--out"],
        ):
            with pytest.raises(UserError, match="would overwrite|must end in .zip"):
                normlab(*command, target)
        with pytest.raises(UserError, match="would overwrite"):
            gradescope.write(target, Course(), 1)
        assert target.read_bytes() == before and not Path("new.csv").exists()


def test_a_run_that_is_stopped_before_it_records_anything_stops_uploads(monkeypatch):
    def stop(entry):
        raise KeyboardInterrupt

    grade(folder(ada=work(50)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs, "read", stop)
        grade(folder(ada=work(100)))
    refused("nowhere", "nowhere")
    with pytest.raises(UserError, match="did not finish"):
        upload(100, ada=1)
    grade()
    assert upload(100, ada=1)[0] == {"ada": 100}


def test_an_upload_says_that_the_course_file_is_gone():
    grade(folder(ada=work()))
    assert "course file" not in upload(100, ada=1)[1]
    Path("course.toml").unlink()
    grades, printed = upload(100, ada=1)
    assert grades == {"ada": 100} and "The course file is gone" in printed


def test_a_groups_members_are_named_when_they_lose_its_grade():
    grade(folder(ada=work(), bo=work(50), cy=work()))
    type_in("ada", gradebook_ids="2", override="9 (held)")
    assert "ada, for bo (2): " in upload(100, ada=1, bo=2, cy=3)[1]
    assert "also went to the gradebook_ids 2" in normlab("drop", OUT, "ada")
    grades, printed = upload(100, ada=1, bo=2)
    assert grades == {"bo": 50} and "bo (2), with ada" in printed


def test_an_erased_student_who_comes_back_is_named():
    assert "erased" not in grade(folder(ada=work(), bo=work()))
    normlab("drop", OUT, "bo", "--erase")
    assert "erased, and are back, since the download has them:\n  bo" in grade()


def test_a_total_above_the_maximum_is_listed():
    grade(folder(ada=work()))
    type_in("ada", adjustment="5")
    assert "above the maximum:\n  ada: 105 out of 100" in grade()
    grades, printed = upload(100, ada=1)
    assert grades == {"ada": 105} and "Above the maximum" in printed
