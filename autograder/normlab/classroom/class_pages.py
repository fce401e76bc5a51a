"""Write the pages about a whole class, from its record."""

from collections.abc import Mapping

from ..course.final import FinalGrade
from ..files import write_atomic
from ..record.store import Record
from ..reports import class_notebook, ipynb, text
from ..reports.class_report import ClassReport, Student, folder_link
from ..reports.class_summary import ClassSummary


def write_class_pages(record: Record, grades: Mapping[str, FinalGrade], html: bool) -> None:
    """Write the class report, and the page of written answers."""
    from ..reports import pages
    from . import answers_page

    course = record.course
    report = ClassReport(
        course,
        ClassSummary(record.results(record.roll()), course.max_score),
        [_row(grade) for grade in grades.values()],
        [(pair.student, pair.other, pair.score) for pair in record.similar()],
    )
    write_atomic(record.out / "class_report.ipynb", ipynb.dumps(class_notebook.cells(report)))
    if html:
        page = pages.render("class_report.html", report=report, link=_report_link)
        write_atomic(record.out / "class_report.html", page)
    write_atomic(record.out / "answers.html", answers_page.page(record, list(grades)))


def _report_link(student: str) -> str:
    return f"{folder_link(student)}/report.html"


def _row(grade: FinalGrade) -> Student:
    notes = []
    if grade.late.days:
        notes.append(f"{text.counted(grade.late.days, 'day')} late")
    if grade.override is not None:
        notes.append("overridden")
    if grade.above_full:
        notes.append("above full marks")
    return Student(
        grade.student, grade.name, grade.code, grade.total, ", ".join(notes), grade.decisions
    )
