"""Three assignments that share their students and three slip days."""

import shutil
from pathlib import Path

import pytest
from record.term import CODE_ONLY, canvas, column, folder, normlab, save, table, typed, work

from normlab import course
from normlab.classroom import publish
from normlab.errors import UserError
from normlab.record.store import database

TERM = 'slip_days = 3\nassignments = ["hw1/graded", "hw2/graded", "hw3/graded"]\n'
LATE = '[late]\ndue = 2026-03-06 23:59:00\nzone = "UTC"\npercent_per_day = 10\n'
HELD = ""


@pytest.fixture(autouse=True)
def _three_assignments():
    Path("course.toml").unlink()
    Path("term.toml").write_text(TERM)
    for n in 1, 2, 3:
        Path(f"hw{n}").mkdir()
        set_course(n)


def set_course(n, more=""):
    Path(f"hw{n}/course.toml").write_text(f'term = "../term.toml"\n{CODE_ONLY}{LATE}{more}')


def grade(n):
    options = "--out", f"hw{n}/graded", "--course", f"hw{n}/course.toml"
    return normlab("grade", f"hw{n}/class", *options)


def blackboard(n, score=100, **days):
    files = {
        f"HW{n}_{who}_attempt_2026-03-{6 + late:02}-12-00-00_{name}": text
        for who, late in days.items()
        for name, text in work(score).items()
    }
    folder(f"hw{n}", **{"class": files})
    return grade(n)


def type_in(n, student, **cells):
    path = Path(f"hw{n}/graded/manual.csv")
    save(typed(table(path), student, **cells), path)


def with_days(n, days):
    """Grade the download, and type how late each student was."""
    grade(n)
    for student, late in days.items():
        type_in(n, student, late_days=str(late))
    return grade(n)


def folders(n, days):
    folder(f"hw{n}/class", **dict.fromkeys(days, work()))
    return with_days(n, days)


def on_canvas(n, days):
    canvas(f"hw{n}/class", *((id, 7000 + 100 * n + 5 * i, work()) for i, id in enumerate(days)))
    return with_days(n, days)


def on_moodle(n, days):
    folder(f"hw{n}/class", **{f"{id}_assignsubmission_file": work() for id in days})
    return with_days(n, days)


def on_gradescope(n, days):
    index = ""
    for number, (team, late) in enumerate(days.items(), 100 * n):
        folder(f"hw{n}/class", **{f"submission_{number}": work()})
        people = "".join(f"  - :name: {who}\n    :sid: {who}\n" for who in team.split("+"))
        index += f"submission_{number}:\n  :submitters:\n{people}"
        index += f"  :created_at: 2026-03-{6 + late:02} 12:00:00.000000000 Z\n"
    Path(f"hw{n}/class/submission_metadata.yml").write_text(index)
    return grade(n)


def totals(n):
    return column("total", f"hw{n}/graded/grades.csv")


def term():
    printed = normlab("term", "term.toml", "--out", "term.csv")
    return {row.pop("student"): list(row.values()) for row in table("term.csv")}, printed


def upload(n, **ids):
    people = "".join(f"{name},{id},,{name},A,\n" for name, id in ids.items())
    Path("export.csv").write_text(f"Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\n{people}")
    return normlab("gradebook", f"hw{n}/graded", "export.csv", "--out", f"upload{n}.csv")


def state_who(lines):
    Path("term.toml").write_text(f"{TERM}[students]\n{lines}")


def test_three_assignments_and_a_change_of_mind_after_an_upload():
    blackboard(1, ada=2, bo=0, cy=0)
    assert term()[0]["ada"] == ["100", "", "", "1"]
    blackboard(2, ada=2, bo=1, cy=0)
    blackboard(3, score=70, ada=2, bo=1)
    rows, printed = term()
    assert rows == {
        "ada": ["100", "90", "50", "0"],
        "bo": ["100", "100", "70", "1"],
        "cy": ["100", "100", "", "3"],
    }
    assert "ada: 50/100 in hw3/graded\n  cy: nothing in hw3/graded" in printed
    upload(2, ada=41, bo=42, cy=43)

    set_course(1, "[late.extensions]\nada = 2")
    printed = grade(1)
    assert "ada: total 90 (1 slip day, penalty 10) -> total 100 (2 slip days, penalty 0)" in printed
    assert "Uploaded as 90" in printed and "in hw3/graded:\n  ada: total 50" in printed
    assert (totals(2)["ada"], totals(3)["ada"]) == ("100", "60")
    assert "slip days recounted" in normlab("history", "hw2/graded", "ada")
    for printed in term()[1], grade(2), upload(2, ada=41, bo=42, cy=43):
        assert "ada: uploaded as 90, now 100" in printed
    assert "uploaded as" not in term()[1]


def test_typed_days_a_resubmission_and_a_drop_reach_the_later_assignment():
    blackboard(1, ada=0, bo=0)
    blackboard(2, ada=3, bo=3)
    type_in(1, "ada", late_days="1")
    assert "Total: 90/100" in normlab("history", "hw2/graded", "ada")
    assert "bo: total 100 (3 slip days, penalty 0) -> total 80" in blackboard(1, ada=0, bo=2)
    assert "-> total 100" in normlab("drop", "hw1/graded", "bo")
    assert totals(2) == {"ada": "90", "bo": "100"}


def test_undecided_lateness_holds_only_the_grades_that_depend_on_it():
    canvas("hw1/class", ("ada_LATE_41", 7000, work()), ("bo_LATE_42", 7010, work()))
    grade(1)
    assert "lateness of ada_41 in hw1/graded is undecided" in on_canvas(
        2, {"ada_41": 1, "bo_42": 0}
    )
    assert totals(2) == {"ada_41": HELD, "bo_42": "100"}
    assert term()[0]["bo_42"][-1] == HELD
    type_in(1, "ada_41", late_days="3")
    assert term()[0]["ada_41"] == ["100", "90", "", "0"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda: shutil.move("hw1/graded", "elsewhere"),
        lambda: Path("hw1/graded/state.db").write_text("damaged"),
        lambda: set_course(1, "[late.extensions]\nada = 2"),
        lambda: type_in(1, "ada", late_days="soon"),
        lambda: Path("term.toml").unlink(),
    ],
)
def test_an_assignment_that_cannot_be_counted_holds_the_late(spoil):
    blackboard(1, ada=2, bo=0)
    blackboard(2, ada=2, bo=0)
    spoil()
    assert "slip days that were left are not known" in upload(2, ada=41, bo=42)
    assert totals(2) == {"ada": HELD, "bo": "100"}


def test_only_an_assignment_that_is_still_to_come_uses_no_days():
    blackboard(1, ada=1)
    assert "Not counted" not in term()[1]
    blackboard(2, ada=1)
    Path("hw2/graded/state.db").write_text("damaged")
    rows, printed = term()
    assert rows == {"ada": ["100", "", "", HELD]} and "Not counted:\n  hw2/graded" in printed


def test_a_folder_that_is_in_use_is_recounted_and_writes_its_files_later():
    blackboard(1, ada=2)
    blackboard(2, ada=2)
    with database.lock(Path("hw2/graded"), "files", wait=0):
        assert "-> total 80" in blackboard(1, ada=3)
    publish.refresh(Path("hw2/graded"))
    assert totals(2) == {"ada": "80"}


def test_a_count_in_the_course_file_settles_it_and_carries_on():
    set_course(2, "[late.slip_days_left]\nada = 2")
    blackboard(2, ada=1, bo=1)
    blackboard(3, ada=2)
    assert (totals(2), totals(3)) == ({"ada": "100", "bo": HELD}, {"ada": "90"})


def test_an_assignment_from_before_the_term_counts_the_days_that_it_gave():
    Path("hw1/course.toml").write_text(f"{CODE_ONLY}{LATE}slip_days = 1")
    blackboard(1, ada=2)
    assert term()[0] == {"ada": ["90", "", "", "2"]}


def test_gradescopes_teams_change():
    on_gradescope(1, {"ada+bo": 2, "cy": 0})
    on_gradescope(2, {"ada+cy": 2, "bo": 1})
    assert term()[0] == {
        "ada": ["100", "90", "", "0"],
        "bo": ["100", "100", "", "0"],
        "cy": ["100", "90", "", "2"],
    }


def test_someone_in_two_submissions_needs_attention():
    on_gradescope(1, {"ada+bo": 2, "ada": 0})
    on_gradescope(2, {"ada": 2})
    assert totals(2) == {"ada": HELD}
    normlab("drop", "hw1/graded", "ada")
    assert totals(2) == {"ada": "90"}


@pytest.mark.parametrize("team", ["team3_41", "transformers_41"])
def test_a_canvas_group_needs_its_members_and_a_new_name_nothing(team):
    on_canvas(1, {team: 3, "stonecy_43": 2})
    on_canvas(2, {"quillada_41": 1, "reedbo_42": 1, "lakecy_43": 2})
    assert totals(2) == {"quillada_41": "90", "reedbo_42": HELD, "lakecy_43": "90"}
    type_in(1, team, gradebook_ids="42")
    assert term()[0]["reedbo_42"] == ["100", "90", "", "0"]


def test_moodles_people_go_by_name_and_a_new_name_is_asked_about():
    on_moodle(1, {"Ada Quill_11": 3, "Bo Reed_12": 2})
    printed = on_moodle(2, {"Ada Lake_21": 1, "Bo Reed_22": 2, "Cy Stone_23": 3})
    assert "Ada Lake_21 and Ada Quill_11 may be one person" in printed
    assert totals(2) == {"Ada Lake_21": HELD, "Bo Reed_22": "90", "Cy Stone_23": "100"}
    state_who('ada = ["Ada Quill_11", "Ada Lake_21"]')
    assert term()[0]["ada"] == ["100", "90", "", "0"]
    state_who('quill = ["Ada Quill_11"]\nlake = ["Ada Lake_21", "Ada Lake_99"]')
    rows, printed = term()
    assert rows["lake"] == ["", "100", "", "2"] and "has them:\n  Ada Lake_99" in printed


def test_moodles_worksheet_tells_namesakes_apart_and_lists_teams():
    def worksheet(n, group=""):
        header = "Identifier,Full name,Email address,Group,Grade,Last modified (grade)\n"
        rows = [f"Participant {n}{i},Ada Quill,{i}@x.edu,{group},,-\n" for i in (1, 2)]
        Path("sheet.csv").write_text(header + "".join(rows))
        normlab("gradebook", f"hw{n}/graded", "sheet.csv", "--out", f"upload{n}.csv")

    on_moodle(1, {"Ada Quill_11": 3, "Ada Quill_12": 0})
    on_moodle(2, {"Ada Quill_21": 1, "Ada Quill_22": 0})
    assert totals(2) == {"Ada Quill_21": HELD, "Ada Quill_22": "100"}
    worksheet(1)
    worksheet(2)
    assert totals(2)["Ada Quill_21"] == "90"
    on_moodle(3, {"Team 1_7": 2})
    assert totals(3) == {"Team 1_7": HELD}
    type_in(3, "Team 1_7", gradebook_ids="31")
    worksheet(3, "Team 1")
    assert [row[2:] for row in term()[0].values()] == [["80", "0"], ["80", "3"]]


def test_another_course_system_is_asked_about():
    blackboard(1, aq7=3)
    folders(2, {"ada": 1})
    assert totals(2) == {"ada": HELD}
    state_who('aq7 = ["hw2/graded/ada"]')
    assert term()[0] == {"aq7": ["100", "90", "", "0"]}


def test_ids_stay_text_and_no_other_file_is_overwritten():
    folders(1, {"=1+1": 0, "3-4": 0})
    assert list(term()[0]) == ["'3-4", "'=1+1"]
    with pytest.raises(UserError, match="would overwrite"):
        normlab("term", "term.toml", "--out", "hw1/graded/manual.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TERM.replace("hw1", "hw0"), "not among the assignments"),
        (TERM.replace("hw2", "./hw1"), "twice"),
        (TERM.replace("3\n", '"3"\n'), "without quotes"),
        (TERM.replace("slip_days", "slipdays"), "slipdays"),
        ("slip_days = 3", "give assignments"),
        (TERM + "[students]\nada.quill = []", "as a heading"),
        (TERM.replace("3\n", "2\n"), "different slip_days"),
    ],
)
def test_a_slip_in_the_term_file_stops_grading_before_any_write(text, message):
    Path("term.toml").write_text(text)
    set_course(1, "slip_days = 3")
    with pytest.raises(UserError, match=message):
        blackboard(1, ada=0)
    assert not Path("hw1/graded").exists()


@pytest.mark.parametrize("key", ["ada", "42", "bo"])
def test_an_extension_goes_by_any_id_of_any_member(key):
    set_course(1, f"[late.extensions]\n{key} = 4\nnobody = 1")
    on_canvas(1, {"team1_41": 5})
    type_in(1, "team1_41", gradebook_ids="42")
    assert "goes by them: 1\n  nobody" in upload(1, ada=41, bo=42)
    assert term()[0]["42"] == ["100", "", "", "2"]
    type_in(1, "team1_41", gradebook_ids="43")
    grade(1)
    assert totals(1) == {"team1_41": "100" if key == "ada" else "80"}


def test_an_uploaded_grade_that_loses_its_submission_is_named():
    on_canvas(1, {"team1_41": 0, "cy_43": 0})
    type_in(1, "team1_41", gradebook_ids="bo")
    upload(1, ada=41, bo=42, cy=43)
    type_in(1, "team1_41", gradebook_ids="cy")
    for printed in term()[1], grade(1), upload(1, ada=41, bo=42, cy=43):
        assert "bo (42): uploaded as 100, now none: clear it" in printed
    assert "clear it" not in term()[1]
    printed = normlab("drop", "hw1/graded", "team1_41")
    assert "ada (41): uploaded as 100, now none" in printed and "cy (43)" not in printed


def test_grade_reports_only_the_penalties_that_it_changed():
    on_canvas(1, {"ada_41": 0, "bo_42": 0})
    for student in "ada_41", "bo_42":
        type_in(1, student, late_days="5")
    upload(1, ada=41, bo=42)
    set_course(1, "[late.extensions]\nbo = 2")
    printed = grade(1)
    assert "bo_42: late penalty 20 -> 0. Uploaded as 80: upload it again" in printed
    assert "ada_41" not in printed


def test_a_worksheet_gives_each_net_change_once():
    on_moodle(1, {"Ada Quill_11": 3})
    folder("hw2/class", **{"Ada Lake_21_assignsubmission_file": work()})
    grade(2)
    header = "Identifier,Full name,Email address,Grade,Last modified (submission)"
    for n, name in (1, "Ada Quill"), (2, "Ada Lake"):
        row = f'Participant {n}1,{name},a@x.edu,,"Sunday, 8 March 2026, 12:00 PM",-'
        Path("sheet.csv").write_text(f"{header},Last modified (grade)\n{row}\n")
        printed = normlab("gradebook", f"hw{n}/graded", "sheet.csv", "--out", f"upload{n}.csv")
    assert printed.count("->") == 1
    assert "Ada Lake_21: total 100 (0 slip days, penalty 0) -> total 80" in printed


def test_an_uploaded_grade_that_is_now_held_asks_for_the_hold_to_be_settled():
    blackboard(1, ada=0)
    blackboard(2, ada=2)
    upload(2, ada=41)
    shutil.move("hw1/graded", "elsewhere")
    printed = term()[1]
    assert "-> held. Uploaded as 100: settle the hold, then upload it again" in printed
    assert "uploaded as 100, now held: settle the hold first" in printed


def test_a_release_carries_nothing_of_the_term():
    assert "term" not in course.load(Path("hw1/course.toml")).released().dumps()
