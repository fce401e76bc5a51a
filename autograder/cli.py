"""The command line. Each command imports what it needs when it runs, so that starting is quick."""

import argparse
import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import kit
from .errors import UserError

if TYPE_CHECKING:
    from .course import Course

Args = argparse.Namespace

IN_HANDOUT = kit.ANSWER_KEY.exists()
PROGRAM = "python -m normlab" if IN_HANDOUT else "normlab"
DEFAULT = "default: %(default)s"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check(args: Args) -> bool:
    """Check one submission, and say what is wrong with it."""
    import json

    from . import selfcheck

    result = selfcheck.run(args.path or Path(), _course(args).only(args.part))
    if args.json:
        print(json.dumps(result.to_json(), indent=1))
    else:
        selfcheck.show(result, _check_command(args))
    return result.passed


def pack(args: Args) -> bool:
    """Check your work, and put it in a zip to hand in."""
    from . import selfcheck

    return selfcheck.pack(args.path or Path(), args.out, _course(args), _check_command(args))


def grade(args: Args) -> bool:
    """Grade a class. Run it again to grade whatever has changed."""
    from .classroom import grade

    confinement = "none" if args.no_sandbox else "landlock"
    options = grade.Options(args.course, args.part, args.jobs, args.seed, args.html, confinement)
    return grade.grade(args.submissions, args.out, options)


def handout(args: Args) -> bool:
    """Write what students receive, as a folder and a zip."""
    from .release import handout

    print(handout.write(args.out, _course(args)))
    return True


def gradescope(args: Args) -> bool:
    """Write the autograder zip for Gradescope."""
    from .release import gradescope

    print(gradescope.write(args.out, _course(args), args.seed))
    return True


def gradebook(args: Args) -> bool:
    """Fill in a Canvas gradebook export or a Moodle worksheet."""
    from .classroom import gradebook

    if bool(args.export) != bool(args.out) or not (args.export or args.feedback):
        raise UserError("give EXPORT with --out FILE.csv, or --feedback FILE.zip, or both.")
    if args.export:
        print(gradebook.fill(args.graded, args.export, args.out, args.column))
    if args.feedback:
        print(gradebook.feedback_zip(args.graded, args.feedback))
    return True


def verify(args: Args) -> bool:
    """Prove the grader on the reference, the stubs, right alternatives and every mistake."""
    from .catalogue import verify

    course = _course(args)
    chosen = course.only(args.part or ["all"])  # Practice parts give feedback too.
    return verify.run(course.only(args.part), args.seeds, args.jobs, list(chosen.parts))


def demo(args: Args) -> bool:
    """Write an example class and grade it."""
    from .classroom import demo

    return demo.run(args.out, args.jobs)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(PROGRAM, description="A batch-normalisation assignment's grader.")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[Args], bool], *shared: str) -> Callable[..., object]:
        """Add a command with some of the shared arguments, and return its way to add others."""
        one = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        one.set_defaults(run=run, course=None)
        for name in shared:
            _shared(name, one.add_argument)
        return one.add_argument

    add = command(check, "path", "--part", "--course")
    add("--json", action="store_true", help="print the result as JSON")

    add = command(pack, "path", "--course")
    add("--out", type=Path, default="submission.zip", metavar="FILE.zip", help=DEFAULT)
    if IN_HANDOUT:
        return top

    add = command(grade, "--part", "--course", "--jobs", "--seed")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a class's folder, zip or download")
    add("--out", type=Path, required=True, metavar="DIR", help="where grades and reports go")
    add("--html", action="store_true", help="also write each report as a web page")
    add("--no-sandbox", action="store_true", help="run student code with all your own rights")

    add = command(handout, "--course")
    add("--out", type=Path, required=True, metavar="DIR", help="writes DIR and DIR.zip")

    add = command(gradescope, "--course", "--seed")
    add("--out", type=Path, required=True, metavar="FILE.zip", help="the zip to upload")

    add = command(gradebook)
    add("graded", type=Path, metavar="DIR", help="the folder that grade wrote")
    add("export", type=Path, nargs="?", metavar="EXPORT", help="the CSV from Canvas or Moodle")
    add("--out", type=Path, metavar="FILE.csv", help="the filled copy, to upload")
    add("--column", metavar="NAME", help="the assignment's column, where there are several")
    add("--feedback", type=Path, metavar="FILE.zip", help="write the reports as a zip for Moodle")

    add = command(verify, "--part", "--course", "--jobs")
    add("--seeds", type=_count, default=3, metavar="N", help=DEFAULT)

    add = command(demo, "--jobs")
    add("--out", type=Path, default="out/demo", metavar="DIR", help=DEFAULT)
    return top


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _shared(name: str, add: Callable[..., object]) -> None:
    """Add an argument that several commands take."""
    match name:
        case "path":
            add(name, type=Path, nargs="?", metavar="PATH", help="the work; default: this folder")
        case "--part":
            add(name, action="append", default=[], help="only this part, or all; may be repeated")
        case "--course" if not IN_HANDOUT:
            add(name, type=Path, metavar="FILE", help="default: course.toml, if there is one")
        case "--jobs":
            add(name, type=_count, default=CORES, metavar="N", help="default: one for each core")
        case "--seed":
            add(name, type=int, metavar="N", help="the secret seed; default: a random one")


def _course(args: Args) -> "Course":
    from . import course

    return course.load(args.course or course.default_file(Path()))


def _check_command(args: Args) -> str:
    import shlex

    words = [*filter(None, [args.path]), *(["--course", args.course] if args.course else [])]
    return f"{PROGRAM} {shlex.join(['check', *map(str, words)])}"


def _reason(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.filename:
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"cannot write {error.filename}: the disk is full. Make room, and run it again."
    return f"{error.filename}: {error.strerror}"


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 for success, 1 for a failed check, 2 for a user's error and 130 if stopped."""
    args = parser().parse_args(argv)
    from .judge.launch import ONE_THREAD

    os.environ.update(ONE_THREAD)
    # Beside JupyterLab, nbformat's validator would spend a second on a grammar that it never uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return 0 if args.run(args) else 1
    except KeyboardInterrupt:
        print("\nStopped. Nothing is lost: run it again to carry on.", file=sys.stderr)
        return 130
    except (UserError, OSError) as error:
        from .reports.text import printable

        print(f"normlab: {printable(_reason(error))}", file=sys.stderr)
        return 2
