"""Reusable points and comments for a written question.

A mark holds only the ids of its items, so a change to an item reaches everyone who has it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..errors import UserError
from ..result import points as rounded
from .store import Record

MAX_TEXT = 10_000


class Conflict(UserError):
    """A mark or an item has changed since the marker saw it. Nothing was saved."""


@dataclass(frozen=True)
class Item:
    """`version` changes whenever the item does. `added` is in ISO form."""

    id: int
    question: str
    points: float
    comment: str
    version: str
    added: str


def items(record: Record, question: str, removed: bool = False) -> list[Item]:
    """A question's items, in the order that they were added. Their points scale with its own.

    With `removed`, give only the removed items, as they last were.
    """
    worth = record.course.questions.get(question, 0)
    found: dict[int, Item] = {}
    is_removed = {}
    for item, version, at, stored in record.item_versions(question):
        if stored:
            share, comment = stored
            added = found[item].added if item in found else at
            found[item] = Item(item, question, rounded(share * worth), comment, "", added)
        found[item] = replace(found[item], version=str(version))
        is_removed[item] = not stored
    return [item for item in found.values() if is_removed[item.id] == removed]


def add(record: Record, question: str, points: float, comment: str, who: str) -> Item:
    with record.writing():
        record.put_item(None, question, _content(record, question, points, comment), who)
        return items(record, question)[-1]


def seed(record: Record, question: str, starting: Iterable[tuple[float, str]]) -> None:
    """Give a question its first items, unless it ever had any."""
    with record.writing():
        if not record.item_versions(question):
            for points, comment in starting:
                add(record, question, points, comment, "normlab")


def change(record: Record, item: int, points: float, comment: str, who: str, seen: str) -> None:
    """Raises Conflict unless `seen` is the item's version. A removed item is brought back."""
    with record.writing():
        question = _question(record, item, seen)
        record.put_item(item, question, _content(record, question, points, comment), who)


def remove(record: Record, item: int, who: str, seen: str) -> None:
    """Remove an item. An answer with no other item and no typed points becomes unmarked."""
    with record.writing():
        question = _question(record, item, seen)
        record.put_item(item, question, None, who)


def _question(record: Record, item: int, seen: str) -> str:
    if not (change := record.last_item_change(item)):
        raise UserError("There is no such rubric item.")
    version, question, who = change
    if str(version) != seen:
        raise Conflict(f"{who} has changed this rubric item meanwhile.")
    return question


def _content(record: Record, question: str, points: float, comment: str) -> tuple[float, str]:
    """An item as it is stored: its share of the question's points, and its comment."""
    if question not in record.course.questions:
        raise UserError(f"The course gives no points for {question}.")
    worth = record.course.questions[question]
    if not math.isfinite(points) or abs(points) > worth:
        raise UserError(f"An item's points must be from {-worth} to {worth}.")
    if not 0 < len(comment.strip()) <= MAX_TEXT:
        raise UserError(f"An item needs a comment, of at most {MAX_TEXT:,} characters.")
    return points / worth if worth else 0, comment.strip()
