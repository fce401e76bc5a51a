"""Each report reaches its own student, in a form that opens."""

import ast
import io
import json
import tarfile
import zipfile

import pytest
from gradebook.records import result
from gradebook.systems import MOODLE, canvas, listed, moodle

from normlab.classroom import feedback
from normlab.errors import UserError
from normlab.systems.canvas import NO_UPLOAD
from normlab.systems.moodle import NOT_LISTED, STRANGER


@pytest.fixture
def write(graded, tmp_path):
    """The zip's entries, and what the command said."""

    def run(*results, worksheet=None):
        export = tmp_path / "worksheet.csv"
        export.write_text(worksheet or "", encoding="utf-8")
        said = feedback.write(graded(*results), tmp_path / "f.zip", worksheet and export)
        with zipfile.ZipFile(tmp_path / "f.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}, said

    return run


def test_moodle_gives_each_their_own_report(write):
    scored = moodle("Ada_Quill B", "5521", 88), moodle("Zoë Vale", "5523", 62)
    reports, said = write(*scored, moodle("Bo Reed", "5522", None), result("cy", 1))
    assert {name: (b"88/100" in page, b"62/100" in page) for name, page in reports.items()} == {
        "Ada Quill B_5521_assignsubmission_file/report.html": (True, False),
        "Zoë Vale_5523_assignsubmission_file/report.html": (False, True),
    }
    assert listed(said, feedback.ELSEWHERE) == ["cy"]
    assert listed(said, feedback.ATTENTION) == ["Bo Reed_5522: The zip is corrupt."]


@pytest.mark.parametrize("names", [["Team 1-2", "Red Otters"], ["Otters", "Table 4"]])
def test_moodle_teams_need_the_worksheet(write, tmp_path, names):
    with pytest.raises(UserError, match=f"'{names[0]}' looks like a team"):
        write(*(moodle(name, str(n), 5) for n, name in enumerate(names, 1)))
    assert not (tmp_path / "f.zip").exists()


def test_blind_marking_is_not_taken_for_teams(write):
    assert len(write(moodle("Teilnehmerin", "7", 5), moodle("Teilnehmerin", "8", 5))[0]) == 2


def test_a_team_whose_number_is_a_strangers_gets_no_entry(write):
    teams = moodle("Team 1-2", "5523", 5), moodle("Team 2-1", "18", 5), moodle("Team 9", "19", 5)
    reports, said = write(*teams, worksheet=MOODLE)
    assert list(reports) == ["Team 2-1_18_assignsubmission_file/report.html"]
    assert listed(said, STRANGER) == ["Team 1-2_5523"]
    assert listed(said, NOT_LISTED) == ["Team 9_19"]


def from_zip(data):
    return zipfile.ZipFile(io.BytesIO(data)).read("report.html").decode()


def from_tar(data):
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as tar:
        return tar.extractfile("report.html").read().decode()


def from_python(data):
    assert ast.parse(data).body == []
    return data.decode()


@pytest.mark.parametrize(
    ("uploads", "entry", "opened"),
    [
        (["layers.py", "link_hw.ZIP"], "s_41_7002_report.zip", from_zip),
        (["layers.py", "a.ipynb"], "s_41_7002_report.ipynb", lambda data: str(json.loads(data))),
        (["hw.tar.gz"], "s_41_7001_report.tar.gz", from_tar),
        (["answers.pdf", "layers.py"], "s_41_7002_report.py", from_python),
    ],
)
def test_canvas_gets_a_reply_of_the_same_kind_as_an_upload(write, uploads, entry, opened):
    attachments = {str(number): name for number, name in enumerate(uploads, 7001)}
    reports, _ = write(canvas("41", 88, attachments=attachments))
    assert list(reports) == [entry]
    assert "88/100" in opened(reports[entry])


def test_canvas_reads_each_entry_as_it_was_meant(write):
    reports, said = write(
        canvas("41", 5, "team_3", attachments={"7001": "a.zip"}),
        canvas("42", 5, "12", attachments={"7002": "a.zip"}),
        result("anon", 5, system="canvas", anonymous_id="x7Kq2", attachments={"7003": "a.zip"}),
        canvas("44", 5, attachments={"7004": "a.pdf"}),
    )
    assert sorted(reports) == [
        "anon_x7Kq2_7003_report.zip",
        "student_42_7002_report.zip",
        "team3_41_7001_report.zip",
    ]
    assert listed(said, NO_UPLOAD) == ["s_44"]


@pytest.mark.parametrize(
    ("student", "cause"),
    [(result("ada", 5), "from a Canvas or Moodle download"), (canvas("41", 5), "nobody has a")],
)
def test_no_empty_zip_is_written(write, tmp_path, student, cause):
    with pytest.raises(UserError, match=cause):
        write(student)
    assert not (tmp_path / "f.zip").exists()
