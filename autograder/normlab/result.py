"""The record of one graded submission. Every report is a rendering of it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

FORMAT = 1
PLACES = ("where", "crash")

Status = Literal["passed", "failed", "todo", "blocked", "error"]


@dataclass(frozen=True)
class Where:
    """One statement of the student's own file, under the name that they gave the file."""

    file: str
    line: int
    end_line: int


@dataclass(frozen=True)
class Suspect:
    """A statement that may be at fault, with the number and text of its lines."""

    where: Where
    excerpt: list[tuple[int, str]]


@dataclass
class CheckResult:
    """One claim about the student's code, and how it fared. All its text is plain text.

    Attributes:
        evidence: what is wrong. Empty for a pass.
        inputs: the calls that show it.
        printed: the end of what the student's code printed.
        hints: by id, a paragraph for each mistake that the numbers match.
        mistakes: a one-line summary by id, for each mistake that the numbers match.
        notes: remarks that cost nothing.
        where: the faulty statement, if there is evidence for one.
        excerpt: the number and text of that statement's lines, and of their neighbours.
        suspects: in place of those, the two or three statements that fit the evidence equally.
        finding: what is still right and what first goes wrong, in the student's own names.
        blocked_by: the id of the check whose trouble keeps this one from being judged.
        error: the type of the exception that the student's code raised.
        crash: the line that raised it. For a blocked check, the line of the crash that it waits on.
        stopped: the student's code hung or ended its process, and so gave nothing to judge.
        hidden: the check is not in the handout.
    """

    id: str
    part: str
    title: str
    status: Status
    score: float
    max_score: float
    evidence: str = ""
    mistakes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    where: Where | None = None
    excerpt: list[tuple[int, str]] = field(default_factory=list)
    finding: str = ""
    blocked_by: str = ""
    error: str = ""
    crash: Where | None = None
    inputs: list[str] = field(default_factory=list)
    printed: str = ""
    hints: dict[str, str] = field(default_factory=dict)
    stopped: bool = False
    suspects: list[Suspect] = field(default_factory=list)
    hidden: bool = False

    @property
    def message(self) -> str:
        """All that there is to say of a failure, as one text."""
        if not (self.inputs or self.printed or self.hints):
            return self.evidence
        lines = [self.evidence, *(f"Tried: {call}" for call in self.inputs)]
        if self.printed:
            lines += ["Your code printed:", self.printed]
        return "\n\n".join(["\n".join(lines), *self.hints.values()])

    @property
    def waits_on_crash(self) -> bool:
        """Whether a crash that is charged elsewhere has kept this from being judged."""
        return self.status == "blocked" and self.crash is not None

    @property
    def mistake(self) -> str | None:
        return next(iter(self.mistakes), None)

    def to_json(self) -> dict[str, Any]:
        record = vars(self) | {"message": self.message, "mistake": self.mistake}
        for name in PLACES:
            if record[name]:
                record[name] = vars(record[name])
        record["suspects"] = list(map(asdict, self.suspects))
        return record

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "CheckResult":
        """An earlier release kept only the whole message, which then stands as the evidence."""
        check = cls(**_fields(cls, record))
        if "evidence" not in record:
            check.evidence = record.get("message", "")
        for name in PLACES:
            if record.get(name):
                setattr(check, name, Where(**record[name]))
        if check.excerpt:
            check.excerpt = _excerpt(record)
        if check.suspects:
            check.suspects = [Suspect(Where(**s["where"]), _excerpt(s)) for s in record["suspects"]]
        return check


@dataclass
class Result:
    """A student's checks. One who needs attention has a reason, and no score.

    Attributes:
        files: where each graded file was in what the student handed in.
        about: what the course system said of the student, such as a name or lateness.
        titles: of the parts, by name.
        remarks: what the instructor should know of, though it costs nothing.
        bonus: the parts that add to the score, and not to `max_score`.
        withheld: by part, the points of the hidden checks that are not among `checks`.
    """

    student: str
    max_score: float
    checks: list[CheckResult] = field(default_factory=list)
    attention: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    bonus: list[str] = field(default_factory=list)
    withheld: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float | None:
        return None if self.attention else points(sum(check.score for check in self.checks))

    @property
    def required(self) -> list[CheckResult]:
        """The checks that full marks need. Bonus parts that are checked alone need their own."""
        return [check for check in self.checks if check.part not in self.bonus] or self.checks

    @property
    def passed(self) -> bool:
        return not self.attention and all(check.status == "passed" for check in self.required)

    @property
    def waiting(self) -> list[CheckResult]:
        """The checks that wait on a crash in another part, and so may well be right."""
        by_id = {check.id: check for check in self.checks}
        return [
            check
            for check in self.checks
            if check.waits_on_crash
            and (check.blocked_by not in by_id or by_id[check.blocked_by].part != check.part)
        ]

    def public(self) -> "Result":
        """As a handout would give it: without the hidden checks, but with what they hold."""
        withheld = dict(self.withheld)
        for check in (check for check in self.checks if check.hidden):
            withheld[check.part] = points(withheld.get(check.part, 0) + check.max_score)
        return replace(self, checks=[c for c in self.checks if not c.hidden], withheld=withheld)

    def by_part(self) -> dict[str, list[CheckResult]]:
        parts: dict[str, list[CheckResult]] = {}
        for check in self.checks:
            parts.setdefault(check.part, []).append(check)
        return parts

    def to_json(self) -> dict[str, Any]:
        head = {"format": FORMAT, "student": self.student, "score": self.score}
        checks = [check.to_json() for check in self.checks]
        return head | vars(self) | {"checks": checks}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Result":
        checks = [CheckResult.from_json(check) for check in record["checks"]]
        return cls(**_fields(cls, record | {"checks": checks}))


def points(value: float) -> float:
    """Round to hundredths, and write a whole number without its `.0`."""
    rounded = round(value, 2)
    return int(rounded) if rounded == int(rounded) else rounded


def _excerpt(record: dict[str, Any]) -> list[tuple[int, str]]:
    return [(number, text) for number, text in record.get("excerpt", [])]


def _fields(kind: Any, record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in kind.__dataclass_fields__ if name in record}
