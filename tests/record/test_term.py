"""Play a term at random, beside a simple model of what each student should get."""

import random
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from record.term import (
    COURSE,
    MANUAL,
    OUT,
    QUESTION,
    canvas,
    grade,
    save,
    table,
    typed,
    upload,
    work,
)

from normlab.classroom import publish
from normlab.record import marks
from normlab.record.opening import opened
from normlab.record.store import database
from normlab.record.store.marks import MarkValue

IDS = {"ada": 41, "bo": 42, "cy": 43}
FIELDS = [QUESTION, QUESTION, "override", "adjustment", "late_days"]
LATE = "[late]\ndue = 2026-03-{:02}T23:59:00Z\npercent_per_day = 0.1"


@dataclass(frozen=True)
class Attempt:
    """A score of None is a corrupt zip."""

    id: int
    score: int | None
    answer: str

    def files(self):
        return work(self.score, self.answer) if self.score else {"a.zip": f"corrupt {self.id}"}

    def basis(self, name, due):
        if name == "late_days":
            return self.id, due
        if name == QUESTION:
            return self.answer if self.score else None
        return (self.score or self.id) if name == "override" else "anything"


@dataclass
class Student:
    """What one student should get.

    Attributes:
        marks: the points and their basis, by field.
        typed_into: the version of the row that each field was last given in, if it ever was given.
        contested, doubted: the fields that may be held, and those that have to be.
    """

    handed_in: list[Attempt] = field(default_factory=list)
    counts: Attempt | None = None
    marks: dict = field(default_factory=dict)
    typed_into: dict = field(default_factory=dict)
    contested: set = field(default_factory=set)
    doubted: set = field(default_factory=set)

    def total(self, due):
        given = {name: points for name, (points, _) in self.marks.items()}
        code = given.get("override", self.counts.score)
        stale = any(basis != self.counts.basis(n, due) for n, (_, basis) in self.marks.items())
        if stale or self.doubted or code is None or QUESTION not in given:
            return None
        penalty = given.get("late_days", 0) * 0.11
        return round(max(0, code + given[QUESTION] + given.get("adjustment", 0) - penalty), 2)

    def set(self, name, mark, version="browser", contested=False):
        self.marks.pop(name, None)
        self.marks |= {name: mark} if mark else {}
        self.typed_into[name] = version
        self.doubted.discard(name)
        (self.contested.add if contested else self.contested.discard)(name)


class Term:
    def __init__(self, seed, monkeypatch):
        self.draw, self.monkeypatch = random.Random(seed), monkeypatch
        self.students = {f"{name}_{id}": Student() for name, id in IDS.items()}
        self.numbers = count(1)
        self.downloads, self.copies = [], []
        self.uploaded = self.withheld = 0
        self.due = 1
        Path("course.toml").write_text(COURSE + LATE.format(self.due))
        for id in self.students:
            self.resubmit(id)
        self.download(self.students)

    def anyone(self):
        return self.draw.choice(list(self.students))

    def resubmit(self, id=None):
        score, answer = self.draw.choice([None, 50, 70, 100]), self.draw.choice(["Yes.", "No."])
        attempt = Attempt(7000 + 10 * next(self.numbers), score, answer)
        self.students[id or self.anyone()].handed_in.append(attempt)

    def download(self, ids=None):
        ids = ids or self.draw.sample(list(self.students), self.draw.randint(1, 3))
        self.downloads.append({id: self.students[id].handed_in[-1] for id in ids})
        self.regrade(self.downloads[-1])

    def regrade(self, attempts=None):
        attempts = attempts or self.draw.choice(self.downloads)
        name = canvas("download", *[(id, a.id, a.files()) for id, a in attempts.items()])
        if self.draw.random() < 0.4:
            self.killed(lambda: grade(name, "--same-assignment"))
        grade(name, "--same-assignment")
        for id, attempt in attempts.items():
            student = self.students[id]
            if not student.counts or attempt.id > student.counts.id:
                student.counts = attempt

    def killed(self, command):
        """Stop a command as it starts a transaction, or writes a student's file."""
        left = count(self.draw.randrange(25), -1)

        def fused(function):
            def call(*arguments, **options):
                if next(left) == 0:
                    raise KeyboardInterrupt
                return function(*arguments, **options)

            return call

        with self.monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(database, "transaction", fused(database.transaction))
            patch.setattr(publish, "write_atomic", fused(publish.write_atomic))
            command()

    def move_the_deadline(self):
        self.due = self.draw.choice([1, 2, 3])
        Path("course.toml").write_text(COURSE + LATE.format(self.due))
        self.regrade()

    def new_mark(self):
        """No two marks are equal, so a wrong one cannot pass for the right one."""
        name, number = self.draw.choice(FIELDS), next(self.numbers)
        return name, number if name == "late_days" else number / 100

    def mark_in_browser(self, id=None):
        """Two markers open the same field, and the second to save is refused."""
        id, (name, points) = id or self.anyone(), self.new_mark()
        first, second = self.draw.sample(["tam", "uma"], 2)
        with opened(OUT) as one, opened(OUT) as other:
            seen = marks.slots(other, id)[name].version
            marks.give(one, id, name, MarkValue(points), first, seen)
            with pytest.raises(marks.Conflict, match=first):
                marks.give(other, id, name, MarkValue(0), second, seen)
        student = self.students[id]
        student.set(name, (points, student.counts.basis(name, self.due)))
        return name

    def mark_in_a_copy_of_the_folder(self):
        self.open_copy()
        shutil.rmtree("laptop", ignore_errors=True)
        laptop, id = shutil.copytree(OUT, Path("laptop")), self.anyone()
        student, (name, points) = self.students[id], self.new_mark()
        save(typed(table(MANUAL), id, **{name: points}), laptop / MANUAL.name)
        publish.refresh(laptop)
        meanwhile = self.mark_in_browser(id)
        student.doubted.add(meanwhile)
        if name in student.typed_into:
            student.doubted.add(name)
        else:
            student.set(name, (points, student.counts.basis(name, self.due)))
        student.typed_into |= dict.fromkeys([name, meanwhile], "laptop")
        self.save(table(laptop / MANUAL.name))

    def open_copy(self):
        """One or two markers take the sheet as it stands."""
        publish.refresh(OUT)
        shown = {id: student.counts for id, student in self.students.items()}
        self.copies += [[table(MANUAL), shown, self.due] for _ in range(self.draw.randint(1, 2))]
        return self.copies[-1]

    def type_afresh(self):
        self.type_into(self.open_copy(), contested=False)

    def type_into_old_copy(self):
        self.type_into(self.draw.choice(self.copies or [self.open_copy()]), contested=True)

    def type_into(self, copy, contested):
        id, (name, points) = self.anyone(), self.new_mark()
        mark = points, copy[1][id].basis(name, copy[2])
        self.students[id].set(name, mark, row_of(id, copy[0])["#version"], contested)
        copy[0] = typed(copy[0], id, **{name: str(points)})
        self.save(copy[0])
        return id, name

    def type_and_undo(self):
        copy = self.open_copy()
        before = copy[0]
        id, name = self.type_into(copy, contested=False)
        self.students[id].doubted.add(name)
        copy[0] = before
        self.save(before)

    def empty_a_cell(self):
        copy, id, name = self.open_copy(), self.anyone(), self.draw.choice(FIELDS[2:])
        if (row := row_of(id, copy[0]))[name]:
            self.students[id].set(name, None, row["#version"])
        copy[0] = typed(copy[0], id, **{name: ""})
        self.save(copy[0])

    def confirm_all(self):
        """Strike out "(held)" wherever it stands."""
        copy = self.open_copy()
        for id, student in self.students.items():
            row = row_of(id, copy[0])
            for name in {name for name in FIELDS if row[name].endswith("(held)")}:
                given = student.marks.get(name)
                mark = given and (given[0], student.counts.basis(name, self.due))
                student.set(name, mark, row["#version"])
                copy[0] = typed(copy[0], id, **{name: str(given[0]) if given else ""})
                assert row[name] == f"{row_of(id, copy[0])[name]} (held)".strip()
            student.contested.clear()
        self.save(copy[0])

    def save_old_copy(self):
        self.save(self.draw.choice(self.copies or [self.open_copy()])[0])

    def lose_the_file(self):
        MANUAL.unlink()
        self.check()

    def save(self, rows):
        for id, student in self.students.items():
            row = row_of(id, rows)
            for name, version in student.typed_into.items():
                points = student.marks.get(name, [""])[0]
                if version == row["#version"] and row[name] != str(points):
                    student.contested.add(name)
        save(self.draw.sample(rows, len(rows)))
        if self.draw.random() < 0.3:
            self.killed(self.check)
        self.draw.choice([self.check, self.regrade, self.download])()

    def check(self):
        grades, printed = upload(110, **IDS)
        for id, student in self.students.items():
            total = grades.get(id.partition("_")[0])
            if total is None:
                assert student.total(self.due) is None or student.contested
                assert f"\n  {id}" in printed.partition("upload.csv")[2]
                self.withheld += 1
            else:
                assert total == student.total(self.due)
                self.uploaded += 1


def row_of(id, rows):
    return next(row for row in rows if row["student"] == id)


STEPS = {
    Term.resubmit: 3,
    Term.download: 2,
    Term.regrade: 1,
    Term.mark_in_browser: 4,
    Term.type_afresh: 3,
    Term.type_into_old_copy: 2,
    Term.type_and_undo: 1,
    Term.mark_in_a_copy_of_the_folder: 1,
    Term.move_the_deadline: 1,
    Term.empty_a_cell: 1,
    Term.confirm_all: 4,
    Term.save_old_copy: 2,
    Term.lose_the_file: 1,
    Term.check: 3,
}


@pytest.mark.parametrize("seed", range(4))
def test_every_uploaded_total_is_the_models_or_is_withheld_with_a_reason(seed, monkeypatch):
    term = Term(seed, monkeypatch)
    for step in term.draw.choices(list(STEPS), list(STEPS.values()), k=70):
        step(term)
    term.confirm_all()
    term.check()
    assert term.uploaded and term.withheld
