"""Every file that one student handed in, with each archive opened as if it were a folder."""

from contextlib import ExitStack, nullcontext

from ..errors import UserError
from . import names, tree
from .tree import MB, Folder, InputFile, OnDisk, Refused, Unreadable

MAX_FILES = 200_000
MAX_ARCHIVES = 20
MAX_ARCHIVE_DEPTH = 4
MAX_ZIP_DIRECTORY = 8 * MB
MAX_INNER_ZIPS = 1024 * MB
MAX_TARS = 256 * MB
MAX_TAR_FILES = 40_000


class StudentFiles(ExitStack):
    """A student's files, which can be read until the `with` block ends.

    Attributes:
        files: by path.
        unopened: for each path that may hold work but could not be opened, the reason.
        refusal: why none of the files may be graded.
    """

    def __init__(self, folder: Folder) -> None:
        super().__init__()
        self.files: dict[str, InputFile] = {}
        self.unopened: dict[str, UserError] = {}
        self.refusal: UserError | None = None
        self._archives = self._zip_bytes = self._tar_bytes = 0
        self._data_sets: dict[str, InputFile] = {}
        try:
            self._add(folder, "", 0)
            # If there is no code elsewhere, coco.tar may be the work of a student called Coco.
            if not any(map(names.module, self.files)):
                for path, file in list(self._data_sets.items()):
                    del self.unopened[path]
                    self._add_file(path, file, 0)
        except UserError as error:
            self.refusal = error

    def _add(self, folder: Folder, prefix: str, depth: int) -> None:
        for path, file in tree.walk(folder, prefix):
            if isinstance(file, Refused) and file.fatal:
                raise UserError(f"{path} {file.reason}.")
            if len(self.files) >= MAX_FILES:
                raise UserError(f"There are over {MAX_FILES:,} files. Leave out the data sets.")
            # Skip what looks like a data set, since listing a tar means unpacking all of it.
            if names.is_tar(path) and names.DATA_SET.search(path.rpartition("/")[2]):
                self._data_sets[path] = file
                self.unopened[path] = UserError(f"{path} was taken for a data set. Unpack it.")
            else:
                self._add_file(path, file, depth)

    def _add_file(self, path: str, file: InputFile, depth: int) -> None:
        try:
            if names.is_archive(path):
                self._add(self._open(path, file, depth), f"{path}/", depth + 1)
            else:
                self.files[path] = file
                _require_accessible(path, file)
        except (Unreadable, OSError) as error:
            self.unopened[path] = tree.failure(path, error)

    def _open(self, path: str, file: InputFile, depth: int) -> Folder:
        self._archives += 1
        if self._archives > MAX_ARCHIVES or depth >= MAX_ARCHIVE_DEPTH:
            raise Unreadable(
                f"is past the limit of {MAX_ARCHIVES} archives, {MAX_ARCHIVE_DEPTH} deep"
            )
        return self._untar(file) if names.is_tar(path) else self._unzip(file)

    def _unzip(self, file: InputFile) -> Folder:
        from . import zips

        if not isinstance(file, OnDisk):
            if self._zip_bytes + file.size() > MAX_INNER_ZIPS:
                raise Unreadable(f"is past the limit of {MAX_INNER_ZIPS // MB} MB for zips in zips")
            self._zip_bytes += file.size()
        return zips.contents(file, MAX_ZIP_DIRECTORY, self)

    def _untar(self, file: InputFile) -> Folder:
        import tempfile

        from . import tars

        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            if not tars.decompress(file, copy, MAX_TARS - self._tar_bytes):
                raise Unreadable(f"is past the limit of {MAX_TARS // MB} MB for tars, unpacked")
        finally:
            self._tar_bytes += copy.tell()
        return tars.contents(lambda: nullcontext(copy), MAX_TAR_FILES)


def _require_accessible(path: str, file: InputFile) -> None:
    """Raise Unreadable for a file that may hold code, in a form that cannot be read."""
    name = path.rpartition("/")[2].lower()
    if isinstance(file, Refused) and "." not in name:  # It may be a link to a folder.
        raise Unreadable(file.reason)
    if name.endswith(names.OTHER_ARCHIVES):
        raise Unreadable("is an archive, but not a zip or a tar. Unpack it first")
    if name.endswith(".py.gdoc"):
        raise Unreadable("is a Google Docs shortcut, without the code")
