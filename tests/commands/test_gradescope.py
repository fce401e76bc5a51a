"""The real setup.sh and run_autograder, in a local copy of Gradescope's layout."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from commands.support import KIT, RIGHT, STUBS, SWAPPED, normlab, run, starting_with, write

from normlab import catalogue, course
from normlab.judge import Judge
from normlab.release import gradescope
from normlab.submission import Submission

COURSE = "[parts]\nbatchnorm_running = 20\nbatchnorm_backward_alt = 10\nfc_net_batchnorm = 12.5"
SEED = 20_260_301
BASH = shutil.which("bash")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("gradescope"), {"course.toml": COURSE})
    printed = normlab("gradescope", "--out", "autograder.zip", "--seed", SEED, cwd=folder).stdout
    assert "Autograder Points to 42.5" in printed and "768 MB" in printed
    return folder / "autograder.zip"


def unpack(archive, root):
    shutil.unpack_archive(archive, root / "source")
    for script in "setup.sh", "run_autograder":
        Path(shutil.copy(root / "source" / script, root)).chmod(0o755)
    return root


@pytest.fixture(scope="module")
def image(archive, tmp_path_factory):
    """Set up from a copy of the script, run where it lies. It installs numpy and nothing else."""
    root = unpack(archive, tmp_path_factory.mktemp("autograder"))
    path = f"{os.path.dirname(os.path.realpath(sys.executable))}:{os.environ['PATH']}"
    run("./setup.sh", cwd=root, env=os.environ | {"PATH": path})
    return root


def submit(image, files, code=0):
    for name in "submission", "results":
        shutil.rmtree(image / name, ignore_errors=True)
    write(image, {"submission": files, "results": {}})
    run(image / "run_autograder", cwd=image, code=code)
    return json.loads((image / "results/results.json").read_bytes())


def with_programs(**scripts):
    """An environment whose only programs are dirname and these shell scripts."""
    folder = write(Path("bin").resolve(), {k: f"#!/bin/sh\n{v}\n" for k, v in scripts.items()})
    for program in folder.iterdir():
        program.chmod(0o755)
    (folder / "dirname").symlink_to(shutil.which("dirname"))
    return {"PATH": str(folder)}


def test_the_scripts_are_at_the_root_and_executable(archive):
    with zipfile.ZipFile(archive) as opened:
        for name in "setup.sh", "run_autograder":
            assert opened.getinfo(name).external_attr >> 16 & 0o111
            assert opened.read(name).startswith(b"#!/usr/bin/env bash\n")


@pytest.mark.parametrize(
    "folder, script",
    [
        ("autograder", "source/setup.sh"),
        ("autograder/source", "setup.sh"),
        (".", "autograder/source/setup.sh"),
        (".", "autograder/setup.sh"),
    ],
)
def test_setup_finds_its_place_from_any_folder(archive, folder, script):
    root = unpack(archive, Path("autograder").resolve())
    stops_at_the_venv = '[ "$2" != venv ] || { pwd; exit 7; }'
    env = with_programs(**{"python3": "exit 1", "python3.11": stops_at_the_venv})
    assert run(BASH, script, cwd=folder, env=env, code=7).stdout == f"{root}\n"


def test_an_image_that_is_too_old_is_told_of_one_that_works(archive):
    root = unpack(archive, Path("autograder"))
    done = run(BASH, "setup.sh", cwd=root, env=with_programs(python3="exit 1"), code=1)
    assert "Python 3.10 or newer" in done.stderr and "Ubuntu 22.04" in done.stderr


def test_it_gives_the_scores_and_diagnoses_of_grade(image, archive):
    with Judge(course.load(archive.with_name("course.toml"))) as judge:
        for files, score in (RIGHT, 42.5), (SWAPPED, None), (STUBS, 0):
            hosted = submit(image, {"hw2": {"assignment": files}})
            local = judge.grade(Submission(files), "student", SEED)
            assert hosted["score"] == local.score
            assert local.score == score or local.checks[0].mistake == "momentum-swapped"
            for test, check in zip(hosted["tests"], local.checks, strict=True):
                assert (test["score"], test["max_score"]) == (check.score, check.max_score)
                assert test["extra_data"]["mistake"] == check.mistake
            assert str(SEED) not in json.dumps(hosted)


@pytest.mark.parametrize(
    "attempt",
    [
        "open('{}/source/solutions/layers.py')",
        "open('{}/source/secret.json')",
        "open('{}/results/results.json', 'w')",
    ],
)
def test_student_code_is_confined(image, attempt):
    hosted = submit(image, starting_with(attempt.format(image)))
    assert hosted["score"] == 32.5
    assert "PermissionError" in json.dumps(hosted)


def test_a_huge_allocation_fails_only_its_own_checks(image):
    assert submit(image, starting_with("np.empty(70 * 10**6)"))["score"] == 32.5


def test_an_upload_without_code_is_told_so(image):
    hosted = submit(image, {"essay.pdf": ""})
    assert hosted["score"] == 0
    assert "layers.py" in hosted["output"] and "Submit again" in hosted["output"]


def test_a_grader_that_cannot_start_still_leaves_a_result(archive):
    hosted = submit(unpack(archive, Path("autograder").resolve()), RIGHT, code=127)
    assert hosted["score"] == 0 and "not your grade" in hosted["output"]


def test_the_zip_follows_the_courses_own_kit_and_hides_results_if_asked(image):
    kit = shutil.copytree(KIT.root / "examples/class_style", Path("kit"))
    write(kit, {"course.toml": 'kit = "."\n[gradescope]\nhide_results = true'})
    chosen = course.load(kit / "course.toml")
    gradescope.write(Path("own.zip"), chosen, SEED)
    root = unpack("own.zip", Path("autograder").resolve())
    (root / "venv").symlink_to(image / "venv")

    known = catalogue.load(chosen.kit.root)
    right = submit(root, {"batchnorm.py": known.reference["batchnorm.py"]})
    assert right["score"] == chosen.max_score and right["visibility"] == "after_due_date"
    name, form = next(item for item in known.forms.items() if item[1].change.kind == "mistake")
    wrong = submit(root, {"batchnorm.py": known.sources(name)["batchnorm.py"]})
    assert form.change.id in {test["extra_data"]["mistake"] for test in wrong["tests"]}
