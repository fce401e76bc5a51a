"""`normlab grade`: read a download, check it, grade whoever is due, and write the folder."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..record.digest import digest
from ..record.setup import GradingSetup, choose_course, place, relative
from ..record.store import Record, database
from ..sandbox import Sandbox
from ..systems.roster import scan
from . import other_assignment, publish, summary
from .doubts import Age, newest_file
from .download import note_time, receiving
from .jobs import Processes, Service, required_sandbox
from .run import Run
from .term import file as term_file
from .trial import try_parts
from .versions import files_digest, grader_digest

REMEMBERED = ("course", "course_file", "only", "secret", "html", "source", "place", "homes")


@dataclass(frozen=True)
class Options:
    """What the command line chose. The folder remembers the course file, the seed and html."""

    course_file: Path | None = None
    parts: Sequence[str] = ()
    jobs: int = 1
    seed: int | None = None
    html: bool = False
    sandbox: Sandbox | None = None
    same_assignment: bool = False
    newest: bool = False


def grade(submissions: Path, out: Path, options: Options) -> bool:
    """Bring `out` up to date and print a summary. False if the grader failed on anyone."""
    if out.resolve().is_relative_to(submissions.resolve()):
        raise UserError(
            f"{out} would get mixed up with students' work. Put it outside {submissions}."
        )
    with ExitStack() as stack:
        # A new folder is made only once the course and the download are known to be good.
        record = stack.enter_context(publish.exclusive(out)) if database.exists(out) else None
        settings = {name: record.setting(name) for name in REMEMBERED} if record else {}
        known = {student.id: student for student in record.roll(dropped_too=True)} if record else {}
        same_assignment = options.same_assignment
        course, file = choose_course(
            out, settings, options.course_file, submissions, same_assignment
        )
        course.kit.require_current()
        term_file.of(course, out)
        course = course.only(options.parts)
        is_trial = record and known and options.parts and course.parts != record.course.parts
        resumes = bool(record and record.setting("under_way"))
        if record and not is_trial:
            stack.enter_context(_under_way(record))
        identities = {id: student.identity for id, student in known.items()}
        entries = scan(submissions, course, identities)
        if not same_assignment:
            other_assignment.check_names(entries, identities)
        private = [submissions, out / database.STATE, course.kit.solutions]
        box = options.sandbox or required_sandbox(private, course)
        course.kit.require_libraries()
        secret = settings.get("secret") if options.seed is None else options.seed
        service = Service(course, box, secrets.randbits(128) if secret is None else secret)
        print(summary.plan(course, file, box), flush=True)

        if is_trial:
            return try_parts(out, entries, service, options.jobs)
        record = record or stack.enter_context(publish.exclusive(out, create=True))
        setup = GradingSetup(course.dumps(out), service.secret, box.name, grader_digest(course))
        version = digest(setup.grader, files_digest(course))
        source = relative(submissions, out)
        # The download that each student's work was last read from. By default it is the last one.
        homes = settings.get("homes") or dict.fromkeys(known, settings.get("source"))
        chosen: dict[str, object] = {
            "course": setup.course,
            "course_file": relative(file, out),
            "only": list(options.parts),
            "secret": setup.secret,
            "grader": version,
            "html": options.html or bool(settings.get("html")),
            "place": place(out),
            "source": source,
            "homes": homes,
        }
        record.course = course
        processes = stack.enter_context(Processes(service, options.jobs))
        arrived = stack.enter_context(receiving(record, known))
        by_student = {entry.student: entry for entry in entries}
        own = [e.student for e in entries if not e.identity.system] if submissions.is_dir() else []
        in_place = {id for id in own if homes.get(id) == source}
        age = Age(newest_file(entries), options.newest, in_place)
        run = Run(record, setup, version, by_student, age, arrived, processes, resumes)
        evidence = run.read()
        if not same_assignment:
            from_system = any(entry.identity.system for entry in entries)
            is_own_folder = not from_system and settings.get("source") == source
            evidence.require_same(entries, is_own_folder)
        run.grade(chosen)
        record.remember(homes=homes | dict.fromkeys(by_student, source))
        note_time(record, submissions, by_student, age)
        run.finish()
        return not run.faults


@contextmanager
def _under_way(record: Record) -> Iterator[None]:
    """Flag the record while the block runs, so that a stopped run is noticed."""
    was_stopped = record.setting("under_way")
    record.remember(under_way=True)
    try:
        yield
    except UserError:
        if not was_stopped:  # A run that is refused changes nothing.
            record.forget("under_way")
        raise
    record.forget("under_way")
