"""The real setup.sh and run_autograder, as root, in a local copy of Gradescope's layout."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from commands.support import (
    RIGHT,
    STUBS,
    SWAPPED,
    normlab,
    result,
    run,
    shared_folder,
    shared_python,
    starting_with,
    write,
)

COURSE = "[parts]\nbatchnorm_running = 20\nbatchnorm_backward_alt = 10\nfc_net_batchnorm = 12.5"
SEED = 20_260_301


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("gradescope"), {"course.toml": COURSE})
    printed = normlab("gradescope", "--out", "autograder.zip", "--seed", SEED, cwd=folder).stdout
    assert "Autograder Points to 42.5" in printed and "768 MB" in printed
    return folder / "autograder.zip"


@pytest.fixture(scope="module")
def image(archive):
    """Set up as Gradescope would, on a kernel without Landlock."""
    if os.geteuid():
        pytest.skip("Gradescope runs as root")
    with shared_folder() as top:
        root = top / "autograder"
        shutil.unpack_archive(archive, root / "source")
        (write(top / "bin", {}) / "python3").symlink_to(shared_python())
        env = os.environ | {"PATH": f"{top / 'bin'}:{os.environ['PATH']}"}
        run("bash", root / "source/setup.sh", env=env)
        run(root / "venv/bin/python", "-m", "pip", "uninstall", "--yes", "landlock")
        shutil.copy(root / "source/run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        write(root, {"submission_metadata.json": "{}"})
        yield root


def submit(image, files, code=0):
    for name in "submission", "results":
        shutil.rmtree(image / name, ignore_errors=True)
    write(image, {"submission": files, "results": {}})
    run(image / "run_autograder", cwd=image, code=code)
    return json.loads((image / "results/results.json").read_bytes())


def test_the_scripts_are_at_the_root_and_executable(archive):
    with zipfile.ZipFile(archive) as opened:
        for name in "setup.sh", "run_autograder":
            assert opened.getinfo(name).external_attr >> 16 & 0o111
            assert opened.read(name).startswith(b"#!/usr/bin/env bash\n")


def test_it_gives_the_scores_and_diagnoses_of_grade(image):
    students = {"ada": {"hw2": {"assignment": RIGHT}}, "bob": SWAPPED, "cy": STUBS}
    write(Path(), {"class": students, "course.toml": COURSE})
    normlab("grade", "class", "--out", "out", "--seed", SEED)
    assert [result(Path("out"), name)["score"] for name in ("ada", "cy")] == [42.5, 0]
    for name, files in students.items():
        hosted, local = submit(image, files), result(Path("out"), name)
        assert hosted["score"] == local["score"]
        for test, check in zip(hosted["tests"], local["checks"], strict=True):
            assert (test["score"], test["max_score"]) == (check["score"], check["max_score"])
            assert test["extra_data"]["mistake"] == check["mistake"]
        assert str(SEED) not in json.dumps(hosted)


@pytest.mark.parametrize(
    "attempt",
    [
        "open('{}/source/normlab/solutions/layers.py')",
        "open('{}/source/secret.json')",
        "open('{}/submission_metadata.json')",
        "open('{}/results/results.json', 'w')",
        "open('{}/venv/pyvenv.cfg', 'a')",
        "__import__('socket').socket()",
    ],
)
def test_student_code_is_confined_without_landlock(image, attempt):
    hosted = submit(image, starting_with(attempt.format(image)))
    assert hosted["score"] == 32.5
    assert "PermissionError" in json.dumps(hosted)


def test_a_huge_allocation_fails_only_its_own_checks(image):
    hosted = submit(image, starting_with("hoard = [np.ones(10**6) for _ in range(96)]"))
    assert hosted["score"] == 32.5


def test_an_upload_without_code_is_told_so(image):
    hosted = submit(image, {"essay.pdf": ""})
    assert hosted["score"] == 0
    assert "There is no layers.py" in hosted["output"] and "Submit again" in hosted["output"]


def test_a_grader_that_cannot_start_still_leaves_a_result(image):
    python = (image / "venv/bin/python").rename(image / "python")
    try:
        hosted = submit(image, RIGHT, code=127)
    finally:
        python.rename(image / "venv/bin/python")
    assert hosted["score"] == 0 and "not your grade" in hosted["output"]
