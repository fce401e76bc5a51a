"""Written answers, read from a student's notebooks as JSON. Nothing is executed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from . import names, tree
from .tree import MB, File

MAX_NOTEBOOKS = 64 * MB
MAX_ANSWER = 20_000
MAX_ANSWERS = 200

# In place of a question's id, for the reasons why notebooks could not be read.
UNREAD = ""
BETWEEN_VERSIONS = "\n\n[another version]\n\n"

ID = r"(?P<id>[\w-]+(?:\.[\w-]+)*)"
QUESTION = re.compile(rf"[\s#]*\*\*Question {ID}\.\*\*")
ANSWER = re.compile(rf"[\s#]*(?:\*\*)?Answer {ID}(?::\*\*|\*\*:|:)")
PLACEHOLDER = "*write here*"


def answers(files: dict[str, File]) -> dict[str, str]:
    """Each answer by its question's id. Where copies of a cell differ, the marker gets them all."""
    found: dict[str, dict[str, None]] = {}
    room = MAX_NOTEBOOKS
    for path in filter(names.is_notebook, files):
        try:
            data = tree.read(path, files[path], MAX_NOTEBOOKS)
            if (room := room - len(data)) < 0:
                raise UserError(f"{path} is past the limit of {MAX_NOTEBOOKS // MB} MB in all.")
            pairs = list(_answers(cells(path, data)))
        except UserError as error:
            pairs = [(UNREAD, str(error))]
        for question, text in pairs[:MAX_ANSWERS]:
            found.setdefault(question, {})[text] = None
        if room < 0:
            break
    return {
        question: _cut((" " if question == UNREAD else BETWEEN_VERSIONS).join(texts))
        for question, texts in list(found.items())[:MAX_ANSWERS]
    }


def cells(path: str, data: bytes) -> list[tuple[str, dict[str, Any], bool]]:
    """The text of each cell, our metadata on it, and whether it is prose."""
    try:
        return [
            (_source(cell), _tags(cell), cell.get("cell_type") != "code")
            for cell in json.loads(data.decode("utf-8-sig", errors="replace"))["cells"]
            if isinstance(cell, dict)
        ]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or is not a notebook saved as UTF-8.") from error


def _source(cell: dict[str, Any]) -> str:
    text = "".join(cell.get("source") or "").replace("\r\n", "\n")
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _tags(cell: dict[str, Any]) -> dict[str, Any]:
    match cell:
        case {"metadata": {"normlab": dict(tags)}}:
            return tags
    return {}


def _answers(cells: list[tuple[str, dict[str, Any], bool]]) -> Iterator[tuple[str, str]]:
    """A cell's label counts before its metadata, which a pasted copy takes along."""
    waiting = None  # a question with no answer yet, which a new cell below it may hold
    for text, tags, prose in cells:
        label, heading = ANSWER.match(text), QUESTION.match(text)
        if heading or ("question" in tags and not label):
            waiting = heading["id"] if heading else str(tags["question"])
            label = re.search(rf"\*\*Answer {ID}:\*\*", text)  # the two cells were merged
            if not label:
                continue
        if label or "answer" in tags:
            question = label["id"] if label else str(tags["answer"])
            answer = text[label.end() if label else 0 :].replace(PLACEHOLDER, "").strip()
            waiting = None if answer else question
            if answer:
                yield question, answer
        else:
            if waiting and prose and text.strip() and not tags and _is_new(text):
                yield waiting, text.strip()
            waiting = None


def _is_new(text: str) -> bool:
    return not text.startswith("#")


def _cut(text: str) -> str:
    return text if len(text) <= MAX_ANSWER else f"{text[:MAX_ANSWER]} [cut: see the notebook]"
