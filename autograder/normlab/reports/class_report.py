"""What the class report says: who needs help, what to reteach, and every student's points.

class_notebook.py lays these sections out as a notebook, and templates/sections.html as a page.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from ..course import Course
from . import text
from .class_summary import OUTCOMES, ClassSummary, Problem
from .ipynb import escaped

NEEDS_HELP = 0.5  # of the points for code
TO_RETEACH = 3  # mistakes
MAX_NAMES = 3  # A longer list of students is folded away.


@dataclass(frozen=True)
class Student:
    """A row of the class list.

    Attributes:
        notes: a few words, such as "late".
        decisions: what the instructor has to decide before there is a total.
    """

    id: str
    name: str
    score: float | None
    total: float | None
    notes: str = ""
    decisions: Sequence[str] = ()


@dataclass(frozen=True)
class StudentLinks:
    ids: Sequence[str]

    @property
    def folded(self) -> str:
        """The words that stand for a long list until it is opened. Empty for a short list."""
        return text.counted(len(self.ids), "student") if len(self.ids) > MAX_NAMES else ""


@dataclass(frozen=True)
class Bar:
    value: int
    maximum: int


TableCell = str | float | StudentLinks | Bar  # A student may have written any of the strings.


@dataclass
class ReportSection:
    """A heading over a table, or else over some Markdown.

    Attributes:
        columns: the heading of each column, and the classes that style it on a page.
    """

    id: str
    title: str
    columns: dict[str, str] = field(default_factory=dict)
    rows: Sequence[Sequence[TableCell]] = ()
    caption: str = ""
    markdown: str = ""


@dataclass
class ClassReport:
    """The whole report.

    Attributes:
        similar: the student, the other and the score, for each pair that is worth a look.
    """

    course: Course
    summary: ClassSummary
    students: Sequence[Student]
    similar: Sequence[tuple[str, str, float]] = ()

    @cached_property
    def neediest_first(self) -> list[Student]:
        return sorted(self.students, key=lambda s: (not s.decisions, s.score or 0))

    def sections(self) -> list[ReportSection]:
        sections = [self.attention, *about_the_code(self.summary), self._pairs(), self._everyone()]
        return [section for section in sections if section.rows or section.markdown]

    @cached_property
    def attention(self) -> ReportSection:
        """Whoever waits for a decision, and whoever has under half the points, with the reason."""
        rows: list[list[TableCell]] = []
        for student in self.neediest_first:
            reasons = list(student.decisions)
            if student.score is not None and student.score < NEEDS_HELP * self.course.max_score:
                reasons.append(f"Scored {text.out_of(student.score, self.course.max_score)}.")
                reasons.append(self.summary.biggest_loss.get(student.id, ""))
            if reasons:
                rows.append([StudentLinks([student.id]), " ".join(reasons)])
        columns, nobody = {"Student": "", "Why": ""}, "" if rows else "Nobody."
        return ReportSection("attention", "Who needs attention", columns, rows, markdown=nobody)

    def _pairs(self) -> ReportSection:
        ids = {student.id for student in self.students}
        rows: list[list[TableCell]] = [
            [*(StudentLinks([id]) if id in ids else id for id in pair), f"{score:.2f}"]
            for *pair, score in self.similar
        ]
        columns = {"Student": "", "Other": "", "Alike": "number"}
        caption = (
            "A likeness is no proof of copying, and changes no score. "
            "`normlab mark` shows each pair side by side."
        )
        return ReportSection("similar", "Similar code, worth a look", columns, rows, caption)

    def _everyone(self) -> ReportSection:
        columns = {"Student": "", "Name": "spare", "Code": "number", "Total": "number"}
        columns |= {"Notes": "", "Largest loss": "spare faint"}
        rows: list[list[TableCell]] = [
            [
                StudentLinks([student.id]),
                student.name,
                text.number(student.score),
                text.number(student.total),
                student.notes,
                self.summary.biggest_loss.get(student.id, ""),
            ]
            for student in self.neediest_first
        ]
        return ReportSection("students", "Every student", columns, rows)


def about_the_code(summary: ClassSummary) -> Iterator[ReportSection]:
    """The sections that no mark changes. `normlab mark` shows them too."""
    if summary.scores:
        yield ReportSection("reteach", "What to reteach", markdown=_advice(summary))
        yield _pass_rates(summary)
        bands = summary.bands
        yield ReportSection(
            "scores",
            "Scores",
            {"For the code": "number", "Students": "number", "": ""},
            [[band, count, Bar(count, max(bands.values()))] for band, count in bands.items()],
        )
    if named := summary.mistakes:
        yield _problems("mistakes", "Every mistake, commonest first", named, summary)
    if unnamed := summary.unexplained:
        yield _problems("failures", "Failures that match no known mistake", unnamed, summary)
    if summary.remarks:
        yield ReportSection(
            "remarks",
            "Worth knowing",
            {"Remark": "", "Who": ""},
            [[remark, StudentLinks(who)] for remark, who in summary.remarks.items()],
            "These cost the students nothing.",
        )


def _advice(summary: ClassSummary) -> str:
    lines = [
        f"1. For {len(problem.students)} of {len(summary.scores)} students "
        f"({summary.share(len(problem.students))}), **{escaped(problem.what)}**. "
        f"See *{escaped('; '.join(problem.parts))}*."
        for problem in summary.mistakes[:TO_RETEACH]
    ]
    hardest = min(summary.parts.values(), key=lambda part: part.outcomes["passed"], default=None)
    if hardest and hardest.outcomes["passed"] < len(summary.scores):
        lines.append(
            f"\nThe hardest part is *{escaped(hardest.title)}*: "
            f"{summary.share(hardest.outcomes['passed'])} have it right, and "
            f"{summary.share(hardest.outcomes['todo'])} have not written it."
        )
    return "\n".join(lines) or "Nothing: every check passed."


def _pass_rates(summary: ClassSummary) -> ReportSection:
    """An outcome that nobody had gets no column."""
    parts = summary.parts.values()
    others = [o for o in OUTCOMES if o != "passed" and any(part.outcomes[o] for part in parts)]
    columns = {"Part": "", "Right": "number", "": "bar spare"}
    columns |= {OUTCOMES[outcome]: "count" for outcome in others}
    rows: list[list[TableCell]] = [
        [
            part.title,
            _with_share(part.outcomes["passed"], summary),
            Bar(part.outcomes["passed"], len(summary.scores)),
            *(part.outcomes[outcome] for outcome in others),
        ]
        for part in parts
    ]
    return ReportSection("parts", "Pass rate by part", columns, rows)


def _problems(id: str, title: str, problems: list[Problem], summary: ClassSummary) -> ReportSection:
    columns = {"What": "", "Part": "spare faint", "Students": "number"}
    columns |= {"Points lost each": "count", "Who": "below"}
    rows: list[list[TableCell]] = [
        [
            problem.what,
            "; ".join(problem.parts),
            _with_share(len(problem.students), summary),
            problem.lost_each,
            StudentLinks(list(problem.students)),
        ]
        for problem in problems
    ]
    return ReportSection(id, title, columns, rows)


def _with_share(count: int, summary: ClassSummary) -> str:
    return f"{count}\N{NO-BREAK SPACE}({summary.share(count)})"


def folder_link(student: str) -> str:
    """The address of a student's folder, from the class report."""
    return f"students/{quote(student, errors='replace')}"
