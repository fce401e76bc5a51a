"""Write notebooks that are only to be read. This is plain JSON, as nbformat is slow to load."""

import json
from collections.abc import Iterable
from functools import lru_cache

from ..course.questions import Cell


def prose(markdown: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": markdown}


def output(label: str, html: str, plain: str) -> Cell:
    """Students' text goes only into outputs, where no viewer takes it for Markdown."""
    data = {"text/html": html, "text/plain": plain}
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {"jupyter": {"source_hidden": True}},
        "source": f"# {label}",
        "outputs": [{"output_type": "display_data", "data": data, "metadata": {}}],
    }


@lru_cache
def escaped(text: str) -> str:
    """Markdown that shows this text as it is."""
    return "".join(f"&#{ord(c)};" if c in "\\`*_[]<>&$|~" else c for c in text)


def dumps(cells: Iterable[Cell]) -> bytes:
    notebook = {
        "cells": [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)],
        "metadata": {"language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook).encode() + b"\n"
