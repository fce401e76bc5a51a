"""A right caller keeps its points, whatever the function that it uses returns."""

from types import SimpleNamespace

import pytest

from normlab.classroom.summary import _head
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.stand_ins import StandIns
from normlab.judge.versions import HANDED_IN
from normlab.kit import Kit
from normlab.submission import Submission

SOLUTION = """
import numpy as np

def wrap(ids, size):
    # BEGIN SOLUTION
    return np.arange(size)[ids % size]
    # END SOLUTION

class Table:
    def __init__(self, size):
        self.size = size

    def forward(self, ids):
        # BEGIN SOLUTION
        return np.sqrt(np.arange(self.size + 300))[wrap(ids, self.size).ravel() + 255]
        # END SOLUTION
"""
CHECKS = """
from normlab import Function, Layer, Part, Setup, layer_values, values
NAME = TITLE = "table"
def ids(draw):
    yield {"ids": draw.integers((6,), 0, 200), "size": 5000}
def setups(draw):
    for size in 50, 6000:
        yield Setup({"size": size}, {}, [{"ids": draw.integers((6,), 0, 200)}])
wrap = Function("wrap", "table.py", ids)
table = Layer("Table", "table.py", setups, uses=[wrap])
PARTS = [Part("wrap", "Wrap", 10, [values(wrap)]), Part("table", "T", 10, [layer_values(table)])]
"""
RIGHT = "np.arange(size)[ids % size]"


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    root = tmp_path_factory.mktemp("kit")
    files = {"solutions/table.py": SOLUTION, "checks/__init__.py": CHECKS}
    for name, text in {**files, "assignment/__init__.py": ""}.items():
        (root / name).parent.mkdir()
        (root / name).write_text(text, encoding="utf-8")
    with Judge(Course(kit=Kit(root)).only(["all"])) as judge:
        yield lambda old, new: judge.grade(Submission({"table.py": SOLUTION.replace(old, new)}), "")


@pytest.mark.parametrize("change", [".astype(float)", ".tolist()", ".astype(np.uint8)"])
def test_right_values_of_another_type_cost_nothing(grade, change):
    assert grade(RIGHT, RIGHT + change).score == 20


def test_a_stand_in_takes_the_sizes_that_the_kit_uses(grade):
    assert grade(f"return {RIGHT}", "raise NotImplementedError").score == 10


def test_a_stand_in_takes_no_huge_size():
    vet = StandIns(None, HANDED_IN, {})._vet_all
    assert type(vet([50], {})[0]) is int
    size, options = vet([5000, {"pad": 5000, "seed": 10**9}], {(0,): 5000})
    assert [type(each) for each in (size, *options.values())] == [int, float, int]


def test_a_crash_shows_the_call_of_the_method(grade):
    check = grade(".ravel()", ".revel()").checks[-1]
    assert "Table(size=50), then forward(" in str(check)


def test_a_bonus_does_not_make_up_full_marks():
    course = SimpleNamespace(parts={"a": 10, "b": 5}, bonus={"b"})
    roll = [SimpleNamespace(score=a + b, parts={"a": a, "b": b}) for a, b in [(8, 5), (10, 0)]]
    assert "1 with full marks" in _head(roll, course, 2)
