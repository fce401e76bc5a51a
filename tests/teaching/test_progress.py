"""The next step, from a student's own notebooks."""

import json

import pytest

from normlab.course import Course
from normlab.result import Result
from normlab.student import progress

COURSE = Course(questions={"hidden_bias": 10})


def advice(folder, text, *other_cells):
    tags = {"normlab": {"answer": "hidden_bias"}}
    answer = {"cell_type": "markdown", "metadata": tags, "source": f"**Answer:** {text}"}
    (folder / "1.ipynb").write_text(json.dumps({"cells": [answer, *other_cells]}))
    (line,) = progress.advice(Result("ada", 100), COURSE, folder, "1")
    return line


@pytest.mark.parametrize("text", ["*write here*", "_write here_"])
def test_an_answer_is_blank_however_a_formatter_spells_the_placeholder(tmp_path, text):
    assert advice(tmp_path, text).endswith('still say "write here", in notebooks/1.ipynb.')


def test_a_cell_with_odd_metadata_does_not_stop_the_advice(tmp_path):
    odd = {"cell_type": "code", "metadata": None, "source": ""}
    assert advice(tmp_path, "It cancels.", odd).endswith(progress.HAND_IN)
