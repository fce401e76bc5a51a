"""Kits use only the engine's public names, and the engine knows none of their mistakes."""

import ast
import re

import pytest

from normlab import api, catalogue, edition, kit, lesson
from normlab.catalogue import general
from normlab.course import Course
from normlab.course.questions import read_notebook
from normlab.judge import Judge
from normlab.submission import Submission

ROOT = kit.builtin().root
KITS = [ROOT, *sorted(path.parent for path in ROOT.glob("[et]*/*/checks"))]
PUBLIC = {
    "normlab.lesson",
    *(f"normlab.{name}" for name in api.__all__),
    *(f"normlab.lesson.{name}" for name in lesson.__all__),
}
PARTS_BY_IMPORT = "normlab.builtin.checks"


def code_of(root):
    for folder in "checks", "solutions/mistakes", "notebooks":
        yield from (path.read_text(encoding="utf-8") for path in (root / folder).rglob("*.py"))
    for path in root.glob("notebooks/*.ipynb"):
        cells = read_notebook(path)["cells"]
        yield from (cell["source"] for cell in cells if cell["cell_type"] == "code")


def imported(text):
    """After `import normlab`, each name that is looked up in it counts as imported."""
    nodes = list(ast.walk(ast.parse(text)))
    lookups = [(ast.unparse(n.value), n.attr) for n in nodes if isinstance(n, ast.Attribute)]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name != "normlab")
            aliases = {each.asname or each.name for each in node.names if each.name == "normlab"}
            yield from (f"normlab.{name}" for owner, name in lookups if owner in aliases)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{each.name}" for each in node.names)


@pytest.mark.parametrize("root", KITS, ids=lambda root: root.name if root != ROOT else "built-in")
def test_a_kit_imports_only_public_names(root):
    names = {name for text in code_of(root) for name in imported(text)}
    used = {name for name in names if re.match(r"normlab\b", name)}
    assert used and not {name for name in used - PUBLIC if not name.startswith(PARTS_BY_IMPORT)}


def test_the_engine_names_only_the_general_mistakes():
    changes = [change for root in KITS for change in catalogue.load(root).changes.values()]
    particular = {change.id for change in changes if not isinstance(change, general.GeneralMistake)}
    named = {
        node.value
        for path in edition.PACKAGE.rglob("*.py")
        if path.name != "general.py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant)
    }
    assert not named & particular
    assert named >= set(general.WORDING)


def test_a_general_mistake_is_named_in_a_kit_that_does_not_list_it():
    blank = kit.Kit(ROOT / "templates/blank")
    text = kit.sources(blank.solutions)["functions.py"].replace("return centred", "z = centred")
    with Judge(Course(kit=blank)) as judge:
        (check,) = judge.grade(Submission({"functions.py": text}), "").checks
    assert check.mistakes == {"forgets-to-return": general.WORDING["forgets-to-return"][0]}


def test_a_kit_may_word_a_general_mistake_itself(tmp_path):
    mistakes = tmp_path / "solutions/mistakes"
    mistakes.mkdir(parents=True)
    (mistakes.parent / "work.py").write_text("def f():\n    return 1\n")
    (mistakes / "mine.py").write_text(
        "from normlab import Mistake, instead\n"
        "MISTAKES = [Mistake('forgets-to-return', 'mine', 'hint', instead('f', 'return'))]"
    )
    mine = catalogue.load(tmp_path)
    assert not mine.broken and mine.changes["forgets-to-return"].summary == "mine"
