"""Canvas: `quillada_LATE_41_7001_code.py`, its gradebook, and replies to uploads."""

import io
import json
import math
import re
from collections import Counter
from dataclasses import replace

from ..errors import UserError
from ..intake import tree
from ..intake.names import TARS, is_tar
from ..intake.tree import Folder
from . import sheets
from .gradebook import Grade, Gradebook, Person, Remarks, Table, cell, has, letters, single, texts
from .identity import Author, Identity
from .owners import Owner, Owners
from .sheets import Sheet
from .system import NUMBERED_PERSON, TEAM_WORD, Known, System

ENTRY = re.compile(
    r"(?:(?P<anonymous>(?:LATE_)?anon_[A-Za-z0-9]{5})"
    r"|(?P<name>[^ ]*?)(?P<late>_LATE|_late)?_(?P<id>\d{1,20}))"
    r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)",
    re.DOTALL,
)

NAMES = ("Student", "LastName", "FirstName")
ALIASES = ("SIS User ID", "SIS Login ID", "Integration ID")
ASSIGNMENT = re.compile(r"(.*?)\s*\((\d+)\)", re.DOTALL)

UNMASK = (
    "Post the assignment's grades in Canvas, which ends the anonymity. Then grade a new download "
    "into the same folder, which keeps every mark, and export the gradebook again."
)
NO_UPLOAD = "Left out, for no archive, notebook or Python file of theirs is there to reply to"
NO_NUMBERS = (
    "Left out, for they uploaded no file, or else until you grade Canvas's download again, which "
    "has its file numbers"
)


class CanvasGradebook(Gradebook):
    """The upload has only this assignment, so that it overwrites no other assignment's grades.

    It has no byte order mark, which before LastName makes Canvas's import fail.
    """

    headings = "Canvas's Student and ID"
    advice = "Upload it under Grades > Import."
    public_ids = True

    @staticmethod
    def fits(headings: set[str], column: str | None) -> bool:
        return has(headings, "ID") and has(headings, *NAMES)

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        super().__init__(sheet, column)
        self.column = self.assignment(ASSIGNMENT.fullmatch, column)
        self.preamble: Table = [[*sheet.header]]
        names, aliases = self.columns(*NAMES), self.columns(*ALIASES)
        id = self.id_column = sheet.column("ID") or 0
        for cells in sheet.rows.values():
            name = ", ".join(filter(None, texts(cells, names)))
            if sheets.heading(name) == "points possible":
                self.maximum = self.read_maximum(cells[self.column])
                self.preamble.append([*cells])
            elif cell(cells, id):
                self.people.append(Person(cells, name, cell(cells, id), texts(cells, aliases)))
        if {cell(person.cells, self.column).upper() for person in self.people} == {"N/A"}:
            raise UserError(
                f"{sheet.path} has N/A for everyone under {sheet.header[self.column]!r}, as it "
                f"does during anonymous marking, when Canvas refuses imports. {UNMASK}"
            )

    def find(self, identity: Identity) -> list[Person]:
        # team_3_41_7001_code.py is from the group team_3, unless user 3 is called Team.
        # The row is used only if the gradebook's names confirm the reading that was chosen.
        if identity.reads_two_ways:
            name, _, number = identity.name.rpartition("_")
            is_group = number.isdigit()
            if not is_group:
                name, number = identity.name, identity.id or ""
            users = self.all("id", number)
            if is_group == any(sorted(letters(name)) == sorted(letters(p.name)) for p in users):
                return []
        ids = [identity.id, *identity.member_ids]
        return [person for id in ids for person in single(self.all("id", id))]

    def is_locked(self, person: Person) -> bool:
        return cell(person.cells, self.column).upper() in ("EX", "N/A")

    def uploads(self, grades: dict[Person, Grade], remarks: Remarks) -> dict[str, Table]:
        # A spreadsheet may have saved the id 41 as 41.0, which Canvas would not know.
        rows = self.preamble + [
            person.row({self.id_column: sheets.loose(person.id), self.column: grade.points})
            for person, grade in grades.items()
        ]
        kept = [*self.columns(*NAMES, "ID", *ALIASES, "Root Account", "Section"), self.column]
        return {"": [[row[index] for index in sorted(kept)] for row in rows]}


class Canvas(System):
    name = "canvas"
    gradebook = CanvasGradebook
    ordinary_names = True
    has_fixed_ids = True
    files_under_member = True
    reports_advice = 'Upload it with "Re-Upload Submissions", on the assignment\'s page.'

    def owners(self, download: Folder, title: str) -> Owners:
        found: Owners = {}
        matches = list(filter(None, map(ENTRY.fullmatch, download)))
        groups = _numbered_groups(matches)
        names, unambiguous = set(), set()
        for match in matches:
            entry, group = match.string, ""
            other_reading = _as_group(match)
            if other_reading and entry in groups:
                match, group = other_reading, f"{match['name']}_{match['id']}"
            if anonymous := match["anonymous"]:
                key = name = anonymous.removeprefix("LATE_")
                identity = Identity(self.name, anonymous_id=key.removeprefix("anon_"), late=False)
            else:
                identity = Identity(self.name, group or match["name"], match["id"], late=False)
                key, name = match["id"], f"{identity.name}_{identity.id}"
            names.add(name)
            owner = found.setdefault(key, Owner(name, identity))
            owner.add(entry, match["file"], download[entry])
            if match["late"] or (anonymous and anonymous.startswith("LATE_")):
                owner.identity = replace(owner.identity, late=True)
            if match["attachment"]:
                owner.identity.attachments[match["attachment"]] = match["file"]
            if not other_reading:
                unambiguous.add(key)
        # One unambiguous file name settles the reading of its owner's other files.
        for key in found.keys() - unambiguous:
            found[key].identity = replace(found[key].identity, reads_two_ways=True)
        # Namesakes in one download are certainly different people, so remember them.
        counts = Counter(owner.identity.name for owner in found.values())
        for owner in found.values():
            if owner.identity.name and counts[owner.identity.name] > 1:
                owner.identity = replace(owner.identity, has_namesake=True)
        # ada_2026_03_hw.zip and bob_2026_03_hw.zip only look like Canvas: user ids do not repeat.
        has_files = any(not tree.is_folder(download[match.string]) for match in matches)
        return found if has_files and 2 * len(found) > len(names) else {}

    def match_keys(self, student: str, identity: Identity) -> list[str]:
        keys = [f"file {number}" for number in identity.attachments]
        if re.search(r"\d", identity.name):  # No person's name has a digit.
            keys.append(f"group {identity.name}")
        elif not identity.attachments:
            # Without a file number, nothing shows that the id team_3 is user 3's and not a group's.
            keys.append(f"group {student}")
        return [*keys, f"user {identity.id or identity.anonymous_id}"]

    def possible_match_keys(self, identity: Identity) -> list[str]:
        """A group may be called anything, and its next upload may have another member's id."""
        return [f"name {identity.name}"] if identity.name and not identity.has_namesake else []

    def inherit(self, identity: Identity, recorded: Identity) -> Identity:
        if recorded.system != self.name or not recorded.id:
            return identity
        if not identity.id:  # An anonymous download
            return replace(identity, name=recorded.name, id=recorded.id)
        if identity.name != recorded.name:
            return identity
        members = tuple(sorted({recorded.id, *recorded.member_ids} - {identity.id}))
        has_namesake = identity.has_namesake or recorded.has_namesake
        return replace(identity, member_ids=members, has_namesake=has_namesake)

    def aliases(self, identity: Identity) -> list[str]:
        return [identity.id] if identity.id else []

    def authors(self, student: str, identity: Identity) -> list[Author]:
        name = "" if identity.member_ids else identity.name
        return [Author(name, (id,)) for id in (identity.id, *identity.member_ids) if id]

    def looks_like_team(self, name: str, identity: Identity) -> bool:
        is_numbered = re.search(r"\d", identity.name) and not NUMBERED_PERSON.search(name)
        return bool(identity.member_ids or is_numbered or TEAM_WORD.search(name))

    def report_names(self, roll: Known, book: Gradebook | None, remarks: Remarks) -> dict[str, str]:
        """Canvas takes each entry as a reply to one of the student's uploads."""
        entries = {}
        for student, identity in roll.items():
            if not (reply := _reply_to(identity)):
                remarks[NO_UPLOAD if identity.attachments else NO_NUMBERS].append(student)
            elif identity.anonymous_id:
                entries[student] = f"anon_{identity.anonymous_id}_{reply}"
            else:
                # Canvas reads the first two numbers between underscores, so write team_3 as team3.
                name = re.sub(r"[\W_]|^[\d_]+", "", identity.name) or "student"
                entries[student] = f"{name}_{identity.id}_{reply}"
        return entries

    def report(self, name: str, files: dict[str, bytes]) -> bytes:
        if name.endswith(".zip"):
            return _zipped(files)
        if is_tar(name):
            return _tarred(name, files)
        if name.endswith((".py", ".txt")):
            return _as_comments(files["report.ipynb"])
        return files["report.ipynb" if name.endswith(".ipynb") else "report.html"]


def _reply_to(identity: Identity) -> str | None:
    """The end of a report's name. Canvas names a reply after the upload, so kinds must match."""
    for suffix in (".zip", ".ipynb", ".html", *TARS, ".py", ".txt"):
        for number, name in sorted(identity.attachments.items()):
            if name.lower().endswith(suffix):
                return f"{number}_report{suffix}"
    return None


def _zipped(files: dict[str, bytes]) -> bytes:
    import zipfile

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, data in files.items():
            archive.writestr(file, data)
    return packed.getvalue()


def _tarred(name: str, files: dict[str, bytes]) -> bytes:
    import tarfile

    packed = io.BytesIO()
    compression = next((kind for kind in ("gz", "bz2", "xz") if name.endswith(kind)), "")
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as tar:  # type: ignore[call-overload]
        for file, data in files.items():
            info = tarfile.TarInfo(file)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def _as_comments(notebook: bytes) -> bytes:
    """The plain text of a report's outputs, as Python comments."""
    outputs = [
        output for cell in json.loads(notebook)["cells"] for output in cell.get("outputs", ())
    ]
    text = "\n\n".join("".join(output["data"]["text/plain"]) for output in outputs)
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines()).encode()


def _as_group(match: re.Match[str]) -> re.Match[str] | None:
    """The other reading of `team_3_41_7001_code.py`: not user 3, but user 41 of group `team 3`."""
    if match["anonymous"] or match["late"]:
        return None
    other = ENTRY.fullmatch(match.string, match.end("id"))
    return other if other and not other["name"] else None


def _numbered_groups(matches: list[re.Match[str]]) -> set[str]:
    """The entries that can be read in two ways, and are more likely a group's than a user's."""
    readings = {match: _as_group(match) for match in matches}
    unambiguous = [match for match, other in readings.items() if not other]
    known_people = {match.group("name", "id") for match in unambiguous}
    attachments = [int(match["attachment"]) for match in unambiguous if match["attachment"]]
    uses = Counter(match.group("name", "id", "attachment") for match in matches)
    series = Counter(name for name, _ in {match.group("name", "id") for match in matches})
    typical = sorted(attachments)[(len(attachments) - 1) // 2] if attachments else None  # median

    def is_group(user: re.Match[str], group: re.Match[str]) -> bool:
        if uses[user.group("name", "id", "attachment")] > 1:  # No two files share a number.
            return True
        if len(user["id"]) > 3 or user.group("name", "id") in known_people:
            return False
        if not group["attachment"]:
            return True
        if typical is None:
            return series[user["name"]] > 1 or int(group["id"]) < int(group["attachment"])
        # One assignment's files get numbers of much the same size.
        as_user, as_group = (
            abs(math.log2((int(reading["attachment"]) + 1) / (typical + 1)))
            for reading in (user, group)
        )
        return as_user > max(1, as_group)

    return {user.string for user, group in readings.items() if group and is_group(user, group)}
