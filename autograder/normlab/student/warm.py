"""A notebook's judge stays warm from cell to cell, for as long as the course stays the same."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..course import Course
from ..judge import Judge

_kept: dict[str, Judge] = {}  # at most one, under its course's text


@contextmanager
def judge(course: Course, parts: Sequence[str]) -> Iterator[Judge]:
    """A judge of these parts. If it is interrupted or raises, the next cell gets a new judge."""
    points, key = course.only(parts).parts, course.dumps()
    current = _kept.pop(key, None) or Judge(course, preview=True)
    current.parts = points
    close()
    with ExitStack() as close_on_error:
        yield close_on_error.enter_context(current)
        _kept[key] = current
        close_on_error.pop_all()


@atexit.register
def close() -> None:
    while _kept:
        _kept.popitem()[1].close()
