"""A handout's key of numbers. Making it runs every mistake, so all cores share the work."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import pool
from ..course import LEFT_OUT, Course
from ..errors import UserError
from ..judge.handout_key import write_key

Entries = dict[str, bytes]


def answer_key(course: Course, jobs: int) -> bytes:
    """The bytes of key.zip."""
    # Parts about the same function share most of their probes, so one process gets them all.
    groups: dict[str, list[str]] = {}
    for name, part in course.kit.parts.items():
        if name not in course.left_out:
            groups.setdefault(part.subjects[0].partner.name, []).append(name)
    shares: list[list[str]] = [[] for _ in range(min(jobs, len(groups)))]
    for number, group in enumerate(groups.values()):
        shares[number % jobs] += group
    entries: Entries = {}
    for _, found in pool.run(partial(_service, course), shares, jobs):
        if found is None:
            raise UserError("the key could not be made. To see why, run: normlab verify")
        entries |= found
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(entries.items()):
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@contextmanager
def _service(course: Course) -> Iterator[Callable[[list[str]], Entries]]:
    warnings.simplefilter("ignore")  # Many mistakes make numpy warn.
    with tempfile.TemporaryDirectory() as folder:
        yield partial(_entries, course, Path(folder, "key.zip"))


def _entries(course: Course, path: Path, names: list[str]) -> Entries:
    others = dict.fromkeys(course.kit.parts, LEFT_OUT)
    write_key(path, replace(course.only(names), ungraded=others))
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
