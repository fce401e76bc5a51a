"""The kits that `normlab init` writes."""

import shutil
import sys
import zipfile
from pathlib import Path

import nbformat
from commands.support import (
    KIT,
    RIGHT,
    append,
    grades,
    link_numpy,
    normlab,
    result,
    run,
    snapshot,
    write,
)
from nbconvert.preprocessors import ExecutePreprocessor

from normlab import course
from normlab.classroom.versions import grader_digest
from normlab.kit import Kit
from normlab.release import own_copy

EDIT = """
from dataclasses import replace
PARTS = [replace(part, title="My LRN") if part.name == "lrn" else part for part in PARTS]
"""


def test_the_blank_kit_goes_from_init_to_a_grade():
    normlab("init", "kit", "--template", "blank")
    assert len(snapshot(Path("kit"))) == 9
    normlab("verify", "--jobs", 1, cwd="kit")
    normlab("handout", "--out", "../homework", "--jobs", 1, cwd="kit")
    assert not Path("homework/data").exists() and not Path("homework/normlab/builtin").exists()

    right = Path("kit/solutions/functions.py").read_text(encoding="utf-8")
    write(Path("homework/assignment"), {"functions.py": right.replace("np.sqrt", "")})
    student = [sys.executable, "-S", "-m", "normlab"]
    there = {"cwd": "homework", "env": link_numpy(Path("libraries"))}
    assert "divided by their variance" in run(*student, "check", code=1, **there).stdout
    lesson = nbformat.read("homework/notebooks/lesson.ipynb", as_version=4)
    ExecutePreprocessor().preprocess(lesson, {"metadata": {"path": "homework/notebooks"}})
    assert "divided by their variance" in nbformat.writes(lesson)
    run(*student, "pack", **there)

    write(Path("class"), {"ada": {"functions.py": right}})
    Path("homework/submission.zip").rename("class/bob.zip")
    normlab("grade", "../class", "--out", "../graded", "--jobs", 1, cwd="kit")
    assert grades(Path("graded")) == {"ada": "10", "bob": "0"}
    assert result(Path("graded"), "bob")["checks"][0]["mistake"] == "root-omitted"

    normlab("gradescope", "--out", "../autograder.zip", cwd="kit")
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("source")
    assert "10/10" in normlab("check", "../class/ada", cwd="source").stdout


def test_the_default_template_has_the_default_course():
    own_copy.write(Path("kit"))
    mine, default = course.load(Path("kit/course.toml")), course.Course()
    assert (mine.title, mine.parts) == (default.title, default.parts)
    assert list(mine.kit.parts) == list(default.kit.parts)
    assert list(mine.kit.check_files) == ["__init__.py"]


def test_imported_parts_can_be_edited_and_go_into_both_releases(own_kit):
    append(own_kit / "checks/__init__.py", EDIT)
    write(own_kit, {"course.toml": "kit = '.'\n[parts]\nlrn = 7\nothers = 'left out'"})
    normlab("handout", "--out", "../homework", "--jobs", 1, cwd=own_kit)
    normlab("gradescope", "--out", "../autograder.zip", cwd=own_kit)
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("source")
    numpy_only = link_numpy(Path("libraries"))
    for release in "homework", "source":
        write(Path(release, "assignment"), RIGHT)
        command = sys.executable, "-S", "-m", "normlab", "check", "assignment"
        shown = run(*command, cwd=release, env=numpy_only).stdout
        assert "7/7" in shown and "My LRN" in shown


def test_a_fix_to_the_imported_checks_grades_a_class_again(own_kit, monkeypatch):
    copy = Kit(shutil.copytree(KIT.checks, Path("newer/checks")).resolve().parent)
    mine = course.load(own_kit / "course.toml")
    monkeypatch.setattr("normlab.kit.builtin", lambda: copy)
    before = grader_digest(mine)
    append(copy.checks / "modes.py", "FIXED = True\n")
    assert grader_digest(mine) != before


def test_an_unknown_template_is_refused():
    assert "blank" in normlab("init", "kit", "--template", "blanc", code=2).stderr
    assert not Path("kit").exists()
