"""A kit from `normlab init` of 0.2.0 imports names that the engine has since moved."""

import shutil
import zipfile
from pathlib import Path

import pytest
from commands.support import KIT, RIGHT, append, course_of, grades, normlab, snapshot, write

from normlab.errors import UserError
from normlab.kit import Kit, upgrade
from normlab.release import gradescope, handout

MINE = """
from normlab import Part
from .family import LAYERNORM
from .forward import forward_checks
MINE = Part("mine", "My own part", 5, forward_checks(LAYERNORM))
"""


@pytest.fixture
def old(tmp_path):
    root = tmp_path / "kit"
    with zipfile.ZipFile(Path(__file__).with_name("checks-0.2.0.zip")) as archive:
        archive.extractall(root)
    for folder in KIT.assignment, KIT.solutions, KIT.notebooks:
        shutil.copytree(folder, root / folder.name)
    return root


def test_it_grades_with_its_authors_additions_and_stays_as_it_is(old, tmp_path):
    write(old / "checks", {"mine.py": MINE})
    append(old / "checks/__init__.py", "from .mine import MINE\nPARTS.append(MINE)\n")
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
    "name, text", [("modes.py", "# Mine.\n"), ("added.py", "from normlab.judge import source\n")]
)
def test_an_edited_file_that_imports_a_moved_name_is_named(old, name, text):
    (old / "checks" / name).touch()
    append(old / "checks" / name, text)
    with pytest.raises(UserError, match=rf"{name}, line \d+, .* `normlab init`"):
        assert Kit(old).parts


def test_a_kit_of_today_is_loaded_as_it_is():
    assert not any(upgrade.MOVED.search(path.read_text()) for path in KIT.check_files.values())
