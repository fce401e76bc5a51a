"""Write the example class and grade it."""

import tempfile
from pathlib import Path

from ..catalogue.examples import write_class
from ..course import FILE_NAME
from ..files import write_atomic
from .grade import Options, grade
from .store import read_results


def run(out: Path, jobs: int) -> bool:
    """The examples are the kit's own code, so they are graded even where nothing confines them."""
    write_atomic(out / FILE_NAME, b"# With nothing chosen here, the core parts are graded.\n")
    options = Options(out / FILE_NAME, jobs=jobs, html=True, confinement="best")
    with tempfile.TemporaryDirectory() as folder:
        write_class(Path(folder, "class"))
        faultless = grade(Path(folder, "class"), out, options)
    instructive = max(read_results(out), key=lambda r: any(check.mistake for check in r.checks))
    report = out / "students" / instructive.student / "report.html"
    print(f"\nOpen this student's report in a browser:\n  {report.resolve()}")
    return faultless
