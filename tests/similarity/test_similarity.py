"""Copies are listed however they are disguised, and work that is merely alike is not."""

import ast
import json
import random
import re
from dataclasses import replace
from functools import cache

import pytest
from intake.samples import COURSE, STUBS, write_folder, zipped

from benchmarks.similarity import written
from normlab import similarity
from normlab.errors import UserError
from normlab.similarity.tokens import tokens
from normlab.submission import Submission


def submission(text, **others):
    return Submission({"layers.py": text} | others, {"layers.py": "layers.py"})


def listed(texts, course=COURSE, size=10):
    """The pairs among these students and `size` others, who each worked alone."""
    texts = {f"other{n}": written(f"other{n}") for n in range(size)} | texts
    works = {who: submission(t) if isinstance(t, str) else t for who, t in texts.items()}
    return similarity.pairs(works, cache(lambda who: similarity.fingerprint(works[who])), course)


def names(pairs):
    return [(pair.student, pair.other) for pair in pairs]


def renamed(text):
    return re.sub(r"\bv(\d+)", r"my_value_\1_", text)


def reordered(text):
    return "".join(f"def {block}" for block in reversed(text.split("def ")[1:]))


def padded(text, seed=0):
    rng = random.Random(seed)
    extras = ["", "", "", "", "", "", "", "    unused = 0\n"]
    return "".join(line + rng.choice(extras) for line in text.splitlines(keepends=True))


ADA = written("ada")
DISGUISES = {
    "none": str,
    "renamed": renamed,
    "reformatted": lambda text: ast.unparse(ast.parse(text)).replace(", ", ",\n        "),
    "commented": lambda text: text.replace("\n", "  # it's mine\n    '''Really.'''\n"),
    "reordered": reordered,
    "padded": padded,
    "broken": lambda text: "def (:\n" + text,
    "among their own": lambda text: written("bo") + text,
    "all at once": lambda text: padded(reordered(renamed(text))),
    "in a helper": lambda text: submission("from mine import *\n", **{"mine.py": text}),
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_a_copy_is_listed_and_nobody_else(disguise):
    assert names(listed({"ada": ADA, "bo": disguise(ADA)})) == [("ada", "bo")]


@pytest.mark.parametrize("size", [0, 1, 200])
def test_any_size_of_class(size):
    (pair,) = listed({"ada": ADA, "bo": renamed(ADA)}, size=size)
    assert (pair.student, pair.other, pair.score, pair.earlier) == ("ada", "bo", 1, False)
    assert listed({}, size=size) == []


def test_the_most_alike_come_first():
    found = listed({"ada": ADA, "bo": padded(ADA), "cy": written("cy"), "di": written("cy")})
    assert names(found) == [("cy", "di"), ("ada", "bo")]
    assert 1 == found[0].score > found[1].score


def test_the_starter_and_a_few_lines_are_no_reason_to_look():
    same = STUBS["layers.py"] + "".join(ADA.splitlines(keepends=True)[:3])
    assert listed({"ada": same, "bo": same, "cy": "", "di": ""}, size=0) == []


def test_what_many_share_is_no_reason_to_look():
    lecture = written("lecture") + written("slides")
    assert listed({f"s{n}": lecture + written(n) for n in range(6)}) == []


@pytest.mark.parametrize(("ring", "size", "disguise"), [(30, 10, None), (9, 200, padded)])
def test_everyone_in_a_ring_is_listed_in_a_short_list(ring, size, disguise):
    texts = {f"s{n}": disguise(ADA, n) if disguise else renamed(ADA) for n in range(ring)}
    found = listed(texts, size=size)
    assert {who for pair in names(found) for who in pair} == texts.keys()
    assert len(found) < 2 * ring


def test_a_passage_leaves_out_what_the_whole_class_has():
    lecture = written("lecture")
    texts = {f"s{n}": written(n) + lecture for n in range(6)}
    (pair,) = listed(texts | {"ada": ADA + lecture, "bo": renamed(ADA) + lecture})
    assert max(passage.last for passage in pair.passages) <= ADA.count("\n") + 2


def test_the_passages_are_the_copied_lines():
    own, prose = written("bo"), '"""Mine.\n\nAll mine."""\n'
    (pair,) = listed({"ada": ADA, "bo": prose + own + renamed(ADA)})
    ((file, first, last, other_file, other_first, other_last),) = pair.passages
    offset = (prose + own).count("\n")
    assert (file, other_file) == ("layers.py", "layers.py")
    assert (other_first, other_last) == (first + offset, last + offset)
    assert first <= 3
    assert last >= ADA.count("\n") - 2
    assert similarity.Pair.from_json(json.loads(json.dumps(pair.to_json()))) == pair


@pytest.mark.parametrize(
    ("files", "other"),
    [
        ({"web/cs231n/layers.py": ADA, "x/layers.py": written("x")}, "old/web"),
        ({"web.zip": zipped({"layers.py": ADA, "layers_v2.py": written("x")})}, "old/web"),
        ({"2025/web/layers.py": ADA, "2025/x/layers.py": written("x")}, "old/2025/web/"),
        ({"layers.py": ADA}, "old/"),
    ],
    ids=["a class", "two versions", "by year", "one solution"],
)
def test_a_copy_of_earlier_work(tmp_path, files, other):
    course = replace(COURSE, compare_with=write_folder(tmp_path / "old", files))
    (pair,) = listed({"ada": padded(ADA)}, course)
    assert (pair.student, pair.other, pair.earlier) == ("ada", other, True)
    assert similarity.earlier_work(course)[other].sources[pair.passages[0].other_file] == ADA


def test_earlier_work_is_not_compared_with_itself_and_what_is_unread_is_named(tmp_path, capsys):
    files = {"a/layers.py": ADA, "b/layers.py": ADA, "c/layers.py": padded(ADA), "d.zip": b"PK"}
    assert listed({}, replace(COURSE, compare_with=write_folder(tmp_path, files))) == []
    assert "d.zip cannot be unpacked" in capsys.readouterr().err


def test_a_folder_of_earlier_work_with_none_in_it(tmp_path):
    with pytest.raises(UserError, match="holds no graded code"):
        listed({}, replace(COURSE, compare_with=write_folder(tmp_path, {"a/notes.py": ""})))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('a  # """\nb', [1, 2]),
        ('\'"""\'\nb', [1, 2]),
        ('a """\ndef hidden\n# """ b  # c', [1, 3]),
        ("a\r\n\t(b, \\\r\n c)  ", [1, 2, 3]),
        ("a\n'''never closed\nb", [1]),
        ("", []),
    ],
)
def test_only_comments_and_docstrings_hide_code(text, lines):
    assert tokens(text)[1].tolist() == lines
