"""Read zips in place. Nothing is unpacked under its own name."""

import io
import os
import shutil
import stat
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import lru_cache, partial
from typing import IO, NamedTuple

from .tree import LINK, MB, Capped, Folder, InputFile, Item, OnDisk, Refused, Unreadable, build

ENCRYPTED, UTF8_NAME = 0x1, 0x800
IN_MEMORY = 8 * MB
MAX_DOWNLOAD_DIRECTORY = 256 * MB


class ZipMember(NamedTuple):
    """A file in a zip. `archive` returns the open zip."""

    archive: Callable[[], zipfile.ZipFile]
    info: zipfile.ZipInfo

    def size(self) -> int:
        return self.info.file_size

    def modified(self) -> float:
        try:
            return datetime(*self.info.date_time).timestamp()
        except ValueError:
            return 0

    def signature(self) -> str:
        return f"{self.info.file_size} {self.info.CRC}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explaining_damage(), self.archive().open(self.info) as stream:
            yield stream


def contents(file: InputFile, max_directory: int, cleanup: ExitStack) -> Folder:
    """The files of a student's zip, which can be read until `cleanup` closes."""
    if isinstance(file, OnDisk):
        stream = cleanup.enter_context(file.open())
    else:  # zipfile seeks a lot, which is slow inside a compressed file.
        is_small = file.size() <= IN_MEMORY
        stream = io.BytesIO() if is_small else cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with file.open() as source:
            shutil.copyfileobj(source, stream, MB)
    archive = _open(stream, max_directory)
    return _folder(lambda: archive, archive.infolist())


def download(file: OnDisk) -> Folder:
    """The files of a whole class's zip. They can be pickled, and read in another process."""
    with file.open() as stream:
        directory = _open(stream, MAX_DOWNLOAD_DIRECTORY)
    archive = partial(_shared, file.path, file.signature())
    return _folder(archive, directory.infolist())


def _shared(path: str, signature: str) -> zipfile.ZipFile:
    return _open_once(path, signature, os.getpid())


@lru_cache(maxsize=1)
def _open_once(path: str, signature: str, process: int) -> zipfile.ZipFile:
    """Each process needs its own, since a forked one shares its parent's position in the file."""
    return zipfile.ZipFile(path)


def _open(stream: IO[bytes], max_directory: int) -> zipfile.ZipFile:
    """Refuses a zip whose list of files takes more than `max_directory` bytes."""
    capped = Capped(stream, max_directory)
    with _explaining_damage():
        archive = zipfile.ZipFile(capped)
    capped.limit = None
    return archive


def _folder(archive: Callable[[], zipfile.ZipFile], infos: list[zipfile.ZipInfo]) -> Folder:
    return build((_name(info), _item(archive, info)) for info in infos)


def _name(info: zipfile.ZipInfo) -> str:
    if not info.flag_bits & UTF8_NAME and not info.filename.isascii():
        with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so.
            return info.filename.encode("cp437").decode()
    return info.filename


def _item(archive: Callable[[], zipfile.ZipFile], info: zipfile.ZipInfo) -> Item:
    if info.filename.endswith(("/", "\\")):
        return {}
    if stat.S_ISLNK(info.external_attr >> 16):
        return LINK
    if info.flag_bits & ENCRYPTED:
        return Refused("is locked with a password. Zip it again without one")
    # zipfile lacks Deflate64, and unpacks bzip2 and LZMA with no bound on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Refused(
            f"is compressed by method {info.compress_type}, not Deflate. Unpack the zip first"
        )
    return ZipMember(archive, info)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    faults = (zlib.error, struct.error, EOFError, ValueError, OverflowError, NotImplementedError)
    try:
        yield
    except (zipfile.BadZipFile, *faults) as error:
        raise Unreadable("cannot be unpacked: the zip is corrupt or cut short") from error
