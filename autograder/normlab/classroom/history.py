"""What `history` and `replay` print."""

from collections.abc import Iterator
from datetime import datetime

from ..record import marks, rubric, setup, totals
from ..record.store import Record
from ..record.store.attempts import Attempt
from ..reports import text
from ..submission import Submission
from .replay import Replay


def story(record: Record, student: str) -> str:
    """A student's results, marks and uploads in order of time, and then their grade."""
    events = [event for attempt in record.attempts(student) for event in _results(record, attempt)]
    for mark in record.marks(student):
        given = f"{mark.field} = {marks.describe(mark.value)}, by {mark.who} ({mark.source})"
        if mark.decision.dispute:
            given += f"\n{'':22}held: {mark.decision.dispute}"
        for item in rubric.items(record, mark.field):
            if item.id in mark.value.items:
                given += f"\n{'':22}item {item.id}, now {item.points:+}: {item.comment}"
        events.append((mark.at, given))
    events += [(at, f"{what}, by {who}") for at, who, what in record.events(student)]
    lines = [f"  {_local(at)}  {what}" for at, what in sorted(events, key=lambda event: event[0])]
    if student in record.dropped_ids():
        lines.append("  Dropped, and so without a total.")
    elif (grade := totals.final_grade(record, student)).total is None:
        lines += [f"  No total yet. {reason}" for reason in grade.withheld]
    else:
        lines.append(f"  Total: {grade.total}/{grade.max_total}")
    return text.printable("\n".join([student, *lines]))


def replayed(student: str, attempt: Attempt, replay: Replay) -> str:
    head = f"{student}, attempt {attempt.number}, first graded {_local(attempt.seen)}."
    if replay.class_digest:
        head += (
            f"\nThe inputs come from the secret seed and the class's digest, {replay.class_digest}."
        )
    if replay.same:
        verdict = "Every check came out as recorded."
    else:
        verdict = f"This is NOT as recorded. The record says: {text.verdict(replay.recorded)}"
    return text.paragraphs(
        [text.printable(head), text.report(replay.result), verdict, *replay.notes]
    )


def listed_code(code: Submission) -> str:
    """The graded files, with line numbers."""
    listings = []
    for path, source in code.sources.items():
        if origin := code.origins.get(path.rpartition("/")[2]):
            lines = [f"{number:5}  {line}" for number, line in enumerate(source.split("\n"), 1)]
            listings.append("\n".join([origin, *lines]))
    return text.printable(text.paragraphs(listings))


def _results(record: Record, attempt: Attempt) -> Iterator[tuple[str, str]]:
    """The time and the description of each of an attempt's results."""
    before = None
    for at, used, score, attention in record.gradings(attempt.id):
        outcome = attention or f"the code earns {score}"
        if before is None:
            yield attempt.seen, f"attempt {attempt.number}: {outcome}"
        else:
            why = "" if used == before else f" ({setup.difference(record, before, used)})"
            yield at, f"attempt {attempt.number} regraded{why}: {outcome}"
        before = used


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
