"""Read tars. Each is decompressed into one scratch file, and its files are read from there."""

import atexit
import bz2
import gzip
import lzma
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from .tree import LINK, MB, Capped, Folder, InputFile, Item, OnDisk, Refused, Unreadable, build

DAMAGED = "cannot be unpacked: the tar is corrupt or cut short"
MAX_DOWNLOAD = 16 * 1024 * MB
MAX_DOWNLOAD_FILES = 1_000_000

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class TarMember(NamedTuple):
    """A file in a decompressed tar.

    Attributes:
        archive: opens the decompressed tar.
        origin: the signature of the tar that was handed in, since a tar has no checksums of files.
    """

    archive: Opener
    info: tarfile.TarInfo
    origin: str

    def size(self) -> int:
        return self.info.size

    def modified(self) -> float:
        return self.info.mtime

    def signature(self) -> str:
        return f"{self.origin} {self.info.offset_data}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.archive() as plain, _opened(plain) as tar:
            stream = tar.extractfile(self.info)
            assert stream
            yield stream


def decompress(file: InputFile, target: IO[bytes], limit: int) -> bool:
    """Write the plain tar to `target`. False if it is longer than `limit` bytes."""
    with file.open() as stream:
        magic = stream.read(3)
    # The name is no guide: a browser may decompress a download and keep its name.
    opener = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}.get(magic)
    with file.open() as stream, _explaining_damage():
        plain = opener(stream) if opener else stream  # type: ignore[operator]
        while chunk := plain.read(MB):
            if target.tell() + len(chunk) > limit:
                return False
            target.write(chunk)
    target.flush()
    return True


def contents(archive: Opener, max_files: int, origin: str = "") -> Folder:
    """The files of a decompressed tar. Raises Unreadable if there are more than `max_files`."""
    with archive() as stream, _opened(Capped(stream, MB)) as tar:
        infos = list(islice(tar, max_files + 1))
        if len(infos) > max_files:
            raise Unreadable(f"lists too many files: the limit is {max_files:,}")
        # tarfile takes a damaged header for the end. The true end is a block of zeros.
        stream.seek(tar.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise Unreadable(DAMAGED)
    # The last member of a name counts, as when a tar is unpacked. GNU tar stores a file that it
    # was given twice as a hard link to itself.
    members = {
        PurePosixPath(info.name): info
        for info in infos
        if not (info.islnk() and PurePosixPath(info.linkname) == PurePosixPath(info.name))
    }
    return build((info.name, _item(archive, info, origin)) for info in members.values())


def download(file: OnDisk) -> Folder:
    """The files of a whole class's tar. They can be pickled, and read in another process."""
    scratch = tempfile.TemporaryDirectory(prefix="normlab-")
    atexit.register(scratch.cleanup)
    with open(f"{scratch.name}/class.tar", "wb") as copy:
        if not decompress(file, copy, MAX_DOWNLOAD):
            raise Unreadable(f"is past the limit of {MAX_DOWNLOAD // MB} MB. Unpack it first")
    return contents(OnDisk(copy.name).open, MAX_DOWNLOAD_FILES, file.signature())


def _item(archive: Opener, info: tarfile.TarInfo, origin: str) -> Item:
    if info.isdir():
        return {}
    if info.issym() or info.islnk():
        return LINK
    if not info.isfile() or info.issparse():
        return Refused("is not an ordinary file")
    return TarMember(archive, info, origin)


@contextmanager
def _opened(stream: IO[bytes] | Capped) -> Iterator[tarfile.TarFile]:
    stream.seek(0)
    with _explaining_damage(), tarfile.open(fileobj=stream, mode="r:") as tar:
        yield tar


@contextmanager
def _explaining_damage() -> Iterator[None]:
    faults = (zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError, RecursionError)
    try:
        yield
    except (tarfile.TarError, *faults) as error:
        raise Unreadable(DAMAGED) from error
    except OSError as error:
        # A real error, such as a full disk, has a number. gzip and bz2 give none for bad data.
        if error.errno:
            raise
        raise Unreadable(DAMAGED) from error
