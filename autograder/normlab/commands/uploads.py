"""Returning grades and reports to a course system."""

from pathlib import Path

from ..errors import UserError
from .arguments import AddCommand, Args


def register(command: AddCommand) -> None:
    add = command(gradebook)
    add("graded", type=Path, metavar="DIR", help="the folder that grade wrote")
    add("export", type=Path, nargs="?", metavar="EXPORT", help="the gradebook, as a CSV")
    add("--out", type=Path, metavar="FILE.csv", help="the filled copy, to upload")
    add("--column", metavar="NAME", help="the assignment's column, where there are several")
    add("--feedback", type=Path, metavar="FILE.zip", help="the reports, as a zip to upload")


def gradebook(args: Args) -> bool:
    """Return grades to Canvas, Moodle or Brightspace, and reports to the first two."""
    from ..classroom import feedback, gradebook

    if (args.out and not args.export) or not (args.out or args.feedback):
        raise UserError("give EXPORT with --out FILE.csv, or --feedback FILE.zip, or both.")
    if args.out and args.feedback and args.out.resolve() == args.feedback.resolve():
        raise UserError("--out and --feedback need a file each.")
    if args.feedback:  # before --out is written
        feedback.check_target(args.graded, args.feedback, args.export)
    if args.out:
        print(gradebook.fill(args.graded, args.export, args.out, args.column))
    if args.feedback:
        print(feedback.write(args.graded, args.feedback, args.export, args.column))
    return True
