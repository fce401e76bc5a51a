"""Keep the record's list of similar submissions up to date.

The search needs numpy, which is slow to import, so it is loaded only when something has changed.
"""

from ..course import Course
from .digest import digest
from .store import Record


def check(record: Record) -> None:
    """Raise UserError if the course compares with a folder that cannot be read."""
    if record.course.compare_with and record.setting("earlier_work") != _earlier_work_signature(
        record.course
    ):
        from ..similarity import earlier_work

        earlier_work(record.course)


def search(record: Record) -> None:
    """Search for similar code, unless the code, the course and `compare_with` are unchanged."""
    signature = _earlier_work_signature(record.course)
    codes = [(student.id, student.code) for student in record.roll()]
    state = digest(codes, signature, record.setting("course"), record.setting("grader"))
    if record.setting("searched") == state:
        return
    from .. import similarity

    attempts = record.readable()

    def fingerprint(student: str) -> bytes:
        attempt = attempts[student]
        return record.fingerprint(attempt) or similarity.fingerprint(record.code(attempt))

    pairs = [pair.to_json() for pair in similarity.pairs(attempts, fingerprint, record.course)]
    with record.writing():
        record.remember(similar=pairs, searched=state, earlier_work=signature)


def _earlier_work_signature(course: Course) -> str:
    """A hash of the names, sizes and times of the files in `compare_with`."""
    if not (top := course.compare_with):
        return ""
    files = [path for path in [top, *sorted(top.rglob("*"))] if path.is_file()]
    return digest([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
