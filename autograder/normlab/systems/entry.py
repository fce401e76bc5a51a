"""One student's place in a download, and what comes of reading it."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ..errors import UserError
from ..intake import sources, tree, written
from ..intake.answer import Answer
from ..intake.handin import MAX_FILES, StudentFiles
from ..intake.tree import MB, Folder, InputFile, Unreadable
from ..intake.wanted import Wanted
from ..submission import Submission
from .identity import Identity

MAX_HASHED = 64 * MB
MAX_EARLIER = 5


class Received(NamedTuple):
    """What a student handed in. The answers are there even if the code is not.

    Attributes:
        pictures: by the names that the answers use.
        attention: why the code cannot be graded. The submission is then empty.
        unrelated: whether there were files but no graded one, as with another assignment's.
    """

    submission: Submission
    answers: dict[str, Answer]
    pictures: dict[str, bytes]
    attention: str | None = None
    unrelated: bool = False


@dataclass(frozen=True)
class DownloadEntry:
    """One student's place in a download, not yet read. Another process can read it.

    Attributes:
        student: their id, which is unique even as a folder name on a disk that ignores case.
        identity: what the course system says of them.
        signature: a hash of `identity`, and of the files' names and signatures. It changes
            whenever the files do, and sometimes when they have not.
        versions: their files, by the name of each place in the download that seems to be theirs.
        earlier: the files of their earlier attempts, if the download has those too.
        possible_duplicates: recorded students who are absent, and may be this student.
    """

    student: str
    identity: Identity
    signature: str
    wanted: Wanted
    versions: dict[str, Folder]
    earlier: tuple[Folder, ...] = ()
    possible_duplicates: tuple[str, ...] = ()

    def receive(self) -> Received:
        with StudentFiles(together(self.versions)) as handin:
            answers, pictures = written.answers(handin.files, self.wanted.kit.notebooks)
            try:
                if len(self.versions) == 1:
                    submission = sources.submission(handin, self.wanted)
                else:
                    submission = self._common_code()
                self._require_no_loss(submission)
            except UserError as error:
                unrelated = isinstance(error, sources.NothingToGrade)
                return Received(Submission({}), answers, pictures, str(error), unrelated)
        return Received(submission, answers, pictures)

    def files(self) -> Iterator[tuple[str, InputFile]]:
        """Their files with paths. Archives are not opened."""
        return islice(tree.walk(together(self.versions)), MAX_FILES)

    def content(self) -> str:
        """A digest of the bytes handed in, which tells one unreadable submission from the next."""
        digest, room = hashlib.sha256(), MAX_HASHED
        for path, file in self.files():
            digest.update(path.encode(errors="replace"))
            with suppress(Unreadable, OSError), file.open() as stream:
                digest.update(b" %d " % file.size())
                digest.update(data := stream.read(min(room, file.size())))
                room -= len(data)
        return digest.hexdigest()

    def _submission(self, files: Folder) -> Submission:
        with StudentFiles(files) as handin:
            return sources.submission(handin, self.wanted)

    def _common_code(self) -> Submission:
        """The code of the student's versions. Raises UserError if two versions differ."""
        found: dict[str, Submission] = {}
        for name, files in self.versions.items():
            with suppress(sources.NothingToGrade):
                found[name] = self._submission(files)
        if not found:
            return self._submission(together(self.versions))  # raises, and says what is missing
        first = next(iter(found))
        if any(other.sources != found[first].sources for other in found.values()):
            raise UserError(
                f"{' and '.join(found)} seem to be one student's, but their code differs. "
                "Remove what should not count, or rename it if it is someone else's."
            )
        return found[first]

    def _require_no_loss(self, submission: Submission) -> None:
        """Raise UserError if only an earlier attempt has one of the graded files."""
        if missing := self.wanted.files.keys() - submission.origins.keys():
            for files in self.earlier[-MAX_EARLIER:]:
                lost: set[str] = set()
                with suppress(UserError):
                    lost = missing & self._submission(files).origins.keys()
                if lost:
                    raise UserError(
                        f"The latest attempt lacks {' and '.join(sorted(lost))}, which an earlier "
                        "one has. Add that, or remove the attempts that should not count."
                    )


def together(versions: dict[str, Folder]) -> Folder:
    """All of a student's versions as one folder."""
    if len(versions) == 1:
        return next(iter(versions.values()))
    return dict(versions)
