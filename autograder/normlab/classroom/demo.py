"""Write the built-in kit's example class, and grade it."""

import shutil
from pathlib import Path

from .. import course, kit, sandbox
from ..errors import UserError
from ..record.opening import opened
from ..reports import text
from .grade import Options, grade

MARK = ".demo"


def run(out: Path, jobs: int) -> bool:
    """The examples are the kit's own code, so they are graded even without a sandbox."""
    examples, graded, course_file = out / "class", out / "graded", out / course.FILE_NAME
    if not (out / MARK).exists() and any(path.exists() for path in (examples, graded, course_file)):
        raise UserError(f"{out} holds files that are not the demo's. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    material = kit.builtin().solutions / "demo"
    if not course_file.exists():
        shutil.copyfile(material / course.FILE_NAME, course_file)
    kit.import_folder(material).write_class(examples, course.load(course_file))
    print(f"Wrote an example class to {examples}.")

    # `out` may hold the demo of another version of normlab, with other code for everyone.
    options = Options(
        course_file, jobs=jobs, html=True, sandbox=sandbox.choose(), same_assignment=True
    )
    faultless = grade(examples, graded, options)
    with opened(graded) as record:
        instructive = max(
            record.results(record.roll()), key=lambda r: len({c.mistake for c in r.checks})
        )
        report = record.folder(instructive.student) / "report.html"
    print(f"\nMark the class in a browser:\n  {text.command(['normlab', 'mark', str(graded)])}")
    print(f"\nOr open this student's report:\n  {report.resolve()}")
    return faultless
