"""Going through a failing case, and being told what to do next, from a notebook's cell."""

import re
from dataclasses import replace

import pytest

from normlab import kit, lesson
from normlab.course import Course
from normlab.course.questions import read_notebook
from normlab.release.lessons import encoded


@pytest.fixture
def shown(solved, monkeypatch, capsys):
    monkeypatch.setattr(lesson, "_display", lambda plain, html="": print(plain))
    return lambda call, *args: call(*args) or capsys.readouterr().out


def test_only_the_failing_case_runs_aloud_and_its_numbers_are_small(edit, shown):
    edit("layers.py", "dvar = dstd / (2 * std)", "dvar = dstd / std; print('here')")
    printed = shown(lesson.debug, "batchnorm_backward")
    calls = re.findall(r"^Call \d+: (.*)", printed, re.MULTILINE)
    assert calls == [
        "batchnorm_forward(x, gamma, beta, bn_param)",
        "batchnorm_backward(dout, cache)",
    ]
    assert printed.count("\nhere\n") == 1 and "the cache from call 1" in printed
    inputs = [float(n) for n in re.findall(r"-?\d+\.\d*", printed.partition("\nhere\n")[0])]
    assert len(inputs) <= 40 and all(abs(n) < 10 and n == round(n, 1) for n in inputs)
    assert "   yours = " in printed and "expected = " in printed


def test_a_fault_that_needs_a_large_batch_is_shown_on_one(edit, shown):
    edit("layers.py", "gamma * z + beta, (centred", "gamma * z + beta + (len(x) > 4), (centred")
    printed = shown(lesson.debug, "batchnorm_forward")
    assert "does not show on small numbers" in printed and "expected = " in printed


def test_an_error_is_shown_with_its_line(edit, shown):
    edit("layers.py", "dvar = dstd / (2 * std)", "dvar = dstd / sdt")
    printed = shown(lesson.debug, "batchnorm_backward")
    assert "dvar = dstd / sdt" in printed and "NameError" in printed and "normlab" not in printed


def test_a_syntax_error_is_shown_without_a_call(edit, shown):
    edit("layers.py", "def batchnorm_forward(", "def batchnorm_forward((")
    printed = shown(lesson.debug, "batchnorm_forward")
    assert "SyntaxError" in printed and "Call 1" not in printed


def test_a_table_sets_the_students_names_as_code(edit, monkeypatch):
    tables = []
    monkeypatch.setattr(lesson, "_display", lambda plain, html="": tables.append(html))
    edit("layers.py", "dvar = dstd / (2 * std)", "dvar = dstd / std")
    lesson.check("batchnorm_backward")
    assert "<code>dvar</code>" in tables[0] and "`" not in tables[0]


def test_a_check_that_has_no_expected_numbers_can_be_followed_too(edit, shown):
    edit("layers.py", "    centred = x - mean\n", "    x -= mean\n    centred = x\n")
    printed = shown(lesson.debug, "batchnorm_forward")
    assert "Call 1: batchnorm_forward" in printed and "changed the caller's x" in printed


def test_with_no_failure_it_says_why_there_is_nothing_to_do(solved, shown):
    assert "Score: 15/15" in shown(lesson.debug, "batchnorm_forward")
    (solved / "layers.py").write_bytes((kit.builtin().assignment / "layers.py").read_bytes())
    assert "not written yet" in shown(lesson.debug, "batchnorm_forward")
    assert "The nearest is 'fc_net'" in shown(lesson.debug, "fcnet")


def test_a_network_is_made_and_given_its_weights_before_the_failing_call(edit, shown):
    edit("fc_net.py", "+= self.reg * params", "+= 2 * self.reg * params")
    printed = shown(lesson.debug, "fc_net")
    order = ["Call 1: FullyConnectedNet(", "in the params of call 1", "Call 2: loss(X, y)", "yours"]
    assert re.search(".*".join(map(re.escape, order)), printed, re.DOTALL)


def test_the_next_step_is_a_blank_answer_and_then_handing_in(solved, shown, monkeypatch):
    course = replace(Course(), questions={"depth": 5})
    monkeypatch.setattr(lesson, "_course", lambda: course)
    printed = shown(lesson.next_step, "1_batchnorm")
    assert '"write here", in notebooks/3_training.ipynb' in printed and "pack" not in printed
    assert "after this one is notebooks/2_family.ipynb" in printed

    path = solved.parent / "notebooks" / "3_training.ipynb"
    notebook = read_notebook(path)
    next(cell for cell in notebook["cells"] if cell["id"] == "answer-depth")["source"] = "It fades."
    path.write_bytes(encoded(notebook))
    path.with_name("Untitled.ipynb").write_text("")
    printed = shown(lesson.next_step, "3_training")
    assert "python -m normlab pack" in printed and "notebooks/Untitled.ipynb is damaged" in printed


def test_the_next_step_is_in_no_copy_or_scratch_notebook(solved, edit, shown):
    path = solved.parent / "notebooks" / "1_batchnorm.ipynb"
    for name in ("1_batchnorm-Copy1", "0 Copy of 1_batchnorm"):
        path.with_stem(name).write_bytes(path.read_bytes())
    path.with_stem("1_scratch").write_bytes(encoded(read_notebook(path) | {"cells": []}))
    assert "after this one is notebooks/2_family.ipynb" in shown(lesson.next_step, "1_batchnorm")
    edit("layers.py", "dvar = dstd / (2 * std)", "dvar = dstd / std")
    assert "in notebooks/1_batchnorm.ipynb" in shown(lesson.next_step, "1_batchnorm")


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("batchnorm_forward", "std = np.sqrt(var + eps)", "std = var + eps"),
        ("batchnorm_backward", "dvar = dstd / (2 * std)", "dvar = dstd / std"),
    ],
)
def test_the_expected_value_is_shown_at_the_faulty_step(part, old, new, edit, shown):
    edit("layers.py", old, new)
    ending = shown(lesson.debug, part).partition("The check points to")[2]
    assert new in ending and f"Compare {new.split()[0]} just after" in ending
    assert "   yours = " in ending and "expected = " in ending
