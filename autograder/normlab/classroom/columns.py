"""Headings for the columns of parts and questions, whose names are the kit's to choose."""

from collections.abc import Iterable


def heading(name: str, kind: str, taken: Iterable[str]) -> str:
    """The name itself, or one such as "total (part)" if another column has that name."""
    is_taken = name.casefold() in map(str.casefold, taken)  # A spreadsheet's lookup ignores case.
    return f"{name} ({kind})" if is_taken else name
