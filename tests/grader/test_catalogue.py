"""The grader against a sample of its catalogue. `normlab verify` meets all of it."""

import zipfile

import pytest
from grader.work import CATALOGUE, with_mistakes

from normlab import kit, verify
from normlab.course import Course
from normlab.judge import Judge
from normlab.stubs import stubs

KIT = kit.builtin()

# PyTorch's general mistakes have their forms in its own template.
FIRST_FORMS = [f"{id}/1" for id, change in CATALOGUE.changes.items() if change.edits]


def own_parts(form):
    """The parts that grade the edited layer itself or, for a helper, all that run it."""
    edited, affected = CATALOGUE.forms[form].definitions, verify.parts_affected(KIT, form)
    own = [p for p in affected for s in KIT.parts[p].subjects if edited & {s.name, s.partner.name}]
    return tuple(dict.fromkeys(own)) or affected


@pytest.fixture(scope="module")
def judge():
    with Judge(Course().only(["all"])) as judge:
        yield judge


def test_the_stubs_have_not_drifted_from_the_solutions():
    assert stubs(Course()).items() <= kit.sources(KIT.assignment).items(), "run: make stubs"


def test_nothing_is_broken():
    assert CATALOGUE.broken == {}


@pytest.mark.parametrize("name", ["reference", "stubs"])
def test_the_reference_earns_all_and_the_stubs_nothing(judge, name):
    found = verify.examine(judge, verify.VerifyRun(name, tuple(KIT.parts)))
    assert found.problem == ""
    assert set(found.shares.values()) == {1 if name == "reference" else 0}


@pytest.mark.parametrize("form", FIRST_FORMS)
def test_each_change_is_judged_rightly(judge, form):
    assert (
        verify.examine(judge, verify.VerifyRun(form, own_parts(form), locating=False)).problem == ""
    )


@pytest.mark.parametrize("form", FIRST_FORMS[::8])
def test_a_handout_judges_as_the_instructor_does(grade, self_check, form):
    files, parts = with_mistakes(form), own_parts(form)
    stored, live = self_check(files, *parts), grade(files, *parts, seed=None)
    for ours, theirs in zip(stored.checks, live.checks, strict=True):
        # Without the reference, a network has to wait for its layers.
        if not (ours.status == "blocked" and ours.message.startswith("This needs")):
            assert (ours.status, ours.mistakes) == (theirs.status, theirs.mistakes), ours.id


def test_the_stored_key_holds_no_code(key_file):
    with zipfile.ZipFile(key_file) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"momentum-swapped" in everything
    assert not any(code in everything for code in (b"np.sqrt", b"axis=", b".mean(", b"def "))


SOLUTION = """import numpy as np


def norm(x):
    # BEGIN SOLUTION
    squares = x**2
    return np.sqrt(squares.sum())
    # END SOLUTION


def unused(x):
    return x
"""
CHECKS = """from normlab import Function, Part, check, values

NAME = TITLE = "norms"
NORM = Function("norm", "work.py", lambda draw: [{"x": draw.uniform((5,))}])


@check()
def lazy(t, subject):
    "anything goes"


PARTS = [Part("norm", "Norm", 10, [values(NORM)], core=True)]
"""


@pytest.fixture
def verified(tmp_path, capsys):
    """verified(mistakes) runs verify on a kit of one function, and gives its verdict and table."""

    def run(mistakes=None, checks=CHECKS, seeds=2, solution=SOLUTION, only=()):
        files = {"solutions/work.py": solution, "checks/__init__.py": checks}
        files["assignment/work.py"] = ""
        if mistakes is not None:
            files["solutions/mistakes/m.py"] = f"from normlab import *\nMISTAKES = [{mistakes}]"
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return verify.run(Course(kit=kit.Kit(tmp_path)), seeds, 1, only), capsys.readouterr().out

    return run


def mistake(id, edit):
    return f"Mistake({id!r}, 'summary', 'hint', {edit}),"


CUBED = mistake("cubed", "step('norm', squares='abs(x) ** 3')")


def test_verify_needs_no_mistakes(verified):
    passed, table = verified()
    assert passed and "4 of 4 runs" in table


def test_verify_follows_the_kit(verified):
    passed, table = verified(CUBED)
    assert passed and "cubed" in table and "caught and named" in table
    assert "the line was found for" in table


@pytest.mark.parametrize(
    "edit, complaint",
    [
        ("step('norm', squares='x * x')", "WRONG: odd/1: it is not caught"),
        ("step('norm', squares='abs(x) ** 3')", "WRONG: odd/1: it is called nothing"),
        ("step('norm', square='x')", "BROKEN: norm has no steps called 'square'"),
        ("returns('unused', '0')", "WRONG: odd/1: it edits code that no part runs"),
    ],
)
def test_verify_names_what_is_amiss(verified, edit, complaint):
    passed, table = verified(CUBED + mistake("odd", edit))
    assert not passed and complaint in table


def test_verify_refuses_a_check_that_the_stubs_pass(verified):
    passed, table = verified(checks=CHECKS.replace("[values(NORM)]", "[values(NORM), lazy(NORM)]"))
    assert not passed and "unwritten code passes norm.lazy" in table


def test_verify_notices_a_score_that_depends_on_the_seed(verified):
    chancy = (
        "\n    if t.difference(outputs(subject, subject.inputs), 'out') and t.draw.integer() % 2:"
    )
    checks = CHECKS.replace('"anything goes"', f'"chancy"{chancy}\n        raise Failed("no")')
    checks = checks.replace("[values(NORM)]", "[values(NORM, weight=9), lazy(NORM)]")
    imports = "from normlab import Failed\nfrom normlab.kit.function import outputs\n"
    passed, table = verified(CUBED, imports + checks, seeds=12)
    assert not passed and "its score depends on the seed" in table


def test_verify_can_keep_to_one_part(verified):
    solution = SOLUTION + "def twice(x):\n  # BEGIN SOLUTION\n  return 2 * x\n  # END SOLUTION\n"
    checks = CHECKS + 'TWICE = Function("twice", "work.py", NORM.inputs)\n'
    checks += 'PARTS.append(Part("twice", "Twice", 10, [values(TWICE)], core=True))'
    tripled = mistake("tripled", "returns('twice', '3 * x')")
    passed, table = verified(CUBED + tripled, checks, 1, solution, only=["twice"])
    assert passed and "tripled" in table and "cubed" not in table
