"""Another assignment's download is refused, and resubmissions are not, however small the class."""

import json
import re
from pathlib import Path

import pytest
from record.term import canvas, column, folder, grade, refused, type_in, work

from normlab import kit

REFERENCE, STUBS = (
    {name: kit.sources(place)[name] for name in ("layers.py", "fc_net.py")}
    for place in (kit.builtin().solutions, kit.builtin().assignment)
)
CONV = "def conv_forward_naive(x, w, b, conv_param):\n    return x @ w + b\n"


def notebook(question):
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"**Answer {question}:** It does."}
    return json.dumps({"cells": [cell]})


def rewritten(text):
    """The same definitions, in which no statement is as it was."""
    return re.sub(r"(?m)^( +[a-z].*)$", r"\1 * 1", text)


FIRST = REFERENCE | {"hw2.ipynb": notebook("hidden_bias")}
OTHER_WORK = {
    "has none of the graded files": {"rnn.py": "def step(): pass"},
    "defines rnn_step, and no longer batchnorm_backward": FIRST
    | {"layers.py": "def rnn_step(x):\n    return x"},
    "has FullyConnectedNet unwritten again": FIRST | STUBS,
    "has hardly a line of their earlier code": FIRST
    | {name: rewritten(text) for name, text in REFERENCE.items()},
    "changes no graded code, but adds rnn.py": FIRST | {"rnn.py": "def step(): pass"},
    "is named for assignment 3, and not 2": REFERENCE | {"hw3.ipynb": notebook("hidden_bias")},
    "answers depth, and none of the same": REFERENCE | {"hw2.ipynb": notebook("depth")},
}
MENDED = REFERENCE["layers.py"].replace("np.sqrt", "np.lib.scimath.sqrt")
RESUBMISSIONS = [
    FIRST | {"layers.py": MENDED},
    FIRST | {"layers.py": MENDED, "utils.py": "def helper(): pass"},
    FIRST | {"layers.py": "this is no Python"},
    REFERENCE | {"hw2-3.ipynb": notebook("hidden_bias").replace("does", "does not")},
    {"fc_net.py": REFERENCE["fc_net.py"] + "# again"},
]


@pytest.fixture(autouse=True)
def _the_core_parts(_term):
    Path("course.toml").write_text("[questions]\nhidden_bias = 10")


def download(first, size, files):
    uploads = [(f"{'abcdefghij'[n]}_{40 + n}", first + 10 * n, files) for n in range(size)]
    return canvas(f"from{first}", *uploads)


@pytest.mark.parametrize("sign", OTHER_WORK)
@pytest.mark.parametrize("first", [6000, 8000], ids=["earlier", "later"])
def test_the_work_shows_another_assignment(sign, first):
    grade(download(7000, 2, FIRST))
    type_in("a_40", adjustment="-10")
    refused(
        f"another assignment's download.* 2 of its 2 students. That of a_40 {sign}.*--same-assign",
        download(first, 2, OTHER_WORK[sign]),
    )


def test_cumulative_files_show_it_by_the_parts_that_they_add():
    layers = re.sub(r"(?m)^def conv_forward_naive", "def unused", REFERENCE["layers.py"])
    grade(download(7000, 2, FIRST | {"layers.py": layers}))
    refused("adds conv_forward_naive", download(8000, 2, FIRST | {"layers.py": layers + CONV}))


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("files", RESUBMISSIONS)
def test_everyone_in_a_small_class_may_resubmit(size, files):
    grade(download(7000, size, FIRST))
    grade(download(8000, size, files))
    assert "have a newer attempt" in grade("from7000")


def test_a_class_of_one_is_refused_only_on_a_strong_sign():
    grade(download(7000, 1, FIRST))
    refused("1 of its 1 student. That of a_40 has none", download(8000, 1, {"rnn.py": "x = 1"}))
    assert "1 graded now" in grade(download(8000, 1, STUBS))


def test_one_students_wrong_upload_does_not_stop_the_class():
    grade(download(7000, 2, FIRST))
    printed = grade(canvas("again", ("a_40", 7000, FIRST), ("b_41", 8000, {"rnn.py": "x = 1"})))
    assert "b_41: There is no layers.py" in printed


def test_a_large_class_with_all_new_code_has_to_be_confirmed():
    grade(download(7000, 10, work()))
    refused("10 of the 10 graded students have new code", download(8000, 10, work(50)))
    assert "7 graded now" in grade(download(8000, 7, work(50)))
    grade(download(9000, 10, work(60)), "--same-assignment")
    assert set(column("score").values()) == {"15"}


def test_so_has_a_class_of_six():
    grade(download(7000, 6, work()))
    refused("6 of the 6 graded students have new code", download(8000, 6, work(50)))


def test_a_folder_of_ones_own_may_change_throughout():
    grade(folder(ada=FIRST, bo=FIRST))
    refused("another assignment's download", folder("hw3", ada=STUBS, bo=STUBS))
    assert "2 graded now" in grade(folder(ada=STUBS, bo=STUBS))
    refused("has none of the graded files", folder(ada={"rnn.py": "x"}, bo={"rnn.py": "y"}))


def test_strangers_with_other_files_are_refused():
    grade(folder(ada=FIRST))
    refused("2 of its 2 students", folder("other", dee={"rnn.py": "x"}, eve={"rnn.py": "y"}))


def test_a_title_may_be_reworded_but_not_renumbered():
    def titled(title, points=10):
        Path("course.toml").write_text(f'title = "{title}"\n[questions]\nhidden_bias = {points}')

    titled("HW 2")
    grade(folder(ada=FIRST))
    titled("Homework 2 (2030)", points=20)
    grade()
    assert column("max_total") == {"ada": "120"}
    titled("Homework 3 (2030)")
    refused("its title is 'Homework 3")
