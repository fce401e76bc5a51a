"""Every id that a folder knows for a student: from downloads, gradebook_ids and exports."""

from functools import cached_property

from ..course.late import Policy
from ..systems import hand_ins
from . import marks
from .store import Record
from .store.students import ExportedAuthors, RecordedStudent


class Aliases:
    """The exports' ids are read once, so make a new `Aliases` after taking in an export."""

    def __init__(self, record: Record) -> None:
        self.record = record

    @cached_property
    def _exported(self) -> dict[str, ExportedAuthors]:
        return self.record.exported_authors()

    def of(self, student: RecordedStudent) -> set[str]:
        """The ids of a student, or of their team and its members, in lower case."""
        typed = marks.gradebook_ids(marks.slots(self.record, student))
        own = {id.casefold() for id in (*hand_ins.known_as(student.id, student.identity), *typed)}
        if not (exported := self._exported.get(student.id)):
            return own
        people = [{id.casefold() for id in author.ids} for author in exported.people]
        if not {*exported.typed} <= {*typed}:  # The team has lost a member since the export.
            people = [ids for ids in people if ids & own]
        return own.union(*people)

    def policy(self, student: RecordedStudent) -> Policy | None:
        """The late policy as it applies to a student, whichever of their ids it uses."""
        policy = self.record.policy
        if policy and (policy.extensions or policy.slip_days_left):
            return policy.for_student(student.id, self.of(student))
        return policy

    def unmatched(self) -> list[str]:
        """The keys under [late] that match no student."""
        policy = self.record.policy
        keys = {*policy.extensions, *policy.slip_days_left} if policy else set()
        return sorted(keys.difference(*map(self.of, self.record.roll()))) if keys else []
