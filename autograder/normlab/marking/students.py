"""One student's page: their grade, code, attempts and marks, and a replay for appeals."""

import threading
from collections import defaultdict

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from ..classroom import replay
from ..classroom.publish import reported
from ..record import dropping, marks, rubric
from ..record.aliases import Aliases
from ..record.store.attempts import Attempt
from ..record.totals import final_grade
from ..reports.breakdown import Breakdown
from ..reports.losses import Loss
from ..reports.student import Reports
from ..submission import Submission
from . import saving, source, times, web

# A report is one file, with its style inside.
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

views = Blueprint("students", __name__, url_prefix="/students/<id>")
_one_replay = threading.Lock()


def _attempts(id: str) -> tuple[list[Attempt], Attempt]:
    """All of a student's attempts, and the attempt that the request is about."""
    try:
        current = web.record().student(id).attempt
    except KeyError:
        abort(404, f"The class has no student called {id}.")
    attempts = web.record().attempts(id)
    asked = request.args.get("attempt", current, int)
    return attempts, next((each for each in attempts if each.id == asked), None) or abort(404)


def _breakdown(id: str, attempt: int | None = None) -> Breakdown:
    record = web.record()
    grade = final_grade(record, id)
    return Breakdown(reported(record.result(id, attempt), grade), grade, record.course)


@views.get("")
def show(id: str) -> ResponseReturnValue:
    record = web.record()
    if id in record.dropped_ids():
        return web.render("dropped.html", id=id)
    with record.reading():
        attempts, attempt = _attempts(id)
        student = record.student(id)
        breakdown, shown = _breakdown(id), _breakdown(id, attempt.id)
        code = record.code(attempt.id)
        slots, history = marks.slots(record, id), record.marks(id)
        items = {item.id: item for q in record.course.questions for item in rubric.items(record, q)}
        similar = [pair for pair in record.similar() if id in (pair.student, pair.other)]
    faults = _faults(code, shown.losses)
    graded = [code.path_of(name) for name in record.course.kit.files]
    files = [path for path in dict.fromkeys([*faults, *graded, *code.sources]) if path]
    file = request.args.get("file", next(iter(files), ""))
    here = faults.get(file, {})
    return web.render(
        "student.html",
        student=student,
        breakdown=breakdown,
        shown=shown,
        attempts=attempts,
        attempt=attempt,
        slots=slots,
        history=history[::-1],
        items=items,
        similar=similar,
        policy=Aliases(record).policy(student),
        times=times,
        overridden=_overridden(slots[marks.OVERRIDE], attempts),
        files={path: code.own_name(path) for path in files},
        file=file,
        faults=faults,
        lines=source.lines(code.sources.get(file, ""), here),
        notes={last: loss for (_, last), loss in here.items()},
    )


def _overridden(override: marks.Slot, attempts: list[Attempt]) -> Attempt | None:
    """The earlier attempt that an override was given for, if the code has changed since."""
    basis = override.mark.decision.basis if override.mark else ""
    earlier = [each for each in attempts if each.code != attempts[-1].code]
    return next((each for each in reversed(earlier) if basis.startswith(each.code)), None)


def _faults(code: Submission, losses: list[Loss]) -> dict[str, dict[tuple[int, int], Loss]]:
    """The losses by file, and by first and last line. A sure line wins over a mere suspect."""
    names = {code.own_name(path): path for path in code.sources}
    faults: dict[str, dict[tuple[int, int], Loss]] = defaultdict(dict)
    for loss in losses:
        for where in (each for each in loss.places if each.file in names):
            if loss.where or (where.line, where.end_line) not in faults[names[where.file]]:
                faults[names[where.file]][where.line, where.end_line] = loss
    return dict(faults)


@views.post("/marks/<field>")
def give(id: str, field: str) -> ResponseReturnValue:
    _attempts(id)
    return {"seen": saving.for_student(id, field)}


@views.post("/drop")
def drop(id: str) -> ResponseReturnValue:
    dropping.drop(web.record(), id, web.marker())
    return redirect(web.link(id))


@views.post("/restore")
def restore(id: str) -> ResponseReturnValue:
    dropping.restore(web.record(), id, web.marker())
    return redirect(web.link(id))


@views.get("/report")
def report(id: str) -> ResponseReturnValue:
    """What the student will be sent, as it stands now."""
    _attempts(id)
    page = Reports(web.record().course, html=True).page(_breakdown(id))
    return page, {"Content-Security-Policy": REPORT_POLICY}


@views.post("/replay")
def run_again(id: str) -> ResponseReturnValue:
    record, (_, attempt) = web.record(), _attempts(id)
    with _one_replay:
        replayed = replay.replay(record, id, attempt.id)
    breakdown = Breakdown(replayed.result, final_grade(record, id), record.course)
    return web.render("replay.html", id=id, attempt=attempt, replayed=replayed, breakdown=breakdown)
