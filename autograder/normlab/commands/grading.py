"""Grading a class, and looking back at how a grade came about."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from .arguments import AddCommand, Args, count

if TYPE_CHECKING:
    from ..record.store import Record

GRADED = "the folder that grade wrote"
NO_SANDBOX = "run student code with all your own rights"


def register(command: AddCommand) -> None:
    add = command(grade, "--part", "--course", "--jobs", "--seed")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a class's folder, zip or download")
    add("--out", type=Path, required=True, metavar="DIR", help="where grades and reports go")
    add("--html", action="store_true", help="also write each report as a web page")
    add("--no-sandbox", action="store_true", help=NO_SANDBOX)
    add("--same-assignment", action="store_true", help="go on, though it looks like another one")
    add("--newest", action="store_true", help="no later download has been graded, if that is asked")

    add = command(history)
    add("graded", type=Path, metavar="DIR", help=GRADED)
    add("student", nargs="?", metavar="STUDENT", help="default: everyone")

    add = command(drop)
    add("graded", type=Path, metavar="DIR", help=GRADED)
    add("student", metavar="STUDENT", help="the id, as in grades.csv")
    add("--undo", action="store_true", help="bring them back, with their work and marks")
    add("--erase", action="store_true", help="also erase their code and answers, for good")

    add = command(term)
    add("term", type=Path, metavar="TERM.toml", help="the term file")
    add("--out", type=Path, metavar="FILE.csv", help="write the table there, and do not print it")

    add = command(replay)
    add("graded", type=Path, metavar="DIR", help=GRADED)
    add("student", metavar="STUDENT", help="the id, as in grades.csv")
    add("--attempt", type=count, metavar="N", help="default: the one that counts")
    add("--code", action="store_true", help="also print the graded files")
    add("--no-sandbox", action="store_true", help=NO_SANDBOX)


def grade(args: Args) -> bool:
    """Grade a class. Run it again to grade whatever has changed."""
    from .. import sandbox
    from ..classroom import grade

    box = sandbox.NONE if args.no_sandbox else None
    options = grade.Options(
        args.course,
        args.part,
        args.jobs,
        args.seed,
        args.html,
        box,
        args.same_assignment,
        args.newest,
    )
    return grade.grade(args.submissions, args.out, options)


def drop(args: Args) -> bool:
    """Leave a student out of the grades, reports and uploads."""
    from ..classroom import publish
    from ..classroom.summary import listed
    from ..record import dropping, marks, recipients, totals
    from ..record.manual import Manual
    from ..record.store import database
    from ..reports.text import command, printable

    if args.undo and args.erase:
        raise UserError("give --undo or --erase, but not both.")
    with publish.settled(args.graded) as record:
        student = _student(record, args.student)
        change = dropping.restore if args.undo else dropping.drop
        change(record, student, database.user())
        for paragraph in publish.Publisher(record).everything(Manual(record)):
            print(paragraph, end="\n\n")
        if displaced := recipients.displaced(record, totals.final_grades(record)):
            print(listed(f"{recipients.HEADING}:", displaced), end="\n\n")
        them = record.student(student, dropped_too=True)
        members = marks.slots(record, them)[marks.GRADEBOOK_IDS].value.text
        if args.erase:
            record.erase(student)
            outcome = "is dropped, and their code, answers and results are erased."
        elif args.undo:
            outcome = "is in the class."
        else:
            undo = command(["normlab", "drop", str(args.graded), student, "--undo"])
            outcome = f"is dropped. Their work and marks are kept. To bring them back:\n  {undo}"
    print(printable(f"{student} {outcome}"))
    if members and not args.undo:
        after = "Each now gets the grade of their own submission, or none."
        print(printable(f"Their grade also went to the gradebook_ids {members}. {after}"))
    return True


def term(args: Args) -> bool:
    """List everyone's totals and slip days over a term, and who is falling behind."""
    from ..classroom.term import overview

    print(overview.write(args.term, args.out))
    return True


def history(args: Args) -> bool:
    """List a student's results, marks and uploads."""
    from ..classroom import history, publish
    from ..record import manual
    from ..record.opening import opened
    from ..record.store import database

    if is_writable := database.is_writable(args.graded):
        for paragraph in publish.refresh(args.graded):
            print(paragraph, end="\n\n")
    with opened(args.graded, only_to_read=True) as record:
        if not is_writable:  # What manual.csv adds goes only into a copy of the record.
            manual.Manual(record).take_in()
        if args.student:
            students = [_student(record, args.student)]
        else:
            students = [student.id for student in record.roll(dropped_too=True)]
        print("\n\n".join(history.story(record, student) for student in students))
    return True


def replay(args: Args) -> bool:
    """Run a student's recorded code on the same inputs again, for an appeal."""
    from .. import sandbox
    from ..classroom import history, replay
    from ..record.opening import opened

    with opened(args.graded, only_to_read=True) as record:
        student = _student(record, args.student)
        attempts = record.attempts(student)
        if (number := args.attempt or len(attempts)) > len(attempts):
            raise UserError(f"{student} has no attempt {number}. The last is {len(attempts)}.")
        attempt = attempts[number - 1]
        done = replay.replay(record, student, attempt.id, sandbox.NONE if args.no_sandbox else None)
        if args.code:
            print(history.listed_code(record.code(attempt.id)), end="\n\n")
        print(history.replayed(student, attempt, done))
    return done.same


def _student(record: "Record", name: str) -> str:
    from ..record.manual_sheet import unknown

    students = [student.id for student in record.roll(dropped_too=True)]
    if name not in students:
        raise UserError(unknown(name, students))
    return name
