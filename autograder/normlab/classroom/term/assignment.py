"""What a term needs to know of one graded folder."""

from dataclasses import dataclass, field, replace

from ...course.late import MOST_DAYS, Policy
from ...record import marks, totals
from ...record.aliases import Aliases
from ...record.store import Record
from ...record.store.students import ExportedAuthors, RecordedStudent
from ...systems.identity import Author
from ...systems.registry import system_of


@dataclass(eq=False)
class TermSubmission:
    """One row of a folder's grades.csv: the submission of a person or of a team.

    Attributes:
        authors: the people who are known to share its grade.
        is_stated: the instructor has said who its authors are.
        days: the fewest and the most days by which it may be late.
    """

    id: str
    name: str
    system: str
    authors: list[Author]
    is_team: bool
    has_unknown_authors: bool
    is_stated: bool
    is_dropped: bool
    days: tuple[int, int]


@dataclass
class TermAssignment:
    """One of a term's folders.

    Attributes:
        problem: why its record cannot be relied on. Empty if it can.
        in_term: its course file names the term. If not, its own policy gives the slip days.
    """

    name: str
    exists: bool = True
    problem: str = ""
    entries: list[TermSubmission] = field(default_factory=list)
    policy: Policy | None = None
    in_term: bool = False


def entries(record: Record) -> list[TermSubmission]:
    with record.reading():
        roll, dropped = record.roll(dropped_too=True), record.dropped_ids()
        exported, aliases = record.exported_authors(), Aliases(record)
        return [
            _entry(record, each, aliases.policy(each), exported.get(each.id), each.id in dropped)
            for each in roll
        ]


def _entry(
    record: Record,
    student: RecordedStudent,
    policy: Policy | None,
    exported: ExportedAuthors | None,
    is_dropped: bool,
) -> TermSubmission:
    """The authors come from the download, from gradebook_ids, and from the last export."""
    identity, slots = student.identity, marks.slots(record, student)
    system, typed = system_of(identity), marks.gradebook_ids(slots)
    name = identity.name or student.id
    is_team = system.looks_like_team(name, identity)
    authors = system.authors(student.id, identity)
    if is_team:
        authors = [Author("", author.ids) for author in authors if system.files_under_member]
    lasting = [id for id in typed if system.has_lasting_numbers or not id.isdigit()]
    has_unknown_authors = (is_team or not authors) and not (typed and len(lasting) == len(typed))
    others = [Author("", (id,)) for id in lasting]
    if exported and exported.typed == typed:  # Otherwise the export may be out of date.
        found = [author for author in exported.people if author.name or author.ids]
        if len(found) == len(authors) == 1 and not typed:
            authors = [Author(found[0].name, (*authors[0].ids, *found[0].ids))]
        elif len(found) >= max(1, len(authors)):
            authors, others = found, []
        if found and (typed or not system.files_under_member):
            has_unknown_authors = False
    authors += [other for other in others if not any(other.ids[0] in a.ids for a in authors)]
    is_team = is_team or len(authors) > 1
    days = (0, 0) if is_dropped else _days(policy, student, slots)
    return TermSubmission(
        student.id,
        name,
        system.name,
        authors,
        is_team,
        has_unknown_authors,
        bool(typed),
        is_dropped,
        days,
    )


def _days(
    policy: Policy | None, student: RecordedStudent, slots: dict[str, marks.Slot]
) -> tuple[int, int]:
    if not policy:
        return 0, 0
    typed, override = slots[marks.LATE_DAYS], slots[marks.OVERRIDE]
    is_in_doubt = student.doubt and (override.value.points is None or override.held)
    if is_in_doubt or typed.held or (typed.value.points is None and totals.awaits_time(student)):
        return 0, MOST_DAYS
    # The days count for the term even where the course system takes the points off.
    found = totals.lateness(replace(policy, deduct=True), student, typed.value.points, 0)
    return (0, MOST_DAYS) if isinstance(found, str) else (found.days, found.days)
