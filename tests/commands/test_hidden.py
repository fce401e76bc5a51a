"""What stays out of a handout: hidden checks, and solutions that lack their markers."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from commands.small_kit import CHECKS, NO_LIMIT, SOLUTION, small_course
from commands.support import normlab, run, snapshot, write

from normlab.errors import UserError
from normlab.judge import Judge
from normlab.judge.scoring import Outcome, score
from normlab.kit.verdicts import Failed
from normlab.release import handout
from normlab.reports import gradescope, tables
from normlab.submission import Submission
from normlab.verify import mutation

HIDDEN = """\
from normlab import values

from . import clip


def beyond_the_bound(draw):
    yield {"x": draw.uniform((7, 5), 1, 9), "limit": 4.375}


HIDDEN = {"attention": [values(clip, beyond_the_bound, name="secret_bound", title="It bites")]}
"""
ONE_PART = "[parts]\nattention = 12\n"


def graded(course, text):
    with Judge(course) as judge:
        return judge.grade(Submission({"work.py": text}), "", 1)


def unmarked(line):
    return SOLUTION.replace(f"# BEGIN SOLUTION\n        {line}\n        # END SOLUTION", line)


def test_a_handout_says_only_what_hidden_checks_hold(tmp_path):
    course = small_course(tmp_path / "kit", ONE_PART, hidden=HIDDEN)
    handout.write(Path("hw"), course)
    files = snapshot(Path("hw"))
    shutil.unpack_archive("hw/normlab/key.zip", "key")
    everything = repr(files | snapshot(Path("key")))
    for secret in "beyond_the_bound", "secret_bound", "It bites", "4.375":
        assert secret not in everything
    assert b"12, with 4 in hidden checks" in files["README.md"]

    write(Path("hw/assignment"), {"work.py": NO_LIMIT})
    student = sys.executable, "-m", "normlab"
    for words in ["check"], ["debug", "attention"]:
        shown = run(*student, *words, cwd="hw").stdout
        assert "Score: 8/8" in shown and "Hidden checks hold 4 more points." in shown
    assert [(c.score, c.max_score) for c in graded(course, NO_LIMIT).checks] == [(8, 8), (0, 4)]
    assert "hold 4 more" in tables.parts(graded(course.public(), NO_LIMIT))["attention"]


def test_gradescope_shows_nothing_of_hidden_checks_until_grades_are_published(tmp_path):
    course = small_course(tmp_path, ONE_PART, hidden=HIDDEN)
    right, wrong = (gradescope.results(graded(course, text)) for text in (SOLUTION, NO_LIMIT))
    assert (right.pop("score"), wrong.pop("score")) == (12, 8)
    for results in right, wrong:
        assert results["tests"].pop()["visibility"] == "after_published"
    assert right == wrong and "hold 4 more points" in right["output"]
    assert gradescope.past_the_limit(course, 8)["tests"][0]["visibility"] == "after_published"


@pytest.mark.parametrize("failing", range(16))
def test_what_visible_checks_earn_does_not_depend_on_hidden_ones(tmp_path, failing):
    checks = CHECKS.replace("[values(clip)]", "[values(clip), values(clip, below, name='b')]")
    hidden = HIDDEN.replace("[values(", "[values(clip, name='again', weight=9), values(")
    course = small_course(tmp_path, ONE_PART, checks=checks, hidden=hidden)
    outcomes = [Outcome(Failed("no") if failing >> bit & 1 else None) for bit in range(4)]
    whole = score(course.kit.parts["attention"], 12, outcomes, None, ())
    assert whole[:2] == score(course.public().kit.parts["attention"], 12, outcomes[:2], None, ())
    earned = round(sum(check.score for check in whole), 2)
    assert earned <= 6 if failing & 0b0101 else earned >= 8


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("HIDDEN =", "SECRET =", "has to declare HIDDEN"),
        ('"attention"', '"atention"', "attention"),
        ('"attention"', '"total"', "no visible check"),
        ("clip, beyond_the_bound,", "clip, weight=1,", "more weight"),
        ('name="secret_bound", ', "", "have one name"),
    ],
)
def test_a_slip_in_hidden_checks_is_refused(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        small_course(tmp_path, hidden=HIDDEN.replace(old, new))


@pytest.mark.parametrize(
    "line, message",
    [
        ("return self.factor * x", "earn points in forward.right.*no markers: Scale.forward"),
        ("return dout * self.factor", "would get Scale.backward finished"),  # It waits for forward.
    ],
)
def test_a_method_without_markers_is_not_handed_out(tmp_path, line, message):
    course = small_course(tmp_path / "kit", solution=unmarked(line))
    with pytest.raises(UserError, match=message):
        handout.write(Path("hw"), course)
    assert not Path("hw").exists()


def test_a_waiver_is_no_leak_and_finished_methods_are_listed(tmp_path):
    course = small_course(tmp_path / "kit", solution=unmarked("return dout * self.factor"))
    course = replace(course.only(["forward"]), waived=frozenset(["forward.right"]))
    assert "these methods finished: Scale.backward." in handout.write(Path("hw"), course)


def test_verify_lists_the_mutants_that_weak_inputs_let_through(tmp_path, capsys):
    weak = small_course(tmp_path / "weak")
    mutation.report(weak, 1, ["attention"])
    printed = capsys.readouterr().out
    assert "caught 1 of 2" in printed and "solutions/work.py, line 7: return (x)" in printed
    mutation.report(weak, 1, ["total"], sample=2)
    assert "caught 2 of 2 mutants of the reference, a sample of 5" in capsys.readouterr().out

    small_course(tmp_path / "strong", ONE_PART, hidden=HIDDEN)
    printed = normlab("verify", "--part", "attention", "--jobs", 1, cwd="strong").stdout
    assert "caught 2 of 2" in printed and "full marks. If" not in printed


def test_gradescope_grades_hidden_checks_up_to_the_limit_on_attempts(tmp_path):
    small_course(tmp_path, f"{ONE_PART}[gradescope]\nmax_attempts = 2", hidden=HIDDEN)
    normlab("gradescope", "--out", "autograder.zip")
    shutil.unpack_archive("autograder.zip", "root/source")
    root, previous = Path("root").resolve(), []

    def submit(files):
        shutil.rmtree(root / "submission", ignore_errors=True)
        now = f"2030-01-0{len(previous) + 1}T10:00:00.123456-07:00"
        metadata = json.dumps({"created_at": now, "previous_submissions": previous})
        write(root, {"submission": files, "results": {}, "submission_metadata.json": metadata})
        hosted = sys.executable, "-m", "normlab.release.hosted"
        run(*hosted, cwd=root, env={"PYTHONPATH": str(root / "source")})
        results = json.loads((root / "results/results.json").read_bytes())
        for each in previous:
            each.pop("results", None)
        previous.append(
            {"submission_time": now, "score": str(results["score"]), "results": results}
        )
        return results["score"], results["extra_data"]["attempts_used"]

    assert submit({"essay.pdf": ""}) == (0, 0)
    assert submit({"work.py": SOLUTION}) == (12, 1)
    assert submit({"work.py": NO_LIMIT}) == (8, 2)
    assert submit({"work.py": ""}) == submit({"work.py": NO_LIMIT}) == (12, 2)
    assert "was not graded" in previous[-1]["results"]["output"]
