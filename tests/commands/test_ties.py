"""Statements that fit the evidence equally are all shown, as one cause."""

from normlab.reports import gradescope, tables, text
from normlab.reports.losses import losses
from normlab.result import CheckResult, Result, Suspect, Where

SUSPECTS = [Suspect(Where("layers.py", n, n), [(n, f"step{n} = 0")]) for n in (3, 7)]
TIED = [
    CheckResult(f"{part}.dx", part, "dx", "failed", 0, 1, f"{part} differs", suspects=SUSPECTS)
    for part in ("first", "second")
]
RESULT = Result("ada", 2, TIED)


def test_checks_with_the_same_suspects_have_one_cause():
    (loss,) = losses(RESULT)
    assert text.same_cause(loss) == "Same cause as above: layers.py, line 3 or line 7."


def test_every_report_shows_each_suspect():
    first_test = gradescope.results(RESULT)["tests"][0]["output"]
    for report in (text.report(RESULT), tables.parts(RESULT)["first"], first_test):
        assert "3 | step3 = 0" in report and "7 | step7 = 0" in report
