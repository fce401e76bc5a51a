import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest
from record.term import COURSE, InProcess, fake_grade

from normlab.classroom import grade, jobs


@pytest.fixture(autouse=True)
def _term(tmp_path, monkeypatch):
    """A course folder, in which grading starts no process and runs no code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "Pool", InProcess)
    monkeypatch.setattr(jobs.Service, "grade", fake_grade)
    monkeypatch.setattr(grade, "grader_digest", lambda course: "this grader")
    monkeypatch.setattr(grade, "files_digest", lambda course: "these files")
    Path("course.toml").write_text(COURSE)


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """These tests commit thousands of times, and none of them cuts the power."""
    connect = sqlite3.connect

    def without_sync(path, *arguments, **options):
        db = connect(path, *arguments, **options)
        with suppress(sqlite3.DatabaseError):  # Some tests damage the file, or lock it.
            if str(path).endswith("state.db"):
                db.execute("PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(sqlite3, "connect", without_sync)
