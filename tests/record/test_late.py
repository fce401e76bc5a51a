from datetime import datetime, timezone
from pathlib import Path

import pytest
import tomli
from record.term import CODE_ONLY, canvas, column, folder, grade, type_in, upload, work

from normlab.course import late
from normlab.course.final import Lateness
from normlab.errors import UserError

# The clocks there go forward on 8 March.
LATE = """
due = 2026-03-06 23:59:00
zone = "America/Los_Angeles"
percent_per_day = 10
"""


def policy(text):
    return late.parse(tomli.loads(text))


@pytest.mark.parametrize(
    ("more", "submitted", "lateness"),
    [
        ("", "2026-03-06 23:59:00", Lateness()),
        ("", "2026-03-06 23:59:01", Lateness(1, 0, 11)),
        ("", "2026-03-07 07:59:00+00:00", Lateness()),
        ("", "2026-03-07 08:00:00+00:00", Lateness(1, 0, 11)),
        ("", "2026-03-09 06:59:00+00:00", Lateness(2, 0, 22)),
        ("", "2026-03-09 07:00:00+00:00", Lateness(3, 0, 33)),
        ("", "2026-05-01 00:00:00", Lateness(56, 0, 110)),
        ("grace_minutes = 15", "2026-03-07 00:14:00", Lateness()),
        ("grace_minutes = 15", "2026-03-07 00:15:00", Lateness(1, 0, 11)),
        ("max_percent = 25", "2026-03-10 12:00:00", Lateness(4, 0, 27.5)),
        ("slip_days = 2", "2026-03-07 12:00:00", Lateness(1, 1, 0)),
        ("slip_days = 2", "2026-03-09 12:00:00", Lateness(3, 2, 11)),
        ("slip_days = 2\nslip_days_left.ada = 0", "2026-03-07 12:00:00", Lateness(1, 0, 11)),
        ("extensions.ADA = 2", "2026-03-09 12:00:00", Lateness(1, 0, 11)),
        ("extensions.bo = 2", "2026-03-07 12:00:00", Lateness(1, 0, 11)),
        ("extensions.ada = 2026-03-09 12:00:00", "2026-03-09 12:00:00", Lateness()),
        ("deduct = false", "2026-03-07 12:00:00", Lateness(1, 0, 0)),
    ],
)
def test_what_lateness_costs(more, submitted, lateness):
    assert policy(LATE + more).lateness("Ada", datetime.fromisoformat(submitted), 110) == lateness


def test_an_offset_serves_as_the_zone():
    due = policy("due = 2026-03-06T23:59:00-08:00\npercent_per_day = 5").due
    assert due == datetime(2026, 3, 7, 7, 59, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("due = 2026-03-06 23:59:00\npercent_per_day = 5", "needs the zone"),
        (LATE.replace(" 23:59:00", ""), "must be a date and time"),
        (LATE.replace("America/Los_Angeles", "Pacific Time"), "no zone called"),
        (LATE.replace("= 10", '= "10%"'), "percent_per_day must be a number"),
        (LATE.replace("percent_per_day = 10", ""), "needs percent_per_day"),
        (LATE + "penalty = 5", "no setting called 'penalty'"),
        (LATE + "slip_days = 1.5", "whole number"),
        (LATE + "extensions.ada.quill = 1", "needs the quotes"),
        (LATE + "extensions.ada = 2026-03-01 12:00:00", "ends before the work is due"),
    ],
)
def test_a_slip_in_the_policy_is_named(text, message):
    with pytest.raises(UserError, match=message):
        policy(text)


def set_policy(more=""):
    Path("course.toml").write_text(f"{CODE_ONLY}[late]{LATE}{more}")


def test_the_time_comes_from_the_download():
    set_policy()
    times = {"ada": "2026-03-06-20-00-00", "bo": "2026-03-08-09-15-00"}
    files = {
        f"HW2_{who}_attempt_{time}_{name}": text
        for who, time in times.items()
        for name, text in work().items()
    }
    folder(".", blackboard=files)
    grade("blackboard")
    assert column("total") == {"ada": "100", "bo": "80"}
    assert column("days_late") == {"ada": "", "bo": "2"}

    set_policy("[late.extensions]\nbo = 1\nboo = 1")
    printed = grade("blackboard")
    assert "0 graded now" in printed and "bo: late penalty 20 -> 10" in printed
    assert "no graded student goes by them:\n  boo" in printed


def test_canvas_gives_only_a_flag_so_the_days_are_asked_for_each_attempt():
    set_policy("slip_days = 1")
    printed = grade(canvas("first", ("ada_41", 7000, work()), ("bo_LATE_42", 7010, work())))
    assert "bo_42: It was late, and the download does not say by how much" in printed
    assert upload(100, ada=41, bo=42)[0] == {"ada": 100}
    type_in("bo_42", late_days="3")
    assert upload(100, ada=41, bo=42)[0] == {"ada": 100, "bo": 80}
    grade(canvas("second", ("bo_LATE_42", 8000, work())))
    assert upload(100, ada=41, bo=42)[0] == {"ada": 100}


@pytest.mark.parametrize("is_read_first", [True, False])
def test_days_that_were_counted_from_another_due_time_are_held(is_read_first):
    set_policy()
    grade(canvas("first", ("bo_LATE_42", 7010, work())))
    type_in("bo_42", late_days="3")
    if is_read_first:
        assert upload(100, bo=42)[0] == {"bo": 70}
    course = Path("course.toml")
    course.write_text(course.read_text().replace("03-06", "03-08"))
    assert "The due time has moved since late_days was given" in grade("first")
    assert upload(100, bo=42)[0] == {}
    type_in("bo_42", late_days="1")
    assert upload(100, bo=42)[0] == {"bo": 90}
    course.write_text(CODE_ONLY)
    grade("first")
    assert upload(100, bo=42)[0] == {"bo": 100}


def test_a_penalty_whose_days_are_held_is_not_announced_as_none():
    set_policy()
    grade(canvas("first", ("bo_LATE_42", 7010, work())))
    type_in("bo_42", late_days="3")
    grade("first")
    course = Path("course.toml")
    course.write_text(course.read_text().replace("03-06", "03-08"))
    assert "bo_42: late penalty 30 -> held" in grade("first")


def test_no_days_are_needed_where_the_course_system_deducts():
    set_policy("deduct = false")
    grade(canvas("first", ("bo_LATE_42", 7010, work())))
    assert (column("total"), column("late")) == ({"bo_42": "100"}, {"bo_42": "late"})


def test_a_download_without_times_says_so():
    set_policy()
    assert "does not say when 1 student handed in" in grade(folder(ada=work()))
    assert column("total") == {"ada": "100"}
