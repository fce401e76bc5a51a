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
from .blocks import BlockReader, bounded
from .cells import Cell
from .tree import MB, InputFile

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


def answers(
    files: dict[str, InputFile], notebooks: Path
) -> tuple[dict[str, Answer], dict[str, bytes]]:
    """The answers by question id, and their pictures by name. `notebooks` is the kit's folder.

    Where a student's notebooks have different versions of an answer, the marker gets them all.
    """
    reader = BlockReader(files)
    problems = [
        f"{path} was handed in too. Only notebooks are searched for answers."
        for path in files
        if path.lower().endswith(names.DOCUMENTS)
    ]
    copies: dict[str, list[AnswerCells]] = {}
    for path, notebook in _notebooks(files, problems):
        for copy in _lessons(notebooks).answers_in(path, notebook):
            copies.setdefault(copy.question.id, []).append(copy)
    found = {id: _answer(versions, reader) for id, versions in copies.items()}
    found[UNREAD] = Answer(bounded(Block("notice", problem) for problem in problems))
    found = {id: answer for id, answer in found.items() if answer.blocks}
    shown = {block.text for answer in found.values() for block in answer.blocks + answer.experiment}
    return found, {name: data for name, data in reader.pictures.items() if name in shown}


def _notebooks(
    files: dict[str, InputFile], problems: list[str]
) -> Iterator[tuple[str, list[Cell]]]:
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
class AnswerCells:
    """The cells of one answer in one notebook.

    Attributes:
        own: the student's cells, without the question and the label.
        wording: the question as their notebook words it, if that differs from the kit.
        plots: for each lesson cell that the question is about, that cell and any added below it.
    """

    question: Question
    notebook: str
    own: list[Cell]
    wording: str = ""
    plots: list[list[Cell]] = field(default_factory=list)


def _answer(copies: list[AnswerCells], reader: BlockReader) -> Answer:
    versions: dict[tuple[Block, ...], list[AnswerCells]] = {}
    copies = [copy for copy in copies if any(cell.text or cell.outputs for cell in copy.own)]
    for copy in copies[:MAX_VERSIONS]:
        content = (reader.content(cell, copy.notebook) for cell in copy.own)
        if blocks := bounded(chain.from_iterable(content)):
            versions.setdefault(blocks, []).append(copy)
    if not versions:
        return Answer()
    first, *others = versions
    blocks = first
    if others:
        blocks = bounded(chain(first, *((ANOTHER_VERSION, *other) for other in others)))
    if len(copies) > MAX_VERSIONS:
        blocks += (Block("notice", "[There are more copies of this answer: see the notebooks.]"),)
    copy = max(chain(*versions.values()), key=_was_run)
    not_run = bool(copy.plots) and not _was_run(copy)
    return Answer(blocks, bounded(_experiment(copy, reader)), not_run)


def _was_run(copy: AnswerCells) -> bool:
    """Whether each of its plot cells shows something other than an error."""
    return bool(copy.plots) and all(
        plot.outputs and all(output.get("output_type") != "error" for output in plot.outputs)
        for plot, *_ in copy.plots
    )


def _experiment(copy: AnswerCells, reader: BlockReader) -> Iterator[Block]:
    if copy.wording:
        yield Block("notice", f"[Their notebook words the question otherwise: {copy.wording}]")
    if copy.question.plots and not copy.plots:
        yield Block("notice", "[The cell with the experiment is not in their notebook.]")
    for plot, *added in copy.plots:
        yield from reader.outputs(plot)
        for cell in added:
            yield from reader.content(cell, copy.notebook)


class Lessons:
    """The cells of a kit's notebooks, by which a student's own cells are told apart."""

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

    def answers_in(self, path: str, notebook: list[Cell]) -> list[AnswerCells]:
        """A question or answer cell starts an answer, which runs up to the lesson's next cell."""
        copies: list[AnswerCells] = []
        plots: dict[str, list[Cell]] = {}
        has_ids = any(cell.id in self.ids for cell in notebook)
        current: list[Cell] = []  # where the student's next cell goes
        awaits_answer = None
        for cell in notebook:
            if start := self._start(cell):
                question, wording, text, is_answer = start
                if not (is_answer and question is awaits_answer):
                    copies.append(AnswerCells(question, path, [], wording))
                current = copies[-1].own
                current.append(cell._replace(text=PLACEHOLDER.sub("", text).strip()))
                awaits_answer = None if is_answer else question
            elif self._is_lesson(cell, has_ids):
                current = [cell]
                for name in (cell.id, cell.tags.get("plot"), self.id_by_text.get(cell.text)):
                    plots.setdefault(str(name), current)
            else:
                current.append(cell)
        for copy in copies:
            copy.plots = [plots[name] for name in copy.question.plots if name in plots]
        return copies

    def _is_lesson(self, cell: Cell, has_ids: bool) -> bool:
        if not cell.text:
            return False
        if cell.id in self.ids or cell.text in self.id_by_text:
            return True
        if cell.is_code:  # A pasted copy takes its metadata along, but gets a new id.
            return bool(cell.tags) and not has_ids
        return bool(cell.tags) or cell.text.partition("\n")[0] in self.headings

    def _start(self, cell: Cell) -> tuple[Question, str, str, bool] | None:
        """None unless the cell starts an answer.

        Otherwise its question, any other wording of the question, the student's text, and whether
        it is an answer cell, as opposed to a question cell.
        A label in the text wins over metadata, which editors lose and pasted copies take along.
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
