"""The pages about the whole class: the queue, the students, the results and similar code."""

import threading
from collections import Counter
from collections.abc import Callable

from flask import Blueprint, abort, current_app, request
from flask.typing import ResponseReturnValue

from ..course import Course
from ..errors import UserError
from ..record.marks import possible
from ..record.store import Record
from ..record.totals import ListedGrade, listing, waiting
from ..reports.class_report import about_the_code
from ..reports.class_summary import ClassSummary
from ..submission import Submission
from . import answers, web
from .source import lines, side_by_side

ORDERS: dict[str, Callable[[ListedGrade], tuple[float | str, ...]]] = {
    "need": lambda row: (not row.decisions, row.score or 0),
    "student": lambda row: (row.student.casefold(),),
    "score": lambda row: (row.score is not None, row.score or 0),
    "total": lambda row: (row.total is not None, row.total or 0),
}

views = Blueprint("overview", __name__)


class ClassCache:
    """What takes seconds to read in a large class. It is kept until `grade` changes a result."""

    summary: ClassSummary
    earlier_work: dict[str, Submission]

    def __init__(self, record: Record) -> None:
        self._made_from: object = None
        self._lock = threading.Lock()
        self.update(record)

    def update(self, record: Record) -> "ClassCache":
        """This reads outside a transaction, which would keep every mark from being saved."""
        with self._lock:
            roll = record.roll()
            earlier = {pair.other for pair in record.similar() if pair.earlier}
            state = earlier, [(student.result, student.attention) for student in roll]
            if state != self._made_from:
                self.summary = ClassSummary(record.results(roll), record.course.max_score)
                self.earlier_work = _earlier_work(record.course) if earlier else {}
                self._made_from = state
        return self


def _earlier_work(course: Course) -> dict[str, Submission]:
    """A folder that has since gone should not keep anyone from marking."""
    from ..similarity import earlier_work

    try:
        return earlier_work(course)
    except UserError:
        return {}


def _cache() -> ClassCache:
    cache: ClassCache = current_app.config["CACHE"]
    return cache.update(web.record())


@views.get("/")
def queue() -> ResponseReturnValue:
    record = web.record()
    rows = listing(record)
    return web.render(
        "queue.html",
        students=len(rows),
        finished=sum(row.total is not None for row in rows),
        page=web.ListPage.of([row for row in rows if row.decisions]),
        waiting=waiting(rows),
        questions=[answers.graded_question(name) for name in record.course.questions],
        unmarked=Counter(question for row in rows for question in row.unmarked),
        pairs=len(record.similar()),
        above_full=[row for row in rows if (row.total or 0) > possible(record.course)],
    )


@views.get("/students")
def students() -> ResponseReturnValue:
    wanted = request.args.get("find", "").strip().casefold()
    rows = [
        row for row in listing(web.record()) if wanted in f"{row.student} {row.name}".casefold()
    ]
    order = request.args.get("order", "need")
    rows.sort(key=ORDERS.get(order.lstrip("-"), ORDERS["need"]), reverse=order.startswith("-"))
    return web.render(
        "students.html",
        page=web.ListPage.of(rows),
        order=order,
        dropped=sorted(web.record().dropped_ids()),
        full=possible(web.record().course),
    )


@views.get("/results")
def results() -> ResponseReturnValue:
    summary = _cache().summary
    return web.render("results.html", summary=summary, sections=about_the_code(summary))


@views.get("/similar")
def pairs() -> ResponseReturnValue:
    return web.render("pairs.html", page=web.ListPage.of(web.record().similar()))


@views.get("/similar/<student>/<path:other>")
def pair(student: str, other: str) -> ResponseReturnValue:
    record = web.record()
    found = next((p for p in record.similar() if (p.student, p.other) == (student, other)), None)
    if found is None:
        abort(404, "This pair is no longer on the list.")
    left = record.code(record.student(student).attempt).sources
    if found.earlier:
        gone = f"{other} is no longer in {record.course.compare_with}."
        right = (_cache().earlier_work.get(other) or abort(404, gone)).sources
    else:
        right = record.code(record.student(other).attempt).sources
    files = {name: lines(left[name]) for name in {p.file for p in found.passages}}
    other_files = {name: lines(right[name]) for name in {p.other_file for p in found.passages}}
    tables = [
        side_by_side(
            files[passage.file][passage.first - 1 : passage.last],
            other_files[passage.other_file][passage.other_first - 1 : passage.other_last],
        )
        for passage in found.passages
    ]
    return web.render("pair.html", pair=found, passages=zip(found.passages, tables, strict=True))
