"""What each student handed in: code, answers and pictures."""

from dataclasses import dataclass, replace

from ...intake.answer import UNREAD, Answer, Block
from ...submission import Submission
from ...systems.identity import Identity
from ..work import Work
from . import database
from .database import pack, unpack
from .students import RecordedStudent, StudentTables

# The prefix of an answer's digest, if the answer was carried over from an earlier attempt.
CARRIED = "earlier-"
NOT_IN_LATEST = Block("notice", "[The latest attempt has no answer. This is from an earlier one.]")


@dataclass(frozen=True)
class Attempt:
    """One attempt of a student, with its latest result.

    Attributes:
        number: counts the student's attempts, from 1.
        seen: when it was first graded, in ISO form.
        code, digest: as in `Work`.
        setup, class_digest: the digests of the setup and of the class's code, which `replay` needs.
        doubt: as in `RecordedStudent`.
        dated: the time of the download's newest file, if the course system gives no order.
    """

    id: int
    number: int
    seen: str
    identity: Identity
    code: str
    digest: str
    origins: dict[str, str]
    score: float | None
    attention: str | None
    setup: str
    class_digest: str
    doubt: str
    dated: float


class AttemptTables(StudentTables):
    def attempts(self, student: str) -> list[Attempt]:
        """Oldest first. The last one counts."""
        rows = self.db.execute(
            "SELECT a.id, seen, about, code, digest, origins, summary, setup, cohort, doubt, dated "
            "FROM attempts a JOIN results r ON r.id = "
            "(SELECT max(id) FROM results WHERE attempt = a.id) WHERE student = ? ORDER BY a.id",
            [student],
        )
        attempts: list[Attempt] = []
        for id, seen, identity, code, digest, origins, summary, *rest in rows:
            score, _, attention, *_ = unpack(summary)
            work = Identity.from_json(unpack(identity)), code, digest, unpack(origins)
            number = len(attempts) + 1
            attempts.append(Attempt(id, number, seen, *work, score, attention, *rest))
        return attempts

    def code(self, attempt: int) -> Submission:
        query = "SELECT submission FROM code WHERE attempt = ?"
        return Submission(**unpack(self.db.execute(query, [attempt]).fetchone()[0]))

    def unreadable(self, attempt: int) -> str | None:
        """Why an attempt's code could not be given to the judge. None if it could."""
        query = "SELECT attention FROM attempts WHERE id = ?"
        return self.db.execute(query, [attempt]).fetchone()[0] or None

    def readable(self) -> dict[str, int]:
        """The current attempt of each student in the class whose code could be read."""
        query = (
            "SELECT s.student, s.attempt FROM students s JOIN attempts a ON a.id = s.attempt "
            "WHERE a.attention IS NULL AND NOT s.dropped"
        )
        return dict(self.db.execute(query))

    def fingerprint(self, attempt: int) -> bytes | None:
        query = "SELECT fingerprint FROM code WHERE attempt = ?"
        return self.db.execute(query, [attempt]).fetchone()[0] or None

    def forget_fingerprints(self) -> None:
        self.db.execute("UPDATE code SET fingerprint = NULL")

    def answers(self, student: str) -> dict[str, Answer]:
        rows = self.db.execute(
            "SELECT question, answer FROM students JOIN answers USING (attempt) WHERE student = ?",
            [student],
        )
        return {question: Answer.from_json(unpack(answer)) for question, answer in rows}

    def answers_of(self, attempt: int) -> dict[str, tuple[str, Answer]]:
        """An attempt's answers by question, each with its digest."""
        query = "SELECT question, digest, answer FROM answers WHERE attempt = ?"
        rows = self.db.execute(query, [attempt])
        return {name: (digest, Answer.from_json(unpack(answer))) for name, digest, answer in rows}

    def answer_digests(self, attempt: int) -> dict[str, str]:
        query = "SELECT question, digest FROM answers WHERE attempt = ?"
        return dict(self.db.execute(query, [attempt]))

    def answer(self, student: str, question: str) -> Answer | None:
        return self.answers(student).get(question)

    def picture(self, name: str) -> bytes | None:
        row = self.db.execute("SELECT data FROM pictures WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def add_attempt(self, work: Work) -> int:
        """Return the new attempt's id. The attempt counts once it has a result."""
        identity, origins = pack(work.identity.to_json()), pack(work.submission.origins)
        digests = work.code, work.digest, work.blank
        id = self.db.execute(
            "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, '', ?, ?, 0)",
            [work.student, database.now(), *digests, work.attention, identity, origins],
        ).lastrowid
        assert id is not None
        self._store_files(id, work)
        return id

    def update_attempt(self, student: RecordedStudent, work: Work) -> None:
        """Store a student's current attempt again, as it has now been read."""
        query = "UPDATE attempts SET attention = ?, origins = ? WHERE id = ?"
        self.db.execute(query, [work.attention, pack(work.submission.origins), student.attempt])
        self.set_identity(student, work.identity)
        self._store_files(student.attempt, work)

    def _store_files(self, attempt: int, work: Work) -> None:
        """Store an attempt's code, answers and pictures, in place of any that it had."""
        code = attempt, work.fingerprint, pack(vars(work.submission))
        self.db.execute("REPLACE INTO code VALUES (?, ?, ?)", code)
        query = "DELETE FROM answers WHERE attempt = ? AND digest NOT LIKE ?"
        self.db.execute(query, [attempt, f"{CARRIED}%"])
        for question, answer in work.answers.items():
            row = attempt, question, work.answer_digests[question], pack(answer.to_json())
            self.db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)
        for name, data in work.pictures.items():
            self.db.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?)", [name, data])
            self.db.execute("INSERT OR IGNORE INTO picture_uses VALUES (?, ?)", [attempt, name])

    def carry_answers(self, attempt: int, work: Work) -> None:
        """Copy into an attempt the answers that it lacks, from the last attempt that had each.

        Students often resubmit only their code. A marker then decides, with the answer in view.
        """
        rows = self.db.execute(
            "SELECT question, max(a.id), w.digest, answer FROM attempts a "
            "JOIN answers w ON w.attempt = a.id "
            "WHERE student = ? AND w.digest != a.blank AND w.digest NOT LIKE ? GROUP BY question",
            [work.student, f"{CARRIED}%"],
        )
        for question, _, digest, stored in rows.fetchall():
            if question not in (UNREAD, *work.answers):
                answer = Answer.from_json(unpack(stored))
                answer = replace(answer, blocks=(NOT_IN_LATEST, *answer.blocks))
                row = attempt, question, CARRIED + digest, pack(answer.to_json())
                self.db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)

    def set_doubt(self, attempt: int, work: Work, doubt: str, dated: float) -> None:
        """Set an attempt's doubt, and the date of all the student's attempts with the same work."""
        self.db.execute("UPDATE attempts SET doubt = ? WHERE id = ?", [doubt, attempt])
        query = "UPDATE attempts SET dated = ? WHERE student = ? AND digest = ?"
        self.db.execute(query, [dated, work.student, work.digest])

    def set_identity(self, student: RecordedStudent, identity: Identity) -> None:
        """Replace the identity of a student's current attempt."""
        query = "UPDATE attempts SET about = ? WHERE id = ?"
        self.db.execute(query, [pack(identity.to_json()), student.attempt])
        self.touch(student.id)
