"""`grade --part` into a folder that was graded on other parts: a trial, which changes no grade."""

from pathlib import Path

from ..course import Course
from ..record.digest import digest
from ..record.store.results import part_scores
from ..result import Result
from ..systems import sheets
from ..systems.entry import DownloadEntry
from .jobs import Grading, Processes, Service
from .summary import progress

FILE_NAME = "trial.csv"


def try_parts(out: Path, entries: list[DownloadEntry], service: Service, jobs: int) -> bool:
    """Write the download's scores on the service's parts. False if the grader failed on anyone."""
    course, faultless = service.course, True
    rows, codes = [], {}
    with Processes(service, jobs) as processes:
        for work in processes.read(entries):
            if work.attention:
                rows.append(_row(Result(work.student, 0, attention=work.attention), course))
            else:
                codes[work.student] = work.submission
        class_digest = digest(sorted(code.digest() for code in codes.values()))
        gradings = [Grading(student, code, class_digest) for student, code in codes.items()]
        for result in progress(processes.grade(gradings), len(gradings), "Grading"):
            rows.append(_row(result, course))
            faultless = faultless and not result.attention
    first, last = ["student", "score", "max_score"], ["mistakes", "attention"]
    header = [
        *first,
        *(sheets.free_heading(part, "part", first + last) for part in course.parts),
        *last,
    ]
    sheets.write(out / FILE_NAME, [header, *sorted(rows, key=lambda row: str(row[0]))])
    print(
        f"{out} was graded on other parts, so this was a trial, and its grades are as they were.\n"
        f"The scores are in {out / FILE_NAME}. For reports, choose another --out folder.\n"
        "To change the parts that count, edit the course file."
    )
    return faultless


def _row(result: Result, course: Course) -> list[sheets.Cell]:
    scores = {} if result.attention else part_scores(result)
    parts = map(scores.get, course.parts)
    mistakes = " ".join(dict.fromkeys(id for check in result.checks for id in check.mistakes))
    return [result.student, result.score, course.max_score, *parts, mistakes, result.attention]
