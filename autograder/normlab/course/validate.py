"""Read a TOML file that an instructor typed, and validate its values.

Each validator returns the value, or raises UserError with the key's name and what is allowed.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UserError

T = TypeVar("T")
Table = dict[str, Any]


def read_toml(path: Path) -> Table:
    import tomli

    try:
        source = path.read_text(encoding="utf-8-sig")
        return tomli.loads(source.replace("\N{NO-BREAK SPACE}", " "))  # pasted from a web page
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomli.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        raise UserError(f"{path} is not valid TOML: {error}\n    {line}") from None


@contextmanager
def errors_in(place: Path | str) -> Iterator[None]:
    """Start the message of any UserError with the place to look."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def number(name: str, value: Any, low: float, high: float = math.inf, otherwise: str = "") -> float:
    """`otherwise` adds to the message what else the key may hold."""
    if type(value) in (int, float) and math.isfinite(value) and low <= value <= high:
        return value
    span = f"from {low} to {high}" if math.isfinite(high) else f"of {low} or more"
    raise UserError(f"{name} must be a number {span}, without quotes{otherwise}. It is {value!r}.")


def whole_number(name: str, value: Any, low: int, high: float = math.inf, unit: str = "") -> int:
    if number(name, value, low, high) != int(value):
        kind = f"a whole number of {unit}" if unit else "a whole number"
        raise UserError(f"{name} must be {kind}. It is {value}.")
    return int(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str) or "\n" in value:
        raise UserError(f"{name} must be one line of text, in quotes. It is {value!r}.")
    return value.strip()


def path(name: str, value: object, base: Path) -> Path:
    """An absolute path. A relative one starts from `base`."""
    return (base / Path(text(name, value)).expanduser()).resolve()


def folder(name: str, value: object, base: Path) -> Path:
    if not (found := path(name, value, base)).is_dir():
        raise UserError(
            f"{name} must name a folder, starting from this file's. There is no {found}"
        )
    return found


def one_of(name: str, value: T, allowed: Collection[T]) -> T:
    if value not in allowed:
        raise UserError(f"{name} must be {choices(allowed)}. It is {value!r}.")
    return value


def choices(values: Collection[object]) -> str:
    """The values as TOML spells them, joined by "or"."""
    words = [f'"{value}"' if isinstance(value, str) else str(value).lower() for value in values]
    return " or ".join(words)
