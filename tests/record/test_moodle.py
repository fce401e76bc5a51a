"""What Moodle's worksheet says is heeded: times, extensions, drafts and feedback."""

import html
import os
import re
import zipfile
from datetime import datetime, timezone
from pathlib import Path

import pytest
from gradebook.systems import listed
from gradebook.worksheets import HEADER, ON_TIME, SUBMITTED, row, worksheet
from intake.samples import write_zip, zipped
from record.term import CODE_ONLY, OUT, column, folder, grade, normlab, table, type_in, work

from normlab.errors import UserError
from normlab.record.opening import opened

ADA, BO = "Ada Quill_52", "Bö OReed-Vale_51"
POLICY = "[late]\ndue = 2026-03-06 23:59:00\nzone = 'Europe/Berlin'\npercent_per_day = 10\n"
LATE, SUNDAY = f"{SUBMITTED} - 1 day 3 hours late", "Sunday, 8 March 2026, 2:59 AM"
SATURDAY, MONDAY = "Saturday, 7 March 2026, 11:59 PM", "Monday, 9 March 2026, 9:00 AM"
DUTCH = (
    "Identificatie|Volledige naam|E-mailadres|Status|Groep|Cijfer|Maximumcijfer|"
    "Cijfer kan gewijzigd worden|Laatst gewijzigd (inzending)|Laatst gewijzigd (cijfer)|Feedback"
)
GERMAN = (
    "ID|Vollständiger Name|E-Mail-Adresse|Status|Gruppe|Bewertung|Bestwertung|"
    "Bewertung kann geändert werden|Zuletzt geändert (Abgabe)|Zuletzt geändert (Bewertung)|"
    "Feedback als Kommentar"
)
JAPANESE = "ID|氏名|メール|状態|グループ|評点|最大評点|変更可|更新 (提出)|更新 (評定)|コメント"


def download(policy=POLICY, bo=100, owners=(ADA, BO)):
    Path("course.toml").write_text(CODE_ONLY + policy)
    files = {
        f"{who}_assignsubmission_file/submission.zip": zipped(work(bo if who == BO else 100))
        for who in owners
    }
    return grade(write_zip(Path("download"), files))


def export(*bo, ada=(), header=HEADER, **more):
    rows = row(52, "Ada Quill", *ada), row(51, "Bö O'Reed-Vale", *bo, **more)
    Path("worksheet.csv").write_text(worksheet(*rows, header=header), encoding="utf-8")


def upload(heading="Grade"):
    """The grades by participant number, and what the command printed."""
    said = normlab("gradebook", OUT, "worksheet.csv", "--out", "upload.csv", "--column", heading)
    return {next(iter(r.values()))[-2:]: r[heading] for r in table("upload.csv")}, said


def reports(*worksheet):
    """The final grade in each report, by participant number."""
    normlab("gradebook", OUT, *worksheet, "--feedback", "feedback.zip")
    with zipfile.ZipFile("feedback.zip") as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
    return {id: re.findall(r'class="grade">(\d+)', page) for id, page in pages.items()}


@pytest.mark.parametrize(
    ("header", "heading", "on_time", "late", "draft"),
    [
        (HEADER, "Grade", (SUBMITTED, ON_TIME), (LATE, SUNDAY), "Draft (not submitted)"),
        (
            DUTCH,
            "Cijfer",
            ("Ingestuurd om te beoordelen", "vrijdag, 6 maart 2026, 15:47"),
            ("Ingestuurd om te beoordelen - 1 dag 3 uur laat", "zondag, 8 maart 2026, 02:59"),
            "Ontwerp (niet ingestuurd)",
        ),
        (
            GERMAN,
            "Bewertung",
            ("Zur Bewertung abgegeben", "Freitag, 6. März 2026, 15:47"),
            ("Zur Bewertung abgegeben - 1 Tag 3 Stunden später", "Sonntag, 8. März 2026, 02:59"),
            "Entwurf (nicht abgegeben)",
        ),
        (
            JAPANESE,
            "評点",
            ("提出済み", "2026年 03月 6日(金曜日) 15:47"),
            ("提出済み - 1 日 3 時間 遅く提出", "2026年 03月 8日(日曜日) 02:59"),
            "下書き（未提出）",
        ),
    ],
    ids=["en", "nl", "de", "ja"],
)
def test_lateness_and_drafts_in_any_language(header, heading, on_time, late, draft):
    download()
    export(*late, ada=on_time, header=header)
    assert upload(heading)[0] == {"52": "100", "51": "80"}
    assert column("total") == {ADA: "100", BO: "80"}
    export(draft, late[1], ada=on_time, header=header)
    assert upload(heading)[0] == {"52": "100"}


def test_the_time_stays_recorded_and_follows_the_policy():
    download()
    export(LATE, SUNDAY)
    upload()
    download(POLICY.replace("03-06", "03-07"))
    assert column("total") == {ADA: "100", BO: "90"}
    download(POLICY + "grace_minutes = 200")
    assert column("total") == {ADA: "100", BO: "90"}


def test_the_feedback_zip_waits_for_the_times_and_has_the_penalty():
    download()
    with pytest.raises(UserError, match="no worksheet has said when they handed in"):
        reports()
    export(LATE, SUNDAY)
    assert reports("worksheet.csv")["51"] == ["80"]
    assert reports()["51"] == ["80"]


@pytest.mark.parametrize(
    ("status", "points"),
    [
        (f"{SUBMITTED} - Extension granted until: {MONDAY}", "100"),
        (
            f"{SUBMITTED} - 3 hours late - Extension granted until: {SATURDAY}",
            "90",
        ),
    ],
)
def test_an_extension_in_moodle_counts(status, points):
    download()
    export(status, SUNDAY)
    assert upload()[0] == {"52": "100", "51": points}


def test_an_override_of_the_due_date_in_moodle_counts():
    download()
    dates = ["", SATURDAY, ""]
    cells = row(51, "Bö O'Reed-Vale", f"{SUBMITTED} - 3 hours late", SUNDAY)
    header = HEADER.replace("Group|", "Group|Allow submissions from|Due date|Cut-off date|")
    text = worksheet(cells[:5] + dates + cells[5:], header=header)
    Path("worksheet.csv").write_text(text, encoding="utf-8")
    assert upload()[0] == {"51": "90"}


@pytest.mark.parametrize(
    ("status", "time", "reason"),
    [
        (SUBMITTED, SUNDAY, "the worksheet does not call it late"),
        (LATE, ON_TIME, "The worksheet calls it late"),
        (f"{SUBMITTED} - 30 secs late", "Friday, 6 March 2026, 11:59 PM", "no seconds are given"),
        (SUBMITTED, "03/06/26 15:47", "cannot be read"),
        (LATE, "", "does not say by how much"),
    ],
)
def test_two_readings_of_a_time_hold_the_grade(status, time, reason):
    download()
    export(status, time)
    grades, said = upload()
    assert grades == {"52": "100"} and reason in said
    assert list(reports("worksheet.csv")) == ["52"]
    assert column("total")[BO] == ""
    type_in(BO, late_days="2")
    assert upload()[0] == {"52": "100", "51": "80"}


def test_the_last_minute_is_on_time_if_moodle_says_so():
    download()
    export(SUBMITTED, "Friday, 6 March 2026, 11:59 PM")
    assert upload()[0] == {"52": "100", "51": "100"}


def test_new_files_never_get_the_time_of_an_old_worksheet():
    download(bo=70)
    export()
    assert upload()[0]["51"] == "70"
    download()
    grades, said = upload()
    assert "51" not in grades and "came after the last worksheet" in said
    assert times_shown() == [datetime(2026, 3, 6, 15, 47), None]
    export(LATE, SUNDAY)
    assert upload()[0]["51"] == "80"
    assert times_shown() == [datetime(2026, 3, 6, 15, 47), datetime(2026, 3, 8, 2, 59)]


def times_shown():
    with opened(OUT) as record:
        return [each.identity.time_of(each.digest) for each in record.attempts(BO)]


def test_old_files_never_get_the_time_of_a_new_worksheet():
    download(bo=70)
    export()
    upload()
    export(LATE, SUNDAY)
    grades, said = upload()
    assert "51" not in grades and "Grade a new download" in said
    download()
    assert upload()[0]["51"] == "80"


def test_a_draft_waits_until_it_is_submitted_or_accepted():
    download(policy="")
    export("Draft (not submitted)")
    grades, said = upload()
    assert grades == {"52": "100"} and 'as "Draft (not submitted)"' in said
    assert list(reports()) == ["52"]
    export()
    assert upload()[0] == {"52": "100", "51": "100"}
    export("Draft (not submitted)")
    upload()
    type_in(BO, override="95")
    assert upload()[0] == {"52": "100", "51": "95"}


def test_names_as_the_download_spells_them():
    download(owners=["Salt amp; Pepper_7", "Ramp;D_8", "Default group"])
    groups = {"Ada Quill": "Salt & Pepper", "Bo Reed": "R&D", "Cy Vale": "Default group"}
    rows = [row(id, name, group=groups[name]) for id, name in enumerate(groups, 51)]
    Path("worksheet.csv").write_text(worksheet(*rows), encoding="utf-8")
    assert upload()[0] == {"51": "100", "52": "100", "53": "100"}
    assert sorted(reports("worksheet.csv")) == ["7", "8"]


def test_a_folder_of_ones_own_gets_the_time_only_if_moodle_has_the_work():
    Path("course.toml").write_text(CODE_ONLY + POLICY)
    grade(folder(aq=work(), bo=work()))
    export(LATE, SUNDAY, ada=("No submission - Assignment is overdue by: 9 days", "-"))
    assert upload()[0] == {"52": "100", "51": "80"}


class Site:
    """Moodle's feedback: exported without its markup, and replaced by any cell that comes back."""

    def __init__(self, bo):
        self.feedback = {"52": "", "51": bo}
        self.graded = {"52": "-", "51": MONDAY if bo else "-"}

    def round_trip(self):
        ada, bo = (
            (SUBMITTED, ON_TIME, html.unescape(re.sub("<.*?>", "", text)), self.graded[id])
            for id, text in self.feedback.items()
        )
        export(*bo, ada=ada)
        grades, said = upload()
        assert grades == {"52": "100", "51": "100"}
        for path in Path().glob("upload*.csv"):
            assert str(path) in said
            for cells in table(path):
                id = cells["Identifier"][-2:]
                self.feedback[id] = cells.get("Feedback comments", self.feedback[id])
                self.graded[id] = MONDAY
        return said


@pytest.mark.parametrize(
    "theirs", ["", '<p>See <a href="notes">this</a>: x &lt; y.</p><ul><li>one</li></ul>', "<img>"]
)
def test_our_comment_is_there_once_and_a_teachers_feedback_is_untouched(theirs):
    download(policy="")
    site = Site(theirs)
    for comment, feedback in [
        ("No plot &\nvar<eps", "No plot &amp;<br>var&lt;eps"),
        ("-2, found it", "&#45;2, found it"),
        ("Good", "Good"),
        ("", ""),
    ]:
        type_in(ADA, comment=comment)
        for _ in range(2):
            site.round_trip()
            assert site.feedback == {"52": feedback, "51": theirs}


def test_a_comment_never_takes_the_place_of_a_teachers_feedback():
    download(policy="")
    site = Site("<p>Seen</p>")
    type_in(BO, comment="Good")
    assert "only in the report" in site.round_trip()
    assert site.feedback["51"] == "<p>Seen</p>"


@pytest.mark.parametrize(
    ("header", "heading"), [(DUTCH, "Cijfer"), (HEADER.replace("comments", "text"), "Grade")]
)
def test_the_feedback_column_is_known_by_its_place(header, heading):
    download(policy="")
    export(SUBMITTED, "6-3-26 15:47", "Seen", "9-3-26 9:00", header=header)
    with open("worksheet.csv", "a") as file:
        file.write("Total,,,,,,,none,none,\n")
    assert len(upload(heading)[0]) == 2
    assert list(table("upload.csv")[1].values())[-1] == "9-3-26 9:00"


def test_a_worksheet_whose_feedback_column_cannot_be_told_is_refused():
    download(policy="")
    export(SUBMITTED, "gisteren", "Seen", "vandaag", header=DUTCH)
    with pytest.raises(UserError, match="no column of times"):
        upload("Cijfer")


@pytest.mark.parametrize("time", ["1. März 2026 0915", "2026-03-01 0915"])
def test_a_time_in_a_download_that_cannot_be_read_is_not_on_time(time):
    Path("course.toml").write_text(CODE_ONLY + POLICY)
    names = f"41-880 - Ada - {time}", "42-880 - Bo - Mar 1, 2026 915 AM"
    assert "Ada_41: The time when it was handed in cannot be read" in grade(
        folder(**dict.fromkeys(names, work()))
    )
    assert column("total") == {"Ada_41": "", "Bo_42": "100"}
    type_in("Ada_41", late_days="0")
    grade()
    assert column("total") == {"Ada_41": "100", "Bo_42": "100"}


def dated_download(*made, saved=None, more=()):
    with zipfile.ZipFile("dated.zip", "w") as archive:
        for who in ADA, BO:
            for name, text in work().items():
                archive.writestr(zipfile.ZipInfo(f"{who}_assignsubmission_file/{name}", made), text)
    if saved:
        os.utime("dated.zip", (saved.timestamp(),) * 2)
    grade(Path("dated.zip"), *more)


@pytest.mark.parametrize(("day", "more"), [(10, ()), (7, ("--newest",))])
def test_a_hand_in_after_the_download_waits_for_a_new_one(day, more):
    Path("course.toml").write_text(CODE_ONLY)
    dated_download(2026, 3, 7, 12, 0, 0)
    export(SUBMITTED, MONDAY)
    grades, said = upload()
    assert grades == {"52": "100"} and "Grade a new download" in said
    dated_download(2026, 3, day, 12, 0, 0, more=more)
    assert column("total")[BO] == "100"
    assert upload()[0] == {"52": "100", "51": "100"}


@pytest.mark.parametrize(("hour", "ids"), [(1, ["52"]), (2, ["52", "51"])])
def test_a_server_whose_zone_is_ahead_hides_no_hand_in(hour, ids):
    Path("course.toml").write_text(CODE_ONLY + POLICY)
    dated_download(2026, 3, 8, 9, 0, 0, saved=datetime(2026, 3, 8, hour, tzinfo=timezone.utc))
    export(LATE, SUNDAY)
    assert list(upload()[0]) == ids


def test_an_older_worksheet_undoes_nothing_and_changed_totals_are_named():
    download()
    export(f"{SUBMITTED} - Extension granted until: {MONDAY}", SUNDAY, graded=MONDAY)
    upload()
    export(LATE, SUNDAY)
    grades, said = upload()
    assert grades["51"] == "100" and listed(said, "This worksheet is older") == [BO]
    export(LATE, SUNDAY, graded=MONDAY)
    said = normlab("gradebook", OUT, "worksheet.csv", "--feedback", "feedback.zip")
    assert f"{BO}: 100 -> 80" in said


def test_a_comment_is_withdrawn_with_the_same_worksheet():
    download(policy="")
    export()
    for comment in "Copied", "":
        type_in(ADA, comment=comment)
        upload()
        assert table("upload.csv")[0]["Feedback comments"] == comment


@pytest.mark.parametrize("status", ["No submission", "Keine Abgabe"])
def test_work_that_the_worksheet_lacks_is_held(status):
    download(policy="")
    export(status, "-")
    grades, said = upload()
    assert grades == {"52": "100"} and f'as "{status}"' in said
    type_in(BO, override="95")
    assert upload()[0]["51"] == "95"


def test_a_dropped_student_is_listed_as_dropped():
    download(policy="")
    normlab("drop", OUT, BO)
    export()
    said = upload()[1]
    assert listed(said, "Dropped") == ["Bö O'Reed-Vale (51)"] and "no submission" not in said
