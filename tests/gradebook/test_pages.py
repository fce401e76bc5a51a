"""The class report and the marking page."""

import nbformat
from gradebook.records import result

from normlab.classroom import answers
from normlab.course import Course
from normlab.intake.written import UNREAD
from normlab.reports import class_report, export
from normlab.result import CheckResult, Result

MARKUP = "<script>alert(1)</script>"
EPS = {"eps": "eps is left out"}
SWAP = {"swap": "the *momentum* is swapped"}


def student(name, forward="passed", running="passed"):
    """Each part has a status, or the mistakes that it failed with."""

    def check(part, outcome):
        status, mistakes = (outcome, {}) if isinstance(outcome, str) else ("failed", outcome)
        return CheckResult(
            part, part, "It works", status, 50 * (status == "passed"), 50, "", mistakes
        )

    return Result(
        name, 100, [check("batchnorm_forward", forward), check("batchnorm_running", running)]
    )


def sections(*results):
    """The lines under each heading."""
    found = {}
    for cell in class_report.notebook(iter(results), Course())["cells"]:
        if cell["cell_type"] == "markdown":
            heading, *rest = cell["source"].splitlines()
            lines = found[heading.lstrip("# ")] = list(filter(None, rest))
        else:
            text = cell["outputs"][0]["data"]["text/plain"].replace("█", "")
            lines += [" ".join(line.split()) for line in text.splitlines()[1:]]
    return found


def test_the_report_says_what_to_reteach_and_to_whom():
    report = sections(
        student("ada"),
        student("bo", running=SWAP),
        student("cy", EPS, EPS | SWAP),
        student("di", running=SWAP),
        student("ed", "failed", "todo"),
        result("flo", None, late=True),
    )
    assert "Graded: **5**. Needing attention: **1**." in report["Class report"][0]
    assert "median is **50** out of 100 and the mean 40" in report["Class report"][0]
    first, second, hardest = report["What to reteach"]
    assert "3 of 5 students (60%), **the &#42;momentum&#42; is swapped**" in first
    assert "1 of 5 students (20%), **eps is left out**" in second
    assert "running statistics*: 20% have it right, and 20% have not written it" in hardest
    assert report["Pass rate by part"] == [
        "Batch norm: training output 3 (60%) 2 0",
        "Batch norm: running statistics 1 (20%) 3 1",
    ]
    assert [line for line in report["Scores"] if not line.endswith(" 0")] == [
        "Full marks 1",
        "50 to under 60 2",
        "0 to under 10 2",
    ]
    assert report["Who needs attention"][1:] == [
        "flo The zip is corrupt.",
        "Scored 0 2 cy, ed",
        "Handed in late, with nothing deducted 1 flo",
    ]
    assert report["Every mistake, commonest first"][0].endswith("3 (60%) 41.67 bo, cy, di")
    assert report["Failures that match no known mistake"][0].endswith("1 (20%) 50 ed")


def test_one_failure_in_a_large_class_is_not_rounded_away():
    report = sections(student("ada", EPS), *(student(str(n)) for n in range(299)))
    assert "(1%)" in report["What to reteach"][0]
    assert report["Pass rate by part"][0] == "Batch norm: training output 299 (99%) 1"


def test_a_faultless_class_and_one_without_scores():
    assert sections(student("ada"))["What to reteach"] == ["Nothing: every check passed."]
    assert list(sections(result("ada", None))) == ["Class report", "Who needs attention"]


def test_the_report_is_a_valid_notebook_in_which_students_text_stays_text():
    results = [student(MARKUP, EPS), Result(MARKUP + "2", 100, attention=MARKUP)]
    notebook = class_report.notebook(results, Course())
    nbformat.validate(nbformat.from_dict(notebook))
    page = export.to_html(notebook)
    assert "<script" not in page
    assert page.count("&lt;script&gt;alert(1)") == 3


def marking_page(tmp_path, theirs, **questions):
    answers.write_page(tmp_path / "answers.html", Course(questions=questions), theirs)
    return (tmp_path / "answers.html").read_text(encoding="utf-8")


def test_answers_are_gathered_by_question(tmp_path):
    theirs = {"ada": {"timing": "Twice.", "depth": "Signal dies."}, "bo": {"timing": "Thrice."}}
    _, depth, timing = marking_page(tmp_path, theirs, depth=4).split("<section")
    assert "depth (out of 4)" in depth
    assert "Signal dies." in depth
    assert "No answer from 1</summary>\nbo" in depth
    assert "timing (no points)" in timing
    assert timing.index("ada") < timing.index("Twice.") < timing.index("Thrice.")


def test_answers_names_and_causes_stay_text(tmp_path):
    theirs = {MARKUP: {"depth": MARKUP, UNREAD: MARKUP}, MARKUP + "2": {}}
    page = marking_page(tmp_path, theirs, depth=4)
    assert "<script" not in page
    assert page.count("&lt;script&gt;alert(1)") == 5
    assert "Notebooks that could not be read" in page
