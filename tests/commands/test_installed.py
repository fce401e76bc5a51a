"""The kit as an instructor gets it: installed outside the checkout. These tests run pip."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from commands.support import (
    NOBODY,
    RIGHT,
    SWAPPED,
    grades,
    result,
    run,
    shared_folder,
    shared_python,
    starting_with,
    table,
    write,
)

from normlab import kit

COURSE = """
[parts]
batchnorm_forward = 30
batchnorm_running = 20
batchnorm_backward = 40

[questions]
hidden_bias = 10
"""
CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW2 (310)
    Points Possible,,,,,100.00
"Quill, Ada",41,9001,aquill,Lab A,
"Reed, Bob",42,9002,breed,Lab A,
"Stone, Cy",43,9003,cstone,Lab B,
"""


@pytest.fixture(scope="module")
def top():
    with shared_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def source(top):
    """A copy of the project, so that building leaves nothing in the checkout."""
    folders = kit.PACKAGE, kit.ASSIGNMENT, kit.DATA, kit.NOTEBOOKS, kit.SOLUTIONS
    for folder in folders:
        ignore = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(folder, top / "source" / folder.name, ignore=ignore)
    for name in "setup.cfg", "pyproject.toml", "README.md":
        shutil.copy(kit.ROOT / name, top / "source")
    run("git", "init", "-q", cwd=top / "source")
    run("git", "add", ".", cwd=top / "source")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.edu"]
    run("git", *author, "commit", "-q", "--no-gpg-sign", "-m", "Copy", cwd=top / "source")
    return top / "source"


def environment(folder, *install):
    """A new virtual environment. Gives its bin folder."""
    run(shared_python(), "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--no-compile", *install)
    return folder / "bin"


def site_packages(scripts):
    (folder,) = scripts.parent.glob("lib/*/site-packages")
    return folder


@pytest.fixture(scope="module")
def wheel(top, source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", top, source)
    return next(top.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheel(top, wheel):
    return environment(top / "from-wheel", wheel)


@pytest.fixture(scope="module")
def from_git(top, source, from_wheel):
    """It borrows the other environment's libraries, but has a normlab of its own."""
    scripts = environment(top / "from-git", "--no-deps", f"git+{source.as_uri()}")
    write(site_packages(scripts), {"libraries.pth": str(site_packages(from_wheel))})
    return scripts


def test_the_wheel_adds_one_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"normlab"}


def test_a_whole_term(from_wheel, top):
    normlab = from_wheel / "normlab"
    write(Path(), {"course.toml": COURSE, "export.csv": CANVAS_EXPORT})
    run(normlab, "handout", "--out", "hw2")
    students_python = environment(top / "student", "numpy") / "python"

    def hand_in(name, files, answer):
        folder = Path(name, "hw2")
        shutil.unpack_archive("hw2.zip", name)
        write(folder / "assignment", files)
        lesson = nbformat.read(path := folder / "notebooks/1_batchnorm.ipynb", 4)
        for cell in lesson.cells:
            if cell.metadata.get("normlab") == {"answer": "hidden_bias"}:
                cell.source = cell.source.replace("*write here*", answer)
        nbformat.write(lesson, path)
        own = [students_python, "-m", "normlab"]
        checked = run(*own, "check", "--json", cwd=folder, code=int(files != RIGHT))
        run(*own, "pack", cwd=folder)
        return json.loads(checked.stdout), (folder / "submission.zip").read_bytes()

    def download_and_grade(uploads):
        with zipfile.ZipFile("submissions.zip", "w") as archive:
            for name, data in uploads.items():
                archive.writestr(name, data)
        return run(normlab, "grade", "submissions.zip", "--out", "graded", "--html").stdout

    out = Path("graded")
    _, adas = hand_in("ada", RIGHT, "The mean takes it away.")
    bobs_check, bobs = hand_in("bob", SWAPPED, "It is <b>too</b> small.")
    assert "momentum-swapped" in {check["mistake"] for check in bobs_check["checks"]}
    uploads = {"quillada_41_7001_submission.zip": adas}
    download_and_grade(uploads | {"reedbob_42_7002_submission.zip": bobs})
    assert grades(out) == {"quillada_41": "90", "reedbob_42": str(bobs_check["score"])}
    assert "known mistake" in (out / "students/reedbob_42/report.html").read_text("utf-8")
    assert "The mean takes it away." in (out / "answers.html").read_text("utf-8")

    marks = "student,hidden_bias,adjustment\nquillada_41,10,\nreedbob_42,2.5,-5\n"
    write(out, {"manual.csv": marks})
    _, mended = hand_in("bob-again", RIGHT, "It is too small.")
    printed = download_and_grade(uploads | {"reedbob_LATE_42_7003_submission-1.zip": mended})
    assert "1 graded now, 1 unchanged" in printed
    assert grades(out, "late") == {"quillada_41": "", "reedbob_42": "late"}

    printed = run(normlab, "gradebook", out, "export.csv", "--out", "upload.csv").stdout
    upload = {row["ID"]: row["HW2 (310)"] for row in table(Path("upload.csv")) if row["ID"]}
    assert upload == {"41": "100", "42": "87.5"}
    assert "Stone, Cy" in printed


def test_a_git_install_makes_both_releases(from_git):
    run(from_git / "normlab", "handout", "--out", "hw2")
    write(Path("hw2/assignment"), RIGHT)
    assert "100/100" in run(from_git / "python", "-m", "normlab", "check", cwd="hw2").stdout
    assert Path("hw2/data/fashion_subset.npz").is_file()
    assert not Path("hw2/normlab/solutions").exists()

    run(from_git / "normlab", "gradescope", "--out", "autograder.zip")
    with zipfile.ZipFile("autograder.zip") as archive:
        assert archive.read("normlab/solutions/layers.py").decode() == RIGHT["layers.py"]
        assert archive.read("requirements.txt").startswith(b"numpy")


@pytest.mark.parametrize("user", ["current", "ordinary"])
@pytest.mark.parametrize("install", ["from_wheel", "from_git"])
def test_it_grades_and_keeps_the_installed_reference_from_students(request, top, install, user):
    if user == "ordinary" and os.geteuid():
        pytest.skip("the current user is an ordinary one")
    scripts = request.getfixturevalue(install)
    package = site_packages(scripts) / "normlab"
    run(scripts / "python", "-m", "compileall", "-q", package)
    private = [
        package / "solutions/layers.py",
        next(package.glob("solutions/__pycache__/layers.*.pyc")),
        package / "catalogue/alternatives.py",
    ]
    assert all(path.is_file() for path in private)
    students = {f"reads-{n}": starting_with(f"open('{path}')") for n, path in enumerate(private)}
    folder = write(top / f"{install}-{user}", {"class": students | {"ada": RIGHT}})
    folder.chmod(0o777)

    how = NOBODY | {"env": {"HOME": str(folder)}} if user == "ordinary" else {}
    run(scripts / "normlab", "grade", "class", "--out", "out", "--jobs", 1, cwd=folder, **how)
    assert grades(folder / "out") == dict.fromkeys(students, "90") | {"ada": "100"}
    for student in students:
        assert "PermissionError" in json.dumps(result(folder / "out", student))
    assert (folder / "out").stat().st_uid == how.get("user", os.geteuid())
