"""The class report, and the page of written answers."""

import nbformat

from normlab.course import Course
from normlab.reports import class_notebook, ipynb, pages
from normlab.reports.class_report import ClassReport, Student, folder_link
from normlab.reports.class_summary import ClassSummary
from normlab.result import CheckResult, Result

MARKUP = "<script>alert(1)</script>"
EPS = {"eps": "eps is left out"}
SWAP = {"swap": "the *momentum* is swapped"}
TITLES = {"forward": "Output", "running": "Statistics"}


def student(name, forward="passed", running="passed"):
    """Each part has a status, or the mistakes that it failed with."""

    def check(part, outcome):
        status, mistakes = (outcome, {}) if isinstance(outcome, str) else ("failed", outcome)
        score = 50 if status == "passed" else 0
        return CheckResult(part, part, "It works", status, score, 50, f"It is {status}.", mistakes)

    checks = [check("forward", forward), check("running", running)]
    return Result(name, 100, checks, titles=TITLES)


def report_of(*results, similar=()):
    students = [
        Student(r.student, "", r.score, r.score, decisions=[r.attention] if r.attention else [])
        for r in results
    ]
    return ClassReport(Course(), ClassSummary(iter(results), 100), students, similar)


def sections(*results, similar=()):
    """The lines under each heading."""
    found = {}
    for cell in class_notebook.cells(report_of(*results, similar=similar)):
        if cell["cell_type"] == "markdown":
            heading, *rest = cell["source"].splitlines()
            lines = found[heading.lstrip("# ")] = list(filter(None, rest))
        else:
            text = cell["outputs"][0]["data"]["text/plain"].replace("█", "")
            lines += [" ".join(line.split()) for line in text.splitlines()[1:]]
    return found


def test_the_report_says_what_to_reteach_and_who_needs_help():
    report = sections(
        student("ada"),
        student("bo", running=SWAP),
        student("cy", EPS, EPS | SWAP),
        student("di", running=SWAP),
        student("ed", "failed", "todo"),
        Result("flo", 100, attention="The zip is corrupt."),
        similar=[("bo", "di", 0.9)],
    )
    assert "Students: **6**. With a score: **5**." in report["Class report"][0]
    assert "median is **50** out of 100 and the mean 40" in report["Class report"][0]
    assert report["Who needs attention"] == [
        "flo The zip is corrupt.",
        "cy Scored 0/100. Known mistake: eps is left out.",
        "ed Scored 0/100. Failed: It works.",
    ]
    first, second, hardest = report["What to reteach"]
    assert "3 of 5 students (60%), **the &#42;momentum&#42; is swapped**" in first
    assert "1 of 5 students (20%), **eps is left out**" in second
    assert "Statistics*: 20% have it right, and 20% have not written it" in hardest
    assert report["Pass rate by part"] == ["Output 3 (60%) 2 0", "Statistics 1 (20%) 3 1"]
    assert [line for line in report["Scores"] if not line.endswith(" 0")] == [
        "Full marks 1",
        "50 to under 60 2",
        "0 to under 10 2",
    ]
    assert report["Every mistake, commonest first"][0].endswith("3 (60%) 41.67 bo, cy, di")
    assert report["Failures that match no known mistake"][0].endswith("1 (20%) 50 ed")
    assert report["Similar code, worth a look"] == ["bo di 0.90"]
    everyone = [line.split()[0] for line in report["Every student"]]
    assert everyone == ["flo", "cy", "ed", "bo", "di", "ada"]


def test_points_lost_each_includes_the_checks_that_a_mistake_blocked():
    checks = [
        CheckResult("dx", "backward", "dx is right", "failed", 0, 10, "dx differs.", EPS),
        CheckResult("tiny", "backward", "and when tiny", "blocked", 0, 5, "This waits for dx."),
    ]
    (mistake,) = ClassSummary([Result(name, 15, checks) for name in ("ada", "bo")], 15).mistakes
    assert mistake.lost_each == 15


def test_one_syntax_error_is_one_cause():
    def broken(name, line):
        result = student(name, "failed", "failed")
        for check in result.checks:
            check.evidence = f"SyntaxError: oops\n  layers.py, line {line}: x = ("
            check.error, check.inputs = "SyntaxError", [check.id]
        return result

    failures = sections(broken("ada", 7), broken("bo", 9))["Failures that match no known mistake"]
    assert failures == ["the code stops with SyntaxError Output 2 (100%) 100 ada, bo"]


def test_remarks_are_listed_for_the_instructor():
    results = [student("ada"), student("bo"), student("cy")]
    results[0].remarks = results[2].remarks = ["One backward pass only calls the other."]
    assert sections(*results)["Worth knowing"] == [
        "One backward pass only calls the other. ada, cy"
    ]


def test_one_failure_in_a_large_class_is_not_rounded_away():
    report = sections(student("ada", EPS), *(student(str(n)) for n in range(299)))
    assert "(1%)" in report["What to reteach"][0]
    assert report["Pass rate by part"][0] == "Output 299 (99%) 1"


def test_a_faultless_class_and_one_without_scores():
    faultless = sections(student("ada"))
    assert faultless["What to reteach"] == ["Nothing: every check passed."]
    assert faultless["Who needs attention"] == ["Nobody."]
    unscored = sections(Result("ada", 100, attention="The zip is corrupt."))
    assert list(unscored) == ["Class report", "Who needs attention", "Every student"]


def test_students_text_stays_text_and_their_links_lead_to_their_folders():
    report = report_of(student(MARKUP, EPS), Result('a "b" #1', 100, attention=MARKUP))
    notebook = nbformat.reads(ipynb.dumps(class_notebook.cells(report)).decode(), as_version=4)
    nbformat.validate(notebook)
    outputs = [c.outputs[0].data["text/html"] for c in notebook.cells if c.cell_type == "code"]
    page = pages.render("class_report.html", report=report, link=folder_link).decode()
    for html in "".join(outputs), page:
        assert "<script>alert" not in html
        assert html.count("&lt;script&gt;alert(1)") == 3
        assert 'href="students/a%20%22b%22%20%231' in html
