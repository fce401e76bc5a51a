"""state.db, the SQLite file of a graded folder: its schema, its integrity checks and its locks.

docs/record.md explains the tables. A new attempt, result, mark or rubric item never replaces an
earlier row. Only erasing a student removes any.

The file uses SQLite's rollback journal, never WAL. Up to SQLite 3.51.2, two connections that write
and checkpoint at once can corrupt a WAL database, and `mark` has several connections that write.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ...errors import UserError

FORMAT = 3
STATE = "state.db"
STUDENTS = "students"
RESULT = "result.json"

Error = sqlite3.DatabaseError

NEW_IN_FORMAT_3 = """
CREATE TABLE events (id INTEGER PRIMARY KEY, student TEXT, who TEXT, at TEXT, what TEXT);
CREATE INDEX events_by_student ON events (student);
CREATE INDEX sheet_rows_by_version ON sheet_rows (version)
"""
# A PACKED column holds what `pack` makes. Large columns come last, so that queries can skip them.
SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value PACKED);
CREATE TABLE students (
    student TEXT PRIMARY KEY, attempt INTEGER, result INTEGER, stamp TEXT DEFAULT '',
    dropped INTEGER DEFAULT 0, published TEXT DEFAULT '', announced TEXT, listing TEXT
);
CREATE TABLE lookalikes (student TEXT, other TEXT, PRIMARY KEY (student, other));
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT, seen TEXT, code TEXT, digest TEXT,
    blank TEXT, attention TEXT, doubt TEXT, about PACKED, origins PACKED, dated REAL DEFAULT 0
);
CREATE INDEX attempts_by_student ON attempts (student);
CREATE TABLE code (attempt INTEGER PRIMARY KEY, fingerprint BLOB, submission PACKED);
CREATE TABLE answers (attempt INTEGER, question TEXT, digest TEXT, answer PACKED);
CREATE INDEX answers_by_attempt ON answers (attempt, question, digest);
CREATE TABLE pictures (name TEXT PRIMARY KEY, data BLOB);
CREATE TABLE picture_uses (attempt INTEGER, name TEXT, PRIMARY KEY (attempt, name));
CREATE TABLE setups (digest TEXT PRIMARY KEY, setup PACKED);
CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT, attempt INTEGER, graded TEXT, setup TEXT, cohort TEXT,
    summary PACKED, result PACKED
);
CREATE INDEX results_by_attempt ON results (attempt);
CREATE TABLE marks (
    id INTEGER PRIMARY KEY, student TEXT, field TEXT, who TEXT, at TEXT, mark PACKED
);
CREATE INDEX marks_by_student ON marks (student, field, id);
CREATE TABLE shared_marks (
    question TEXT, answer TEXT, mark INTEGER, PRIMARY KEY (question, answer)
);
CREATE TABLE rubric (
    id INTEGER PRIMARY KEY, item INTEGER, question TEXT, who TEXT, at TEXT, content PACKED
);
CREATE TABLE sheet_rows (student TEXT, version TEXT, cells PACKED, UNIQUE (student, version));
{NEW_IN_FORMAT_3}
"""


def pack(value: object) -> bytes:
    """Compressed JSON. Its checksum keeps damaged data from passing for good data."""
    return zlib.compress(json.dumps(value).encode(), 1)


def unpack(data: bytes) -> Any:
    try:
        return json.loads(zlib.decompress(data).decode())
    except (zlib.error, TypeError, ValueError):
        raise sqlite3.DatabaseError("a checksum is wrong") from None


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def user() -> str:
    """Whoever runs the command."""
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return "unknown"


def is_writable(out: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in (out, out / STATE))


def exists(out: Path) -> bool:
    """Whether `out` has a record. Raises UserError if it has our file names but no record."""
    if (out / STATE).is_file() and (out / STATE).stat().st_size:
        return True
    if taken := _graded_files(out):
        raise UserError(
            f"{out} holds a {taken[0]}, but its {STATE} is missing or empty. If normlab wrote this "
            f"folder, {_recovery(out)}\nIf not, grading there could overwrite files that are not "
            "its own. Choose another --out folder."
        )
    return False


@contextmanager
def connected(out: Path, state: Path) -> Iterator[sqlite3.Connection]:
    """Open `state`, or create it. An error of SQLite's within the block becomes a UserError."""
    if not state.exists():
        state.touch(mode=0o600)  # It holds the secret seed and the students' code.
    try:
        with closing(sqlite3.connect(state, timeout=30, isolation_level=None)) as db:
            db.execute("PRAGMA secure_delete = ON")
            if version(db) > FORMAT:
                raise UserError(f"{out} was written by a newer version of normlab. Use that one.")
            if not version(db) and _graded_files(out):
                raise sqlite3.DatabaseError("it has no tables")
            yield db
    except sqlite3.DatabaseError as error:
        raise _explained(out, error) from None


@contextmanager
def scratch_copy(out: Path) -> Iterator[Path]:
    """A copy of a read-only record. Opening it may replay its journal, or upgrade its format."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="normlab-") as scratch:
        for name in STATE, f"{STATE}-journal", f"{STATE}-wal":
            if (out / name).exists():
                shutil.copyfile(out / name, Path(scratch, name))
        yield Path(scratch, STATE)


def version(db: sqlite3.Connection) -> int:
    """The file's format, or 0 for a new one."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def create_tables(db: sqlite3.Connection, schema: str = SCHEMA) -> None:
    """Run a schema within the caller's transaction. `executescript` would commit that."""
    for statement in schema.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def transaction(db: sqlite3.Connection, write: bool = True) -> Iterator[None]:
    """A transaction. Inside another transaction, it joins the outer one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


@contextmanager
def lock(out: Path, name: str, wait: float) -> Iterator[bool]:
    """Yield whether the lock was taken. SQLite's locks are portable, and end with the process."""
    with closing(sqlite3.connect(out / f".{name}.lock", timeout=wait, isolation_level=None)) as db:
        try:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise
        yield db.in_transaction


def _graded_files(out: Path) -> list[str]:
    return [name for name in ("grades.csv", STUDENTS) if (out / name).exists()]


def _explained(out: Path, error: sqlite3.DatabaseError) -> UserError:
    if "locked" in str(error):
        return UserError(f"another normlab command is using {out}. Let it finish.")
    if any(words in str(error) for words in ("is full", "I/O", "readonly", "unable to open")):
        return UserError(f"cannot write {out / STATE} ({error}). If the disk is full, make room.")
    return UserError(f"{out / STATE} is damaged ({error}). To go on, {_recovery(out)}")


def _recovery(out: Path) -> str:
    return (
        f"put back {STATE} from a backup. Failing that, copy {out / 'manual.csv'} into a new "
        "folder, and grade every download into that one, oldest first."
    )
