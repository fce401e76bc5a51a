"""What the lessons say about each part, for a student to read beside their results."""

import base64
import mimetypes
import re
from pathlib import Path

from ..course.questions import Cell, read_notebook, tags

# An exercise starts with one of these words, and lasts to the end of its cell.
EXERCISE = re.compile(r"^\*\*(Pencil|Implement)\b", re.MULTILINE)
PICTURE = re.compile(r"(!\[[^\]]*\]\()([^)\s]+)")


def by_part(notebooks: Path) -> dict[str, str]:
    """The Markdown of the cells that are tagged with each part, without the exercises."""
    texts: dict[str, list[str]] = {}
    for path in sorted(notebooks.glob("[!.]*.ipynb")):
        for cell in read_notebook(path)["cells"]:
            role = tags(cell)
            if cell["cell_type"] != "markdown" or role.keys() & {"exercise", "question", "answer"}:
                continue
            if "part" in role and (text := EXERCISE.split(cell["source"])[0].strip()):
                texts.setdefault(role["part"], []).append(_with_pictures(text, cell, notebooks))
    return {part: "\n\n".join(cells) for part, cells in texts.items()}


def _with_pictures(markdown: str, cell: Cell, folder: Path) -> str:
    """Put each picture into the text itself, since a report is sent as one file."""

    def embed(found: re.Match[str]) -> str:
        start, name = found.groups()
        if attached := cell.get("attachments", {}).get(name.removeprefix("attachment:")):
            kind, data = next(iter(attached.items()))
            return f"{start}data:{kind};base64,{''.join(''.join(data).split())}"
        if ":" not in name and (folder / name).is_file():
            data = base64.b64encode((folder / name).read_bytes()).decode()
            return f"{start}data:{mimetypes.guess_type(name)[0]};base64,{data}"
        return found[0]

    return PICTURE.sub(embed, markdown)
