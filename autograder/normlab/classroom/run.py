"""The steps of one run of `grade`. Nothing is recorded until all its input has been checked."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain, islice

from ..kit import builtin
from ..record import dropping, similar, totals
from ..record.digest import digest
from ..record.manual import Manual
from ..record.setup import GradingSetup
from ..record.store import Record
from ..result import Result
from ..systems.entry import DownloadEntry
from . import download, publish, summary
from .doubts import Age
from .download import Download
from .jobs import Grading, Processes
from .other_assignment import AssignmentEvidence
from .publish import Publisher
from .summary import Tally, progress


@dataclass
class Run:
    """Call `read`, `grade` and `finish`, in that order.

    Attributes:
        version: changes with any edit to the engine or the lessons, even if no result can.
        entries: the download, by student.
        resumes: the last run was stopped, and so has not said what it changed.
        faults: how many students the grader itself failed on.
    """

    record: Record
    setup: GradingSetup
    version: str
    entries: dict[str, DownloadEntry]
    age: Age
    arrived: Download
    processes: Processes
    resumes: bool = False
    tally: Tally = field(default_factory=Tally)
    faults: int = 0

    def __post_init__(self) -> None:
        self.known = self.arrived.known
        dropping.require_nobody_lost(self.record, self.entries)
        newcomers = self.entries.keys() - self.known.keys()
        self.sheet = Manual(self.record, newcomers)
        self.sheet.check()
        similar.check(self.record)
        self.tally.erased = sorted(newcomers & self.record.sheet_students())

    @cached_property
    def publisher(self) -> Publisher:
        """Made on first use, which is after this run's settings have been recorded."""
        return Publisher(self.record)

    def read(self) -> AssignmentEvidence:
        """Read the work that may have changed, and keep it unless a newer attempt is recorded."""
        unread = [
            entry
            for id, entry in self.entries.items()
            if self.age.is_newest
            or id not in self.known
            or self.known[id].signature != self._signature(id)
        ]
        evidence = AssignmentEvidence(self.record, self.known)
        for work in progress(self.processes.read(unread), len(unread), "Reading"):
            evidence.add(work)
            if work.student in self.known and work.identity.is_older(
                self.known[work.student].identity
            ):
                self.tally.older.append(work.student)
                continue
            self.arrived.add(work)
            if not work.code:
                self.faults += 1
        self.tally.older.sort()
        return evidence

    def grade(self, settings: Mapping[str, object]) -> None:
        """Record the new work, and grade all that has no result under this setup."""
        codes = self.arrived.codes
        # It changes with anyone's code, so a resubmission never meets inputs seen before.
        class_digest = digest(sorted(codes.values()))
        due = [id for id in codes if id in self.arrived.places or not self._is_current(id)]
        to_judge = [id for id in due if self._needs_judge(id)]
        if to_judge and self.record.course.kit != builtin():
            from ..release.soundness import require_sound

            require_sound(self.record.course, self.record.course.parts)
        results = self.processes.grade(self._job(id, class_digest) for id in to_judge)
        first = list(islice(results, 1))  # If the sandbox is not sound, this raises.

        self._begin(settings, changes=bool(due))
        for result in progress(chain(first, results), len(to_judge), "Grading"):
            self._save(result.student, result, class_digest)
            with suppress(KeyError):  # A dropped student is graded, but gets no report.
                student = self.record.student(result.student)
                self.publisher.student(student, totals.final_grade(self.record, student.id))
        for id in sorted({*due} - {*to_judge}):
            self._save(id, None, class_digest)

    def finish(self) -> None:
        """Write the folder's files, and print the summary."""
        record, tally, publisher = self.record, self.tally, self.publisher
        similar.search(record)
        record.remember(finished=True)
        tally.edits += publisher.everything(Manual(record))  # It may have been saved meanwhile.
        dropped = record.dropped_ids()
        tally.absent = sorted(self.known.keys() - self.entries.keys() - dropped)
        tally.dropped = sorted(dropped & self.entries.keys())
        summary.announce(record, publisher.grades, tally)

    def _signature(self, student: str) -> str:
        return digest(self.setup.digest, self.version, self.entries[student].signature)

    def _is_current(self, student: str) -> bool:
        return student in self.known and self.known[student].setup == self.setup.digest

    def _needs_judge(self, student: str) -> bool:
        if student not in self.arrived.places:
            return not self.record.unreadable(self.known[student].attempt)
        work = self.arrived.work(student, with_pictures=False)
        if work.attention:
            return False
        if not self._is_current(student) or self.known[student].code != work.code:
            return True
        # A result cites the student's files by their names.
        return self.record.attempts(student)[-1].origins != work.submission.origins

    def _job(self, student: str, class_digest: str) -> Grading:
        if student in self.arrived.places:
            code = self.arrived.work(student, with_pictures=False).submission
        else:
            code = self.record.code(self.known[student].attempt)
        return Grading(student, code, class_digest)

    def _begin(self, settings: Mapping[str, object], changes: bool) -> None:
        """The first writes. Marks are taken in now, as they were typed for the earlier attempts."""
        record = self.record
        publish.sweep(record)
        if self.known and not self.resumes:
            summary.note_penalties(record)
        with record.writing():
            if record.setting("course") != self.setup.course:
                record.touch()
            if record.setting("grader") != self.version:
                record.forget_fingerprints()
            record.remember(**settings)
            record.add_setup(self.setup.digest, asdict(self.setup))
            download.note_possible_duplicates(record, self.entries)
            if changes:
                record.remember(finished=False)
        if changes:
            self.tally.edits += publish.exchange(self.sheet)

    def _save(self, id: str, judged: Result | None, class_digest: str) -> None:
        """Record one student's new work, new result, or both."""
        record, student = self.record, self.known.get(id)
        work = self.arrived.work(id) if id in self.arrived.places else None
        setup, result = self.setup.digest, judged
        unreadable = work.attention if work else student and record.unreadable(student.attempt)
        is_new = work is not None and download.is_new_attempt(student, work)
        if judged and _is_fault(judged):
            self.faults += 1
        if unreadable and (is_new or not self._says(id, unreadable)):
            result = Result(id, record.course.max_score, attention=unreadable)
        if result:
            self.tally.graded.add(id)

        with record.writing():
            if work and is_new:
                if student and id in record.dropped_ids():
                    dropping.restore(record, id, "a new attempt")
                    self.tally.back.append(id)
                if not result:  # Only the answers or the time are new.
                    earlier = record.attempts(id)[-1]
                    result, class_digest = record.result(id, earlier.id), earlier.class_digest
                download.save(record, work, result, setup, class_digest, self.age)
            elif student:
                if work:
                    download.update(record, student, work, self.age)
                if result:
                    record.add_result(student.attempt, result, setup, class_digest)
            if work:
                # What could not be read may become readable with no change to its signature.
                record.set_signature(id, "" if work.attention else self._signature(id))

    def _says(self, student: str, attention: str) -> bool:
        """Whether the student's result is already this reason for attention."""
        if not self._is_current(student):
            return False
        return self.record.attempts(student)[-1].attention == attention


def _is_fault(result: Result) -> bool:
    """Whether the grader itself failed, as opposed to finding the submission ambiguous."""
    return not result.checks or any(check.status == "error" for check in result.checks)
