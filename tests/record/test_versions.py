"""Only what can change a result has a class graded again."""

import ast
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from record.term import OUT, folder, grade, work

from normlab import edition, kit
from normlab.classroom import grade as grading
from normlab.classroom import versions
from normlab.kit import Kit
from normlab.reports.student import Reports


@pytest.fixture
def course(monkeypatch):
    """On copies of the engine and the kit."""
    shutil.copytree(edition.PACKAGE, "engine", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(edition, "PACKAGE", Path("engine").resolve())
    for name in "assignment", "checks", "solutions", "notebooks":
        shutil.copytree(kit.builtin().root / name, Path("kit", name))
    return Mock(kit=Kit(Path("kit").resolve()))


@pytest.mark.parametrize(
    "path, old, new, regrades",
    [
        ("engine/result.py", "FORMAT = 1\n", "# It's so.\n\nFORMAT = 1  # and so\n\n", False),
        ("engine/result.py", "Round to hundredths", "Round off", False),
        ("engine/result.py", "The record of one", "All about one", False),
        ("engine/reports/text.py", "PASS", "OK", False),
        ("engine/marking/app.py", "import", "import  ", False),
        ("engine/cli.py", "Stopped.", "Halted.", False),
        ("kit/checks/starters.py", "import re", "# More.\nimport re", False),
        ("kit/notebooks/1_batchnorm.ipynb", "the", "a", False),
        ("engine/result.py", "round(value, 2)", "round(value, 1)", True),
        ("engine/new.py", "", "x = 1", True),
        ("engine/classroom/new.py", "", "x = 1", True),
        ("kit/checks/starters.py", '"""Every', '"""Each', True),
        ("kit/checks/starters.py", "[^#", "[^#!", True),
        ("kit/checks/table.npz", "", "1", True),
        ("kit/solutions/layers.py", "# END SOLUTION", "", True),
    ],
)
def test_what_changes_the_graders_digest(course, path, old, new, regrades):
    before = versions.grader_digest(course)
    text = Path(path).read_text() if old else ""
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
    assert (versions.grader_digest(course) != before) == regrades


def test_the_title_of_one_of_the_engines_checks_counts(course):
    before = versions.grader_digest(course)
    course.kit.parts["relu"] = Mock(checks=[Mock(title="another")])
    assert versions.grader_digest(course) != before


def test_nothing_is_left_out_of_the_engine_but_comments_and_docstrings():
    for path in edition.PACKAGE.rglob("*.py"):
        text = versions.without_comments(path)
        tree = ast.parse(path.read_text(encoding="utf-8"))
        assert ast.dump(ast.parse(text)) == ast.dump(tree), path
        holders = ast.Module | ast.ClassDef | ast.FunctionDef
        count = sum(isinstance(n, holders) and bool(ast.get_docstring(n)) for n in ast.walk(tree))
        assert len(versions.DOCSTRING.findall(text)) <= count, path


def test_a_new_look_is_rendered_again_with_nobody_regraded(course, monkeypatch):
    monkeypatch.setattr(grading, "grader_digest", versions.grader_digest)
    monkeypatch.setattr(grading, "files_digest", versions.files_digest)
    grade(folder(ada=work()))
    monkeypatch.setattr(Reports, "files", lambda *_: {"report.ipynb": b"new"})
    report = OUT / "students/ada/report.ipynb"
    grade()
    assert report.read_bytes() != b"new"
    Path("engine/reports/templates/style.css").write_text("")
    assert "0 graded now" in grade()
    assert report.read_bytes() == b"new"
