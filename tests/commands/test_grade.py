import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pytest
from commands.support import (
    RIGHT,
    STUBS,
    SWAPPED,
    edited,
    grades,
    imports,
    link_numpy,
    normlab,
    on_a_terminal,
    result,
    snapshot,
    starting_with,
    table,
    verdicts,
    write,
)

from normlab import cli, kit
from normlab.catalogue import verify
from normlab.classroom import grade as grading
from normlab.classroom.store import opened
from normlab.course import Course

CLASS, OUT = Path("class"), Path("out")


def grade(*options, **how):
    return normlab("grade", CLASS, "--out", OUT, "--jobs", 1, *options, **how)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    cs231n = {"layers.py": RIGHT["layers.py"], "classifiers": {"fc_net.py": RIGHT["fc_net.py"]}}
    students = {
        "ada": {"assignment": RIGHT},
        "bob": SWAPPED,
        "cy": STUBS,
        "=dee": {"cs231n": cs231n},
        "eve.zip": "not a zip",
    }
    folder = write(tmp_path_factory.mktemp("graded"), {"class": students})
    return folder, grade("--jobs", 2, cwd=folder).stdout


@pytest.fixture
def graded(first_run, tmp_path):
    """A copy of the graded class, in the current folder. Gives what that run printed."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    return first_run[1]


def secret():
    with opened(OUT) as store:
        return store.settings()["secret"]


def test_everyone_has_a_row_a_result_and_a_report(graded):
    scores = grades(OUT)
    assert 90 <= float(scores.pop("bob")) < 100
    assert scores == {"'=dee": "100", "ada": "100", "cy": "0", "eve": ""}
    header = list(table(OUT / "grades.csv")[0])
    assert header[:10] == ["student", "score", "max_score", *Course().parts]
    assert "momentum-swapped" in {check["mistake"] for check in result(OUT, "bob")["checks"]}
    for student in "ada", "bob", "cy", "=dee", "eve":
        nbformat.validate(nbformat.read(OUT / "students" / student / "report.ipynb", 4))


def test_the_summary_says_who_needs_attention(graded):
    assert "5 students: 5 graded now" in graded
    assert "eve: eve.zip cannot be unpacked" in graded
    assert result(OUT, "eve")["score"] is None


def test_the_seed_is_in_no_file_but_the_private_one(graded):
    seed = str(secret()).encode()
    assert len(seed) > 20 and seed.decode() not in graded
    assert [name for name, data in snapshot(OUT).items() if seed in data] == ["state.db"]
    assert (OUT / "state.db").stat().st_mode & 0o077 == 0


def test_inputs_repeat_only_for_the_same_seed_and_the_same_work():
    def evidence(out, seed):
        normlab("grade", CLASS, "--out", out, "--seed", seed, "--part", "batchnorm_running")
        return result(Path(out), "bob")["checks"][0]["message"]

    write(CLASS, {"bob": SWAPPED})
    first = evidence("first", seed=1)
    assert evidence("same", seed=1) == first != evidence("other", seed=2)
    write(CLASS, {"bob": edited(("import", "# again\nimport"), files=SWAPPED)})
    assert evidence("first", seed=1) != first


def test_a_rerun_grades_nobody_and_imports_nothing_heavy(graded):
    before = snapshot(OUT / "students"), grades(OUT), secret()
    done = grade(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "0 graded now, 5 unchanged" in done.stdout
    assert "sqlite3" in imports(done)
    assert not imports(done) & {"numpy", "nbformat", "nbconvert"}
    assert (snapshot(OUT / "students"), grades(OUT), secret()) == before


def test_a_rerun_grades_only_new_and_changed_work(graded):
    (CLASS / "eve.zip").unlink()
    write(CLASS, {"bob": RIGHT, "eve": RIGHT, "fay": STUBS})
    assert "3 graded now, 3 unchanged" in grade().stdout
    assert [grades(OUT)[student] for student in ("bob", "eve", "fay")] == ["100", "100", "0"]
    assert "Graded: **6**" in (OUT / "class_report.ipynb").read_text()


def test_a_changed_course_file_regrades_and_is_remembered(graded):
    write(Path("elsewhere"), {"hw.toml": "[parts]\nfc_net = 40"})
    assert "5 graded now" in grade("--course", "elsewhere/hw.toml").stdout
    assert "0 graded now" in grade().stdout
    assert grades(OUT)["bob"] == grades(OUT, "max_score")["bob"] == "40"
    Path("elsewhere/hw.toml").unlink()
    assert "hw.toml, which is gone" in grade(code=2).stderr


def test_a_copied_course_folder_follows_its_own_course_file():
    write(Path("old"), {"class": {"ada": RIGHT}, "course.toml": "[parts]\nfc_net = 40"})
    grade(cwd="old")
    write(shutil.copytree("old", Path("new")), {"course.toml": "[parts]\nfc_net = 50"})
    grade(cwd="new")
    assert grades("new" / OUT) == {"ada": "50"}


def test_a_changed_grader_regrades(graded, monkeypatch, capsys):
    solutions = shutil.copytree(kit.SOLUTIONS, Path("solutions"))
    with (solutions / "layers.py").open("a") as file:
        file.write("# mended\n")
    assert grading.grade(CLASS, OUT, grading.Options())
    assert "0 graded now" in capsys.readouterr().out
    monkeypatch.setattr(kit, "SOLUTIONS", solutions)
    assert grading.grade(CLASS, OUT, grading.Options())
    assert "5 graded now" in capsys.readouterr().out


def test_a_download_of_latecomers_adds_to_the_class(graded):
    shutil.rmtree(CLASS)
    write(CLASS, {"fay": RIGHT})
    assert "Kept from an earlier download" in grade().stdout
    assert len(grades(OUT)) == 6
    shutil.rmtree(OUT / "students" / "cy")
    grade("--part", "fc_net")
    assert grades(OUT) == {"'=dee": "10", "ada": "10", "bob": "10", "eve": "", "fay": "10"}


def test_an_edited_result_or_a_lost_report_is_made_again(graded):
    before = verdicts(OUT)
    (OUT / "students/cy/result.json").write_text(json.dumps(result(OUT, "ada")))
    (OUT / "students/bob/report.ipynb").unlink()
    assert "1 graded now" in grade().stdout
    assert verdicts(OUT) == before
    assert (OUT / "students/bob/report.ipynb").exists()


def test_manual_points_count_and_outlive_a_regrade(graded):
    typed = "student;adjustment;override;comment\r\nada;-2,5;;late\r\neve;;60;by hand\r\n"
    (OUT / "manual.csv").write_bytes(typed.encode("utf-8-sig"))
    assert "need your attention" not in grade("--seed", 1).stdout
    assert [grades(OUT, "total")[student] for student in ("ada", "eve")] == ["97.5", "60"]
    assert (OUT / "manual.csv").read_bytes().startswith(typed.encode("utf-8-sig"))


def test_an_unknown_student_in_manual_points_is_an_error(graded):
    (OUT / "manual.csv").write_text("student,adjustment\nadda,5\n")
    assert "'adda'. The nearest is 'ada'" in grade(code=2).stderr


def test_html_is_remembered_so_that_no_page_goes_stale(graded):
    assert "0 graded now" in grade("--html").stdout
    assert "Score: 100/100" in (OUT / "students/ada/report.html").read_text()
    write(CLASS, {"cy": RIGHT})
    grade()
    assert "Score: 100/100" in (OUT / "students/cy/report.html").read_text()
    assert "What to reteach" in (OUT / "class_report.html").read_text()


def test_student_code_cannot_read_a_classmate_or_the_results(graded, tmp_path):
    targets = {"one": "class/bob/layers.py", "two": "out/state.db", "three": "out/grades.csv"}
    for student, path in targets.items():
        write(CLASS / student, starting_with(f"open({str(tmp_path / path)!r}, 'rb').close()"))
    grade()
    for student in targets:
        assert grades(OUT)[student] == "90"
        assert "PermissionError" in json.dumps(result(OUT, student))


def test_without_a_sandbox_grading_stops_until_told_otherwise():
    write(Path(), {"class": {"ada": RIGHT}, "old": {"landlock.py": "raise OSError('too old')"}})
    env = link_numpy(Path("old"))
    error = grade(env=env, code=2).stderr
    assert "too old" in error and "--no-sandbox" in error
    assert not (OUT / "students").exists()
    grade("--no-sandbox", env=env)
    assert grades(OUT) == {"ada": "100"}


def test_folders_that_are_not_its_own_are_left_alone():
    write(Path(), {"class": {"ada": RIGHT}, "out": {"grades.csv": "mine"}})
    assert "Choose another --out" in grade(code=2).stderr
    assert snapshot(OUT) == {"grades.csv": b"mine"}
    for out in "class", "class/out", "class/ada/out":
        assert "Put it outside" in normlab("grade", CLASS, "--out", out, code=2).stderr


def test_two_runs_never_share_a_folder(graded):
    with opened(OUT):
        assert "another normlab command is using out" in grade(code=2).stderr


def test_a_state_from_another_version_or_a_damaged_one_is_refused(graded):
    with closing(sqlite3.connect(OUT / "state.db")) as db:
        db.execute("PRAGMA user_version = 2")
    assert "another version" in grade(code=2).stderr
    (OUT / "state.db").write_text("damaged" * 100)
    error = grade(code=2).stderr
    assert "state.db is damaged" in error and "manual.csv" in error


def test_a_terminal_gets_a_progress_bar():
    write(CLASS, {"ada": RIGHT, "bob": STUBS})
    assert "| 0/2 [" in on_a_terminal("grade", CLASS, "--out", OUT)


def test_the_demo_names_a_report_with_a_diagnosis():
    report = Path(normlab("demo", "--out", "demo").stdout.splitlines()[-1].strip())
    assert "known mistake" in report.read_text(encoding="utf-8")
    assert " 0 graded now" in normlab("demo", "--out", "demo").stdout


def test_the_demo_keeps_out_of_a_real_class():
    write(CLASS, {"ada": RIGHT})
    assert "not the demo's" in normlab("demo", "--out", ".", code=2).stderr
    assert os.listdir(CLASS) == ["ada"]


@pytest.mark.parametrize("proved", [True, False])
def test_verify_gets_its_options_and_gives_its_verdict(monkeypatch, proved):
    """The proof itself takes minutes, and has tests of its own."""
    monkeypatch.setattr(verify, "run", proof := Mock(return_value=proved))
    args = cli.parser().parse_args(["verify", "--part", "lrn", "--seeds", "5", "--jobs", "3"])
    assert args.run(args) is proved
    proof.assert_called_once_with(Course({"lrn": 10}), 5, 3, ["lrn"])
