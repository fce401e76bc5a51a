"""Looking through a graded class."""

from pathlib import Path

from .arguments import DEFAULT, AddCommand, Args


def register(command: AddCommand) -> None:
    add = command(mark)
    add("folder", type=Path, metavar="DIR", help="a folder that `grade` wrote")
    add("--port", type=int, metavar="N", help="default: 8231, or any other if that is taken")
    add("--public-url", metavar="URL", help="the https:// address of a proxy in front of the pages")
    add("--no-browser", action="store_true", help="only print the address")

    add = command(demo, "--jobs")
    add("--out", type=Path, default="out/demo", metavar="DIR", help=DEFAULT)


def mark(args: Args) -> bool:
    """Mark written answers and review a graded class, in the browser."""
    from ..marking import server

    server.serve(args.folder, args.port, not args.no_browser, args.public_url)
    return True


def demo(args: Args) -> bool:
    """Write an example class and grade it."""
    from ..classroom import demo

    return demo.run(args.out, args.jobs)
