"""The commands that a handout has."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from .arguments import IN_HANDOUT, PROGRAM, AddCommand, Args

if TYPE_CHECKING:
    from ..course import Course


def register(command: AddCommand) -> None:
    add = command(check, "path", "--part", "--course")
    add("--json", action="store_true", help="print the result as JSON")

    add = command(debug, "--course")
    add("part", metavar="PART", help="the part whose check fails")

    add = command(pack, "path", "--course")
    add("--out", type=Path, metavar="FILE.zip", help="default: submission.zip")


def check(args: Args) -> bool:
    """Check one submission, and say what is wrong with it."""
    from .. import sandbox

    # The worker loads numpy while this process loads the kit.
    with closing(sandbox.choose().launcher()) as launcher:
        from .. import selfcheck

        here = Path() if _home() == Path() else _home() / "assignment"
        result = selfcheck.run(args.path or here, _course(args).only(args.part), launcher)
    if args.json:
        print(json.dumps(result.to_json(), indent=1))
    else:
        selfcheck.show(result, _check_command(args))
        failed = [check.part for check in result.checks if check.status == "failed"]
        if failed and IN_HANDOUT and not args.path:
            print(f"To follow a failure on small numbers: {PROGRAM} debug {failed[0]}")
    return result.passed


def debug(args: Args) -> bool:
    """Run a failing case of your own code on small numbers, where print and pdb work."""
    from .. import selfcheck
    from ..errors import UserError
    from ..student import debugging

    course = _course(args)
    if not IN_HANDOUT and _home().resolve() != course.kit.root:
        raise UserError(
            "debug runs code outside the sandbox, so it works only in a handout, or in the kit's "
            "own folder. For somebody else's work, use check."
        )
    result = selfcheck.run(_home() / "assignment", course.only([args.part]))
    debugging.run(result, course, _home() / "assignment")
    return result.passed


def pack(args: Args) -> bool:
    """Check your work, and put it in a zip to hand in."""
    from ..student import packing

    target = args.out or _home() / packing.DEFAULT_NAME
    return packing.pack(args.path or _home(), target, _course(args), _check_command(args))


def _home() -> Path:
    """The current folder, or the one above if a terminal was opened in one of a kit's folders."""
    here = Path.cwd()
    if here.name in ("assignment", "notebooks") and (here.parent / "assignment").is_dir():
        return Path("..")
    return Path()


def _course(args: Args) -> "Course":
    """This may run inside a stranger's folder, whose course file must not choose the kit."""
    from .. import course

    return course.load(args.course or course.default_file(_home(), submissions=_home()))


def _check_command(args: Args) -> str:
    from ..reports import text

    words = [*filter(None, [args.path]), *(["--course", args.course] if args.course else [])]
    return f"{PROGRAM} {text.command(['check', *map(str, words)])}"
