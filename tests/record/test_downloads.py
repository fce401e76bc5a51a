"""Whatever is graded into a folder, and in whatever order, the right attempt counts."""

import json
import os
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from marking.markers import Marker
from record.term import (
    CODE_ONLY,
    MANUAL,
    NET,
    OUT,
    canvas,
    column,
    contents,
    fake_grade,
    folder,
    grade,
    normlab,
    refused,
    save,
    table,
    type_in,
    upload,
    work,
)

from benchmarks.similarity import written
from normlab import similarity
from normlab.classroom import grade as grading
from normlab.classroom import jobs
from normlab.errors import UserError
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record.opening import opened
from normlab.result import Result


@pytest.fixture(autouse=True)
def _no_questions():
    Path("course.toml").write_text(CODE_ONLY)


def three(name, first, files=work, **options):
    people = enumerate(["ada_41", "bo_42", "cy_43"])
    return canvas(name, *[(who, first + 10 * n, files(**options)) for n, who in people])


def test_one_part_is_a_trial_that_changes_no_grade():
    grade(folder(ada=work(100), bo=work(70)))
    type_in("bo", override="80")
    grade()
    before = contents()
    assert "this was a trial" in grade("class", "--part", "batchnorm_forward")
    assert column("score", OUT / "trial.csv") == {"ada": "60", "bo": "30"}
    (OUT / "trial.csv").unlink()
    assert contents() == before
    assert upload(100, ada=1, bo=2)[0] == {"ada": 100, "bo": 80}


def test_a_folder_begun_on_one_part_can_be_graded_so_again():
    grade(folder(ada=work(70)), "--part", "batchnorm_forward")
    assert "1 graded now" in grade(folder(ada=work(100)), "--part", "batchnorm_forward")
    assert upload(60, ada=1)[0] == {"ada": 60}
    assert "ada: code 60 -> 100, because the course changed" in grade()


def test_another_course_is_refused(monkeypatch):
    grade(folder(ada=work()))
    Path("course.toml").write_text("[parts]\ndropout = 10")
    refused("another assignment's: it grades none of the parts")
    assert upload(100, ada=1)[0] == {"ada": 100}

    Path("course.toml").write_text(CODE_ONLY)
    Path("hw3").mkdir()
    Path("hw3/course.toml").write_text("[parts]\nfc_net = 10")
    before = contents()
    with monkeypatch.context() as patch, pytest.raises(UserError, match="another course file here"):
        patch.chdir("hw3")
        normlab("grade", "../class", "--out", "../graded")
    assert contents() == before


def test_a_course_file_that_turns_up_is_adopted_only_if_it_keeps_the_points():
    Path("course.toml").unlink()
    grade(folder(ada=work()))
    Path("course.toml").write_text(CODE_ONLY)
    refused("graded without a course file.* add --course")
    Path("course.toml").write_text("[questions]\nhidden_bias = 10")
    assert "0 graded now" in grade()
    assert column("max_total") == {"ada": "110"}


def test_a_changed_course_file_regrades_and_is_remembered():
    Path("course.toml").rename("hw.toml")
    grade(folder(ada=work()), "--course", "hw.toml")
    Path("hw.toml").write_text("[parts]\nfc_net = 50")
    with pytest.raises(UserError, match="hw.toml has changed since graded was graded"):
        upload(100, ada=1)
    assert "ada: code 100 -> 50, because the course changed" in grade()
    assert "0 graded now" in grade()
    Path("hw.toml").unlink()
    refused("hw.toml, which is gone")


def test_a_moved_folder_adopts_no_other_course_unasked(tmp_path_factory, monkeypatch):
    grade(folder(ada=work()))
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("copy") / "new"))
    assert upload(100, ada=1)[0] == {"ada": 100}
    Path("course.toml").write_text("[parts]\nfc_net = 50")
    refused("may have been moved beside it.* with --course")
    with pytest.raises(UserError, match="may have been moved"):
        upload(100, ada=1)
    grade("class", "--course", "course.toml")
    assert column("score") == {"ada": "50"}
    Path("course.toml").write_text("[parts]\nfc_net = 40")
    assert "ada: code 50 -> 40" in grade()


def test_a_copied_course_folder_follows_its_own_course_file(tmp_path_factory, monkeypatch):
    grade(folder(ada=work()))
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("copy") / "new"))
    grade()
    Path("course.toml").write_text("[parts]\nfc_net = 50")
    grade()
    assert column("score") == {"ada": "50"}


def test_a_changed_grader_regrades_those_absent_from_the_download_too(monkeypatch):
    grade(folder(ada=work(), bo=work(70), cy={"a.zip": "corrupt"}))
    monkeypatch.setattr(grading, "grader_digest", lambda course: "another grader")
    printed = grade(folder("latecomers", dee=work()))
    assert "4 graded now" in printed and "Kept from an earlier download" in printed
    assert column("score") == {"ada": "100", "bo": "70", "cy": "", "dee": "100"}


def test_the_newest_attempt_counts_in_any_order():
    old, new = canvas("old", ("ada_41", 7000, work(50))), canvas("new", ("ada_41", 8000, work(90)))
    grade(new)
    assert "newer attempt than this download's, and that one counts:\n  ada_41" in grade(old)
    assert column("total") == {"ada_41": "90"}
    grade(canvas("newest", ("ada_41", 9000, work(50))))
    assert column("total") == {"ada_41": "50"}


def moodle(name, score, hour):
    with zipfile.ZipFile(name, "w") as archive:
        for file, text in work(score).items():
            path = f"Ada Quill_5521_assignsubmission_file/{file}"
            archive.writestr(zipfile.ZipInfo(path, (2026, 3, 1, hour, 0, 0)), text)
    return name


def totals_after(*downloads):
    return [(grade(each), *column("total").values())[1] for each in downloads]


def test_an_old_download_that_gives_no_order_needs_attention():
    ada = "Ada Quill_5521_assignsubmission_file"
    grade(folder("old", **{ada: work(50)}))
    grade(folder("new", **{ada: work(90)}))
    assert "files of an attempt that a later one replaced" in grade(
        shutil.copytree("old", "a", copy_function=shutil.copy)
    )
    assert totals_after("old", "old", "new") == ["", "", "90"]


def test_the_times_in_moodles_zip_show_which_download_is_the_newer():
    old, new = moodle("old.zip", 50, hour=9), moodle("new.zip", 90, hour=10)
    assert totals_after(new, old, old, new, old, new) == ["90", "", "", "90", "", "90"]


def test_the_instructor_can_say_which_download_is_the_newest():
    first, second = moodle("first.zip", 50, hour=9), moodle("second.zip", 90, hour=10)
    went_back = moodle("third.zip", 50, hour=11)
    assert totals_after(first, second, went_back) == ["50", "90", ""]
    assert "grade it with --newest" in grade(went_back)
    grade(went_back, "--newest")
    assert totals_after(went_back, second, went_back) == ["50", "", "50"]


def test_a_zip_beside_a_graded_folder_needs_attention():
    grade(folder(ada=work(50), bo=work()))
    shutil.make_archive("class/ada", "zip", Path(folder("later", ada=work(90)), "ada"))
    assert "their code differs" in grade()
    assert upload(100, ada=1, bo=2)[0] == {"bo": 100}
    shutil.rmtree("class/ada")
    grade()
    assert column("total") == {"ada": "90", "bo": "100"}


def test_a_new_name_is_the_same_student():
    grade(canvas("first", ("quillada_41", 7000, work(50))))
    type_in("quillada_41", adjustment="-5")
    grade(canvas("second", ("reedada_41", 8000, work(90))))
    assert (column("total"), column("name")) == ({"quillada_41": "85"}, {"quillada_41": "reedada"})


def test_a_group_under_another_member_is_held_until_one_is_dropped():
    grade(canvas("first", ("owls_41", 7000, work(50)), ("cy_43", 7010, work())))
    printed = grade(canvas("second", ("owls_42", 8000, work(90)), ("cy_43", 7010, work())))
    assert "owls_41: This may be the same person or group as owls_42" in printed
    assert upload(100, ada=41, bo=42, cy=43)[0] == {"cy": 100}
    normlab("drop", OUT, "owls_41")
    assert upload(100, ada=41, bo=42, cy=43)[0] == {"bo": 90, "cy": 100}


def test_a_graded_file_that_went_missing_needs_attention():
    grade(canvas("first", ("ada_41", 7000, work()), ("bo_42", 7010, work(70))))
    second = canvas("second", ("ada_41", 8000, {"fc_net.py": NET}), ("bo_42", 8010, work(90)))
    printed = grade(second)
    assert "ada_41: code 100 -> no score, because attempt 2 has other code" in printed
    assert "bo_42: code 70 -> 90, because attempt 2 has other code" in printed
    assert "ada_41: layers.py came with an earlier attempt" in printed and "earns 40" in printed
    assert upload(100, ada=41, bo=42)[0] == {"bo": 90}
    assert "grades changed" not in grade(second)
    type_in("ada_41", override="40")
    assert upload(100, ada=41, bo=42)[0] == {"ada": 40, "bo": 90}
    assert "Results: fc_net" in (OUT / "students/ada_41/report.ipynb").read_text()


def test_a_stopped_run_hides_no_change(monkeypatch):
    def stop_at_bo(service, job):
        if job.student == "bo":
            raise KeyboardInterrupt
        return fake_grade(service, job)

    grade(folder(ada=work(50), bo=work(50)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs.Service, "grade", stop_at_bo)
        grade(folder(ada=work(60), bo=work(70)))
    with pytest.raises(UserError, match="did not finish"):
        upload(100, ada=1)
    printed = grade()
    assert "1 graded now" in printed
    assert "ada: code 50 -> 60" in printed and "bo: code 50 -> 70" in printed


def test_a_fault_of_the_grader_is_never_kept(monkeypatch):
    with monkeypatch.context() as patch:
        fault = Result("ada", 100, attention="The grader itself failed.")
        patch.setattr(jobs.Service, "grade", lambda service, job: fault)
        assert not grading.grade(Path(folder(ada=work())), OUT, grading.Options())
    assert column("total") == {"ada": ""}
    assert "ada: code no score -> 100" in grade(folder("latecomers", bo=work()))


def test_remarks_are_in_the_summary(monkeypatch):
    def remark(service, job):
        result = fake_grade(service, job)
        result.remarks.append("It imports \x1b[31mtorch.")
        return result

    monkeypatch.setattr(jobs.Service, "grade", remark)
    assert "ada: It imports \\x1b[31mtorch." in grade(folder(ada=work()))


def test_inputs_depend_on_content_alone():
    def inputs(download, out):
        normlab("grade", download, "--out", out, "--seed", 1)
        return json.loads(Path(out, "students/ada/result.json").read_text())["checks"][0]["message"]

    first = inputs(folder(ada=work(50), bo=work()), "first")
    for path in Path(shutil.copytree("class", "copy")).rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert inputs("copy", "second") == first
    assert inputs(folder(ada=work(50, note="again")), "first") != first


def test_a_new_answer_or_date_runs_no_code_again():
    grade(folder(ada=work()))
    os.utime("class/ada/layers.py", (1e9, 1e9))
    assert "0 graded now" in grade()
    assert "0 graded now" in grade(folder(ada=work(answer="Second thoughts.")))
    with opened(OUT) as record:
        assert [attempt.score for attempt in record.attempts("ada")] == [100, 100]


def test_edited_or_lost_files_are_written_again_from_the_record():
    grade(folder(ada=work(), bo=work(50)), "--html")
    before = contents()
    shutil.copy(OUT / "students/ada/result.json", OUT / "students/bo/result.json")
    for name in "students/ada/report.html", "class_report.html", "answers.html", "grades.csv":
        (OUT / name).unlink()
    assert "0 graded now" in grade()
    assert contents() == before
    shutil.rmtree(OUT / "students")
    grade(folder("latecomers", cy=work()))
    assert column("total") == {"ada": "100", "bo": "50", "cy": "100"}


def emptied(path):
    path.write_bytes(b"")


def overwritten(path):
    path.write_text("damaged" * 100)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:8192])


def executed(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(statement)

    return damage


def code_changed(path):
    with closing(sqlite3.connect(path)) as db:
        (code,) = db.execute("SELECT submission FROM code").fetchone()
    path.write_bytes(path.read_bytes().replace(code, code[:30] + bytes([code[30] ^ 1]) + code[31:]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (emptied, "state.db is missing or empty.* put back state.db from a backup"),
        (Path.unlink, "state.db is missing or empty"),
        (overwritten, "state.db is damaged.* copy graded/manual.csv into a new folder"),
        (cut_short, "state.db is damaged"),
        (code_changed, "state.db is damaged"),
        (executed("DROP TABLE marks"), "state.db is damaged"),
        (executed("DELETE FROM students"), "students/ada is not in graded/state.db"),
        (executed("PRAGMA user_version = 4"), "newer version of normlab"),
    ],
)
def test_a_damaged_record_is_refused(damage, message):
    grade(folder(ada=work()))
    damage(OUT / "state.db")
    before = (OUT / "grades.csv").read_bytes()
    with pytest.raises(UserError, match=message):
        grade(folder("latecomers", bo=work()), "--seed", 2)
    assert (OUT / "grades.csv").read_bytes() == before


@pytest.mark.parametrize("order", [["first", "second"], ["second", "first"]])
def test_the_marks_outlive_a_lost_record(order):
    grade(canvas("first", ("ada_41", 7000, work()), ("bo_42", 7010, work(50))))
    grade(canvas("second", ("bo_42", 8000, work(60)), ("cy_43", 8010, work())))
    type_in("ada_41", adjustment="-1")
    type_in("bo_42", override="70", adjustment="-5")
    type_in("cy_43", override="80")
    grade("second")
    marks = (OUT / "manual.csv").read_bytes()
    shutil.rmtree(OUT)
    OUT.mkdir()
    (OUT / "manual.csv").write_bytes(marks)
    assert "wait until their student is graded here" in grade(order[0])
    assert column("total")["bo_42"] == ("" if order[0] == "first" else "65")
    grade(order[1])
    assert column("total") == {"ada_41": "99", "bo_42": "65", "cy_43": "80"}


def test_a_mistyped_name_in_a_row_of_ours_does_not_wait():
    grade(folder(ada=work(), bo=work(50)))
    save([row | {"student": "bob", "override": "1"} for row in table(MANUAL)[1:]])
    refused("no graded student is called 'bob'")


def test_folders_that_are_not_its_own_are_left_alone():
    folder(ada=work())
    folder(".", graded={"grades.csv": "mine"})
    with pytest.raises(UserError, match="Choose another --out"):
        grade()
    assert os.listdir(OUT) == ["grades.csv"]
    for out in "class", "class/out", "class/ada/out":
        with pytest.raises(UserError, match="Put it outside"):
            normlab("grade", "class", "--out", out)
    with pytest.raises(UserError):
        normlab("grade", "nowhere", "--out", "new")
    assert not Path("new").exists()


def test_copied_code_is_listed_and_searched_for_only_after_a_change(monkeypatch):
    def unusual(seed):
        draw = random.Random(seed)
        steps = [
            draw.choices(["** 2", "+ np.exp(x)", "* gamma", "- beta[0]", "/ x.sum()"], k=8)
            for _ in range(30)
        ]
        lines = "".join(f"    x = x {' '.join(step)}\n" for step in steps)
        return work() | {
            "layers.py": work()["layers.py"] + "\n\ndef more(x, gamma, beta):\n" + lines
        }

    grade(folder(ada=unusual(1), bo=unusual(1), cy=unusual(2)))
    assert table(OUT / "similar.csv") == [{"student": "ada", "other": "bo", "score": "1.0"}]
    assert column("total") == {"ada": "100", "bo": "100", "cy": "100"}
    with monkeypatch.context() as patch:
        patch.delattr(similarity, "pairs")
        assert "similar.csv (1 pair)" in grade()

    Path("course.toml").write_text(f'{CODE_ONLY}[similarity]\ncompare_with = "last_year"')
    Path("last_year").mkdir()
    refused("last_year")
    folder("last_year", dee=unusual(2))
    grade(folder(bo=unusual(3)))
    assert column("other", OUT / "similar.csv") == {"cy": "last_year/dee"}


def test_a_notebook_whose_name_starts_with_a_number_leaves_no_doubt_whose_it_is():
    grade(canvas("hw2", ("otters_43", 7000, work() | {"1_batchnorm.ipynb": "{}"})))
    assert upload(100, cy=43)[0] == {"cy": 100}


def test_a_copy_of_earlier_work_is_shown_beside_it():
    Path("course.toml").write_text(CODE_ONLY + '[similarity]\ncompare_with = "last_year"')
    theirs = written("zed").replace("v1", "their_name")
    folder("last_year", zed={"layers.py": theirs}, yan={"layers.py": written("yan")})
    grade(folder(ada={"layers.py": written("zed")}, bo=work()))
    assert column("other", OUT / "similar.csv") == {"ada": "last_year/zed"}
    keys = Keys()
    page = Marker(create_app(OUT, keys), keys, "Kim").open("/similar/ada/last_year/zed")
    assert "their_name" in page.text and "v1" in page.text
