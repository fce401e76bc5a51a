"""What a course system says of a submission: whose it is, and when it came."""

import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

# 2026-03-01-09-15-00, 2026-03-01T09:15:00, or 2026-03-01 09:15:00.000000000 Z
TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[ T-](\d\d)[:-](\d\d)[:-](\d\d)(?:\.\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)?"
)
# The keys that `to_json` keeps for each system, even if their values are empty.
ALWAYS_STORED = {
    "canvas": ("name",),
    "moodle": ("id",),
    "blackboard": ("assignment",),
    "gradescope": ("name", "submitted", "members"),
}
AFTER_DOWNLOAD = (
    "The worksheet has a hand-in that is later than the graded download. Grade a new download or, "
    "if none is newer, grade this one with --newest."
)


class GroupMember(NamedTuple):
    name: str = ""
    sid: str = ""
    email: str = ""


class Author(NamedTuple):
    """A person who shares a submission's grade. Their `ids` hold in every assignment."""

    name: str
    ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class HandIn:
    """What a gradebook's export says of a submission, where the download does not say it.

    Attributes:
        work: the digest of the work that was graded when the export was read.
        times: every time that an export has given for that work, in order. They are in ISO form,
            or else as the export spelt them.
        late: by the system's own deadline. None if the export does not say.
        due: the student's own deadline in the system, in ISO form.
        draft: the system's status, if the work is not submitted.
        graded: when the work was last graded in the system, in ISO form.
        after_download: the work came after every graded download that has the student.
    """

    work: str
    times: tuple[str, ...] = ()
    late: bool | None = None
    due: str | None = None
    draft: str = ""
    graded: str = ""
    after_download: bool = False

    @property
    def has_submission(self) -> bool:
        """False if the export has a dash for the time, as it does where nothing was handed in."""
        return self.times != ("-",)

    @property
    def is_readable(self) -> bool:
        return bool(self.times) and all(map(TIME.fullmatch, self.times))

    @property
    def last_change(self) -> str:
        """When the work was last handed in or graded, in ISO form. Empty if that is not known."""
        return max(self.times[-1], self.graded) if self.is_readable else ""

    def with_download_time(self, downloaded: str | None) -> "HandIn":
        """Set `after_download`, given the time of the student's latest download in ISO form."""
        is_later = bool(downloaded and self.is_readable and self.times[-1] > downloaded)
        return replace(self, after_download=is_later)

    def merged_with(self, recorded: "HandIn | None") -> "HandIn":
        """What to record. Different work needs a later time, or else the export is an old one."""
        if not (recorded and recorded.is_readable and self.is_readable):
            return self
        if recorded.work == self.work:
            return replace(self, times=tuple(sorted({*recorded.times, *self.times})))
        return self if self.times[-1] > recorded.times[0] else recorded


@dataclass(frozen=True)
class Identity:
    """Whose a submission is, and when it came. It is empty for a folder that no system made.

    docs/course-systems.md lists the fields that each system gives.

    Attributes:
        id: the system's number for the student, the group or the submission.
        late: None unless the system says whether the work was late.
        submitted: the time of handing in, as text. `time` reads it.
        members: of a group, where the download lists them.
        member_ids: the other numbers under which earlier downloads filed the group's work.
        attachments: the name of each upload, by the system's number for it.
        has_namesake: someone else in the class has this name.
        reads_two_ways: the file names may be a group's or a person's.
    """

    system: str = ""
    name: str = ""
    id: str | None = None
    login: str | None = None
    anonymous_id: str | None = None
    assignment: str = ""
    late: bool | None = None
    submitted: str | None = None
    members: tuple[GroupMember, ...] = ()
    member_ids: tuple[str, ...] = ()
    attachments: dict[str, str] = field(default_factory=dict)
    has_namesake: bool = False
    reads_two_ways: bool = False
    hand_in: HandIn | None = None

    @property
    def doubt(self) -> str:
        """Why the work may not count at all. Empty if the system has said nothing of the kind."""
        hand_in = self.hand_in
        if hand_in and hand_in.draft:
            return f'The worksheet has this work as "{hand_in.draft}".'
        return AFTER_DOWNLOAD if hand_in and hand_in.after_download else ""

    @property
    def time(self) -> datetime | None:
        """When the work came. A time without a zone is in the course system's own zone."""
        if match := TIME.fullmatch(str(self.submitted)):
            date, hour, minute, second, zone = match.groups("")
            layout = "%Y-%m-%d %H%M%S%z" if zone else "%Y-%m-%d %H%M%S"
            with suppress(ValueError):
                return datetime.strptime(
                    f"{date} {hour}{minute}{second}{zone.replace('UTC', 'Z')}", layout
                )
        return None

    @property
    def is_ordered(self) -> bool:
        """Whether the course system puts this student's attempts in order."""
        return bool(self.attachments or self.time)

    def time_of(self, work: str) -> datetime | None:
        """When the work with this digest came, by the download or else by an export."""
        if (hand_in := self.hand_in) and hand_in.work == work and hand_in.is_readable:
            return datetime.fromisoformat(hand_in.times[-1])
        return self.time

    def is_older(self, other: "Identity") -> bool:
        """Whether this attempt came before the other. False if the system gives no order."""
        if self.system != other.system:
            return False
        # Uploads are numbered in order. Attempts that share one are the same attempt.
        if self.attachments and other.attachments:
            return max(map(int, self.attachments)) < min(map(int, other.attachments))
        time, other_time = self.time, other.time
        return bool(time and other_time and time.timestamp() < other_time.timestamp())

    def to_json(self) -> dict[str, Any]:
        """The form that the record and result.json keep, as `about`."""
        always = () if self.anonymous_id else ALWAYS_STORED.get(self.system, ())
        nested = {
            "hand_in": self.hand_in and asdict(self.hand_in),
            "members": [member._asdict() for member in self.members],
            "member_ids": list(self.member_ids),
        }
        return {
            key: value
            for key, value in (vars(self) | nested).items()
            if value or key in always or (key == "late" and value is not None)
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Identity":
        fields = {key: value for key, value in stored.items() if key in cls.__dataclass_fields__}
        fields["members"] = tuple(GroupMember(**member) for member in stored.get("members", ()))
        fields["member_ids"] = tuple(stored.get("member_ids", ()))
        if hand_in := stored.get("hand_in"):
            fields["hand_in"] = HandIn(**hand_in | {"times": tuple(hand_in["times"])})
        return cls(**fields)
