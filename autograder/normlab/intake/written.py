"""Finding the written answers among a student's notebooks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from ..course.questions import HEADING, Question, questions, read_notebook
from ..errors import UserError
from . import cells, names, tree
from .answer import UNREAD, Answer, Block
from .blocks import Reader, bounded
from .cells import Cell
from .tree import MB, File

MAX_NOTEBOOKS = 100
MAX_NOTEBOOK_BYTES = 64 * MB
MAX_VALUES = 1_000_000
MAX_VERSIONS = 20

ANOTHER_VERSION = Block("notice", "[another version]")

# "**Answer depth:**", or "**Answer (Depth and the signal):**"
LABEL = re.compile(
    r"(?m)^[ #*]{0,9}Answer (?:(?P<id>[\w-]+)|\((?P<title>[^()\n]+)\))(?:\*\*:|:(?:\*\*)?)"
)
# What a handout puts after each question.
WORTH = re.compile(r" \((?:practice|[\d.]+ points?)\)")
PLACEHOLDER = re.compile(r"[*_]write here[*_]|\A\s*write here\s*\Z")


def answers(files: dict[str, File], notebooks: Path) -> tuple[dict[str, Answer], dict[str, bytes]]:
    """Each answer to a question of the kit's `notebooks`, and the pictures that those name.

    Where copies of an answer differ, the marker gets them all.
    """
    reader = Reader(files)
    problems = [
        f"{path} was handed in too. Only notebooks are searched for answers."
        for path in files
        if path.lower().endswith(names.DOCUMENTS)
    ]
    drafts: dict[str, list[Draft]] = {}
    for path, notebook in _notebooks(files, problems):
        for draft in _lessons(notebooks).drafts(path, notebook):
            drafts.setdefault(draft.question.id, []).append(draft)
    found = {id: _answer(versions, reader) for id, versions in drafts.items()}
    found[UNREAD] = Answer(bounded(Block("notice", problem) for problem in problems))
    found = {id: answer for id, answer in found.items() if answer.blocks}
    shown = {block.text for answer in found.values() for block in answer.blocks + answer.experiment}
    return found, {name: data for name, data in reader.pictures.items() if name in shown}


def _notebooks(files: dict[str, File], problems: list[str]) -> Iterator[tuple[str, list[Cell]]]:
    room, values_left = MAX_NOTEBOOK_BYTES, MAX_VALUES
    for count, path in enumerate(filter(names.is_notebook, files), 1):
        try:
            data = tree.read(path, files[path], MAX_NOTEBOOK_BYTES)
            room -= len(data)
            if room < 0 or count > MAX_NOTEBOOKS:
                limit = f"{MAX_NOTEBOOKS} notebooks and {MAX_NOTEBOOK_BYTES // MB} MB in all"
                problems.append(f"{path} and any after it are past the limit of {limit}.")
                return
            if (values := cells.count_values(data)) > values_left:
                raise UserError(f"{path} is past the limit of {MAX_VALUES:,} values in notebooks.")
            values_left -= values
            yield path, cells.read(path, data)
        except UserError as error:
            problems.append(str(error))


@dataclass
class Draft:
    """The cells of one answer in one notebook.

    Attributes:
        own: the student's cells, without the question and the label.
        wording: of the question in their notebook, if it is not the kit's.
        plots: the lesson's cells that the question is about, each with any that they added to it.
    """

    question: Question
    notebook: str
    own: list[Cell]
    wording: str = ""
    plots: list[list[Cell]] = field(default_factory=list)


def _answer(drafts: list[Draft], reader: Reader) -> Answer:
    versions: dict[tuple[Block, ...], list[Draft]] = {}
    drafts = [draft for draft in drafts if any(cell.text or cell.outputs for cell in draft.own)]
    for draft in drafts[:MAX_VERSIONS]:
        content = (reader.content(cell, draft.notebook) for cell in draft.own)
        if blocks := bounded(chain.from_iterable(content)):
            versions.setdefault(blocks, []).append(draft)
    if not versions:
        return Answer()
    first, *others = versions
    blocks = first
    if others:
        blocks = bounded(chain(first, *((ANOTHER_VERSION, *other) for other in others)))
    if len(drafts) > MAX_VERSIONS:
        blocks += (Block("notice", "[There are more copies of this answer: see the notebooks.]"),)
    draft = max(chain(*versions.values()), key=_was_run)
    not_run = bool(draft.plots) and not _was_run(draft)
    return Answer(blocks, bounded(_experiment(draft, reader)), not_run)


def _was_run(draft: Draft) -> bool:
    """Whether each of its plot cells shows something other than an error."""
    return bool(draft.plots) and all(
        plot.outputs and all(output.get("output_type") != "error" for output in plot.outputs)
        for plot, *_ in draft.plots
    )


def _experiment(draft: Draft, reader: Reader) -> Iterator[Block]:
    if draft.wording:
        yield Block("notice", f"[Their notebook words the question otherwise: {draft.wording}]")
    if draft.question.plots and not draft.plots:
        yield Block("notice", "[The cell with the experiment is not in their notebook.]")
    for plot, *added in draft.plots:
        yield from reader.outputs(plot)
        for cell in added:
            yield from reader.content(cell, draft.notebook)


class Lessons:
    """What a kit's notebooks hold, so as to tell that from what a student added."""

    def __init__(self, notebooks: Path) -> None:
        self.questions = questions(notebooks)
        self.by_title = {question.title: question for question in self.questions.values()}
        found = [
            cell for path in notebooks.glob("[!.]*.ipynb") for cell in read_notebook(path)["cells"]
        ]
        self.ids = {cell["id"] for cell in found if "id" in cell}
        self.id_by_text = {cell["source"].strip(): cell.get("id") for cell in found}
        # A lesson that was reworded after the handout was made still has its heading.
        self.headings = {
            text.partition("\n")[0] for text in self.id_by_text if text.startswith("##")
        }

    def drafts(self, path: str, notebook: list[Cell]) -> list[Draft]:
        """A question or answer cell starts an answer, which runs up to the lesson's next cell."""
        drafts: list[Draft] = []
        plots: dict[str, list[Cell]] = {}
        has_ids = any(cell.id in self.ids for cell in notebook)
        growing: list[Cell] = []  # what the student's next cell belongs to
        awaits_answer = None
        for cell in notebook:
            if start := self._start(cell):
                question, wording, text, is_answer = start
                if not (is_answer and question is awaits_answer):
                    drafts.append(Draft(question, path, [], wording))
                growing = drafts[-1].own
                growing.append(cell._replace(text=PLACEHOLDER.sub("", text).strip()))
                awaits_answer = None if is_answer else question
            elif self._is_lesson(cell, has_ids):
                growing = [cell]
                for name in (cell.id, cell.tags.get("plot"), self.id_by_text.get(cell.text)):
                    plots.setdefault(str(name), growing)
            else:
                growing.append(cell)
        for draft in drafts:
            draft.plots = [plots[name] for name in draft.question.plots if name in plots]
        return drafts

    def _is_lesson(self, cell: Cell, has_ids: bool) -> bool:
        if not cell.text:
            return False
        if cell.id in self.ids or cell.text in self.id_by_text:
            return True
        if cell.is_code:  # A pasted copy takes its metadata along, but gets a new id.
            return bool(cell.tags) and not has_ids
        return bool(cell.tags) or cell.text.partition("\n")[0] in self.headings

    def _start(self, cell: Cell) -> tuple[Question, str, str, bool] | None:
        """A cell's question, other wording, the student's text, and whether it is an answer cell.

        Its label counts before its metadata, which editors lose and a pasted copy takes along.
        """
        label = LABEL.search(cell.text) if "Answer " in cell.text else None
        heading = HEADING.match(cell.text)
        asked = self._named(heading) or self.questions.get(str(cell.tags.get("question")))
        answered = self._named(label) or self.questions.get(str(cell.tags.get("answer")))
        before = cell.text[: label.start()] if label else cell.text
        wording = ""
        if asked:
            wording, before = _split(asked, before[heading.end() :] if heading else before)
        if question := answered or asked:
            after = cell.text[label.end() :] if label else ""
            return question, wording, before + after, bool(answered)
        return None

    def _named(self, match: re.Match[str] | None) -> Question | None:
        if match is None:
            return None
        return self.questions.get(match["id"]) or self.by_title.get(match["title"])


def _split(question: Question, text: str) -> tuple[str, str]:
    """A question cell's own wording, if that is not the kit's, and what the student added."""
    if question.text in text:
        return "", WORTH.sub("", text.replace(question.text, "", 1), count=1)
    if all(sentence in text for sentence in re.split(r"(?<=[.?])\s+", question.text)):
        return "", WORTH.sub("", text, count=1)  # They answered between its sentences.
    wording, *added = (WORTH if WORTH.search(text) else re.compile("\n\n")).split(text, maxsplit=1)
    return wording.strip(), "".join(added)


@cache
def _lessons(notebooks: Path) -> Lessons:
    return Lessons(notebooks)
