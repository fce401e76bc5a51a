"""A mark is never lost, and never counts for something that it was not given for."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from marking.markers import Marker
from record.term import (
    CODE_ONLY,
    CORRUPT,
    COURSE,
    MANUAL,
    OUT,
    QUESTION,
    canvas,
    column,
    contents,
    fake_grade,
    folder,
    grade,
    normlab,
    save,
    table,
    type_in,
    typed,
    upload,
    work,
)

from normlab.classroom import jobs, publish
from normlab.errors import UserError
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record import identical, manual, marks, rubric, totals
from normlab.record.marks import Conflict
from normlab.record.opening import opened
from normlab.record.store.marks import MarkValue


def give(student, field, value, who="tam"):
    with opened(OUT) as record:
        marks.give(record, student, field, value, who, marks.slots(record, student)[field].version)


@pytest.fixture
def marked():
    """Gives manual.csv as it was before any mark, and before an edit to each row."""
    grade(folder(ada=work(100), bo=work(70, "Too small to matter.")))
    blank = table(MANUAL)
    save([row | {"adjustment": "1"} for row in blank])
    grade()
    type_in("ada", hidden_bias="7.5", adjustment="-10", comment="Two days late")
    type_in("bo", hidden_bias="2", adjustment="")
    assert "ada: adjustment 1 -> -10" in grade()
    return blank


@pytest.fixture
def record(marked):
    with opened(OUT) as connection:
        yield connection


TOTALS = {"ada": "97.5", "bo": "72"}


@pytest.mark.parametrize("again", [work(), {"submission.zip": "still not a zip"}])
@pytest.mark.parametrize(("answer", "total"), [("60", 60), ("75", 75)])
def test_an_override_belongs_to_its_attempt(again, answer, total):
    Path("course.toml").write_text(CODE_ONLY)
    grade(folder(ada=CORRUPT, bo=work()))
    type_in("ada", override="60")
    before = table(MANUAL)
    assert "ada: The submission has changed since override was given" in grade(folder(ada=again))
    assert column("override", MANUAL)["ada"] == "60 (held)"
    save(before)
    grades, printed = upload(100, ada=1, bo=2)
    assert grades == {"bo": 100} and "since override was given" in printed
    type_in("ada", override=answer)
    assert upload(100, ada=1, bo=2)[0] == {"ada": total, "bo": 100}


def test_the_browser_shows_the_checks_once_an_override_settles_a_doubt():
    grade(folder(ada=work(70)))
    grade(folder(ada={"layers.py": work(70)["layers.py"]}))
    give("ada", "override", MarkValue(30))
    keys = Keys()
    report = Marker(create_app(OUT, keys), keys, "Kim").open("/students/ada/report")
    assert 'id="part-batchnorm_forward"' in report.html


def test_a_held_override_may_be_cleared():
    Path("course.toml").write_text(CODE_ONLY)
    grade(folder(ada=CORRUPT))
    MANUAL.write_text("student,override\nada,60\n")
    grade(folder(ada=work(90)))
    MANUAL.write_text("student,override\nada,60\n")  # the same file, saved again
    assert upload(100, ada=1)[0] == {}
    type_in("ada", override="")
    assert upload(100, ada=1)[0] == {"ada": 90}


def test_a_script_that_writes_the_file_afresh_confirms_no_held_mark():
    Path("course.toml").write_text(CODE_ONLY)
    grade(folder(ada=CORRUPT, bo=work()))
    MANUAL.write_text("student,override\nada,60\n")
    grade(folder(ada=work(90)))
    MANUAL.write_text("student,override\nada,60\nbo,95\n")
    grades, printed = upload(100, ada=1, bo=2)
    assert grades == {"bo": 95} and "These stay held" in printed
    type_in("ada", override="60")
    assert upload(100, ada=1, bo=2)[0] == {"ada": 60, "bo": 95}


def test_a_script_does_not_bring_back_an_override_for_an_earlier_attempt():
    Path("course.toml").write_text(CODE_ONLY)
    grade(folder(ada=CORRUPT, bo=work()))
    MANUAL.write_text("student,override\nada,60\n")
    grade(folder(ada=work(90)))
    give("ada", "override", MarkValue())
    assert upload(100, ada=1, bo=2)[0] == {"ada": 90, "bo": 100}
    MANUAL.write_text("student,override\nada,60\nbo,95\n")
    assert upload(100, ada=1, bo=2)[0] == {"bo": 95}
    assert column("override", MANUAL)["ada"] == "60 (held)"


def test_the_summary_says_who_has_answers_to_mark_or_lost_one(marked):
    without_answer = {name: text for name, text in work().items() if name.endswith(".py")}
    printed = grade(folder(ada=without_answer, cy=work()))
    assert f"ada: The answer to {QUESTION} was marked, and the latest attempt has none" in printed
    assert "No total yet for 1 student with answers to mark" in printed


def test_a_mark_belongs_to_its_answer(marked):
    printed = grade(folder(ada=work(90), bo=work(70, "Second thoughts.")))
    assert f"bo: The answer to {QUESTION} has changed since it was marked" in printed
    assert column("total") == {"ada": "87.5", "bo": ""}
    type_in("bo", hidden_bias="2")
    assert upload(110, ada=1, bo=2)[0] == {"ada": 87.5, "bo": 72}


def test_a_mark_typed_for_an_answer_that_has_since_changed_is_held():
    grade(folder(ada=work()))
    still_open = table(MANUAL)
    grade(folder(ada=work(answer="Second thoughts.")))
    save(typed(still_open, "ada", hidden_bias="9"))
    assert upload(110, ada=1)[0] == {}
    assert column(QUESTION, MANUAL) == {"ada": "9 (held)"}


def test_a_mark_out_of_other_points_is_held(marked):
    Path("course.toml").write_text(COURSE.replace("bias = 10", "bias = 5"))
    assert f"ada: {QUESTION} was given out of 10, and is now out of 5" in grade()
    type_in("ada", hidden_bias="7.5")
    with pytest.raises(UserError, match="number from 0 to 5"):
        grade()
    type_in("ada", hidden_bias="3.75")
    assert upload(105, ada=1, bo=2)[0] == {"ada": 93.75}


@pytest.mark.parametrize("loss", ["file", "all content", "column", "row", "old copy"])
def test_no_mark_is_lost_with_manual_csv(marked, loss):
    rows = table(MANUAL)
    if loss == "file":
        MANUAL.unlink()
    elif loss == "all content":
        MANUAL.write_text("")
    elif loss == "column":
        save([{name: row[name] for name in row if name != "adjustment"} for row in rows])
    else:
        save(rows[1:] if loss == "row" else marked)
    printed = grade()
    assert column("total") == TOTALS
    assert sorted(table(MANUAL), key=lambda row: row["student"]) == rows
    assert ("These newer marks stand:\n  ada: hidden_bias is 7.5" in printed) == (
        loss == "old copy"
    )


def test_a_file_that_stays_open_can_be_saved_again_and_again(marked):
    still_open = table(MANUAL)
    for points, total in ("3", "73"), ("4", "74"):
        save(typed(still_open, "bo", hidden_bias=points))
        grade()
        assert column("total")["bo"] == total
    save(typed(still_open, "bo", hidden_bias="3"))  # or is this the first save, put back?
    assert "bo: hidden_bias is 4, but manual.csv was saved with 3" in grade()
    assert column("total")["bo"] == ""


@pytest.mark.parametrize("is_locked", [False, True])
@pytest.mark.parametrize(("answer", "total"), [("", 97.5), ("60", 57.5)])
def test_an_edit_that_is_undone_in_the_same_window_is_held(
    marked, monkeypatch, is_locked, answer, total
):
    def locked(*arguments):
        raise PermissionError

    still_open, as_written = table(MANUAL), MANUAL.read_bytes()
    with monkeypatch.context() as patch:
        if is_locked:
            patch.setattr(manual, "write_atomic", locked)
        save(typed(still_open, "ada", override="60"))
        publish.refresh(OUT)
        for _ in range(2):
            MANUAL.write_bytes(as_written)
            assert upload(110, ada=1, bo=2)[0] == {"bo": 72}
    grade()
    assert column("override", MANUAL)["ada"] == "60 (held)"
    type_in("ada", override=answer)
    assert upload(110, ada=1)[0] == {"ada": total}
    MANUAL.write_bytes(as_written)
    assert upload(110, ada=1)[0] == {"ada": total}


def test_two_markers_with_a_copy_each_overwrite_nothing():
    grade(folder(ada=work(), bo=work(), cy=work()))
    copy = table(MANUAL)
    save(typed(typed(copy, "ada", hidden_bias="5"), "bo", hidden_bias="6"))
    grade()
    save(typed(typed(copy, "ada", hidden_bias="3"), "cy", hidden_bias="7"))
    grade()
    assert column(QUESTION, MANUAL) == {"ada": "3 (held)", "bo": "6 (held)", "cy": "7"}


def test_a_sheet_from_a_copy_of_the_folder_reverts_nothing(marked):
    laptop = shutil.copytree(OUT, Path("laptop"))
    save(typed(table(MANUAL), "bo", override="71"), laptop / "manual.csv")
    publish.refresh(laptop)
    give("bo", QUESTION, MarkValue(5))
    shutil.copy(laptop / "manual.csv", MANUAL)
    grades, printed = upload(110, ada=1, bo=2)
    assert (
        grades == {"ada": 97.5} and "hidden_bias is 5, but manual.csv was saved with 2" in printed
    )
    assert column(QUESTION, MANUAL)["bo"] == "5 (held)"
    type_in("bo", hidden_bias="5")
    for _ in range(2):
        assert upload(110, bo=2)[0] == {"bo": 76}
        shutil.copy(laptop / "manual.csv", MANUAL)


def test_a_mark_from_a_copy_of_the_folder_is_for_the_work_that_the_copy_had():
    grade(folder(ada=work(), bo=work()))
    laptop = shutil.copytree(OUT, Path("laptop"))
    save([row | {QUESTION: "9"} for row in table(MANUAL)], laptop / "manual.csv")
    publish.refresh(laptop)
    grade(folder(bo=work(answer="Second thoughts.")))
    shutil.copy(laptop / "manual.csv", MANUAL)
    assert upload(110, ada=1, bo=2)[0] == {"ada": 109}


def test_a_mark_typed_before_its_question_changed_in_worth_is_held():
    grade(folder(ada=work()))
    type_in("ada", hidden_bias="8")
    Path("course.toml").write_text(COURSE.replace("bias = 10", "bias = 20"))
    assert "was given out of 10, and is now out of 20" in grade()


def test_an_answer_outlasts_a_resubmission_of_the_code_alone():
    code = {name: text for name, text in work().items() if name.endswith(".py")}
    grade(canvas("first", ("ada_41", 7000, work(50)), ("bo_42", 7010, code)))
    with opened(OUT) as record:
        blanks = identical.group(record, QUESTION, "")
        identical.give_group(record, QUESTION, "", MarkValue(0), "tam", blanks.version)
    for first in 8000, 9000:
        grade(canvas("again", ("ada_41", first, code)))
        grade("again", "--seed", first)  # which reads the same files again
        assert upload(110, ada=41, bo=42)[0] == {"bo": 100}
        with opened(OUT) as record:
            notice, answer = record.answer("ada_41", QUESTION).blocks
        assert "from an earlier one" in notice.text and answer.text == "The mean takes it away."
    type_in("ada_41", hidden_bias="9")
    assert upload(110, ada=41)[0] == {"ada": 109}


def test_typing_over_a_newer_mark_holds_the_student(marked):
    old = table(MANUAL)
    give("bo", QUESTION, MarkValue(5))
    save(typed(old, "bo", hidden_bias="3", adjustment="1"))
    assert "old copy of manual.csv, after tam had made it 5" in grade()
    assert column("total") == TOTALS | {"bo": ""}
    type_in("bo", hidden_bias="5")
    assert upload(110, bo=2)[0] == {"bo": 76}


def test_an_emptied_cell_is_printed_and_its_history_can_be_read(marked):
    type_in("ada", adjustment="")
    grades, printed = upload(110, ada=1)
    assert grades == {"ada": 107.5} and "ada: adjustment -10 -> blank" in printed
    story = normlab("history", OUT, "ada")
    events = ["attempt 1: the code earns 100", "adjustment = -10, by", "adjustment = blank, by"]
    assert sorted(events, key=story.index) == events and "Total: 107.5/110" in story
    with pytest.raises(UserError, match="The nearest is 'ada'"):
        normlab("history", OUT, "adda")


def test_a_slip_in_manual_csv_stops_grading_before_any_write(marked):
    type_in("ada", adjustment="-5")
    type_in("bo", hidden_bias="11")
    before = contents()
    with pytest.raises(UserError, match="row 3: hidden_bias is '11' for bo"):
        grade(folder(ada=work(50)))
    assert contents() == before


@pytest.mark.parametrize(
    "command", [grade, lambda: upload(110, ada=1), lambda: publish.refresh(OUT)]
)
def test_every_report_shows_the_final_grade(command):
    grade(folder(ada=work()), "--html")
    type_in("ada", hidden_bias="7.5", adjustment="-10", comment="Two days late")
    command()
    for name in "report.ipynb", "report.html":
        report = (OUT / "students/ada" / name).read_text()
        assert "97.5" in report and "110" in report and "Two days late" in report
    assert column("total") == {"ada": "97.5"}


def test_of_markers_who_saw_the_same_mark_only_one_changes_it(record):
    seen = marks.slots(record, "bo")[QUESTION].version

    def mark(points):
        with opened(OUT) as own:
            try:
                marks.give(own, "bo", QUESTION, MarkValue(points), f"marker {points}", seen)
            except Conflict as conflict:
                return str(conflict)

    with ThreadPoolExecutor(6) as threads:
        outcomes = list(threads.map(mark, range(6)))
    winner = outcomes.index(None)
    assert outcomes.count(f"marker {winner} has changed this meanwhile.") == 5
    assert totals.final_grade(record, "bo").total == 70 + winner


def test_a_mark_for_an_answer_that_was_replaced_on_screen_is_refused(record):
    seen = marks.slots(record, "bo")[QUESTION].version
    grade(folder(bo=work(70, "Second thoughts.")))
    with pytest.raises(Conflict, match="A new submission"):
        marks.give(record, "bo", QUESTION, MarkValue(5), "tam", seen)


def test_marks_can_be_given_and_typed_while_grading_runs(marked, monkeypatch):
    def meanwhile(service, job):
        if job.student == "dee":
            give("bo", QUESTION, MarkValue(5))
            type_in("ada", adjustment="-20")
            assert publish.refresh(OUT) == []
            with pytest.raises(UserError, match="another normlab command is using graded"):
                grade()
        return fake_grade(service, job)

    monkeypatch.setattr(jobs.Service, "grade", meanwhile)
    grade(folder(cy=work(), dee=work()))
    assert column("total") == {"ada": "87.5", "bo": "75", "cy": "", "dee": ""}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (QUESTION, MarkValue(10.5)),
        (QUESTION, MarkValue(float("nan"))),
        (QUESTION, MarkValue(items=(99,))),
        ("override", MarkValue(-1)),
        ("late_days", MarkValue(1)),
        ("comment", MarkValue(1)),
        ("comment", MarkValue(text="x" * 10_001)),
        ("bonus", MarkValue(1)),
    ],
)
def test_a_value_that_a_field_cannot_hold_is_refused(record, field, value):
    with pytest.raises(UserError) as refusal:
        marks.give(record, "bo", field, value, "tam", "no version")
    assert "new submission" not in str(refusal.value)


def test_a_changed_rubric_item_reaches_everyone_who_has_it(record):
    def listed():
        return [row.total for row in totals.listing(record)]

    rubric.seed(record, QUESTION, [(6, "Names the mean"), (4, "Names beta")])
    rubric.seed(record, QUESTION, [(1, "Too late")])
    mean, beta = rubric.items(record, QUESTION)
    slip = rubric.add(record, QUESTION, -8, "Says that it vanishes", "tam")
    give("ada", QUESTION, MarkValue(items=(mean.id,)))
    give("bo", QUESTION, MarkValue(items=(mean.id, slip.id)))
    assert listed() == [96, 70]
    assert totals.final_grade(record, "ada").questions[0].missed == ((4, "Names beta"),)

    rubric.change(record, mean.id, 9, "Names the mean", "uma", mean.version)
    assert listed() == [99, 71]
    with pytest.raises(Conflict, match="uma has changed"):
        rubric.change(record, mean.id, 1, "Names the mean", "tam", mean.version)
    assert publish.refresh(OUT) == []
    assert column(QUESTION, MANUAL) == column(QUESTION) == {"ada": "9", "bo": "1"}

    rubric.remove(record, mean.id, "tam", rubric.items(record, QUESTION)[0].version)
    assert [row.unmarked for row in totals.listing(record)] == [[QUESTION], []]
    give("ada", QUESTION, MarkValue(items=(beta.id,)))
    Path("course.toml").write_text(COURSE.replace("bias = 10", "bias = 20"))
    grade()
    assert column(QUESTION) == {"ada": "8", "bo": "0"}


def test_identical_answers_are_marked_once():
    grade(folder(ada=work(), bo=work(70), cy=work(answer=""), dee=CORRUPT))
    with opened(OUT) as record:
        groups = {tuple(group.students): group for group in identical.groups(record, QUESTION)}
        assert set(groups) == {("ada", "bo"), ("cy",), ("dee",)}
        pair = groups["ada", "bo"]
        identical.give_group(record, QUESTION, pair.digest, MarkValue(8), "tam", pair.version)
        with pytest.raises(Conflict, match="tam has changed this meanwhile"):
            identical.give_group(record, QUESTION, pair.digest, MarkValue(1), "uma", pair.version)
        assert [g.students for g in identical.groups(record, QUESTION) if g.marked] == [
            pair.students
        ]
    grade(folder(eve=work(50), fay=work(50)))
    assert column(QUESTION) == dict.fromkeys(["ada", "bo", "eve", "fay"], "8") | {
        "cy": "",
        "dee": "",
    }
    type_in("bo", hidden_bias="0")
    grade(folder(gus=work(50)))
    assert [column(QUESTION)[student] for student in ("ada", "bo", "gus")] == ["8", "0", ""]
