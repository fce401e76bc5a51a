"""The cells of a student's notebook, read as JSON. Nothing is executed, and nothing is trusted."""

import json
from typing import Any, NamedTuple

from ..errors import UserError

MAX_CELLS = 2000

Json = dict[str, Any]


class Cell(NamedTuple):
    """One cell. A field that is missing or of the wrong type is left empty.

    Attributes:
        tags: the `normlab` table of its metadata.
        attachments: pasted pictures by name, each as its data by media type.
    """

    id: str
    text: str
    is_code: bool
    tags: Json
    attachments: Json
    outputs: list[Json]


def count_values(data: bytes) -> int:
    """An upper bound on the JSON's values. Each takes about 70 bytes of memory once parsed."""
    return sum(map(data.count, (b",", b"{", b"[")))


def read(path: str, data: bytes) -> list[Cell]:
    """Raises UserError for a notebook that is damaged or past a limit."""
    try:
        cells = json.loads(data)["cells"]
        if len(cells) > MAX_CELLS:
            raise UserError(f"{path} is past the limit of {MAX_CELLS:,} cells.")
        return [_cell(cell) for cell in cells if isinstance(cell, dict)]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or is not a notebook saved as UTF-8.") from error


def _cell(cell: Json) -> Cell:
    metadata = mapping(cell.get("metadata"))
    source = cell.get("source") or ""
    return Cell(
        id=str(cell.get("id") or metadata.get("id")),  # Colab keeps it in the metadata.
        text=(source if isinstance(source, str) else "".join(source)).replace("\r\n", "\n").strip(),
        is_code=cell.get("cell_type") == "code",
        tags=mapping(metadata.get("normlab")),
        attachments=mapping(cell.get("attachments")),
        outputs=list(map(mapping, cell.get("outputs") or ())),
    )


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def joined(value: object) -> str:
    """A notebook keeps text as one string, or as a list of lines."""
    if isinstance(value, list):
        return "".join(line for line in value if isinstance(line, str))
    return value if isinstance(value, str) else ""
