"""`pack` takes all that a marker needs, and says what is missing."""

import json
import zipfile

import pytest
from commands.support import write

from normlab import selfcheck
from normlab.course import Course
from normlab.result import Result
from normlab.student import packing
from normlab.systems.roster import scan

COURSE = Course(questions={"hidden_bias": 10})
PNG = b"\x89PNG mine"


def notebook(text):
    tags = {"normlab": {"answer": "hidden_bias"}}
    cell = {"cell_type": "markdown", "metadata": tags, "source": f"**Answer hidden_bias:** {text}"}
    return json.dumps({"cells": [cell]})


@pytest.fixture
def pack(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(selfcheck, "run", lambda path, course: Result("ada", 100))

    def packed(notebooks):
        write(tmp_path / "hw", {"assignment": {"layers.py": ""}, "notebooks": notebooks})
        is_whole = packing.pack(tmp_path / "hw", tmp_path / "class/ada.zip", COURSE, "check")
        return is_whole, capsys.readouterr().out

    return packed


@pytest.mark.parametrize(
    "link", ['![plot](../plots/my%20plot.png "Mine")', '<img src="../plots/my plot.png">']
)
def test_a_linked_picture_reaches_the_marker(pack, tmp_path, link):
    (tmp_path / "hw/plots").mkdir(parents=True)
    (tmp_path / "hw/plots/my plot.png").write_bytes(PNG)
    is_whole, printed = pack({"1.ipynb": notebook(link), "Untitled.ipynb": '{"cells": []}'})
    assert is_whole and "Before you hand in" not in printed
    (entry,) = scan(tmp_path / "class", COURSE)
    assert list(entry.receive().pictures.values()) == [PNG]


@pytest.mark.parametrize("link", ["gone.png", "notes.txt", "../../outside.png"])
def test_any_other_link_is_named_and_not_packed(pack, tmp_path, link):
    (tmp_path / "outside.png").write_bytes(PNG)
    _, printed = pack({"1.ipynb": notebook(f"![]({link})"), "notes.txt": "private"})
    assert f"1.ipynb links to {link}, which is no picture" in printed
    assert len(zipfile.ZipFile(tmp_path / "class/ada.zip").namelist()) == 2


@pytest.mark.parametrize(
    ("notebooks", "words", "is_whole"),
    [
        ({"1.ipynb": ""}, "1.ipynb is empty", False),
        ({"1.ipynb": '{"cells": []}'}, "1.ipynb is empty", False),
        ({"1.ipynb": notebook("Cut off")[:-9]}, "1.ipynb is damaged", False),
        ({"1.ipynb": notebook("*write here*")}, '"write here" for hidden_bias', True),
        ({}, "There is no notebook", True),
    ],
)
def test_a_missing_answer_is_not_packed_in_silence(pack, notebooks, words, is_whole):
    outcome, printed = pack(notebooks)
    assert words in printed and outcome == ("Hand in" in printed) == is_whole
