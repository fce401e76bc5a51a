"""Each grade reaches its own row, or is left out and listed."""

import pytest
from gradebook.records import SAVED, result, rows, write_record
from gradebook.systems import BRIGHTSPACE, CANVAS, MOODLE, canvas, listed, moodle
from gradebook.worksheets import HEADER, ON_TIME

from normlab.classroom import exports, gradebook
from normlab.course import Course
from normlab.errors import UserError


def gradescope(score, *members):
    people = [{"sid": sid, "email": email} for sid, email in members]
    return result(members[0][0], score, system="gradescope", members=people)


@pytest.fixture
def fill(tmp_path):
    def run(out, export, manual=None, column="HW2"):
        if manual:
            (out / "manual.csv").write_text(manual, encoding="utf-8")
        (tmp_path / "export.csv").write_bytes(export.encode())
        said = gradebook.fill(out, tmp_path / "export.csv", tmp_path / "upload.csv", column)
        return rows(tmp_path / "upload.csv"), said

    return run


def brightspace(name, score):
    return result(f"{name}_1", score, system="brightspace", name=name, id="9001")


def canvas_grades(table):
    return {row[1]: row[-1] for row in table[2:]}


def moodle_grades(table):
    return {row[0][-4:]: row[5] for row in table[1:]}


def test_canvas_gets_one_assignment_and_only_the_graded(graded, fill):
    table, said = fill(graded(canvas("41", 87.5), canvas("42", None), canvas("99", 50)), CANVAS)
    assert table == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW2 (311)"],
        ["    Points Possible", "", "", "", "", "100.00"],
        ["Quill, Ada", "41", "09001", "aquill", "Lab A", "87.5"],
    ]
    assert listed(said, gradebook.ATTENTION) == ["s_42: The zip is corrupt."]
    assert listed(said, exports.NO_ROW) == ["s_99"]
    assert listed(said, gradebook.NO_SUBMISSION) == ["Vale, Zoë (43)"]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_export_gives_the_same_however_it_is_saved(graded, fill, save):
    out = graded(
        canvas("41", 87.5),
        canvas("43", 0),
        moodle("Zoë Vale", "5523", 62.5),
        brightspace("Zoë Vale", 7.5),
    )
    assert fill(out, save(BRIGHTSPACE))[0][1:] == [["#9003", "#zvale", "7.5", "#"]]
    assert canvas_grades(fill(out, save(CANVAS))[0]) == {"41": "87.5", "43": "0"}
    assert moodle_grades(fill(out, save(MOODLE))[0]) == {"5523": "62.5"}


def test_manual_points_count_and_an_unmarked_student_waits(graded, fill):
    out = graded(canvas("41", 80), canvas("42", None), canvas("43", 70), depth=4)
    manual = "student,depth,adjustment,override\ns_41,3.5,-10,\ns_42,4,,60\n"
    table, said = fill(out, CANVAS.replace("100.00", "104.00"), manual)
    assert canvas_grades(table) == {"41": "73.5", "42": "64"}
    assert listed(said, gradebook.UNMARKED) == ["s_43"]


@pytest.mark.parametrize(
    ("student", "ids"),
    [
        (result("41", 9), ["41"]),
        (result("9001", 9), ["41"]),
        (result("AQuill", 9), ["41"]),
        (result("br", 9), ["42"]),
        (result("ada_quill", 9), ["41"]),
        (result("ada", 9), []),
        (result("x", 9, system="blackboard", login="aquill"), ["41"]),
        (result("x", 9, system="blackboard", login="41"), []),
        (gradescope(9, ("9001", ""), ("", "br@example.edu")), ["41", "42"]),
        (gradescope(9, ("9001", "br@example.edu")), []),
        (gradescope(9, ("41", "")), []),
        (moodle("Ada Quill", "41", 9), []),
    ],
)
def test_who_is_found_in_canvas(graded, fill, student, ids):
    table, said = fill(graded(student, canvas("43", 1)), CANVAS)
    assert canvas_grades(table) == dict.fromkeys(ids, "9") | {"43": "1"}
    assert (exports.NO_ROW in said) == (not ids)


def test_namesakes_are_not_guessed_between(graded, fill):
    export = CANVAS.replace("Reed, Bo", "Quill, Ada")
    table, _ = fill(graded(result("Ada Quill", 9), canvas("43", 1)), export)
    assert canvas_grades(table) == {"43": "1"}


def test_two_submissions_for_one_person_wait_for_a_choice(graded, fill):
    out = graded(canvas("41", 50), result("aquill", 90))
    with pytest.raises(UserError, match="nobody has a grade to upload") as error:
        fill(out, CANVAS)
    assert listed(str(error.value), gradebook.CLASH) == ["Quill, Ada (41), aquill, s_41"]
    table, _ = fill(out, CANVAS, "student,gradebook_ids\naquill,41\n")
    assert canvas_grades(table) == {"41": "90"}


def test_a_canvas_groups_other_members_are_typed_in(graded, fill):
    table, _ = fill(graded(canvas("41", 50)), CANVAS, "student,gradebook_ids\ns_41,42 zvale\n")
    assert canvas_grades(table) == {"41": "50", "42": "50", "43": "50"}


def test_an_excused_student_stays_excused(graded, fill):
    table, said = fill(graded(canvas("41", 5), canvas("42", 6)), CANVAS.replace("8.00,", "8.00,EX"))
    assert canvas_grades(table) == {"41": "5"}
    assert listed(said, gradebook.LOCKED) == ["Reed, Bo (42)"]


@pytest.mark.parametrize(
    ("export", "options", "message"),
    [
        (CANVAS, {"column": None}, r"--column: 'HW1 \(310\)', 'HW2 \(311\)'"),
        (CANVAS, {"column": "HW1"}, "out of 10, but it was graded out of 100"),
        (CANVAS.replace(",41,", ",51,"), {}, "nobody in .* matches"),
        (CANVAS, {"manual": "student,gradebook_ids\ns_41,77\n"}, "gradebook id '77'"),
        (CANVAS, {"manual": "student,adjustment\nnobody,1\n"}, "no graded student"),
        (MOODLE.replace("Maximum grade", "Scale"), {}, "on a scale"),
        (MOODLE.replace("(grade)", "(mark)"), {}, "which Moodle needs"),
        (BRIGHTSPACE, {"column": "HW1"}, "out of 10, but it was graded out of 100"),
        (BRIGHTSPACE.replace("Points Grade", "Scheme Symbol"), {}, "no assignment with points"),
        ("Student,ID,HW2 (311)\nAda,41,N/A\nBo,42,N/A\n", {}, "during anonymous marking"),
        (CANVAS.replace("100.00", "about 100"), {}, "for the most points, which is no number"),
        (CANVAS.partition("\n")[0], {}, "lists no students"),
        ("a,b\n1,2\n", {}, "no header row"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else value[:20],
)
def test_a_wrong_export_is_refused_and_nothing_is_written(graded, fill, export, options, message):
    out = graded(canvas("41", 5))
    with pytest.raises(UserError, match=message):
        fill(out, export, **options)
    assert not (out.parent / "upload.csv").exists()


@pytest.mark.parametrize("name", ["export.csv", "out/manual.csv", "out/state.db"])
def test_no_input_is_overwritten(graded, fill, tmp_path, name):
    fill(out := graded(canvas("41", 5)), CANVAS)
    with pytest.raises(UserError, match="would overwrite"):
        gradebook.fill(out, tmp_path / "export.csv", tmp_path / name, "HW2")


def test_moodle_gets_comments_in_the_one_file_where_they_erase_nothing(graded, fill):
    out = graded(moodle("Ada Quill", "5521", 87.5), moodle("Zoë Vale", "5523", 100))
    manual = 'student,adjustment,comment\nAda Quill_5521,,"=-1 <b>&\nok"\nZoë Vale_5523,5,\n'
    table, said = fill(out, MOODLE, manual)
    assert table[0] == HEADER.split("|")
    assert table[1][5:] == [
        "87.5",
        "100.00",
        "Yes",
        ON_TIME,
        "-",
        "&#61;&#45;1 &lt;b&gt;&amp;<br>ok",
    ]
    assert table[2][5:] == ["100", "100.00", "Yes", ON_TIME, "-", ""]
    assert listed(said, "Lowered to the maximum") == ["Zoë Vale (5523): 105"]
    assert not (out.parent / "upload-comments.csv").exists()


def test_moodles_file_of_comments_overwrites_no_input(graded, tmp_path):
    (export := tmp_path / "a-comments.csv").write_text(MOODLE, encoding="utf-8")
    with pytest.raises(UserError, match="would overwrite"):
        gradebook.fill(graded(moodle("Ada Quill", "5521", 5)), export, tmp_path / "a.csv", None)


def test_a_name_that_lost_its_apostrophes_is_found_in_moodle(graded, fill):
    export = MOODLE.replace("Ada Quill", "D'Arcy O'Neil")
    assert moodle_grades(fill(graded(moodle("DArcy ONeil", "5521", 9)), export)[0]) == {"5521": "9"}


def test_brightspace_is_told_to_keep_bonus_points(graded, fill):
    out = graded(brightspace("Ada Quill", 100), brightspace("Zoë Vale", 100))
    table, said = fill(out, BRIGHTSPACE, "student,adjustment\nAda Quill_1,5\n")
    assert [row[2] for row in table[1:]] == ["105", "100"]
    assert listed(said, 'Above the maximum. Tick "Can Exceed"') == ["Ada Quill (09001): 105"]


@pytest.mark.parametrize(
    ("student", "ids"),
    [
        (moodle("Team 1-2", "5523", 9), ["5521", "5522"]),
        (moodle("Team 9", "5521", 9), []),
        (moodle("Participant", "5521", 9), ["5521"]),
        (moodle("Quill Ada", "5521", 9), ["5521"]),
        (result("aq", 9), ["5521"]),
        (result("5521", 9), []),
    ],
)
def test_who_is_found_in_moodle(graded, fill, student, ids):
    table, _ = fill(graded(student, moodle("Team 2-1", "18", 1)), MOODLE)
    assert moodle_grades(table) == dict.fromkeys(ids, "9") | {"5523": "1"}


def test_a_blind_german_worksheet(graded, fill):
    export = (
        "ID;Status;Bewertung;Bestwertung;Bewertung kann geändert werden;"
        "Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in7;Abgegeben;;100,00;Ja;-\nTeilnehmer/in8;Abgegeben;3,00;100,00;Nein;-\n"
    )
    out = graded(moodle("Teilnehmerin", "7", 62.5), moodle("Teilnehmerin", "8", 1))
    table, said = fill(out, export, column=None)
    assert table[1:] == [["Teilnehmer/in7", "Abgegeben", "62.5", "100,00", "Ja", "-"]]
    assert listed(said, gradebook.LOCKED) == ["Participant (8)"]


def test_moodle_in_another_language_with_its_grade_column_named(graded, fill):
    export = "Identifiant,Nom,Statut,Note,Note maximale\nParticipant7,Ada Quill,Remis,,100\n"
    table, _ = fill(graded(moodle("Ada Quill", "7", 50)), export, column="Note")
    assert table[1] == ["Participant7", "Ada Quill", "Remis", "50", "100"]


def test_a_name_is_never_a_formula(graded, fill):
    table, _ = fill(graded(canvas("41", 5)), CANVAS.replace("Quill, Ada", "=HYPERLINK(1)"))
    assert table[2][0] == "'=HYPERLINK(1)"


def test_an_anonymous_download_is_refused_with_the_way_out(graded, fill):
    out = graded(result("anon_x7Kq2", 5, system="canvas", anonymous_id="x7Kq2"))
    with pytest.raises(UserError, match="anonymous download. Post the assignment's grades"):
        fill(out, CANVAS)
    assert not (out.parent / "upload.csv").exists()


@pytest.mark.parametrize(
    ("student", "ids"),
    [
        (canvas("41", 9, "team_42", reads_two_ways=True), ["41"]),
        (canvas("41", 9, "reedbo_42", reads_two_ways=True), []),
        (canvas("42", 9, "reedbo", reads_two_ways=True), ["42"]),
        (canvas("42", 9, "team", reads_two_ways=True), []),
        (canvas("42", 9, "team3", member_ids=["41"]), ["41", "42"]),
    ],
)
def test_a_canvas_groups_number_is_never_taken_for_a_user(graded, fill, student, ids):
    table, _ = fill(graded(student, canvas("43", 1)), CANVAS)
    assert canvas_grades(table) == dict.fromkeys(ids, "9") | {"43": "1"}


def test_an_id_that_was_saved_as_a_decimal_goes_back_whole(graded, fill):
    table, _ = fill(graded(canvas("41", 5)), CANVAS.replace(",41,", ",41.0,"))
    assert canvas_grades(table) == {"41": "5"}


def test_a_late_penalty_comes_with_a_warning_against_a_second(tmp_path, fill):
    course = Course(late_table={"due": "2026-03-01T09:00:00+00:00", "percent_per_day": 10})
    out = write_record(tmp_path / "out", [canvas("41", 80, late=True)], course)
    table, said = fill(out, CANVAS, "student,late_days\ns_41,2\n")
    assert canvas_grades(table) == {"41": "60"}
    assert listed(said, gradebook.PENALISED) == ["Quill, Ada (41): 20"]


def test_canvas_gets_no_bom_before_a_split_name(graded, fill, tmp_path):
    export = "\ufeffLastName,FirstName,ID,Section,HW2 (311)\nVale,Zoë,43,Lab B,\n"
    fill(graded(canvas("43", 5)), export)
    written = (tmp_path / "upload.csv").read_bytes().decode()
    assert written == "LastName,FirstName,ID,Section,HW2 (311)\r\nVale,Zoë,43,Lab B,5\r\n"


def test_a_long_online_text_in_moodle(graded, fill):
    essay = "word " * 100_000
    export = MOODLE.replace("Email address", "Online text").replace("aq@example.edu", essay)
    table, _ = fill(graded(moodle("Ada Quill", "5521", 5)), export)
    assert (table[1][2], moodle_grades(table)) == (essay, {"5521": "5"})


def test_brightspace_gets_what_its_import_needs(graded, fill):
    table, said = fill(
        graded(brightspace("Ada Quill", 87.5), brightspace("Bo Reed", 1)), BRIGHTSPACE
    )
    item = "HW2 Points Grade <Numeric MaxPoints:100 Weight:5>"
    assert table == [
        ["OrgDefinedId", "Username", item, "End-of-Line Indicator"],
        ["#09001", "#aquill", "87.5", "#"],
    ]
    assert listed(said, exports.NO_ROW) == ["Bo Reed_1"]


@pytest.mark.parametrize(
    ("student", "manual", "ids"),
    [
        (brightspace("breed2 Bo Reed", 9), None, ["#9004"]),
        (brightspace("breed2 - Reed, Bo", 9), None, ["#9004"]),
        (brightspace("aquill Bo Reed", 9), None, []),
        (brightspace("Bo Reed", 9), "student,gradebook_ids\nBo Reed_1,#9002\n", ["#9002"]),
        (result("aquill", 9), None, ["#09001"]),
        (canvas("9001", 9), None, []),
    ],
)
def test_who_is_found_in_brightspace(graded, fill, student, manual, ids):
    table, _ = fill(graded(student, brightspace("Zoë Vale", 1)), BRIGHTSPACE, manual)
    assert {row[0]: row[2] for row in table[1:]} == dict.fromkeys(ids, "9") | {"#9003": "1"}


@pytest.mark.parametrize(
    ("export", "before", "students"),
    [
        (CANVAS, "9.50,", [canvas("41", 80), canvas("43", 1)]),
        (BRIGHTSPACE, "9.5,", [brightspace("Ada Quill", 80), brightspace("Zoë Vale", 1)]),
        (MOODLE, '1-2",', [moodle("Ada Quill", "5521", 80), moodle("Zoë Vale", "5523", 1)]),
    ],
    ids=["canvas", "brightspace", "moodle"],
)
def test_only_a_grade_that_normlab_wrote_is_replaced(graded, fill, export, before, students):
    out = graded(*students)
    fill(out, export)
    manual = f"student,adjustment\n{students[0].student},-5\n"
    table, said = fill(out, export.replace(before, f"{before}80.00", 1), manual)
    assert "75" in table[-2] and gradebook.BY_HAND not in said
    table, said = fill(out, export.replace(before, f"{before}99.00", 1))
    assert "75" not in table[-2]
    assert listed(said, gradebook.BY_HAND)[0].endswith(": 99.00 there, 75 here")
