"""Whose code is whose.

Code belongs to the first graded part that runs it. The one exception is code that the kit declares
a part to use, which belongs to its own part, graded or not.
"""

from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from ..course import LEFT_OUT, Course
from ..kit.backward import gradients
from ..kit.check import Check
from ..kit.function import Function, values
from ..kit.parts import Part
from ..kit.subject import Subject
from ..source.calls import CallGraph
from ..submission import Submission


@dataclass(frozen=True, eq=False)
class Group:
    """The checks that one part makes on one function or class. This is what pays for a fault."""

    part: Part
    subject: Subject
    checks: dict[str, Check]

    @property
    def essential(self) -> list[str]:
        """The ids of the checks on ordinary inputs."""
        return [id for id, check in self.checks.items() if check in self.part.essential]


@cache
def groups_of(part: Part) -> list[Group]:
    """A forward pass comes before its backward pass."""
    subjects = sorted(part.subjects, key=lambda subject: subject.partner is not subject)
    return [
        Group(part, each, {part.check_id(c): c for c in part.checks if c.subject is each})
        for each in subjects
    ]


@cache
def generic_part(function: Function) -> Part:
    """For a function that is used, but has no part of its own in a course."""
    checks = [values(function), gradients(function)] if function.gradients else [values(function)]
    return Part(function.name, function.name, 0, checks)


class Owners:
    """Attributes:
    graded: the groups that carry points, in the order in which they pay.
    """

    def __init__(self, course: Course, submission: Submission) -> None:
        parts = [part for part in course.kit.parts.values() if course.role(part.name) != LEFT_OUT]
        self.graded = [group for part in course.paying for group in groups_of(part)]
        self._all = [group for part in parts for group in groups_of(part)]
        self._graph = CallGraph(submission.sources, (each.subject.name for each in self._all))
        self._submission = submission
        self.reach = cache(self._reach)

    def is_supplied(self, group: Group) -> bool:
        """Whether the grader has added the function, and it runs nothing of the student's."""
        submission = self._submission
        subjects = (each.subject for each in (group, *self.called(group)))
        return all(submission.file_of(s.name, s.file) in submission.supplied for s in subjects)

    def used(self, group: Group) -> list[Group]:
        """The groups on the functions that a group's subject is declared to use."""
        found = []
        for used in group.subject.partner.uses:
            own = [other for other in self._all if other.subject.partner is used]
            found += own or (groups_of(generic_part(used)) if isinstance(used, Function) else [])
        return found

    def earlier(self, group: Group) -> list[Group]:
        """The other groups that may own statements which this one runs, but for the used ones."""
        subject = group.subject
        if group in self.graded:
            before = self.graded[: self.graded.index(group)]
        else:
            others = takewhile(lambda other: other is not group, self._all)
            before = [other for other in others if other.subject is subject]
        forward = [o for o in self._all if o.subject is subject.partner is not subject]
        sharing = [o for o in before if self.reach(o) & self.reach(group)]
        return [
            other
            for other in dict.fromkeys(forward + sharing)
            if other not in self.used(group) and not _is_built_on(other.subject, subject)
        ]

    def called(self, group: Group) -> list[Group]:
        """The groups on other functions that this group's subject may call."""
        own = {group.subject.name, group.subject.partner.name}
        reach = self._graph.reach(*own) - own
        return [other for other in self._all if other.subject.name in reach]

    def runs_code_of(self, group: Group, other: Group) -> bool:
        """Whether a group may run the other's own function, or a helper of it."""
        return not self.reach(group).isdisjoint(self._graph.reach(other.subject.name))

    def _reach(self, group: Group) -> frozenset[str]:
        """The definitions that a group may run. One that lists its uses runs no other part's."""
        subject = group.subject
        others = {each.subject.name for each in self._all} if subject.partner.uses else ()
        reach = self._graph.reach(subject.name, subject.partner.name, without=others)
        return self._graph.functions(reach) | {subject.name}


def _is_built_on(one: Subject, other: Subject) -> bool:
    """Whether it is the other's backward pass, or is declared to use it."""
    return (one is not other and one.partner is other) or other.partner in one.partner.uses
