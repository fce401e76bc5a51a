"""One person is one student, from one download to the next."""

import itertools

import pytest
from intake.samples import layers, scan, write_zip, zipped

from normlab.classroom.other_assignment import check_names
from normlab.errors import UserError
from normlab.systems.identity import Identity

A, B = layers("a"), layers("b")


@pytest.fixture
def term(tmp_path):
    """Scans one download after another, remembering everyone as a class record does."""
    known, count = {}, itertools.count()

    def download(*names, same_assignment=False):
        files = {}
        for name in names:
            files |= name if isinstance(name, dict) else {name: A}
        entries = scan(write_zip(tmp_path / str(next(count)), files), known)
        if not same_assignment:
            check_names(entries, known)
        known.update({entry.student: entry.identity for entry in entries})
        return {entry.student: entry for entry in entries}

    download.known = known
    return download


def gradescope(number, *members, time="2026-03-01 09:15:00.000000000 Z", assignment=7):
    people = "".join(f"  - :email: {email}\n    :sid: '{sid}'\n" for email, sid in members)
    index = f"submission_{number}:\n  :submitters:\n{people}  :created_at: {time}\n"
    files = {"submission_metadata.yml": index, f"submission_{number}/layers.py": A}
    return {f"assignment_{assignment}_export/{name}": text for name, text in files.items()}


def blackboard(day, title="HW2"):
    return f"{title}_ada_attempt_2026-03-0{day}-09-15-00_layers.py"


def brightspace(day, name="Ada Quill", assignment=880):
    return f"4101-{assignment} - {name} - Mar {day}, 2026 915 AM/layers.py"


def moodle(name, id):
    return f"{name}_{id}_assignsubmission_file/layers.py"


SAME = {
    "a new name": ("quillada_41_7001_layers.py", "reedada_41_7050_layers.py"),
    "another member": ("team3_41_7001_layers.py", "team3_42_7050_layers.py"),
    "the same files": ("otters_41_7001_layers.py", "otters_42_7001_layers.py"),
    "unmasked": ("anon_x7Kq2_7001_layers.py", "quillada_41_7001_layers.py"),
    "moodle unmasked": (moodle("Participant", 5521), moodle("Ada Quill", 5521)),
    "brightspace": (brightspace(1), brightspace(2, "Ada Reed")),
    "a student number": (gradescope(1, ("a@x.edu", "")), gradescope(2, ("a@x.edu", "9001"))),
    "a partner": (gradescope(1, ("a@x.edu", "")), gradescope(1, ("a@x.edu", ""), ("b@x.edu", ""))),
    "a zip for a folder": ("ada/layers.py", {"Ada.zip": zipped({"layers.py": B})}),
    "a folder by hand": ("quillada_41_7001_layers.py", "quillada_41/layers.py"),
    "a folder first": ("ada/layers.py", blackboard(1)),
}


@pytest.mark.parametrize(("first", "second"), SAME.values(), ids=SAME)
def test_a_student_keeps_their_id(term, first, second):
    (student,) = term(first)
    for download in (second, second, first):
        assert {id: entry.possible_duplicates for id, entry in term(download).items()} == {
            student: ()
        }


def test_what_only_an_earlier_download_told_of_a_student_is_kept(term):
    term("team3_41_7001_layers.py", "quillada_50_7002_layers.py")
    term("team3_42_7050_layers.py", "anon_x7Kq2_7002_layers.py")
    term("team3_41/layers.py", "quillada_50/layers.py")
    assert (term.known["team3_41"].id, term.known["team3_41"].member_ids) == ("42", ("41",))
    assert term.known["quillada_50"].id == "50"


def test_a_group_that_format_1_took_for_a_user_is_put_right(term):
    term.known["team_3"] = Identity.from_json(
        {"system": "canvas", "name": "team", "id": "3", "late": False}
    )
    about = term("team_3_41_7001_layers.py")["team_3"].identity.to_json()
    assert about["id"] == "41"
    assert "member_ids" not in about


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("otters_41_7001_layers.py", "otters_42_7050_layers.py"),
        (gradescope(1, ("a@x.edu", "")), gradescope(2, ("a@x.edu", ""), ("b@x.edu", ""))),
        ("ada/layers.py", "Ada_v2/layers.py"),
    ],
    ids=["canvas", "gradescope", "folders"],
)
def test_someone_who_may_be_a_recorded_student_is_in_doubt(term, first, second):
    (student,) = term(first)
    for _ in range(2):
        (entry,) = term(second).values()
        assert entry.possible_duplicates == (student,)
        assert entry.possible_duplicates == (student,)


def test_namesakes_who_were_once_in_one_download_are_never_in_doubt(term):
    term("liwei_41_7001_layers.py")
    both = term("liwei_41_7001_layers.py", "liwei_42_7050_layers.py")
    assert [entry.possible_duplicates for entry in both.values()] == [(), ()]
    for id, attachment in [(41, 7060), (42, 7070), (41, 7080)]:
        assert not term(f"liwei_{id}_{attachment}_layers.py")[f"liwei_{id}"].possible_duplicates


def test_a_newcomer_never_takes_a_recorded_students_id(term):
    term("anon_x7Kq2_7001_layers.py")
    (newcomer,) = term("anon_x7kq2_7002_layers.py")
    assert newcomer.casefold() != "anon_x7kq2"
    assert list(term("anon_x7kq2_7002_layers.py")) == [newcomer]


@pytest.mark.parametrize("name", ["ada.zip", "ADA.zip", "ada (1).zip", "ada_resubmitted.zip"])
def test_an_archive_beside_a_folder_is_the_same_student(term, name):
    def received(data):
        (entry,) = term("ada/layers.py", {name: data, "ada.pdf": "%PDF"}).values()
        assert entry.student == "ada"
        return entry.receive()

    assert received(zipped({"layers.py": A})).submission.sources == {"layers.py": A}
    assert f"ada and {name} seem to be one" in received(zipped({"layers.py": B})).attention
    assert "corrupt" in received(b"PK").attention


@pytest.mark.parametrize("ends", [[" (1)", " (2)"], ["", " (1)", " (2)", " (3)"]])
def test_a_numbered_series_of_folders_is_a_class(term, ends):
    names = [f"submission{end}" for end in ends]
    assert list(term(*(f"{name}/layers.py" for name in names))) == names
    assert list(term("submission (9)/layers.py")) == ["submission (9)"]


ORDERED = {
    "canvas": ("ada_41_999_layers.py", "ada_41_1001_layers.py"),
    "blackboard": (blackboard(1), blackboard(2)),
    "brightspace": (brightspace(9), brightspace(10)),
    "gradescope": (
        gradescope(1, ("a@x.edu", ""), time="2026-03-01 09:15:00.000000000 Z"),
        gradescope(2, ("a@x.edu", ""), time="2026-03-01 08:15:00.000000000 -08:00"),
    ),
}


@pytest.mark.parametrize("downloads", ORDERED.values(), ids=ORDERED)
def test_attempts_are_ordered_where_the_system_tells(term, downloads):
    (old,), (new,) = (term(download).values() for download in downloads)
    assert old.identity.is_older(new.identity)
    assert not new.identity.is_older(old.identity)
    assert not new.identity.is_older(new.identity)


def test_deleting_one_of_two_canvas_files_makes_no_older_attempt(term):
    both = term("ada_41_7001_layers.py", "ada_41_7002_layers-1.py")["ada_41"]
    assert not term("ada_41_7001_layers.py")["ada_41"].identity.is_older(both.identity)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (blackboard(1), blackboard(2, "HW3"), "'HW3', and the class was graded on 'HW2'"),
        (brightspace(1), brightspace(2, assignment=881), "'881'"),
        (gradescope(1, ("a@x.edu", "")), gradescope(2, ("a@x.edu", ""), assignment=8), "'8'"),
        (moodle("Ada Quill", 5521), moodle("Ada Quill", 6021), "other numbers"),
    ],
    ids=["blackboard", "brightspace", "gradescope", "moodle"],
)
def test_another_assignments_download_is_refused(term, first, second, cause):
    term(first)
    with pytest.raises(UserError, match=cause):
        term(second)
    assert len(term(second, same_assignment=True)) == 1


def test_an_assignment_that_was_renamed_is_still_the_same(term):
    term(blackboard(1))
    assert list(term(blackboard(1, "Homework 2"))) == ["ada"]


def test_two_assignments_in_one_folder_are_refused(term):
    with pytest.raises(UserError, match="mixes the assignments '880' and '881'"):
        term(brightspace(1), brightspace(2, assignment=881))


def test_a_name_that_format_1_took_for_a_student_stays_theirs(tmp_path):
    brightspace = "4101-880 - Ada Quill - Mar 1, 2026 915 AM"
    dutch = "HW2_aq_poging_2026-03-01-09-15-00_submission"
    for old_id, name in (brightspace, f"{brightspace}/layers.py"), (dutch, f"{dutch}.zip"):
        download = write_zip(tmp_path / old_id[:3], {name: ""})
        assert [entry.student for entry in scan(download, {old_id: Identity()})] == [old_id]
