"""`grade` as a user runs it, with the real judge. tests/record has the rules of the record."""

import json
import os
import shutil
import threading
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
    normlab,
    on_a_terminal,
    result,
    snapshot,
    starting_with,
    table,
    write,
)

from normlab import cli, sandbox, verify
from normlab.classroom import replay
from normlab.course import Course
from normlab.errors import UserError
from normlab.record.opening import opened
from normlab.worker import seccomp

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
    return folder, on_a_terminal("grade", CLASS, "--out", OUT, "--jobs", "2", cwd=folder)


@pytest.fixture
def graded(first_run, tmp_path):
    """A copy of the graded class, in the current folder. Gives what that run showed."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    return first_run[1]


def secret():
    with opened(OUT) as record:
        return record.setting("secret")


def test_everyone_has_a_row_a_result_and_a_report(graded):
    scores = grades(OUT)
    assert 90 <= float(scores.pop("bob")) < 100
    assert scores == {"'=dee": "100", "ada": "100", "cy": "0", "eve": ""}
    header = list(table(OUT / "grades.csv")[0])
    assert header[:10] == ["student", "score", "max_score", *Course().parts]
    assert "momentum-swapped" in {check["mistake"] for check in result(OUT, "bob")["checks"]}
    for student in "ada", "bob", "cy", "=dee", "eve":
        nbformat.validate(nbformat.read(OUT / "students" / student / "report.ipynb", 4))


def test_a_terminal_gets_the_sandbox_a_progress_bar_and_who_needs_attention(graded):
    assert sandbox.choose(required=True).notice in graded
    assert "| 0/4 [" in graded
    assert "5 students: 5 graded now" in graded
    assert "eve: eve.zip cannot be unpacked" in graded
    assert result(OUT, "eve")["score"] is None


def test_the_seed_is_in_no_file_but_the_private_one(graded):
    seed = str(secret())
    assert len(seed) > 20 and seed not in graded
    assert not any(seed.encode() in data for data in snapshot(OUT).values())
    assert (OUT / "state.db").stat().st_mode & 0o077 == 0


def test_inputs_repeat_only_for_the_same_seed_and_the_same_work():
    def evidence(out, seed):
        normlab("grade", CLASS, "--out", out, "--seed", seed, "--part", "batchnorm_running")
        return result(Path(out), "bob")["checks"][0]["message"]

    write(CLASS, {"bob": SWAPPED})
    first = evidence("first", seed=1)
    os.utime(CLASS / "bob/layers.py", (1e9, 1e9))
    assert evidence("same", seed=1) == first != evidence("other", seed=2)


def test_a_rerun_grades_nobody_and_imports_nothing_heavy(graded):
    (CLASS / "eve.zip").unlink()  # What could not be read is tried again on every run.
    grade()
    before = snapshot(OUT / "students"), grades(OUT), secret()
    done = grade(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "0 graded now, 5 unchanged" in done.stdout
    assert "sqlite3" in imports(done)
    assert not imports(done) & {"jinja2", "nbformat", "nbconvert", "tqdm"}
    assert (snapshot(OUT / "students"), grades(OUT), secret()) == before


def test_a_rerun_grades_only_changed_work_and_each_attempt_can_be_replayed(graded):
    first = result(OUT, "bob")
    (CLASS / "eve.zip").unlink()
    resubmitted = edited(("import", "# again\nimport"), files=SWAPPED)
    write(CLASS, {"bob": resubmitted, "eve": RIGHT, "fay": STUBS})
    assert "3 graded now, 3 unchanged" in grade().stdout
    assert [grades(OUT)[student] for student in ("eve", "fay")] == ["100", "0"]
    second = result(OUT, "bob")
    assert second["score"] == first["score"] and second["checks"] != first["checks"]

    shutil.rmtree(CLASS)
    with opened(OUT) as record:
        for attempt, recorded in zip(record.attempts("bob"), (first, second), strict=True):
            again = replay.replay(record, "bob", attempt.id)
            assert json.loads(json.dumps(again.result.to_json())) == recorded
            assert again.same and not again.notes
        with pytest.raises(UserError, match="ran nothing of attempt 1: eve.zip cannot be"):
            replay.replay(record, "eve", record.attempts("eve")[0].id)
    printed = normlab("replay", OUT, "bob", "--attempt", 1, "--code").stdout
    assert "Every check came out as recorded" in printed and "def batchnorm_forward" in printed
    assert "# again" not in printed


def test_student_code_cannot_read_a_classmate_or_the_results(graded, tmp_path):
    targets = {"one": "class/bob/layers.py", "two": "out/state.db", "three": "out/grades.csv"}
    for student, path in targets.items():
        write(CLASS / student, starting_with(f"open({str(tmp_path / path)!r}, 'rb').close()"))
    grade()
    for student, path in targets.items():
        assert grades(OUT)[student] == "90"
        assert path in json.dumps(result(OUT, student))


def test_without_a_sandbox_grading_stops_until_told_otherwise(monkeypatch, capsys):
    write(CLASS, {"ada": RIGHT})
    monkeypatch.setattr(threading, "active_count", lambda: 2)  # The pool spawns, as on Windows.
    monkeypatch.setattr(seccomp, "available", lambda: False)
    monkeypatch.setattr(sandbox, "WASM_LIBRARIES", ["not_installed"])
    words = ["grade", "class", "--out", "out", "--part", "fc_net"]
    args = cli.parser().parse_args(words)
    with pytest.raises(UserError, match="which is not installed.*\\nOnly --no-sandbox"):
        args.run(args)
    assert not OUT.exists()
    args = cli.parser().parse_args([*words, "--no-sandbox"])
    assert args.run(args) and grades(OUT) == {"ada": "10"}
    assert sandbox.NONE.notice in capsys.readouterr().out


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
    proof.assert_called_once_with(Course().only(["lrn"]), 5, 3, ["lrn"])


def test_a_students_id_does_not_depend_on_the_locale(monkeypatch):
    write(CLASS, {"zoë": {"notes.txt": "nothing to run"}})
    grade()
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    grade()
    assert [row["student"] for row in table(OUT / "grades.csv")] == ["zoë"]
    assert os.listdir(OUT / "students") == ["zoë"]
