"""The zip that hands each student their report through their course system."""

import io
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from ..errors import UserError
from ..files import require_own_zip, write_atomic
from ..record import totals
from ..record.store.database import STUDENTS
from ..reports.student import Reports
from ..reports.text import counted
from ..systems.gradebook import Remarks
from ..systems.registry import read_export, system_of
from . import publish
from .exports import CHANGED, OLDER, take_in
from .gradebook import (
    ATTENTION,
    UNTIMED,
    add_warnings,
    require_not_an_input,
    summary,
)

ELSEWHERE = "Left out, for they did not come from the course system's download"
UNMARKED = "In the zip, but without a final grade, for a written question has no points"
# The zip's comment, which tells an earlier zip of reports from a download with like names.
SIGNATURE = b"normlab feedback"


def check_target(out: Path, target: Path, export: Path | None) -> None:
    require_not_an_input(target, out, *filter(None, [export]))
    require_own_zip(target, "a zip of reports", lambda archive: archive.comment == SIGNATURE)


def write(out: Path, target: Path, export: Path | None = None, column: str | None = None) -> str:
    """Write the zip, and return what the instructor should know.

    Args:
        export: Moodle's worksheet, which has the times, and tells teams from people.
    """
    check_target(out, target, export)
    book = read_export(export, column) if export else None
    remarks: Remarks = defaultdict(list)
    if book:
        take_in(out, book, found := defaultdict[str, list[str]](list))
        remarks.update({title: found[title] for title in (OLDER, CHANGED) if title in found})
    data = io.BytesIO()
    with (
        publish.settled(out) as record,
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        archive.comment = SIGNATURE
        add_warnings(record, remarks)
        roll, finals = {s.id: s for s in record.roll()}, totals.final_grades(record)
        systems = {id: system_of(student.identity) for id, student in roll.items()}
        if not (counts := Counter(each for each in systems.values() if each.reports_advice)):
            raise UserError(
                f"{out} has no graded submission from a Canvas or Moodle download. "
                f"For any other system, the reports to hand back are in {out / STUDENTS}."
            )
        system = counts.most_common(1)[0][0]
        if others := [id for id in roll if systems[id] is not system]:
            remarks[ELSEWHERE] = others
        theirs = {id: student.identity for id, student in roll.items() if systems[id] is system}
        reports = Reports(record.course, html=True)
        for student, entry in system.report_names(theirs, book, remarks).items():
            final = finals[student]
            if final.decisions:
                remarks[ATTENTION].append(f"{student}: {' '.join(final.decisions)}")
            elif totals.lacks_time(record, roll[student]):
                remarks[UNTIMED].append(student)
            else:
                if final.unmarked:
                    remarks[UNMARKED].append(student)
                result = publish.reported(record.result(student), final)
                archive.writestr(entry, system.report(entry, reports.files(result, final)))
        if not (count := len(archive.infolist())):
            raise UserError(summary(f"nobody has a report to send, so no {target}.", remarks))
    write_atomic(target, data.getvalue())
    wrote = f"Wrote {target}, with {counted(count, 'report')}."
    return summary(f"{wrote}\n{system.reports_advice}", remarks)
