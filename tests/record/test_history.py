"""An appeal can be traced: every score, every upload, and from a folder that has been archived."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from record.term import CODE_ONLY, OUT, fake_grade, folder, grade, normlab, type_in, upload, work

from normlab.classroom import grade as grading
from normlab.classroom import jobs

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def heed_modes():
    """Root may write anywhere, unless it gives that up."""
    assert os.geteuid() or not ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


def test_a_regrade_leaves_the_earlier_score_and_its_upload_in_the_history(monkeypatch):
    def mended(service, job):
        result = fake_grade(service, job)
        result.checks[0].score = 60
        return result

    Path("course.toml").write_text(CODE_ONLY)
    grade(folder(ada=work(70), bo=work(50)))
    type_in("bo", override="80")
    upload(100, ada=1, bo=2)
    monkeypatch.setattr(grading, "grader_digest", lambda course: "another grader")
    monkeypatch.setattr(jobs.Service, "grade", mended)
    changed, _, hidden = grade().partition("stay as they were, since an override counts")
    assert "ada: code 70 -> 100" in changed and "bo: code" not in changed
    assert "bo: code 50 -> 100" in hidden
    story = normlab("history", OUT, "ada")
    assert "attempt 1: the code earns 70" in story and "70 written to upload.csv" in story
    assert "regraded (normlab, the kit or numpy changed): the code earns 100" in story


@pytest.mark.skipif(sys.platform != "linux", reason="it makes the folder read-only in Linux's way")
@pytest.mark.parametrize(
    ("archive", "upgraded", "total"),
    [
        ("format1.zip", False, "48.5/110"),
        ("format2.zip", False, "67/100"),
        ("format2.zip", True, "67/100"),
    ],
)
def test_a_read_only_folder_can_be_looked_into(archive, upgraded, total):
    def read(*words):
        command = [sys.executable, "-m", "normlab", *words, "old/graded", "reedbo_42"]
        return subprocess.run(command, capture_output=True, text=True, preexec_fn=heed_modes)

    shutil.unpack_archive(Path(__file__).with_name(archive), "old")
    if upgraded:
        normlab("history", "old/graded")
    for path in Path("old").rglob("*"):
        path.chmod(0o555 if path.is_dir() else 0o444)
    assert f"Total: {total}" in read("history").stdout
    assert "reedbo_42, attempt 1" in read("replay", "--no-sandbox").stdout
    assert read("drop").returncode == 2
