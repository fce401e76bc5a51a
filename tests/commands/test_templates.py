"""The kits that `normlab init` writes."""

import sys
import zipfile
from pathlib import Path

import nbformat
from commands.support import grades, link_numpy, normlab, result, run, snapshot, write
from nbconvert.preprocessors import ExecutePreprocessor

from normlab import course
from normlab.release import own_copy


def test_the_blank_kit_goes_from_init_to_a_grade():
    normlab("init", "kit", "--template", "blank")
    assert len(snapshot(Path("kit"))) == 8
    normlab("verify", "--jobs", 1, cwd="kit")
    normlab("handout", "--out", "../homework", "--jobs", 1, cwd="kit")
    assert not Path("homework/data").exists()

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


def test_an_unknown_template_is_refused():
    assert "blank" in normlab("init", "kit", "--template", "blanc", code=2).stderr
    assert not Path("kit").exists()
