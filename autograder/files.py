"""Writing files so that a kill or a full disk never leaves half of one."""

import os
from pathlib import Path

PARTIAL = ".partial"


def write_atomic(path: Path, data: bytes) -> None:
    """Give `path` this content, or leave it as it was. Missing folders are made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
