"""Reading tar archives. One is decompressed to a single scratch file, and read there in place."""

import bz2
import contextlib
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from .tree import LINK, MB, File, Folder, Item, Refused, Unreadable, build
from .zips import Capped

DAMAGED = "cannot be unpacked: the tar is corrupt or cut short"


class Member(NamedTuple):
    """A stretch of a decompressed tar.

    Attributes:
        origin: changes whenever the tar does, since a tar has no checksums of its files.
    """

    archive: File
    offset: int
    length: int
    origin: str

    def size(self) -> int:
        return self.length

    def stamp(self) -> str:
        return f"{self.origin} {self.offset}"

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Stretch(self.archive.open(), self.offset, self.length))


class _Stretch(io.RawIOBase):
    def __init__(self, stream: IO[bytes], start: int, length: int) -> None:
        self.stream, self.position, self.end = stream, start, start + length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self.stream.seek(self.position)
        data = self.stream.read(min(len(buffer), self.end - self.position))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def close(self) -> None:
        self.stream.close()
        super().close()


def decompress(file: File, target: IO[bytes], limit: int) -> bool:
    """Write the plain tar to `target`. False if it is longer than `limit` bytes."""
    with file.open() as stream:
        magic = stream.read(3)
    # By content, since browsers decompress a download and leave its name as it was.
    opener = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}.get(magic)
    with file.open() as stream, _damage():
        plain = opener(stream) if opener else stream  # type: ignore[operator]
        while chunk := plain.read(MB):
            if target.tell() + len(chunk) > limit:
                return False
            target.write(chunk)
    target.flush()
    return True


def contents(archive: File, max_files: int, origin: str = "") -> Folder:
    """What a plain tar holds, unless that is more than `max_files` files."""
    with archive.open() as stream, _damage():
        stream.seek(0)
        with tarfile.open(fileobj=Capped(stream, MB), mode="r:") as tar:
            infos = list(islice(tar, max_files + 1))
            if len(infos) > max_files:
                raise Unreadable(f"lists too many files: the limit is {max_files:,}")
            # tarfile takes a damaged header for the end. The true end is a block of zeros.
            stream.seek(tar.offset)
            if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise Unreadable(DAMAGED)
    # As when it is unpacked, the last member of a name counts. GNU tar stores a file that it was
    # given twice as a hard link to itself.
    members = {
        PurePosixPath(info.name): info
        for info in infos
        if not (info.islnk() and PurePosixPath(info.linkname) == PurePosixPath(info.name))
    }
    return build((info.name, _member(archive, info, origin)) for info in members.values())


def _member(archive: File, info: tarfile.TarInfo, origin: str) -> Item:
    if info.isdir():
        return {}
    if info.issym() or info.islnk():
        return LINK
    if not info.isfile() or info.issparse():
        return Refused("is not an ordinary file")
    return Member(archive, info.offset_data, info.size, origin)


@contextlib.contextmanager
def _damage() -> Iterator[None]:
    faults = (zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError, RecursionError)
    try:
        yield
    except (tarfile.TarError, *faults) as error:
        raise Unreadable(DAMAGED) from error
    except OSError as error:
        if error.errno:  # A real one, such as a full disk. gzip and bz2 raise others for bad data.
            raise
        raise Unreadable(DAMAGED) from error
