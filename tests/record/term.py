"""An instructor's term in the current folder, with a judge that reads scores from the code."""

import csv
import json
import re
import shutil
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from normlab import cli
from normlab.errors import UserError
from normlab.record.opening import opened
from normlab.result import CheckResult, Result

OUT, MANUAL = Path("graded"), Path("graded/manual.csv")
PARSER = cli.parser()
QUESTION = "hidden_bias"
COURSE = f"[parts]\nbatchnorm_forward = 60\nfc_net = 40\n[questions]\n{QUESTION} = 10\n"
CODE_ONLY = COURSE.partition("[questions]")[0]
CORRUPT = {"submission.zip": "not a zip"}
NET = "class FullyConnectedNet:\n    def loss(self, X, y=None):\n        return X\n"


def work(score=100, answer="The mean takes it away.", note=""):
    """Files that earn this score, of which 40 is for fc_net.py."""
    layers = (
        f"def batchnorm_forward(x, gamma, beta, bn_param):\n    return {score - 40}, {note!r}\n"
    )
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"**Answer {QUESTION}:** {answer}"}
    return {"layers.py": layers, "fc_net.py": NET, "work.ipynb": json.dumps({"cells": [cell]})}


def fake_grade(service, job):
    sources = job.submission.sources
    claimed = re.search(r"return (\d+)", sources.get("layers.py", ""))
    shares = {"batchnorm_forward": int(claimed[1]) / 60 if claimed else 0}
    shares["fc_net"] = "fc_net.py" in sources
    checks = []
    for part, worth in service.course.parts.items():
        share = shares.get(part, 0)
        status, message = ("passed", "") if share == 1 else ("failed", f"inputs {job.class_digest}")
        checks.append(CheckResult(part, part, "works", status, share * worth, worth, message))
    titles = {part: part for part in service.course.parts}
    files = job.submission.origins
    return Result(job.student, service.course.max_score, checks, files=files, titles=titles)


class InProcess:
    """Stands in for the pool."""

    def __init__(self, service, jobs):
        self.service = service

    def __exit__(self, *exception):
        pass

    def run(self, jobs):
        with self.service() as answer:
            for job in jobs:
                yield job, answer(job)


def normlab(*words):
    """Run a command in this process, and give what it printed."""
    args = PARSER.parse_args(list(map(str, words)))
    with redirect_stdout(StringIO()) as printed:
        args.run(args)
    return printed.getvalue()


def grade(download="class", *options):
    return normlab("grade", download, "--out", OUT, *options)


def folder(name="class", **students):
    """Write a download with a folder for each student. Others who are in it stay."""
    for student, files in students.items():
        shutil.rmtree(Path(name, student), ignore_errors=True)
        _write(Path(name, student), files)
    return name


def canvas(name, *uploads):
    """A download of (prefix, first attachment id, files), with a prefix such as `ada_41`."""
    shutil.rmtree(name, ignore_errors=True)
    for prefix, first, files in uploads:
        numbered = enumerate(files.items(), first)
        _write(Path(name), {f"{prefix}_{id}_{file}": text for id, (file, text) in numbered})
    return name


def _write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def table(path):
    text = Path(path).read_text(encoding="utf-8-sig")
    return list(csv.DictReader(StringIO(text, newline="")))


def save(rows, path=MANUAL):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def typed(rows, student, **cells):
    return [row | cells if row["student"] == student else row for row in rows]


def type_in(student, **cells):
    """Open manual.csv, change some of a student's cells, and save it."""
    save(typed(table(MANUAL), student, **cells))


def column(name, path=OUT / "grades.csv"):
    return {row["student"]: row[name] for row in table(path)}


def upload(out_of, **ids):
    """The grades that go to Canvas for these students, and what the command printed."""
    people = "".join(f"{name},{id},,{name},A,\n" for name, id in ids.items())
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\nPoints Possible,,,,,{out_of}\n"
    Path("export.csv").write_text(header + people)
    try:
        printed = normlab("gradebook", OUT, "export.csv", "--out", "upload.csv")
    except UserError as error:
        if "nobody has a grade to upload" not in str(error):
            raise
        return {}, str(error)
    rows = [row for row in table("upload.csv") if row["ID"]]
    return {row["Student"]: float(row["HW (1)"]) for row in rows}, printed


def contents():
    """Every file of the graded folder, and every row of its record."""
    files = {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}
    with opened(OUT) as record:
        return files | {OUT / "state.db": list(record.db.iterdump())}


def refused(message, *command):
    """`grade` stops with this message, before any write."""
    before = contents()
    with pytest.raises(UserError, match=message):
        grade(*command)
    assert contents() == before
