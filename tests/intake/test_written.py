"""Answers are found wherever students leave them, and never change the code that is graded."""

import json

import nbformat
import pytest
from intake.samples import WORK, under, write_folder

from normlab import kit
from normlab.course import Course
from normlab.intake import written
from normlab.intake.roster import scan
from normlab.release import handout

FIRST, SECOND = list(written.questions())[:2]


@pytest.fixture
def answers(tmp_path):
    def read(*notebooks):
        files = {
            f"{n}.ipynb": data if isinstance(data, bytes) else json.dumps({"cells": data})
            for n, data in enumerate(notebooks)
        }
        (entry,) = scan(write_folder(tmp_path, under("ada/", WORK | files)))
        received = entry.read()
        assert received.submission.sources == WORK
        return received.answers

    return read


def cell(source, kind="markdown", **role):
    return {"cell_type": kind, "source": source, "metadata": {"normlab": role} if role else {}}


def answer(id, text):
    return cell(f"**Answer {id}:** {text}", answer=id)


def test_the_kits_notebooks_hold_no_answer(answers):
    assert answers(*(path.read_bytes() for path in kit.NOTEBOOKS.glob("*.ipynb"))) == {}


def test_an_untouched_handout_holds_no_answer_and_a_filled_one_holds_all(answers, monkeypatch):
    monkeypatch.setattr(handout, "write_key", lambda path: path.touch())
    files = handout.contents(Course(questions={FIRST: 1, SECOND: 2.5}))
    blank = [data for name, data in files.items() if name.endswith(".ipynb")]
    assert answers(*blank) == {}
    filled = [data.replace(b"*write here*", b"Because.") for data in blank]
    assert answers(*filled) == dict.fromkeys(written.questions(), "Because.")


@pytest.mark.parametrize(
    "cells",
    [
        [answer(FIRST, "Yes.")],
        [answer(FIRST, "Yes."), answer(FIRST, "Yes.")],
        [answer(FIRST, "*write here*"), answer(FIRST, "Yes.")],
        [answer(FIRST, "*write here* Yes.")],
        [answer(FIRST, "*write here*"), cell("Yes."), cell("x = 1", "code"), cell("Notes")],
        [cell(f"**Answer {FIRST}:** Yes.")],
        [cell([f"**Answer {FIRST}:**\r\n", "Yes."])],
        [cell("Yes.", answer=FIRST)],
        [cell(f"**Answer {FIRST}:** Yes.", answer=SECOND)],
        [cell(f"# Answer {FIRST}: Yes.", "code")],
        [cell(f"**Question {FIRST}.** {written.questions()[FIRST]} (2 points)\n\nYes.")],
        [cell(f"**Question {FIRST}.** {written.questions()[FIRST]}"), cell("Yes.")],
    ],
    ids=[
        "in place",
        "duplicated",
        "beside a blank copy",
        "after the placeholder",
        "in a new cell",
        "metadata lost",
        "list of lines",
        "label deleted",
        "pasted from another question",
        "code cell",
        "in the question",
        "answer cell deleted",
    ],
)
def test_an_answer_is_found(answers, cells):
    assert answers(cells) == {FIRST: "Yes."}


def test_order_does_not_matter(answers):
    assert answers([answer(SECOND, "B"), answer(FIRST, "A")]) == {FIRST: "A", SECOND: "B"}


def test_the_marker_gets_every_version(answers):
    found = answers([answer(FIRST, "Yes.")], [answer(FIRST, "No.")])
    assert found == {FIRST: f"Yes.{written.BETWEEN_VERSIONS}No."}


@pytest.mark.parametrize(
    "broken",
    [b"", b'{"cells": [', b"[]", b'{"cells": 3}', b'{"cells": [{"source": 3}]}', b"[" * 10**5],
    ids=lambda data: repr(data[:30]),
)
def test_a_broken_notebook_is_named_and_the_rest_is_read(answers, broken):
    found = answers(broken, [answer(FIRST, "Yes.")])
    assert found.pop(written.UNREAD).startswith("0.ipynb is damaged")
    assert found == {FIRST: "Yes."}


def test_nothing_is_executed(answers, tmp_path):
    cells = [nbformat.v4.new_code_cell(f"open({str(tmp_path / 'ran')!r}, 'w')")]
    assert answers(nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()) == {}
    assert not (tmp_path / "ran").exists()


def test_a_long_answer_is_cut_and_says_so(answers):
    found = answers([answer(FIRST, "\ud800" + "x" * 10**5)])[FIRST]
    assert found == "?" + "x" * (written.MAX_ANSWER - 1) + " [cut: see the notebook]"
