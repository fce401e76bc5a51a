"""A working folder that lives in memory, for a worker that has no file system.

It lets code write a debug file, and read it back. It is no part of the confinement: any path
outside the folder goes on to the operating system, which refuses it.
"""

import builtins
import errno
import gc
import io
import itertools
import os
import pathlib
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import IO, Any

import numpy as np

from .numpy_versions import COPIES

FOLDER = "/scratch"
MODES = {
    "r": 0,
    "w": os.O_CREAT | os.O_TRUNC,
    "a": os.O_CREAT | os.O_APPEND,
    "x": os.O_CREAT | os.O_EXCL,
}


class MemoryFile(io.RawIOBase):
    """An open file. Others that are open under the same name share its bytes."""

    def __init__(self, name: str, data: bytearray, append: bool) -> None:
        self.name, self._data, self._append, self._position = name, data, append, 0

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def fileno(self) -> int:
        """A descriptor to give os.fsync. It is that of the null device."""
        return 1

    def readinto(self, buffer: Any) -> int:
        chunk = self._data[self._position : self._position + len(buffer)]
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def write(self, buffer: Any) -> int:
        chunk = memoryview(buffer).tobytes()
        start = len(self._data) if self._append else self._position
        self._data += bytes(max(start - len(self._data), 0))
        self._position = start + len(chunk)
        self._data[start : self._position] = chunk
        return len(chunk)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, len(self._data))[whence], 0)
        return self._position

    def truncate(self, size: int | None = None) -> int:
        del self._data[self._position if size is None else size :]
        return len(self._data)


class DirectoryEntry:
    """What os.scandir yields."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, **_: object) -> bool:
        return os.path.isdir(self)

    def is_file(self, **_: object) -> bool:
        return os.path.isfile(self)

    def stat(self, **_: object) -> os.stat_result:
        return os.stat(self)

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink


class Listing(AbstractContextManager["Listing"], Iterator[DirectoryEntry]):
    """What os.scandir returns."""

    def __init__(self, folder: str, names: list[str]) -> None:
        self._entries = (DirectoryEntry(folder, name) for name in names)

    def __next__(self) -> DirectoryEntry:
        return next(self._entries)

    def __exit__(self, *exception: object) -> None:
        pass


class MemoryFolder:
    """Its methods stand in for the functions of os that have the same names."""

    def __init__(self) -> None:
        self._contents: dict[str, bytearray | None] = {FOLDER: None}  # None for a folder
        self._open: dict[int, MemoryFile] = {}
        self._descriptors = itertools.count(1000)

    def holds(self, target: Any) -> bool:
        """Whether a path or a descriptor is one of ours."""
        if isinstance(target, int):
            return target in self._open
        return f"{_absolute(target)}/".startswith(f"{FOLDER}/")

    def open(self, path: str, flags: int, *_: object, **__: object) -> int:
        if flags & os.O_CREAT and (flags & os.O_EXCL or _absolute(path) not in self._contents):
            self._create(path, bytearray())
        data = self._find(path)
        if data is None:
            raise _error(errno.EISDIR, path)
        if flags & os.O_TRUNC:
            data.clear()
        descriptor = next(self._descriptors)
        self._open[descriptor] = MemoryFile(os.fspath(path), data, bool(flags & os.O_APPEND))
        return descriptor

    def open_file(
        self,
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        closefd: bool = True,
        opener: Callable[[Any, int], int] | None = None,
    ) -> IO[Any] | MemoryFile:
        """Stands in for the built-in open."""
        if not isinstance(file, int):
            file = (opener or self.open)(file, MODES[mode.strip("bt+")])
        raw = self._open.pop(file) if closefd else self._open[file]
        if "b" in mode:
            return raw
        return io.TextIOWrapper(raw, encoding, errors, newline, write_through=True)

    def write(self, descriptor: int, data: bytes) -> int:
        return self._open[descriptor].write(data)

    def close(self, descriptor: int) -> None:
        del self._open[descriptor]

    def stat(self, path: str, **_: object) -> os.stat_result:
        data = self._find(path)
        kind = stat.S_IFDIR if data is None else stat.S_IFREG
        return os.stat_result((kind | 0o700, id(data), 0, 1, 0, 0, len(data or b""), 0, 0, 0))

    def utime(self, path: str, *_: object, **__: object) -> None:
        self._find(path)

    def listdir(self, path: str) -> list[str]:
        self._find(path)
        folder = _absolute(path)
        return [name for parent, name in map(os.path.split, self._contents) if parent == folder]

    def scandir(self, path: str) -> Listing:
        return Listing(path, self.listdir(path))

    def mkdir(self, path: str, *_: object, **__: object) -> None:
        self._create(path, None)

    def remove(self, path: str, **_: object) -> None:
        self._find(path)
        del self._contents[_absolute(path)]

    def rename(self, source: str, target: str, **_: object) -> None:
        self._contents[_absolute(target)] = self._find(source)
        self.remove(source)

    lstat, chmod, unlink, rmdir, replace = stat, utime, remove, remove, rename

    def _find(self, path: str) -> bytearray | None:
        if _absolute(path) not in self._contents:
            raise _error(errno.ENOENT, path)
        return self._contents[_absolute(path)]

    def _create(self, path: str, data: bytearray | None) -> None:
        if _absolute(path) in self._contents:
            raise _error(errno.EEXIST, path)
        if os.path.dirname(_absolute(path)) not in self._contents:
            raise _error(errno.ENOENT, path)
        self._contents[_absolute(path)] = data


def install() -> None:
    """Make the folder this process's working, home and temporary one."""
    scratch = MemoryFolder()

    def route(ours: Callable[..., Any], real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        target, *rest = args or [kwargs.pop("file", None) or kwargs.pop("path", ".")]
        return (ours if scratch.holds(target) else real)(target, *rest, **kwargs)

    open_file = partial(route, scratch.open_file, io.open)
    stand_ins: dict[str, Any] = {"getcwd": lambda: FOLDER, "fsync": lambda descriptor: None}
    for name in vars(MemoryFolder).keys() & vars(os).keys():
        if not name.startswith("_"):
            stand_ins[name] = partial(route, getattr(scratch, name), getattr(os, name))
    vars(os).update(stand_ins)
    vars(io)["open"] = vars(builtins)["open"] = open_file
    os.environ["HOME"] = os.environ["TMPDIR"] = FOLDER

    if accessor := getattr(pathlib, "_normal_accessor", None):  # Python 3.10's own copies
        vars(accessor).update(stand_ins, open=open_file)
    vars(COPIES[np]).update(
        savetxt=_opening(np.savetxt, "wt"),
        loadtxt=_opening(np.loadtxt, "rt"),
        genfromtxt=_opening(np.genfromtxt, "rt"),
    )


def allow_tofile(sources: Iterable[str]) -> None:
    """Let an array's `tofile` write to the folder, although numpy's own needs a real file.

    Only CPython's internals can replace an array's method. So that no other submission depends on
    those, this is done only for one that names the method.
    """
    if os.getcwd() == FOLDER and any(".tofile" in text for text in sources):
        gc.get_referents(vars(np.ndarray))[0]["tofile"] = _to_file
        vars(sys)["_clear_type_cache" if sys.version_info < (3, 13) else "_clear_internal_caches"]()


def _opening(function: Callable[..., Any], mode: str) -> Callable[..., Any]:
    """One of numpy's functions for text files, which would open a path with the real `open`."""

    def call(fname: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(fname, str | os.PathLike):
            return function(fname, *args, **kwargs)
        import gzip

        opener: Callable[..., IO[Any]] = gzip.open if str(fname).endswith(".gz") else open
        with opener(fname, mode) as file:
            return function(file, *args, **kwargs)

    return call


def _to_file(array: np.ndarray, fid: Any, sep: str = "", format: str = "%s") -> None:
    data = sep.join(format % item for item in array.flat).encode() if sep else array.tobytes()
    if hasattr(fid, "write"):
        getattr(fid, "buffer", fid).write(data)
    else:
        pathlib.Path(fid).write_bytes(data)


def _absolute(path: str) -> str:
    return os.path.normpath(os.path.join(FOLDER, os.fsdecode(path)))


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), os.fspath(path))
