"""The written questions that a kit's notebooks ask."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import UserError

Cell = dict[str, Any]

# "**Question depth.**", or "**Question: Depth and the signal.**"
HEADING = re.compile(r"[\s#]*\**Question(?: (?P<id>[\w-]+)\.|: (?P<title>[^*\n]+?)\.?(?=\*))\**")


@dataclass(frozen=True)
class Question:
    """One written question.

    Attributes:
        text: its Markdown, without the heading.
        plots: the ids of the cells whose output it is about.
        needs: the parts that students must have in order to answer it.
    """

    id: str
    title: str
    text: str
    plots: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


def read_notebook(path: Path) -> dict[str, Any]:
    """One of a kit's own notebooks, as JSON, with each cell's source as one string."""
    try:
        notebook: dict[str, Any] = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged, or is not a notebook: {error}") from None
    return notebook


def tags(cell: Cell) -> dict[str, Any]:
    """The "normlab" entry of a cell's metadata."""
    return dict(cell.get("metadata", {}).get("normlab", {}))


def question_in(cell: Cell) -> Question | None:
    """The question that a cell asks. Its heading is all that an author has to type."""
    if cell["cell_type"] != "markdown":
        return None
    tagged, heading = tags(cell), HEADING.match(cell["source"])
    typed_id, title = heading.group("id", "title") if heading else ("", "")
    id_from_title = re.sub(r"\W+", "_", title or "").strip("_").lower()
    if not (id := typed_id or tagged.get("question") or id_from_title):
        return None
    return Question(
        id,
        title or typed_id or tagged.get("title") or id,
        cell["source"][heading.end() if heading else 0 :].strip(),
        tuple(tagged.get("plots", ())),
        tuple(tagged.get("needs", ())),
    )


@cache
def questions(notebooks: Path) -> dict[str, Question]:
    """The questions in a kit's folder of notebooks by id, in the order of the lessons."""
    found: dict[str, Question] = {}
    for path in sorted(notebooks.glob("[!.]*.ipynb")):
        for question in filter(None, map(question_in, read_notebook(path)["cells"])):
            if question.id in found:
                raise UserError(
                    f"{path} has a second question called {question.id}. "
                    "Start one of them with another name: **Question new_name.**"
                )
            found[question.id] = question
    return found
