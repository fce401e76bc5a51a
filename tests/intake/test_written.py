"""Answers are found wherever students leave them, and nothing of one is dropped in silence."""

import base64
import json
import tracemalloc

import pytest
from intake.samples import COURSE, WORK, scan, under, write_folder, write_zip

from normlab.course import Course
from normlab.course.questions import questions
from normlab.intake import blocks, written
from normlab.intake.answer import UNREAD, Answer, Block
from normlab.intake.tree import OnDisk
from normlab.release import handout

PNG = b"\x89PNG picture"
ENCODED = base64.b64encode(PNG).decode()
PLOT = {"output_type": "display_data", "data": {"image/png": ENCODED, "text/plain": "<Figure>"}}


def cell(source, kind="markdown", *, id=None, outputs=(), attachments=None, **tags):
    metadata = {"normlab": tags} if tags else {}
    cell = {"cell_type": kind, "source": source, "metadata": metadata, "outputs": list(outputs)}
    return cell | {"id": id or "new", "attachments": attachments}


def answer(text, id="depth", **more):
    return cell(f"**Answer {id}:** {text}", answer=id, **more)


def printed(text):
    return {"output_type": "stream", "text": text}


RUN = cell("sweep()", "code", id="run", plot="run")
QUESTION = cell(
    "**Question: Deep nets.** Why? And when?", id="ask", question="depth", plots=["run"]
)
NEXT = cell("## Width\n\nNow widen it.", id="next")
LESSON = [RUN, QUESTION, answer("*write here*", id="depth") | {"id": "reply"}, NEXT]
LESSON += [cell("**Question width.** How?", id="ask-2"), cell("widen()", "code", id="widen")]


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("kit"), {"a.ipynb": json.dumps({"cells": LESSON})})


@pytest.fixture
def read(tmp_path_factory, lessons):
    """The answers in these notebooks and other files. Its `pictures` are those of the last call."""

    def run(*notebooks, files=()):
        data = dict(files)
        for n, cells in enumerate(notebooks):
            is_raw = isinstance(cells, bytes)
            data[f"hw/{n}.ipynb"] = cells if is_raw else json.dumps({"cells": cells}).encode()
        folder = write_folder(tmp_path_factory.mktemp("work"), data)
        on_disk = {name: OnDisk(str(folder / name)) for name in data}
        found, run.pictures = written.answers(on_disk, lessons)
        return found

    return run


def texts(answers):
    return {id: answer.text for id, answer in answers.items()}


def kinds(blocks):
    return [block.kind for block in blocks]


def test_an_untouched_handout_holds_no_answer_and_a_filled_one_holds_all(tmp_path):
    def answers(notebooks):
        (entry,) = scan(write_folder(tmp_path, under("ada/", WORK | notebooks)))
        return texts(entry.receive().answers)

    asked = questions(COURSE.kit.notebooks)
    everything = Course(dict.fromkeys(COURSE.kit.parts, 1), dict.fromkeys(list(asked)[:2], 2.5))
    blank = {k: data for k, data in handout.kit_files(everything).items() if k.endswith(".ipynb")}
    assert answers(blank) == {}
    filled = {name: data.replace(b"*write here*", b"Because.") for name, data in blank.items()}
    assert answers(filled) == dict.fromkeys(asked, "Because.")


FOUND = {
    "in place": [answer("Yes.")],
    "by title": [cell("**Answer (Deep nets):** Yes.")],
    "under a title that has changed": [cell("**Answer (Depth):** Yes.", answer="depth")],
    "duplicated": [answer("Yes."), answer("Yes.")],
    "beside a blank copy": [answer("*write here*"), answer("Yes.")],
    "after the placeholder": [answer("*write here* Yes.")],
    "in a new cell": [answer("*write here*"), cell(""), cell("Yes."), NEXT, cell("Notes")],
    "before a reworded lesson": [answer("Yes."), cell("Other words", id="next"), cell("Notes")],
    "before one without its id": [answer("Yes."), cell("## Width\n\nOther words")],
    "metadata lost": [cell("**Answer depth:** Yes.")],
    "list of lines": [cell(["**Answer depth:**\r\n", "Yes."])],
    "label deleted": [cell("Yes.", answer="depth")],
    "pasted from another question": [cell("**Answer depth:** Yes.", answer="width")],
    "code cell": [cell("# Answer depth: Yes.", "code")],
    "in the question": [cell("**Question depth.** Why? And when? (2 points)\n\nYes.")],
    "in a reworded question": [cell("**Question depth.** How come? (practice)\n\nYes.")],
    "merged with the question": [
        cell("**Question depth.** Why? And when?\n\n**Answer depth:** Yes.")
    ],
    "answer cell deleted": [QUESTION, cell("Yes.")],
    "above the answer cell": [QUESTION, cell("Yes."), answer("*write here*")],
}


@pytest.mark.parametrize("cells", FOUND.values(), ids=FOUND)
def test_an_answer_is_found(read, cells):
    assert texts(read(cells)) == {"depth": "Yes."}


def test_an_answer_typed_between_the_questions_sentences(read):
    found = read([cell("**Question depth.** Why? Scale. And when? (practice)")])
    assert texts(found) == {"depth": "Why? Scale. And when?"}


@pytest.mark.parametrize("worth", ["", " (2 points)"])
def test_a_question_that_was_reworded_since_is_shown_but_is_no_answer(read, worth):
    asked = cell(f"**Question depth.** How come?{worth}")
    assert read([asked, answer("*write here*")]) == {}
    found = read([RUN, asked, answer("Yes.")])["depth"]
    assert found.text == "Yes."
    assert found.experiment[0].text.endswith("otherwise: How come?]")


def test_order_does_not_matter(read):
    assert texts(read([answer("B", "width"), answer("A")])) == {"depth": "A", "width": "B"}


def test_the_marker_gets_every_version(read):
    found = read([answer("Yes.")], [answer("No.")])
    assert texts(found) == {"depth": "Yes.\n\n[another version]\n\nNo."}


def test_added_code_its_output_and_the_text_after_it_are_kept(read):
    error = {"output_type": "error", "ename": "KeyError", "evalue": "'\x1b[31mx'"}
    pasted = cell("sweep(9)", "code", outputs=[printed("1%\r100%\n"), PLOT, error], plot="run")
    found = read([QUESTION, answer("See:"), pasted, cell("So yes."), NEXT])
    (name,) = read.pictures
    assert found["depth"].blocks == (
        ("markdown", "See:"),
        ("code", "sweep(9)"),
        ("output", "100%"),
        ("picture", name),
        ("output", "KeyError: 'x'"),
        ("markdown", "So yes."),
    )


@pytest.mark.parametrize(
    "link",
    [
        "![a](attachment:my%20plot.png)",
        f"![a](data:image/png;base64,{ENCODED})",
        f'<img width=9 src="data:image/png;base64,{ENCODED}">',
        '![](figures/a (1).png "Title")',
        "<IMG src='../b.png'/>",
        "![](lost/folder/b.png)",
    ],
)
def test_a_picture_is_kept_however_it_was_added(read, link):
    cells = [answer(f"Look {link} here", attachments={"my plot.png": {"image/png": ENCODED}})]
    found = read(cells, files={"hw/figures/a (1).png": PNG, "b.png": PNG})
    before, picture, after = found["depth"].blocks
    assert (before.text, after.text) == ("Look", "here")
    assert read.pictures == {picture.text: PNG}


@pytest.mark.parametrize(
    ("cells", "notice"),
    [
        ([answer("![](https://example.org/a.png)")], "on the web is not shown: https://example"),
        ([answer("![](gone.png)")], "gone.png was not handed in"),
        ([answer("![](secret.png)")], "damaged or of a rare kind"),
        ([answer("![](big.png)")], "big.png is past the limit of 8 MB"),
        ([answer("![](data:image/png;base64,A)")], "damaged"),
        ([answer(""), cell("f()", "code", outputs=[{"data": {"x/widget": {}}}])], "interactive"),
        ([answer(""), cell("f()", "code", outputs=[printed("x" * 5000)])], "output is cut"),
        ([answer("\ud800" + "x" * blocks.MAX_TEXT)], "The rest is cut"),
        ([answer("")] + [cell("x")] * 100, "The rest is cut"),
        ([answer("![](" * 10**5)], "The rest is cut"),
        ([answer(n) for n in range(21)], "more copies"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_whatever_is_left_out_gets_a_notice(read, cells, notice):
    found = read(cells, files={"secret.png": b"<html>", "big.png": bytes(blocks.MAX_PICTURE + 1)})
    assert found["depth"].blocks[-1].kind == "notice"
    assert notice in found["depth"].blocks[-1].text
    assert len(found["depth"].text.encode()) < blocks.MAX_TEXT + 100
    assert read.pictures == {}


@pytest.mark.parametrize(
    "run",
    [
        cell("sweep(2)", "code", id="run"),
        cell("sweep(2)", "code", plot="run"),
        cell("sweep(2)", "code") | {"id": None, "metadata": {"id": "run"}},
        cell("sweep()", "code"),
    ],
    ids=["id", "metadata", "colab", "text"],
)
def test_the_plot_that_a_question_is_about(read, run):
    blank = read([run, answer("Yes.")])["depth"]
    assert (blank.not_run, blank.experiment) == (True, ())
    ran = [run | {"outputs": [PLOT]}, cell("mine()", "code"), answer("Yes.")]
    found = read([run, answer("Yes.")], ran)["depth"]
    assert (found.not_run, kinds(found.experiment)) == (False, ["picture", "code"])
    assert list(read.pictures) == [found.experiment[0].text]
    assert found.text == blank.text


def test_an_experiment_that_crashed_or_was_deleted(read):
    crashed = RUN | {"outputs": [{"output_type": "error", "ename": "NameError", "evalue": "x"}]}
    assert read([crashed, answer("Yes.")])["depth"].not_run
    assert "not in their notebook" in read([answer("Yes.")])["depth"].experiment[0].text
    assert read([answer("Yes.", "width")])["width"] == Answer((Block("markdown", "Yes."),))


def test_an_answer_goes_to_json_and_back(read):
    found = read([RUN | {"outputs": [PLOT]}, answer("Yes.")])["depth"]
    assert Answer.from_json(json.loads(json.dumps(found.to_json()))) == found


@pytest.mark.parametrize(
    "broken",
    [b"", b'{"cells": [', b"[]", b'{"cells": 3}', b'{"cells": [{"source": 3}]}', b"[" * 10**5],
    ids=lambda data: repr(data[:30]),
)
def test_a_broken_notebook_is_named_and_the_rest_is_read(read, broken):
    found = texts(read(broken, [answer("Yes.")]))
    assert found.pop(UNREAD).startswith("hw/0.ipynb is damaged")
    assert found == {"depth": "Yes."}


def test_a_document_that_may_hold_answers_is_named(read):
    assert read(files={"answers.pdf": b"%PDF"})[UNREAD].text.startswith("answers.pdf was handed in")


def test_answers_are_read_where_the_code_needs_attention(tmp_path):
    id = next(iter(questions(COURSE.kit.notebooks)))
    files = {"ada/code.zip": b"PK", "ada/a.ipynb": json.dumps({"cells": [answer("Yes.", id)]})}
    received = scan(write_folder(tmp_path, files))[0].receive()
    assert "corrupt" in received.attention
    assert texts(received.answers) == {id: "Yes."}


def test_twenty_million_empty_cells_are_refused_unparsed(tmp_path):
    data = b'{"cells":[' + b"{}," * 20_000_000 + b"{}]}"
    (entry,) = scan(write_zip(tmp_path / "class", under("ada/", WORK | {"a.ipynb": data})))
    tracemalloc.start()
    received = entry.receive()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "a.ipynb is past the limit of 1,000,000 values" in received.answers[UNREAD].text
    assert received.submission.sources == WORK
    assert peak < 4 * len(data)
