"""The zip that hands each student their report through Canvas or Moodle."""

import io
import json
import re
import tarfile
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from ..errors import UserError
from ..files import write_atomic
from ..intake import names
from ..reports.student import Reports
from ..reports.text import counted
from ..systems.identity import Identity
from . import exports, publish, totals
from .database import STUDENTS
from .gradebook import ATTENTION, Remarks, keep_clear, summary
from .matching import Directory
from .migrate import FORMAT_1
from .record import Student

ADVICE = {
    "canvas": 'Upload it with "Re-Upload Submissions", on the assignment\'s page.',
    "moodle": 'Upload it with "Upload multiple feedback files in a zip".',
}
ELSEWHERE = "Left out, for they did not come from the course system's download with an id"
NO_UPLOAD = "Left out, for no archive, notebook or Python file of theirs is there to reply to"
NO_NUMBERS = "Left out, until you grade Canvas's download again, which has its file numbers"
NOT_LISTED = "Left out, for they are not in the worksheet"
STRANGER = (
    "Left out, for the team's number is also a participant's, to whom some versions of Moodle "
    "would send it. Give the team its report by hand"
)
UNMARKED = "In the zip, but without a final grade, for a written question has no points"

TEAM_WORD = re.compile(r"(?i)\b(team|group|groupe|gruppe|groep|grupo|gruppo|[eé]quipe|equipo|pair)")
NUMBERED_PERSON = re.compile(r"(?i)student|user|participant")


def write(out: Path, target: Path, export: Path | None = None, column: str | None = None) -> str:
    """Write the zip, and return what the instructor should know.

    Args:
        export: Moodle's worksheet, without which a team's report could reach a stranger.
    """
    keep_clear(target, out, *filter(None, [export]))
    book = exports.read(export, column) if export else None
    remarks: Remarks = defaultdict(list)
    data = io.BytesIO()
    with (
        publish.settled(out) as record,
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        roll, finals = record.roll(), totals.final_grades(record)
        systems = Counter(s.identity.system for s in roll if s.identity.system in ADVICE)
        if not systems:
            raise UserError(
                f"{out} has no graded submission from a Canvas or Moodle download. "
                f"For any other system, the reports to hand back are in {out / STUDENTS}."
            )
        system = systems.most_common(1)[0][0]
        entries = _canvas(roll, remarks) if system == "canvas" else _moodle(roll, book, remarks)
        reports = Reports(record.course, html=True)
        for student, entry in entries.items():
            final = finals[student]
            if final.decisions:
                remarks[ATTENTION].append(f"{student}: {' '.join(final.decisions)}")
                continue
            if final.unmarked:
                remarks[UNMARKED].append(student)
            result = publish.reported(record.result(student), final)
            archive.writestr(entry, _report_as(entry, reports.files(result, final)))
        if not (count := len(archive.infolist())):
            raise UserError(summary(f"nobody has a report to send, so no {target}.", remarks))
    write_atomic(target, data.getvalue())
    return summary(f"Wrote {target}, with {counted(count, 'report')}.\n{ADVICE[system]}", remarks)


def _canvas(roll: list[Student], remarks: Remarks) -> dict[str, str]:
    """The name of each student's entry. Canvas takes it as a reply to one of their uploads."""
    entries = {}
    for student in roll:
        identity = student.identity
        if identity.system != "canvas":
            remarks[ELSEWHERE].append(student.id)
        elif student.setup == FORMAT_1:
            remarks[NO_NUMBERS].append(student.id)
        elif not (reply := _reply_to(identity)):
            remarks[NO_UPLOAD].append(student.id)
        elif identity.anonymous_id:
            entries[student.id] = f"anon_{identity.anonymous_id}_{reply}"
        else:
            # Canvas takes the first two numbers between underscores, so team_3 must lose its own.
            name = re.sub(r"[\W_]|^[\d_]+", "", identity.name) or "student"
            entries[student.id] = f"{name}_{identity.id}_{reply}"
    return entries


def _reply_to(identity: Identity) -> str | None:
    """The student gets the reply under their upload's name, so it has to be of the same kind."""
    for suffix in (".zip", ".ipynb", ".html", *names.TARS, ".py", ".txt"):
        for number, name in sorted(identity.attachments.items()):
            if name.lower().endswith(suffix):
                return f"{number}_report{suffix}"
    return None


def _report_as(name: str, files: dict[str, bytes]) -> bytes:
    """A student's report, as the kind of file that this name says."""
    packed = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for file, data in files.items():
                archive.writestr(file, data)
        return packed.getvalue()
    if names.is_tar(name):
        compression = next((kind for kind in ("gz", "bz2", "xz") if name.endswith(kind)), "")
        with tarfile.open(fileobj=packed, mode=f"w:{compression}") as tar:  # type: ignore[call-overload]
            for file, data in files.items():
                info = tarfile.TarInfo(file)
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
        return packed.getvalue()
    if name.endswith((".py", ".txt")):
        outputs = [
            o for c in json.loads(files["report.ipynb"])["cells"] for o in c.get("outputs", ())
        ]
        text = "\n\n".join("".join(output["data"]["text/plain"]) for output in outputs)
        return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines()).encode()
    return files["report.ipynb" if name.endswith(".ipynb") else "report.html"]


def _moodle(roll: list[Student], book: exports.Book | None, remarks: Remarks) -> dict[str, str]:
    """The name of each student's entry. Moodle reads only the number in it."""
    theirs = [s for s in roll if s.identity.system == "moodle" and s.identity.id]
    directory = Directory(book.system, book.people) if book else None
    if not book and (team := _sign_of_teams([student.identity.name for student in theirs])):
        raise UserError(
            f"{team!r} looks like a team, and some versions of Moodle send a team's feedback to "
            "the participant who has the same number. Give the grading worksheet too, so that "
            "this can be ruled out: normlab gradebook DIR WORKSHEET.csv --feedback FILE.zip"
        )
    participants = {person.id: person for person in book.people} if book else {}
    entries = {}
    for student in theirs:
        name, id = student.identity.name, student.identity.id
        members = directory.find(student.id, student.identity) if directory else []
        if directory and not members:
            remarks[NOT_LISTED].append(student.id)
        elif id in participants and participants[id] not in members:
            remarks[STRANGER].append(student.id)
        else:  # The number has to be the second field between underscores.
            entries[student.id] = f"{name.replace('_', ' ')}_{id}_assignsubmission_file/report.html"
    if others := sorted({student.id for student in roll} - {student.id for student in theirs}):
        remarks[ELSEWHERE] = others
    return entries


def _sign_of_teams(owners: list[str]) -> str | None:
    """A name that suggests a team assignment. A download does not say whether it is one."""
    if len(owners) > 1 and len(set(owners)) == 1:  # Blind marking calls everyone Participant.
        return None
    teams = [name for name in owners if TEAM_WORD.search(name)]
    unlike_people = [
        name
        for name in owners
        if (len(name.split()) < 2 or re.search(r"\d", name)) and not NUMBERED_PERSON.search(name)
    ]
    if teams or 2 * len(unlike_people) >= len(owners) > 0:
        return (teams + unlike_people)[0]
    return None
