"""Every id that a folder knows for a student: from downloads, gradebook_ids and exports."""

from functools import cached_property
from typing import Any

from ..course.late import Policy
from ..systems import hand_ins
from . import marks
from .store import Record
from .store.students import Student


class Aliases:
    """It reads the exports' ids once, so make a new one after an export has been taken in."""

    def __init__(self, record: Record) -> None:
        self.record = record

    @cached_property
    def _exported(self) -> dict[str, Any]:
        return dict(self.record.setting("authors", {}))

    def of(self, student: Student) -> set[str]:
        """The ids of a student, or of their team and its members, in lower case."""
        typed = marks.gradebook_ids(marks.slots(self.record, student))
        own = {id.casefold() for id in (*hand_ins.known_as(student.id, student.identity), *typed)}
        export = self._exported.get(student.id, {"people": [], "typed": []})
        people = [{id.casefold() for id in ids} for _, *ids in export["people"]]
        if not {*export["typed"]} <= {*typed}:  # The export's team has lost a member since.
            people = [ids for ids in people if ids & own]
        return own.union(*people)

    def policy(self, student: Student) -> Policy | None:
        """The late policy as it applies to a student, whichever of their ids it uses."""
        policy = self.record.policy
        if policy and (policy.extensions or policy.slip_days_left):
            return policy.for_student(student.id, self.of(student))
        return policy

    def unmatched(self) -> list[str]:
        """The keys under [late] that are nobody's."""
        policy = self.record.policy
        keys = {*policy.extensions, *policy.slip_days_left} if policy else set()
        return sorted(keys.difference(*map(self.of, self.record.roll()))) if keys else []
