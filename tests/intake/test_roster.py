"""Each course system's download, packed or not."""

import multiprocessing
import pickle
import random
import sys
from datetime import datetime, timezone

import pytest
from intake.samples import WORK, layers, scan, under, write_folder, write_zip, zipped

from normlab.errors import UserError

A, B, C = layers("a"), layers("b"), layers("c")

GRADESCOPE_INDEX = """\
---
submission_501:
  :submitters:
  - :name: Ada Quill
    :email: aq@example.edu
    :sid: '09001'
  :created_at: 2026-03-01 09:15:00.000000000 Z
  :results:
    output: |
      first line

      :submitters:
  :history:
  - :id: 400
    :submitters:
    - :name: Somebody Else
submission_502:
  :submitters:
  - :name: Bo Reed
    :email: br@example.edu
    :sid:
  - :name: Cy Vale
    :email: cv@example.edu
    :sid: '9003'
"""


def code(path):
    return {entry.student: entry.receive().submission.sources["layers.py"] for entry in scan(path)}


def about(path, key):
    return [entry.identity.to_json().get(key) for entry in scan(path)]


@pytest.mark.parametrize("wrapper", ["", "download/"])
def test_a_folder_or_zip_for_each_student(put, wrapper):
    files = {"ada/layers.py": A, "bo.reed.zip": zipped({"hw/layers.py": B}), "roster.csv": ""}
    assert code(put(under(wrapper, files) | {"__MACOSX/._ada": ""})) == {"ada": A, "bo.reed": B}


def test_a_class_of_one(put):
    assert code(put({"ada/cs231n/layers.py": A, "ada/notebooks/x.txt": ""})) == {"ada": A}


def test_canvas(put):
    path = put(
        {
            "quillada_41_7001_layers-1.py": A,
            "quillada_41_7002_helpers.py": "X = 1",
            "reedbo_LATE_42_7003_2026_03_hw 2.zip": zipped({"layers.py": B}),
            "王伟_43_7004_layers.py": C,
        }
    )
    assert code(path) == {"quillada_41": A, "reedbo_42": B, "王伟_43": C}
    assert about(path, "id") == ["41", "42", "43"]
    assert about(path, "late") == [False, True, False]
    assert scan(path)[0].receive().submission.sources["helpers.py"] == "X = 1"


def test_canvas_anonymous(put):
    path = put({"anon_x7Kq2_7001_layers.py": A, "LATE_anon_x7kq2_7002_layers.py": B})
    assert sorted(code(path).values()) == [A, B]
    assert dict(zip(about(path, "anonymous_id"), about(path, "late"), strict=True)) == {
        "x7Kq2": False,
        "x7kq2": True,
    }


def test_a_canvas_groups_number_is_not_taken_for_a_user_id(put):
    path = put({"team_1_41_7001_layers.py": A, "team_2_LATE_42_7002_layers.py": B})
    assert code(path) == {"team_1_41": A, "team_2_42": B}
    assert about(path, "id") == ["41", "42"]


@pytest.mark.parametrize(
    "others",
    [
        {},
        {"quillada_3_6950_layers.py": B},
        {"team_3_41_7002_notes.txt": ""},
        {"team_3_LATE_41_7002_notes.txt": ""},
        {"team_3_41_text.html": ""},
    ],
    ids=lambda others: "".join(others),
)
def test_a_lone_numbered_group(put, others):
    *_, team = entries = scan(put({"team_3_41_7001_layers.py": A} | others))
    assert (team.student, team.identity.id) == ("team_3_41", "41")
    assert [entry.student for entry in entries[:-1]] in ([], ["quillada_3"])
    assert team.receive().submission.sources == {"layers.py": A}


def test_a_file_that_starts_with_a_number_makes_no_group(put):
    path = put({"quillada_41_7001_20260301_layers.py": A, "reedbo_42_7002_layers.py": B})
    assert code(path) == {"quillada_41": A, "reedbo_42": B}


@pytest.mark.parametrize("late_first", [True, False])
def test_one_late_file_makes_a_student_late(tmp_path, late_first):
    files = [("ada_LATE_41_7002_layers.py", A), ("ada_41_7001_notes.txt", "")]
    path = write_zip(tmp_path / "class", dict(sorted(files, reverse=not late_first)))
    assert about(path, "late") == [True]


def test_canvas_namesakes_whose_files_start_with_their_student_numbers(put):
    path = put({"liwei_4100_7001_901_layers.py": A, "liwei_4200_7002_902_layers.py": B})
    assert code(path) == {"liwei_4100": A, "liwei_4200": B}


@pytest.mark.parametrize("month", ["03", "04"])
def test_names_that_only_look_like_canvas(put, month):
    names = ["ada_2026_03_hw", f"bo_2026_{month}_hw"]
    assert list(code(put({f"{name}.zip": zipped({"layers.py": A}) for name in names}))) == names


@pytest.mark.parametrize("ending", ["file/", "file_/", "file_"])
def test_moodle(put, ending):
    path = put(
        {
            f"Ada Quill_5521_assignsubmission_{ending}layers.py": A,
            "Ada Quill_5521_assignsubmission_onlinetext/onlinetext.html": "Hello",
            f"Ada Quill_5522_assignsubmission_{ending}hw.zip": zipped({"layers.py": B}),
            f"Default group_assignsubmission_{ending}layers.py": C,
        }
    )
    assert code(path) == {"Ada Quill_5521": A, "Ada Quill_5522": B, "Default group": C}
    assert about(path, "id") == ["5521", "5522", None]


def test_blackboard_counts_the_last_attempt(put):
    path = put(
        {
            "HW_2_a_quill_attempt_2026-03-01-09-15-00_layers.py": C,
            "HW_2_a_quill_attempt_2026-03-02-08-00-00_layers.py": A,
            "HW_2_a_quill_attempt_2026-03-02-08-00-00.txt": "Name: Ada Quill (a_quill)\r\n",
            "HW_2_breed_attempt_2026-03-01-10-00-00_hw.zip": zipped({"layers.py": B}),
        }
    )
    assert code(path) == {"a_quill": A, "breed": B}
    assert about(path, "submitted") == ["2026-03-02-08-00-00", "2026-03-01-10-00-00"]
    assert about(path, "name") == ["Ada Quill", None]


@pytest.mark.parametrize(("word", "label"), [("poging", "Naam"), ("Versuch", "Name")])
def test_blackboard_in_another_language(put, word, label):
    start = f"HW2_a_quill_{word}_2026-03-01-09-15-00"
    files = {f"{start}_{name}": text for name, text in WORK.items()}
    (entry,) = scan(put(files | {f"{start}.txt": f"{label}: Ada Quill (a_quill)\n"}))
    assert (entry.student, entry.identity.name) == ("a_quill", "Ada Quill")
    assert entry.receive().submission.sources == WORK


def test_names_that_only_look_like_blackboard(put):
    names = [f"hw2_{who}_2026-03-01-09-15-00_code" for who in ("ada", "bo")]
    assert list(code(put({f"{name}.zip": zipped({"layers.py": A}) for name in names}))) == names


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_counts_the_last_attempt(put, joint):
    path = put(
        {
            f"4101-880 - Ada Quill - Mar 1, 2026 115 PM{joint}layers.py": A,
            f"4101-880 - Ada Quill - Mar 1, 2026 915 AM{joint}layers.py": C,
            f"4101-880 - Ada Quill - Feb 28, 2026 1159 PM{joint}layers.py": C,
            f"4102-880 - Bo Reed-Vale - 2 March 2026 1205 AM{joint}hw - 2.zip": zipped(
                {"layers.py": B}
            ),
            "index.html": "",
        }
    )
    assert code(path) == {"Ada Quill_4101": A, "Bo Reed-Vale_4102": B}
    assert about(path, "submitted") == ["2026-03-01T13:15:00", "2026-03-02T00:05:00"]


def test_brightspace_attempts_whose_times_cannot_be_read_are_not_guessed_between(put):
    files = {f"4101-880 - Ada - {day} mrt 2026 915/layers.py": layers(day) for day in (9, 10)}
    (entry,) = scan(put(files))
    assert "either could be" in entry.receive().attention


def test_no_time_is_known_if_one_attempts_cannot_be_read(put):
    times = "9 Mar 2026 915", "10 mrt 2026 915"
    path = put({f"4101-880 - Ada - {time}/layers.py": A for time in times})
    assert about(path, "submitted") == [None]


@pytest.mark.parametrize(
    "start", ["4101-880 - Ada - Mar {}, 2026 915 AM/", "HW_ada_attempt_2026-03-0{}-09-15-00_"]
)
def test_a_last_attempt_that_lacks_a_graded_file_needs_attention(put, start):
    (entry,) = scan(put(under(start.format(1), WORK) | {start.format(2) + "layers.py": A}))
    assert "lacks fc_net.py, which an earlier one has" in entry.receive().attention


def test_gradescope_keeps_groups(put):
    files = {
        "submission_metadata.yml": GRADESCOPE_INDEX,
        "submission_501/layers.py": A,
        "submission_502/hw/layers.py": B,
    }
    path = put(under("assignment_77_export/", files))
    assert code(path) == {"09001": A, "9003+br@example.edu": B}
    assert about(path, "name") == ["Ada Quill", "Bo Reed, Cy Vale"]
    assert about(path, "assignment") == ["77", "77"]
    times = [entry.identity.time for entry in scan(path)]
    assert times == [datetime(2026, 3, 1, 9, 15, tzinfo=timezone.utc), None]


def test_a_damaged_gradescope_index(put):
    with pytest.raises(UserError, match="submission_metadata.yml is damaged"):
        scan(put({"submission_metadata.yml": "a: [", "submission_1/layers.py": A}))


def test_a_latecomers_folder_beside_a_download(put):
    files = {"quillada_41_7001_layers.py": A, "reedbo_42_7002_layers.py": B, "cy/layers.py": C}
    assert code(put(files)) == {"cy": C, "quillada_41": A, "reedbo_42": B}


def test_a_file_name_cannot_claim_a_classmates_place(put):
    files = {
        "quillada_41_7001_layers.py": A,
        "reedbo_42_7002_quillada_41_7003_layers.py": B,
        "valecy_43_7004_x_41_assignsubmission_file_layers.py": C,
    }
    assert code(put(files)) == {"quillada_41": A, "reedbo_42": B, "valecy_43": C}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"reedbo_42_7002_hw.zip": b"PK"}, "corrupt"),
        ({"reedbo_42_7002_hw.zip": zipped({"../layers.py": B})}, "points outside"),
        ({"reedbo_42_link.html": "<a>"}, "only reedbo_42_link.html"),
    ],
)
def test_one_bad_submission_is_kept_and_spoils_no_other(put, files, cause):
    good, bad = scan(put({"quillada_41_7001_layers.py": A} | files))
    assert good.receive().submission.sources == {"layers.py": A}
    assert bad.student == "reedbo_42"
    assert cause in bad.receive().attention
    assert bad.receive().unrelated == cause.startswith("only")


def test_one_unreadable_submission_is_told_from_the_next(put):
    def content(data):
        return scan(put({"ada.zip": data, "bo/layers.py": B}))[0].content()

    assert content(b"PK1") == content(b"PK1") != content(b"PK2")


def test_names_that_a_disk_would_confuse_stay_apart(tmp_path):
    found = code(write_zip(tmp_path / "class", {"a?b/layers.py": A, "A*B/layers.py": B}))
    assert sorted(found.values()) == [A, B]
    assert len({student.casefold() for student in found} - {"a_b"}) == 2


@pytest.mark.parametrize(("files", "cause"), [({}, "no submissions"), (WORK, "one student's work")])
def test_what_is_not_a_class(put, files, cause):
    with pytest.raises(UserError, match=cause):
        scan(put(files))


def test_a_download_that_was_cut_short(tmp_path):
    write_folder(tmp_path, {"class.zip": zipped({"ada/layers.py": A})[:-9]})
    with pytest.raises(UserError, match="class.zip cannot be unpacked"):
        scan(tmp_path / "class.zip")


def test_a_stamp_changes_with_its_own_student_only(tmp_path):
    def stamps(files):
        return [entry.signature for entry in scan(write_zip(tmp_path / "class", files))]

    ada = {"ada_41_1_layers.py": A}
    first = stamps(ada | {"bo_42_2_layers.py": B})
    edited = stamps({"bo_42_2_layers.py": C} | ada)
    late = stamps(ada | {"bo_LATE_42_2_layers.py": B})
    assert first[0] == edited[0] == late[0]
    assert len({first[1], edited[1], late[1]}) == 3


def test_a_stamp_changes_with_an_edit_on_disk(tmp_path):
    write_folder(tmp_path, {"ada/layers.py": A, "bo/layers.py": B})
    ada, bo = scan(tmp_path)
    write_folder(tmp_path, {"bo/layers.py": B + "\n"})
    assert [entry.signature in (ada.signature, bo.signature) for entry in scan(tmp_path)] == [
        True,
        False,
    ]


def test_an_entry_can_be_read_in_another_process(put):
    entry = scan(put({"ada/layers.py": A, "bo/layers.py": B}))[0]
    assert pickle.loads(pickle.dumps(entry)).receive().submission.sources == {"layers.py": A}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_forked_process_does_not_move_its_parents_place_in_the_zip(tmp_path):
    codes = {name: layers(random.Random(name).randbytes(30_000).hex()) for name in "abcd"}
    entries = scan(write_zip(tmp_path / "class", {f"{n}/layers.py": c for n, c in codes.items()}))
    for entry in entries:
        assert entry.receive().submission.sources == {"layers.py": codes[entry.student]}
        child = multiprocessing.get_context("fork").Process(target=entries[-1].receive)
        child.start()
        child.join()
