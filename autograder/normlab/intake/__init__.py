"""From what a student handed in to a Submission.

    tree, zips, tars -> handin (every file) -> copies, sources (which is the work?) -> Submission
                                            -> written (the notebooks) -> Answer

`load` ships in the handout, so it needs no library that a student may lack.
"""

from pathlib import Path

from ..course import Course
from ..submission import Submission
from .handin import StudentFiles
from .sources import submission
from .tree import open_path
from .wanted import Wanted


def load(path: Path, course: Course) -> Submission:
    """Read one student's folder, archive or single file.

    Raises:
        UserError: if it is unreadable or ambiguous, or holds no graded file.
    """
    with StudentFiles(open_path(path)) as handin:
        return submission(handin, Wanted.by(course))
