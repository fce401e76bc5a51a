"""Writing files so that a kill or a full disk never leaves half of one."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import UserError

if TYPE_CHECKING:
    from zipfile import ZipFile

PARTIAL = ".partial"


def require_own(path: Path, what: str, is_own: Callable[[], bool]) -> None:
    """Raise UserError if writing `what` would replace a file that is not an earlier one."""
    if path.is_file() and path.stat().st_size and not is_own():
        raise UserError(
            f"that would overwrite {path}, which does not look like {what} from normlab. "
            "Choose another name."
        )


def require_own_zip(path: Path, what: str, is_own: Callable[["ZipFile"], bool]) -> None:
    import zipfile

    def is_own_zip() -> bool:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return is_own(archive)
        return False

    require_own(path, what, is_own_zip)


def write_atomic(path: Path, data: bytes) -> None:
    """Give `path` this content, or leave it as it was. It keeps its mode, and folders are made."""
    if path.is_symlink():  # Whoever edits the other end must still be heard.
        path = path.resolve()
    exists = path.exists()
    if exists:
        if not path.is_file():
            raise UserError(f"{path} is not an ordinary file. Choose another name.")
        if path.stat().st_size == len(data) and path.read_bytes() == data:
            return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with draft.open("wb") as file:
            if exists:  # First, so that a private file's content is never readable by others.
                draft.chmod(path.stat().st_mode)
            file.write(data)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    """Write a zip of these files by name. Those that start with #! are marked as executable."""
    import time
    import zipfile

    if path.suffix.lower() != ".zip":
        raise UserError(f"{path} would be a zip, so its name must end in .zip.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.create_system = 3  # Unix, whose modes these are
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    write_atomic(path, buffer.getvalue())


def read_folder(folder: Path, prefix: str, *patterns: str) -> dict[str, bytes]:
    """The files that match, by their path under `prefix`. Hidden ones are left out."""
    found = (path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern))
    return {
        f"{prefix}/{path.as_posix()}": (folder / path).read_bytes()
        for path in sorted(found)
        if (folder / path).is_file() and not any(name.startswith(".") for name in path.parts)
    }
