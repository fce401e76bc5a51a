"""Making an assignment one's own, proving it and releasing it."""

from pathlib import Path

from .arguments import DEFAULT, AddCommand, Args, count, own_course

LISTS = ("parts", "checks", "questions", "mistakes", "settings")


def register(command: AddCommand) -> None:
    add = command(init)
    add("folder", type=Path, metavar="DIR", help="a new folder")
    add(
        "--template",
        metavar="NAME",
        help="batchnorm (the default), pytorch, or blank to start anew",
    )

    add = command(list_, "--course")
    add("what", nargs="?", choices=LISTS, help="default: all of these")

    add = command(handout, "--course", "--jobs")
    add("--out", type=Path, required=True, metavar="DIR", help="writes DIR and DIR.zip")

    add = command(gradescope, "--course", "--seed")
    add("--out", type=Path, required=True, metavar="FILE.zip", help="the zip to upload")

    add = command(verify, "--part", "--course", "--jobs")
    add("--seeds", type=count, default=3, metavar="N", help=DEFAULT)


def init(args: Args) -> bool:
    """Make a kit of your own from a template, with a course file that uses it."""
    from ..release import own_copy

    print(own_copy.write(args.folder, args.template))
    return True


def list_(args: Args) -> bool:
    """List the parts, checks, questions, mistakes and settings that a course file can name."""
    from ..release.inventory import table

    course = own_course(args)
    print("\n\n".join(table(course, what) for what in LISTS if args.what in (None, what)))
    return True


def handout(args: Args) -> bool:
    """Write what students receive, as a folder and a zip."""
    from ..release import handout

    print(handout.write(args.out, own_course(args), args.jobs))
    return True


def gradescope(args: Args) -> bool:
    """Write the autograder zip for Gradescope."""
    from ..release import gradescope
    from ..release.soundness import require_sound

    course = own_course(args)
    require_sound(course, course.parts)
    print(gradescope.write(args.out, course, args.seed))
    return True


def verify(args: Args) -> bool:
    """Prove the grader on the reference, the stubs, right alternatives and every mistake."""
    from .. import verify
    from ..release.soundness import FailingReference, require_sound

    course = own_course(args)
    offered = [name for name in course.kit.parts if name not in course.left_out]
    chosen = list(course.only(args.part or offered).parts)  # Practice parts give feedback too.
    try:
        require_sound(course, chosen)
    except FailingReference as error:
        print(f"WRONG: {error}")
        return False
    return verify.run(course.only(args.part), args.seeds, args.jobs, chosen)
