"""Open a graded folder's record."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .migrate import upgrade
from .store import Record, connect


@contextmanager
def opened(out: Path, create: bool = False, only_to_read: bool = False) -> Iterator[Record]:
    """Open a folder's record, bringing an older format up to date. It takes no lock.

    Args:
        only_to_read: the folder may be read-only.
    """
    with connect(out, create, only_to_read) as record:
        upgrade(record.afresh())
        yield record
