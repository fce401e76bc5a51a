"""Refuse a download that is another assignment's, and not a set of resubmissions.

Some course systems name the assignment. The others do not, and a course may use the same file names
all term, so each student's work is also compared with their earlier work.
"""

import re
from collections.abc import Collection, Mapping, Sized
from dataclasses import dataclass, field
from typing import NamedTuple

from ..course import Course
from ..errors import UserError
from ..intake.answer import UNREAD
from ..intake.copies import FileCopy, definitions
from ..intake.wanted import Wanted
from ..record import migrate
from ..record.setup import ELSEWHERE
from ..record.store import Record
from ..record.store.students import RecordedStudent
from ..record.work import Work
from ..reports.text import counted
from ..submission import Submission
from ..systems.entry import DownloadEntry
from ..systems.identity import Identity
from ..systems.registry import SYSTEMS
from ..systems.system import Known

# As in hw3.zip or assignment3/. A number after a hyphen is Canvas's, for a repeated name.
NUMBERED = re.compile(r"(?i)(?<![a-z0-9])(?:assignment|homework|hw|pset|lab)[ _]?0*(\d\d?)(?!\d)")
# In a smaller class, it is no surprise if everyone hands in new code.
LARGE_CLASS = 4
# Shorter code may well be rewritten in a resubmission.
ENOUGH_LINES = 40


def check_names(entries: Collection[DownloadEntry], known: Known) -> None:
    """Raise UserError if the course system's names show that this is another assignment's."""
    for system in SYSTEMS:
        new = {e.student: e.identity for e in entries if e.identity.system == system.name}
        old = {id: identity for id, identity in known.items() if identity.system == system.name}
        if reason := system.other_assignment(new, old):
            raise _refusal(f"since {reason}")


def _refusal(reason: str) -> UserError:
    return UserError(f"this looks like another assignment's download, {reason}. {ELSEWHERE}")


class Sign(NamedTuple):
    """Why one student's work seems to be for another assignment.

    Attributes:
        is_strong: a resubmission would hardly show this sign, so it counts even in a class of one,
            or in a folder that is graded in place.
    """

    text: str
    is_strong: bool = False


@dataclass
class AssignmentEvidence:
    """Collects the signs that a download's work is for another assignment.

    Attributes:
        known: the class as the record has it.
        signs: by student.
        new_code: the students whose code is in none of their recorded attempts.
    """

    record: Record
    known: Mapping[str, RecordedStudent]
    signs: dict[str, Sign] = field(default_factory=dict)
    new_code: set[str] = field(default_factory=set)

    def add(self, work: Work) -> None:
        if not self.known:
            return
        record, student, sign = self.record, self.known.get(work.student), None
        is_new = not any(
            attempt.code == work.code or migrate.has_same_code(record, attempt, work)
            for attempt in record.attempts(work.student)
        )
        if is_new:
            self.new_code.add(work.student)
        if is_new and work.unrelated:
            sign = Sign("has none of the graded files", is_strong=True)
        elif student and not work.attention and not record.unreadable(student.attempt):
            earlier = record.code(student.attempt)
            if is_new:
                sign = _sign_in_code(record.course, earlier, work.submission)
            sign = sign or _sign_in_names(student, earlier, work) or _sign_in_answers(record, work)
        if sign:
            self.signs[work.student] = sign

    def require_same(self, entries: Collection[DownloadEntry], is_own_folder: bool) -> None:
        """Raise UserError if most of the download seems to be for another assignment.

        Args:
            is_own_folder: the download is the instructor's own folder, graded in place.
        """
        signs = {id: s for id, s in self.signs.items() if s.is_strong or not is_own_folder}
        scored = {id for id, student in self.known.items() if student.score is not None}
        # Where the system names the assignment, `check_names` has decided.
        names = {student.identity.assignment for student in self.known.values()} - {""}
        if not scored or any(entry.identity.assignment in names for entry in entries):
            return
        is_everyone = all(id in signs and signs[id].is_strong for id in scored)
        changed = len(scored & self.new_code)
        if _is_most(signs, entries) and (len(signs) > 1 or (is_everyone and not is_own_folder)):
            example = min(signs)
            found = (
                f"going by the work of {len(signs)} of its {counted(len(entries), 'student')}. "
                f"That of {example} {signs[example].text}"
            )
        elif not is_own_folder and changed >= LARGE_CLASS and 4 * changed > 3 * len(scored):
            found = f"since {changed} of the {len(scored)} graded students have new code"
        else:
            return
        raise _refusal(found)


def _sign_in_names(student: RecordedStudent, earlier: Submission, work: Work) -> Sign | None:
    was, now = _numbers(student.identity, earlier), _numbers(work.identity, work.submission)
    if was and now and was.isdisjoint(now):
        return Sign(f"is named for assignment {min(now)}, and not {min(was)}")
    return None


def _sign_in_answers(record: Record, work: Work) -> Sign | None:
    answers = work.answers.keys() - {UNREAD}
    if answers and answers.isdisjoint(record.course.questions):
        earlier = record.answers(work.student).keys() - {UNREAD}
        if earlier and answers.isdisjoint(earlier):
            return Sign(f"answers {min(answers)}, and none of the same questions")
    return None


def _sign_in_code(course: Course, old: Submission, new: Submission) -> Sign | None:
    # Resubmissions often have a missing or garbled file, so ignore such files.
    files = [path.rpartition("/")[2] for path, text in new.sources.items() if definitions(text)]
    graded = {
        name
        for part in course.parts
        for name, file in course.kit.parts[part].definitions.items()
        if file in files
    }
    was, now = (definitions("\n".join(code.sources.values())) for code in (old, new))
    if now - was and _is_most(graded & was - now, graded & was):
        text = f"defines {min(now - was)}, and no longer {min(graded & was - now)}"
        return Sign(text, is_strong=True)

    before, after = _written(course, old), _written(course, new)
    done = graded & before.keys()
    if _is_most(done - after.keys(), done):
        return Sign(f"has {min(done - after.keys())} unwritten again")
    lines = {line.strip() for name in done for line in before[name].splitlines()}
    kept = lines & {line.strip() for text in after.values() for line in text.splitlines()}
    if len(lines) >= ENOUGH_LINES and 4 * len(kept) < len(lines):
        return Sign("has hardly a line of their earlier code")
    helpers = new.sources.keys() - old.sources.keys() - set(map(new.path_of, new.origins))
    added = helpers | (after.keys() - before.keys())
    if done and added and all(before.get(name) == after.get(name) for name in graded):
        return Sign(f"changes no graded code, but adds {min(added)}")
    return None


def _is_most(some: Sized, whole: Sized) -> bool:
    return 2 * len(some) > len(whole)


def _written(course: Course, code: Submission) -> dict[str, str]:
    """The text of each of the kit's functions and classes that is no longer a stub."""
    written: dict[str, str] = {}
    for file in course.kit.files:
        if path := code.path_of(file):
            written |= FileCopy(file, path, code.sources[path], Wanted.by(course)).work
    return written


def _numbers(identity: Identity, code: Submission) -> set[str]:
    """The assignment numbers in the names of what was handed in."""
    names = [*identity.attachments.values(), *code.origins.values()]
    return set(NUMBERED.findall("\n".join(names)))
