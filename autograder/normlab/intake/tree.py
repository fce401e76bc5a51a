"""Folders on disk and in archives, seen as one kind of tree. No link is ever followed."""

import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, TypeGuard, Union

from ..errors import UserError

MB = 2**20
MAX_DEPTH = 40
MAX_PATH = 1000

CLUTTER = re.compile(
    r"\.(?!\.$).*|__MACOSX|__pycache__|site-packages|node_modules|python\d\.\d+"
    r"|Thumbs\.db|desktop\.ini|PaxHeaders?(\.\d+)?",
    re.DOTALL,
)
# A name that needs no cleaning and is no clutter.
ORDINARY = re.compile(rf"(?!(?:{CLUTTER.pattern})\Z)\w[\w .-]{{,250}}", re.ASCII)


class Unreadable(Exception):
    """Why a file cannot be read, worded to follow its name."""


class InputFile(Protocol):
    """A file on disk or in an archive."""

    def size(self) -> int: ...

    def modified(self) -> float:
        """The file's time as a timestamp, or 0 if it has none."""

    def signature(self) -> str:
        """A text that changes whenever the content does, and is had without reading the file."""

    def open(self) -> AbstractContextManager[IO[bytes]]: ...


class OnDisk(NamedTuple):
    path: str

    def size(self) -> int:
        return os.stat(self.path).st_size

    def modified(self) -> float:
        try:
            return os.stat(self.path).st_mtime
        except OSError:
            return 0

    def signature(self) -> str:
        try:
            status = os.stat(self.path)
        except OSError as error:
            return str(error)
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")


class Refused(NamedTuple):
    """A file that is never opened. If it is `fatal`, nothing of its submission is graded."""

    reason: str
    fatal: bool = False

    def size(self) -> int:
        return 0

    def modified(self) -> float:
        return 0

    def signature(self) -> str:
        return self.reason

    def open(self) -> IO[bytes]:
        raise Unreadable(self.reason)


class Capped:
    """A stream that refuses a long read, by which zipfile and tarfile load a list of names."""

    def __init__(self, stream: IO[bytes], limit: int | None) -> None:
        self.stream, self.limit = stream, limit

    def read(self, size: int = -1) -> bytes:
        if self.limit and size > self.limit:
            raise Unreadable(f"lists too many files: the limit is {self.limit // MB} MB of names")
        return self.stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


LINK = Refused("is a link, and links are not followed. Put the real thing in its place")
ESCAPE = Refused("points outside its folder, so the submission was refused", fatal=True)
TOO_LONG = Refused(f"is past the limit of {MAX_PATH} characters for a path", fatal=True)
TWICE = Refused("is there twice, with different content")

# A folder maps names to items. A subfolder on disk stays a path until `listing` is asked for it.
Folder = dict[str, Union[InputFile, "Folder", str]]
Item = InputFile | Folder | str


def open_path(path: Path) -> Folder:
    """The content of a folder that the user named, or a folder that holds just their file."""
    try:
        if path.is_dir():
            return listing(str(path))
        path.stat()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    return build([(path.name, OnDisk(str(path)))])


def listing(folder: Folder | str) -> Folder:
    if isinstance(folder, dict):
        return folder
    with os.scandir(folder) as entries:
        return build((_utf_8(entry.name), _item(entry)) for entry in entries)


def _utf_8(name: str) -> str:
    """A name on disk is read as UTF-8, so that a student's id does not depend on the locale."""
    return os.fsencode(name).decode(errors="surrogateescape")


def _item(entry: os.DirEntry[str]) -> Item:
    if entry.is_file(follow_symlinks=False):
        return OnDisk(entry.path)
    if entry.is_dir(follow_symlinks=False):
        return entry.path
    return LINK if entry.is_symlink() else Refused("is not an ordinary file")


def build(items: Iterable[tuple[str, Item]]) -> Folder:
    """Arrange items by their paths, which may have either kind of slash. Clutter is left out."""
    root: Folder = {}
    for path, item in items:
        if ORDINARY.fullmatch(path) and path not in root:  # A shortcut for most names.
            root[path] = item
            continue
        if not path.isascii():
            path = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
        if len(path) > MAX_PATH:
            path, item = f"{path[:200]}…", TOO_LONG
        path = path.replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if ".." in parts:
            parts, item = parts[: parts.index("..") + 1], ESCAPE
        elif parts and (path[0] == "/" or path[1:3] == ":/"):
            parts, item = [path], ESCAPE
        if parts and not any(map(CLUTTER.fullmatch, parts)):
            _insert(root, parts[: MAX_DEPTH + 1], item)
    return root


def _insert(folder: Folder, parts: list[str], item: Item) -> None:
    for part in parts[:-1]:
        inner = folder.setdefault(part, {})
        if not isinstance(inner, dict):
            folder[part] = TWICE
            return
        folder = inner
    earlier = folder.setdefault(parts[-1], item)
    if earlier is not item and _signature(earlier) != _signature(item):
        folder[parts[-1]] = TWICE


def _signature(item: Item) -> str | None:
    return None if isinstance(item, dict) else item if isinstance(item, str) else item.signature()


def walk(folder: Folder, prefix: str = "") -> Iterator[tuple[str, InputFile]]:
    """Every file that may be a student's, with its path, in a fixed order.

    A sub-folder with an empty name adds nothing to the paths.
    """
    for name in sorted(_without_kit(folder)):
        item, path = folder[name], prefix + name
        if not isinstance(item, dict | str):
            yield path, item
        elif path.count("/") >= MAX_DEPTH - 1:
            yield path, Refused(f"is past the limit of {MAX_DEPTH} folders deep", fatal=True)
        else:
            try:
                yield from walk(listing(item), path and path + "/")
            except OSError as error:
                yield path or "The folder", Refused(f"cannot be read: {error.strerror}", fatal=True)


def _without_kit(folder: Folder) -> Iterable[str]:
    """A folder's names, less a kit's grader, checks and reference, and what `pack` wrote."""
    if not is_kit(folder):
        return folder
    if "normlab" in folder and "autograder" not in folder:  # A handout has no reference.
        return [
            name for name in folder if name not in ("normlab", "checks") and name[-4:] != ".zip"
        ]
    return folder.keys() & {"assignment", "notebooks"}


def is_folder(item: Item | None) -> TypeGuard[Folder | str]:
    return isinstance(item, dict | str)


def is_kit(folder: Folder) -> bool:
    """Whether this is a handout, a checkout or an instructor's own kit."""
    has_grader = "normlab" in folder or "autograder" in folder
    return "assignment" in folder and (has_grader or ("checks" in folder and "solutions" in folder))


def read(path: str, file: InputFile, limit: int) -> bytes:
    """A file's content, if it is no longer than `limit` bytes."""
    try:
        if (size := file.size()) > limit:
            raise Unreadable(f"is past the limit of {limit // MB} MB")
        with file.open() as stream:
            return stream.read(size + 1)
    except (Unreadable, OSError) as error:
        raise failure(path, error) from error


def text(data: bytes) -> str:
    """Decode as UTF-8, with Unix line ends. A byte of another encoding spoils only its letter."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()


def failure(path: str, error: Exception) -> UserError:
    """The error to show for a file that raised Unreadable or OSError."""
    cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
    return UserError(f"{path} {cause}.")
