"""The store, which has all the record's SQL. Each module adds the methods for its tables."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...errors import UserError
from . import database
from .attempts import AttemptTables
from .events import EventTable
from .marks import MarkTables
from .outputs import OutputTables
from .results import ResultTables
from .rubric import RubricTable


class Record(AttemptTables, ResultTables, MarkTables, RubricTable, EventTable, OutputTables):
    """One connection to a folder's record. Get one from `opened`, for each thread."""

    def afresh(self) -> "Record":
        """The same record, with its course and all else read again from what is stored."""
        return Record(self.out, self.db)


@contextmanager
def connect(out: Path, create: bool, only_to_read: bool) -> Iterator[Record]:
    """A folder's record in whatever format it has. Use `opened`, which also upgrades it."""
    if not database.exists(out):
        if not create:
            raise UserError(f"{out} is not a folder that `normlab grade` wrote.")
        out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        state = out / database.STATE
        if only_to_read and not database.is_writable(out):
            state = stack.enter_context(database.scratch_copy(out))
        yield Record(out, stack.enter_context(database.connected(out, state)))
