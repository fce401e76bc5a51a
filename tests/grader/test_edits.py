"""How the catalogue finds a step, and what it does when it cannot."""

import ast
import shutil

import pytest

from normlab import kit
from normlab.catalogue import Catalogue, renames
from normlab.catalogue.reference import bound

SOLUTION = '''"""Résumé: columns count bytes, so this text matters."""


def spread(values, unbiased=False):
    """The mean and the variance."""
    if not values:
        return 0, 0
    label, count = "é", len(values)
    mean = total(values) / count  # kept
    if unbiased:
        divisor = count - 1
    else:
        divisor = len(values)
    return mean, total([(v - mean) ** 2 for v in values]) / divisor


def total(values):
    return sum(values)


class Scaler:
    def scale(self, x):
        self.last = x
        return 2 * self.last
'''
REPLACEMENT = """
def wrong(values):
    '''Not part of the body.'''
    if values:
        return max(values)
"""


@pytest.fixture
def load(tmp_path):
    """load(*edits) makes a catalogue, in which the forms of the mistake m are these edits."""

    def load(*edits, solution=SOLUTION, **files):
        (tmp_path / "solutions/mistakes").mkdir(parents=True, exist_ok=True)
        (tmp_path / "solutions/work.py").write_text(solution, encoding="utf-8")
        files["m"] = f"{REPLACEMENT}\nMISTAKES = [Mistake('m', 's', 'h', {', '.join(edits)})]"
        for name, text in files.items():
            path = tmp_path / f"solutions/mistakes/{name}.py"
            path.write_text(f"from normlab.catalogue import *\n{text}", encoding="utf-8")
        return Catalogue(tmp_path)

    return load


def outcome(catalogue, expression, *forms):
    """From the edited file, and from the reference with the edited definitions put in."""
    whole, amended = {}, {}
    exec(catalogue.sources(*forms)["work.py"], whole)
    exec(catalogue.reference["work.py"], amended)
    for code in catalogue.rewritten(*forms).values():
        exec(code, amended)
    assert eval(expression, whole) == eval(expression, amended)
    return eval(expression, whole)


@pytest.mark.parametrize(
    "edit, expression, value",
    [
        ("step('spread', mean='1')", "spread([1, 3])", (1, 2)),
        ("step('spread', mean='OLD * 2')", "spread([1, 3])", (4, 5)),
        ("step('spread', count='4')", "spread([1, 3])", (1, 2)),
        ("step('spread', {'divisor from count': '4'})", "spread([1, 3], True)", (2, 0.5)),
        ("step('spread', {'early return': 'None'})", "spread([])", None),
        ("returns('spread', ..., '-OLD')", "spread([1, 3])", (2, -1)),
        ("before('spread', 'mean', 'if count:', '    count = 1')", "spread([1, 3])", (4, 5)),
        (
            "after('spread', 'mean', 'mean += 1') + step('spread', mean='0')",
            "spread([1, 3])",
            (1, 2),
        ),
        ("instead('spread', 'early return')", "spread([2])", (2, 0)),
        ("rewrite('total', wrong)", "spread([1, 3])", (1.5, 1.125)),
        ("step('Scaler.scale', {'self.last': '-x'})", "Scaler().scale(3)", -6),
    ],
)
def test_an_edit_changes_its_step(load, edit, expression, value):
    catalogue = load(edit)
    assert catalogue.broken == {}
    assert outcome(catalogue, expression, "m/1") == value
    assert "# kept" in catalogue.sources("m/1")["work.py"]


def test_two_forms_of_one_step_build_on_each_other(load):
    catalogue = load("step('spread', mean='3')", "step('spread', mean='OLD - 2')")
    assert outcome(catalogue, "spread([1, 3])", "m/1", "m/2") == (1, 2)


@pytest.mark.parametrize(
    "edit, reason",
    [
        ("step('spread', median='1')", "spread has no steps called 'median'"),
        ("step('spread', divisor='1')", "spread has 2 steps called 'divisor'"),
        ("step('spread', mean='size / 2')", "spread has nothing called size"),
        ("step('spread', mean='1 +')", "'1 +' is not Python"),
        ("step('spread', mean='x = 1; y =')", "is not Python"),
        ("step('Scaler.shift', x='1')", "no function called Scaler.shift"),
        ("step('Scaler', x='1')", "no function called Scaler"),
        ("returns('spread', ..., ..., '1')", "does not end by returning 3 values"),
    ],
)
def test_a_broken_form_is_named_and_changes_nothing(load, edit, reason):
    catalogue = load(edit, "step('spread', mean='1')")
    assert catalogue.sources("m/1") == catalogue.reference and not catalogue.rewritten("m/1")
    assert list(catalogue.broken) == ["m/1"] and reason in catalogue.broken["m/1"]
    assert outcome(catalogue, "spread([1, 3])", "m/2") == (1, 2)


@pytest.mark.parametrize(
    "text, name",
    [
        ("MISTAKES = [", "z.py"),
        ("MISTAKES = [Mistake('n', 'summary', step('total', x='1'))]", "z.py"),
        ("MISTAKE = []", "z.py"),
        ("MISTAKES = [Mistake('m', 's', 'h', returns('total', '0'))]", "m"),
        ("MORE_FORMS = {'typo': returns('total', '0')}", "typo"),
    ],
)
def test_a_broken_file_spoils_no_other(load, text, name):
    catalogue = load("step('spread', mean='1')", z=text)
    assert list(catalogue.broken) == [name] and list(catalogue.forms) == ["m/1"]


def test_a_stray_file_that_is_not_python_spoils_nothing(load, tmp_path):
    load("returns('total', '0')")
    (tmp_path / "solutions/old.py").write_text("def spread(:")
    catalogue = load("step('spread', mean='1')")
    assert list(catalogue.broken) == ["old.py"]
    assert outcome(catalogue, "spread([1, 3])", "m/1") == (1, 2)


def test_another_file_adds_forms(load):
    catalogue = load("step('spread', mean='1')", a="MORE_FORMS = {'m': [returns('total', '0')]}")
    assert outcome(catalogue, "spread([1, 3])", "m/2") == (0, 0)


def test_reach_follows_calls(load):
    assert load("returns('total', '0')").reach("spread") == {"spread", "total"}


def test_rewording_a_step_loses_nothing(load):
    reworded = SOLUTION.replace(
        "total(values) / count", "(1 / count) * total(\n        values\n    )"
    )
    assert outcome(
        load("step('spread', mean='1')", solution=reworded), "spread([1, 3])", "m/1"
    ) == (1, 2)


def test_a_local_is_followed_only_if_it_means_the_same(load, tmp_path):
    edit = "step('spread', mean='count')"
    (tmp_path / renames.FILE).write_text(load(edit).list_locals(), encoding="utf-8")
    renamed = SOLUTION.replace("mean", "mu").replace("count", "n")
    assert outcome(load(edit, solution=renamed), "spread([1, 5])", "m/1") == (2, 5)
    changed = renamed.replace("total(values) / n", "n / total(values)")
    assert list(load(edit, solution=changed).broken) == ["m/1"]


def test_renaming_every_local_of_the_reference_loses_no_mistake(tmp_path):
    root = kit.builtin().root
    for folder in ("assignment", "solutions"):
        shutil.copytree(root / folder, tmp_path / folder)
    (tmp_path / renames.FILE).write_text(Catalogue(root).list_locals(), encoding="utf-8")
    for path in tmp_path.glob("solutions/*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for function in (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)):
            own = bound(function) - bound(function.args)
            for node in ast.walk(function):
                if isinstance(node, ast.Name) and node.id in own:
                    node.id += "_renamed"
        path.write_text(ast.unparse(tree), encoding="utf-8")

    before, after = Catalogue(root), Catalogue(tmp_path)
    assert after.broken == {}
    for name in before.forms:
        old, new = (catalogue.rewritten(name).values() for catalogue in (before, after))
        assert list(map(instructions, old)) == list(map(instructions, new)), name


def instructions(code):
    """Compiled code refers to its locals by number."""
    return [code.co_code, *(instructions(c) for c in code.co_consts if hasattr(c, "co_code"))]


def test_the_example_in_the_docs_fits_the_reference(tmp_path):
    root = kit.builtin().root
    shutil.copytree(root / "solutions", tmp_path / "solutions")
    example = (root / "docs/mistakes.md").read_text(encoding="utf-8").split("```")[1]
    (tmp_path / "solutions/mistakes/mine.py").write_text(example.removeprefix("python"))
    catalogue = Catalogue(tmp_path)
    assert catalogue.broken == {} and "variance-halved/2" in catalogue.forms
