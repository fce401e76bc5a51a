"""Moodle: `Ada Quill_5521_assignsubmission_file/code.py`, its worksheet and its feedback zip."""

import re
from html import escape

from ..errors import UserError
from ..intake.tree import Folder
from . import dates, sheets
from .gradebook import (
    Grade,
    Gradebook,
    Person,
    Remarks,
    Table,
    cell,
    has,
    letters,
    single,
    texts,
    words,
)
from .identity import Author, HandIn, Identity
from .owners import Owner, Owners
from .sheets import Sheet
from .system import NUMBERED_PERSON, TEAM_WORD, Known, System

ENTRY = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_+assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL
)
# Moodle escapes a group's name as HTML, and then drops each & from the file's name.
ENTITY = re.compile(r"(amp|lt|gt|quot|#0?39);")

# Headings are in the user's language. For any other language, the order of the columns is used.
HEADINGS = {
    "id": ("Identifier", "ID"),
    "name": ("Full name", "Vollständiger Name"),
    "status": ("Status", "Statut", "Estado", "Stato", "Estat"),
    "group": ("Group", "Gruppe", "Groep", "Groupe", "Grupo", "Gruppo"),
    "grade": ("Grade", "Bewertung"),
    "maximum": ("Maximum grade", "Bestwertung"),
    "scale": ("Scale", "Skala"),
    "changeable": ("Grade can be changed", "Bewertung kann geändert werden"),
    "submitted": ("Last modified (submission)", "Zuletzt geändert (Abgabe)"),
    "graded": ("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
    "feedback": ("Feedback comments", "Feedback als Kommentar"),
}
ALIASES = ("Email address", "E-Mail-Adresse", "ID number", "Username")
NUMBER = re.compile(r"\d+$")
TIME_OR_NONE = re.compile(r"^[' -]*$|\d[:.h]\d\d")
# "Draft (not submitted)" has brackets in other languages too, and no other status has any.
NOT_SUBMITTED = re.compile(r"[(（]|^Reopened|^No submission")
FORMULA_START = re.compile(r'(?:^|(?<=[;\t]))(?:[ "]*[=+\-@])+')

HAS_FEEDBACK = (
    "Your comment is only in the report, for Moodle has other feedback, which an upload would erase"
)
NO_NUMBER = "Left out, for the download gives them no number"
NOT_LISTED = "Left out, for they are not in the worksheet"
STRANGER = (
    "Left out, for the team's number is also a participant's, to whom some versions of Moodle "
    "would send it. Give the team its report by hand"
)


class Worksheet(Gradebook):
    headings = (
        "Moodle's Identifier and Grade. For Moodle in another language, name the grade column with "
        "--column"
    )
    advice = (
        'Upload it with "Upload grading worksheet", before any zip of reports. If Moodle skips '
        "rows of a fresh worksheet, allow it to update records that were modified more recently."
    )
    above_maximum = "Lowered to the maximum, above which Moodle ignores a grade"
    lowers_bonus = True
    allows_bom = True

    @staticmethod
    def fits(headings: set[str], column: str | None) -> bool:
        return len(headings) > 3 and has(headings, *HEADINGS["grade"], column or "")

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        super().__init__(sheet, column)
        at = self.at = {key: sheet.column(*names) for key, names in HEADINGS.items()}
        if at["scale"] is not None:
            raise UserError(f"{sheet.path} is graded on a scale. Set the grade type to Point.")
        if at["grade"] is None:
            at |= self._by_order(sheet.column(column or "") or 0)
        elif at["graded"] is None or at["id"] is None:
            raise UserError(
                f"{sheet.path} lacks {HEADINGS['id'][0]!r} or {HEADINGS['graded'][0]!r}, which "
                "Moodle needs. Download the grading worksheet again."
            )
        if at["feedback"] is None and at["graded"] and at["graded"] + 1 < len(sheet.header):
            at["feedback"] = at["graded"] + 1
        self.column = at["grade"] or 0
        aliases = self.columns(*ALIASES)
        for cells in sheet.rows.values():
            if id := NUMBER.search(cell(cells, at["id"])):
                name, group = cell(cells, at["name"]), cell(cells, at["group"])
                self.people.append(Person(cells, name, id[0], texts(cells, aliases), group))
                self.maximum = self.maximum or self.read_maximum(cell(cells, at["maximum"]))

    def _by_order(self, grade: int) -> dict[str, int | None]:
        """The columns run: id, name, email, status, ..., grade, maximum, changeable, two times."""
        rows = [cells for cells in self.sheet.rows.values() if NUMBER.search(cell(cells, 0))]
        columns = [set(column) for column in zip(*rows, strict=True)]
        emails = [i for i, column in enumerate(columns[:grade]) if "@" in "".join(column)]
        times = [
            i
            for i, column in enumerate(columns)
            if i > grade + 1 and any(column) and all(map(TIME_OR_NONE.search, column))
        ]
        if not times and len(columns) > grade + 3:  # One of the columns may be the feedback.
            raise UserError(
                f"{self.sheet.path} has no column of times after the grade, which Moodle needs. "
                "Download the grading worksheet again."
            )
        found: dict[str, int | None] = {"id": 0, "name": 1, "grade": grade, "maximum": grade + 1}
        found["status"] = self.at["status"] or (emails[-1] + 1 if emails else grade - 1)
        found["submitted"] = times[0] if len(times) > 1 else None
        found["graded"] = times[:2][-1] if times else None
        return found

    def _cell(self, person: Person, key: str) -> str:
        return cell(person.cells, self.at[key]).strip()

    def find(self, identity: Identity) -> list[Person]:
        # A group's number looks just like a participant's, so the name has to agree.
        name = identity.name
        if members := self.all("group", letters(ENTITY.sub("", name))):
            return members if len({person.group for person in members}) == 1 else []
        return [
            person
            for person in single(self.all("id", identity.id))
            if {*words(name).split()} & {*words(person.name).split()}
            or letters(name) == letters(person.name)  # The download drops apostrophes.
            or letters(f"{name}{identity.id}") in map(letters, person.cells)  # "Participant 5521"
        ]

    def is_locked(self, person: Person) -> bool:
        return self._cell(person, "changeable").casefold() in ("no", "nein")

    def hand_in(self, work: str, people: list[Person]) -> HandIn | None:
        """A status cell has a state and then notes, as in `Submitted - 2 days 3 hours late`.

        In any language, a note with a date is an extension, and any other with a number says late.
        """
        statuses = [self._cell(person, "status").split(" - ") for person in people]
        states = [status[0] for status in statuses if status[0]]
        notes = [note for status in statuses for note in status[1:] if re.search(r"\d", note)]
        deadlines = notes.copy()
        if status := self.at["status"]:  # With overrides, three dates follow: open, due, cut-off.
            deadlines += [cell(p.cells, status + 2) for p in people if status + 3 < self.column]
        due = max(filter(None, map(dates.read, deadlines)), default=None)
        times = {self._cell(person, "submitted") for person in people} - {""}
        if not states and not times:
            return None
        unsent = states if times == {"-"} else filter(NOT_SUBMITTED.search, states)
        graded = filter(None, (dates.read(self._cell(person, "graded")) for person in people))
        return HandIn(
            work,
            tuple(sorted(t.isoformat() if (t := dates.read(text)) else text for text in times)),
            not all(map(dates.looks_like_time, notes)) if states else None,
            due.isoformat() if due else None,
            next(iter(unsent), "No submission" if times == {"-"} else ""),
            max((time.isoformat() for time in graded), default=""),
        )

    def uploads(self, grades: dict[Person, Grade], remarks: Remarks) -> dict[str, Table]:
        """Moodle exports feedback without its markup, and stores any cell that comes back.

        So the feedback column is uploaded only for rows where it erases nobody else's feedback.
        """
        header: Table = [[*self.sheet.header]]
        rows = {person: person.row({self.column: grade.points}) for person, grade in grades.items()}
        if (at := self.at["feedback"]) is None:
            return {"-comments": [], "": header + list(rows.values())}
        commented = {}
        for person, grade in grades.items():
            there, ours = self._cell(person, "feedback"), _spellings(grade.comment)
            there, earlier = "".join(there.split()), _spellings(*grade.replaced)
            # A worksheet that is used again does not show what has been uploaded since.
            if there and there not in (earlier | ours if grade.revised else earlier - ours):
                if not there.endswith(tuple(ours)) and (ours or there.endswith(tuple(earlier))):
                    remarks[HAS_FEEDBACK].append(str(person))
            elif there or grade.comment or grade.revised:
                rows[person][at] = _html(grade.comment)
                commented[person] = rows[person]
        # In a row that someone has graded, a blank cell may stand for a picture or a recording.
        others = [person for person in rows if person not in commented]
        if commented and not any(
            self._cell(person, "feedback") or self._cell(person, "graded") != "-"
            for person in others
        ):
            return {"-comments": [], "": header + list(rows.values())}
        return {
            "-comments": header + list(commented.values()) if commented else [],
            "": [row[:at] + row[at + 1 :] for row in (*header, *rows.values())],
        }


def _html(comment: str) -> str:
    """A comment as HTML. Characters that start a formula become entities, for spreadsheets."""
    html = escape(comment, quote=False).replace("\n", "<br>")
    return FORMULA_START.sub(lambda run: "".join(f"&#{ord(c)};" for c in run[0]), html)


def _spellings(*comments: str) -> set[str]:
    """Comments as we upload them and as Moodle exports them, without white space."""
    spelt = (text for comment in comments if comment for text in (comment, _html(comment)))
    return {"".join(sheets.plain(text).split()) for text in spelt}


class Moodle(System):
    name = "moodle"
    gradebook = Worksheet
    needs_export = True
    has_lasting_numbers = False
    reports_advice = 'Upload it with "Upload multiple feedback files in a zip".'

    def owners(self, download: Folder, title: str) -> Owners:
        owners: Owners = {}
        for entry, item in download.items():
            if match := ENTRY.fullmatch(entry):
                key = "_".join(filter(None, match.group("name", "id")))
                identity = Identity(self.name, match["name"], match["id"])
                owners.setdefault(key, Owner(key, identity)).add(entry, match["file"], item)
        return owners

    def authors(self, student: str, identity: Identity) -> list[Author]:
        return [] if identity.name == "Participant" else [Author(identity.name)]

    def looks_like_team(self, name: str, identity: Identity) -> bool:
        return bool(_team_name([name]))

    def other_assignment(self, new: Known, old: Known) -> str | None:
        """Moodle numbers the participants anew for each assignment."""
        names = {identity.name for identity in old.values()}
        namesakes = sum(identity.name in names for identity in new.values())
        if new.keys().isdisjoint(old) and 2 * namesakes > len(new):
            return "its participants have the same names, but other numbers"
        return None

    def report_names(self, roll: Known, book: Gradebook | None, remarks: Remarks) -> dict[str, str]:
        """Moodle reads only the number, which has to be the second field between underscores."""
        if not book and (team := _team_name([who.name for who in roll.values() if who.id])):
            raise UserError(
                f"{team!r} looks like a team, and some versions of Moodle send a team's feedback "
                "to the participant who has the same number. Give the grading worksheet too, so "
                "that this can be ruled out: "
                "normlab gradebook DIR WORKSHEET.csv --feedback FILE.zip"
            )
        entries = {}
        for student, identity in roll.items():
            members = self.find(student, identity, book) if book else []
            if not identity.id:
                remarks[NO_NUMBER].append(student)
            elif book and not members:
                remarks[NOT_LISTED].append(student)
            elif book and not {*book.all("id", identity.id)} <= {*members}:
                remarks[STRANGER].append(student)
            else:
                name = identity.name.replace("_", " ")
                entries[student] = f"{name}_{identity.id}_assignsubmission_file/report.html"
        return entries


def _team_name(owners: list[str]) -> str | None:
    """A name that suggests a team assignment. A download does not say whether it is one."""
    if len(owners) > 1 and len(set(owners)) == 1:  # Blind marking calls everyone Participant.
        return None
    teams = [name for name in owners if TEAM_WORD.search(name) or ENTITY.search(name)]
    unlike_people = [
        name
        for name in owners
        if (len(name.split()) < 2 or re.search(r"\d", name)) and not NUMBERED_PERSON.search(name)
    ]
    if teams or 2 * len(unlike_people) >= len(owners) > 0:
        return (teams + unlike_people)[0]
    return None
