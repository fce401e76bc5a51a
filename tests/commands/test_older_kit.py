"""A kit from `normlab init` of 0.2.0 imports names that the engine has since moved."""

import re
import shutil
import zipfile
from pathlib import Path

import pytest
from commands.support import KIT, RIGHT, append, course_of, grades, normlab, snapshot, write

from normlab.errors import UserError
from normlab.kit import Kit, upgrade
from normlab.record.opening import opened
from normlab.record.setup import require_same_course
from normlab.release import gradescope, handout
from normlab.release.soundness import require_sound

MINE = """
from normlab import Part
from .family import LAYERNORM
from .forward import forward_checks
MINE = Part("mine", "My own part", 5, forward_checks(LAYERNORM))
"""


def old_kit(root):
    with zipfile.ZipFile(Path(__file__).with_name("checks-0.2.0.zip")) as archive:
        archive.extractall(root)
    for folder in KIT.assignment, KIT.solutions, KIT.notebooks:
        shutil.copytree(folder, root / folder.name)
    return root


def add_my_part(kit):
    write(kit / "checks", {"mine.py": MINE})
    append(kit / "checks/__init__.py", "from .mine import MINE\nPARTS.append(MINE)\n")


@pytest.fixture
def old(tmp_path):
    return old_kit(tmp_path / "kit")


@pytest.fixture(scope="module")
def with_graded_class(tmp_path_factory):
    """An old kit with a part of its author's, and a class that was graded into its out/."""
    kit = old_kit(tmp_path_factory.mktemp("old") / "kit")
    add_my_part(kit)
    write(kit, {"course.toml": "kit = '.'\n[parts]\nmine = 5\n", "class": {"ada": RIGHT}})
    normlab("grade", "class", "--out", "out", cwd=kit)
    return kit


def test_it_grades_with_its_authors_additions_and_stays_as_it_is(old, tmp_path):
    add_my_part(old)
    for path in old.glob("checks/*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write(old, {"course.toml": "kit = '.'\n[parts]\nmine = 5\nbatchnorm_forward = 10\n"})
    before = snapshot(old / "checks")
    normlab("grade", write(tmp_path / "class", {"ada": RIGHT}), "--out", "out", cwd=old)
    assert grades(old / "out") == {"ada": "15"}
    assert before.items() <= snapshot(old / "checks").items()


def test_its_releases_carry_todays_files(old, tmp_path):
    course = course_of(old)
    gradescope.write(tmp_path / "hosted.zip", course, seed=0)
    with zipfile.ZipFile(tmp_path / "hosted.zip") as archive:
        hosted = {name: archive.read(name) for name in archive.namelist()}
    for files in hosted, handout.kit_files(course):
        for name, path in KIT.check_files.items():
            assert files[f"checks/{name}"] == path.read_bytes()


@pytest.mark.parametrize(
    "name, text, step",
    [
        ("modes.py", "# Mine.\n", "Copy .*modes.py over it"),
        ("mine.py", "from normlab.checks.function import outputs\n", "from `normlab` itself"),
        ("__init__.py", "from normlab.parts import Part\n", "from `normlab` itself"),
    ],
)
def test_an_outdated_file_stops_grading_and_graded_folders_still_open(
    with_graded_class, name, text, step
):
    old = shutil.copytree(with_graded_class, Path("kit").resolve())
    append(old / "checks" / name, text)
    for command in "grade class --out out", "grade class --out new", "handout --out hw", "verify":
        message = normlab(*command.split(), cwd=old, code=2).stderr
        assert re.search(rf"{name}, line \d+, .*{step}", message)
    assert not (old / "new").exists()
    assert "5" in normlab("history", "out", "ada", cwd=old).stdout
    with opened(old / "out") as record:
        require_same_course(record)
        assert record.course.kit.parts["mine"].title == "My own part"
    assert grades(old / "out") == {"ada": "5"}


def test_an_outdated_file_that_cannot_be_loaded_is_named(old):
    append(old / "checks/__init__.py", "from normlab.judge.source import gone\n")
    with pytest.raises(UserError, match=r"__init__.py, line \d+, .* from `normlab` itself"):
        assert Kit(old).parts


def test_the_upgrade_step_works(old):
    append(old / "checks/modes.py", "# Mine.\n")
    shutil.copy(KIT.checks / "modes.py", old / "checks")
    require_sound(course_of(old), ["batchnorm_running"])


def test_a_kit_of_today_is_loaded_as_it_is():
    assert not any(upgrade.MOVED.search(path.read_text()) for path in KIT.check_files.values())


@pytest.mark.parametrize(
    "line",
    [
        "from normlab import course, selfcheck",
        "from normlab.reports.text import LABELS, explanation, paragraphs, verdict",
        "from normlab.result import Result",
        "from normlab.locate.steps import Step",
        "from normlab.catalogue import Convention, Edit, Mistake, Style",
        "from normlab.catalogue import after, before, instead, returns, step",
    ],
)
def test_the_imports_of_its_other_folders_still_work(line):
    """`init` of 0.2.0 copied these lines into assignment/, notebooks/ and solutions/mistakes/."""
    namespace = {}
    exec(line, namespace)
    assert set(line.partition(" import ")[2].split(", ")) <= namespace.keys()
