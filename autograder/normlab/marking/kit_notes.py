"""What a kit has for markers: model answers and starting rubrics. It need have neither."""

import math
import re
from itertools import accumulate, pairwise

from ..course.validate import read_toml
from ..errors import UserError
from ..kit import Kit
from ..result import points

SECTION = re.compile(r"^## +(\S+) *$", re.MULTILINE)


def model_answer(kit: Kit, question: str) -> str:
    """The Markdown under `## question` in solutions/answers.md."""
    path = kit.solutions / "answers.md"
    _, *pieces = SECTION.split(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    return dict(zip(pieces[::2], pieces[1::2], strict=True)).get(question, "").strip()


def starting_rubric(kit: Kit, question: str, worth: float) -> list[tuple[float, str]]:
    """The points and comment of each item in solutions/rubric.toml.

    The file has weights. The weights above 0 share out exactly the question's points.
    """
    weights = _weights(kit, question)
    total = sum(weight for weight in weights.values() if weight > 0)
    running = accumulate((max(weight, 0) for weight in weights.values()), initial=0)
    items = []
    for (comment, weight), (before, after) in zip(weights.items(), pairwise(running), strict=True):
        if weight > 0:
            share = points(worth * after / total) - points(worth * before / total)
        else:
            share = max(worth * weight / total, -worth)
        items.append((points(share), comment))
    return items


def _weights(kit: Kit, question: str) -> dict[str, float]:
    path = kit.solutions / "rubric.toml"
    if not path.exists():
        return {}
    weights = read_toml(path).get(question, {})
    numbers = isinstance(weights, dict) and all(map(_is_number, weights.values()))
    if not numbers or (weights and max(weights.values()) <= 0):
        raise UserError(
            f'{path}: under [{question}], write lines such as "Gives the reason" = 2, '
            "at least one of them above 0."
        )
    return dict(weights)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
