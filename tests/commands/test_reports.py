"""What a student is shown: in the terminal, a notebook, Gradescope and their report."""

import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import nbformat
import pytest

from normlab import sandbox
from normlab.course import Course
from normlab.course.final import FinalGrade, Lateness, QuestionGrade
from normlab.judge import Judge
from normlab.reports import class_notebook, feedback, gradescope, lessons, markup, tables, text
from normlab.reports.breakdown import Breakdown
from normlab.reports.class_report import ClassReport, Student
from normlab.reports.class_summary import ClassSummary
from normlab.reports.losses import losses
from normlab.reports.student import Reports
from normlab.result import CheckResult, Result, Suspect, Where
from normlab.sandbox.limits import Limits
from normlab.submission import Submission

MARKUP = '</pre><script>alert(1)</script><img src=x> $x$ "\\n" {{ 6 * 7 }} é'
EVERYTHING = Course().only(["all"])
DIAGNOSIS = "Your results match a known mistake: the half is missing. Differentiate the root."
SLIP = {
    "where": Where("my_layers.py", 84, 84),
    "excerpt": [(83, "    dstd = before"), (84, "    dvar = dstd / std"), (85, "    dx = after")],
    "finding": "`dstd` is right; `dvar` is twice what it should be.",
    "mistakes": {"no-half": "the half is missing"},
    "hints": {"no-half": DIAGNOSIS},
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag != "style":
            self.text += data


def check(id, status="failed", part="batchnorm_backward", worth=5, **more):
    score = worth if status == "passed" else 0
    return CheckResult(id, part, f"claim {id}", status, score, worth, **more)


def result_of(*checks):
    return Result("ada", sum(check.max_score for check in checks), list(checks))


ONE_SLIP = result_of(
    check("dx", worth=10, evidence="dx differs.", **SLIP),
    check("dgamma", "passed", worth=80),
    check("tiny", worth=3, evidence="dx differs again.", **SLIP),
    check("shapes", "blocked", worth=2, evidence="This waits for dx."),
    check("grads", part="fc_net_batchnorm", evidence="W1 differs.", where=SLIP["where"]),
)


def code_only(result):
    score, most = result.score, result.max_score
    return FinalGrade(result.student, score, most, score, most, attention=result.attention)


@pytest.fixture(scope="module")
def reports():
    return Reports(EVERYTHING, html=True)


def cells(files):
    notebook = nbformat.reads(files["report.ipynb"].decode(), as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def renderings(files):
    """The words of the page, and of the notebook's outputs in both their forms."""
    outputs = [cell.outputs[0].data for cell in cells(files) if cell.cell_type == "code"]
    return [
        Page(files["report.html"].decode()).text,
        Page("".join(output["text/html"] for output in outputs)).text,
        "\n".join(output["text/plain"] for output in outputs),
    ]


def test_one_slip_is_shown_once_among_its_neighbours(reports):
    tests = gradescope.results(ONE_SLIP)["tests"]
    for shown in (
        text.report(ONE_SLIP, width=200),
        Page("".join(tables.parts(ONE_SLIP).values())).text,
        "\n".join(test["output"] for test in tests),
        *renderings(reports.files(ONE_SLIP, code_only(ONE_SLIP))),
    ):
        for once in "  83 | dstd = before", "> 84 | dvar = dstd / std", "is twice", DIAGNOSIS:
            assert shown.count(once) == 1
        assert shown.count("Same cause as above: my_layers.py, line 84.") == 2


def test_the_page_sets_the_students_names_as_code(reports):
    page = reports.files(ONE_SLIP, code_only(ONE_SLIP))["report.html"].decode()
    assert "<code>dstd</code> is right; <code>dvar</code> is twice" in page


def test_the_terminal_paints_the_faulty_line_and_never_wraps_code():
    shown = text.report(ONE_SLIP, paint=text.coloured, width=24)
    assert text.coloured("> 84 | dvar = dstd / std", text.FAULTY) in shown
    assert text.coloured("  85 | dx = after", text.FAINT) in shown


def test_a_loss_costs_the_checks_that_it_fails_and_those_that_it_blocks():
    other = check("other", part="fc_net", evidence="The loss differs.")
    waiting = check("far", "blocked", part="fc_net", worth=4, blocked_by="dx")
    found = losses(result_of(*ONE_SLIP.checks, other, waiting))
    assert [(loss.first.id, loss.points) for loss in found] == [("dx", 24), ("other", 5)]


def test_a_loss_costs_what_the_passed_checks_of_its_part_give_up_too():
    halved = replace(check("dgamma", "passed", worth=15), score=12.5)
    (loss,) = losses(result_of(check("dx", worth=10), halved))
    assert (loss.first.id, loss.points) == ("dx", 12.5)


def test_a_crash_is_not_repeated_under_the_checks_that_it_blocks():
    crash = "NameError: xx\n  layers.py, line 7: y = xx"
    failed = check("out", part="batchnorm_forward", evidence=crash)
    blocked = check("dx", "blocked", evidence=f"This waits. {crash}", blocked_by="out")
    assert text.report(result_of(failed, blocked)).count("y = xx") == 1
    assert "y = xx" in text.report(result_of(blocked))


def test_the_same_mistake_in_two_places_is_two_losses():
    first = check("a", **SLIP)
    elsewhere = replace(first, id="b", where=Where("my_layers.py", 120, 121))
    unlocated = replace(first, id="c", where=None, part="batchnorm_backward_alt")
    assert len(losses(result_of(first, elsewhere, unlocated))) == 3


def test_a_second_mistake_on_the_same_line_keeps_its_hint():
    second = check("b", evidence="Off.", **SLIP)
    second.mistakes = {"sign": "the sign is lost"}
    second.hints = {"sign": "Also the sign is lost. Look."}
    shown = text.report(result_of(ONE_SLIP.checks[0], second))
    assert DIAGNOSIS in shown and "Also the sign is lost. Look." in shown


def test_what_the_code_prints_is_never_taken_for_a_hint_or_a_line():
    printed = "the half is missing\n\nlayers.py, line 3"
    result = result_of(
        check("a", evidence="Off.", inputs=["f(1)"], printed=printed, **SLIP),
        *(check(part, part=part, evidence="Off.", printed=printed) for part in ("one", "two")),
    )
    (group,) = feedback.by_part(result)["batchnorm_backward"]
    assert len(losses(result)) == 3 and group.hints == [DIAGNOSIS]
    assert group.evidence == f"Off.\nTried: f(1)\nYour code printed:\n{printed}"


def test_one_crash_is_one_loss_whatever_its_words():
    crash = {"error": "ValueError", "crash": Where("layers.py", 7, 7)}
    checks = [check(part, part=part, evidence=f"Shape {part}.", **crash) for part in "12"]
    assert len(losses(result_of(*checks))) == 1


def test_a_result_of_an_earlier_release_shows_each_hint_once():
    record = ONE_SLIP.to_json()
    record["checks"][2]["mistakes"] = SLIP["mistakes"] | {"sign": "the sign is lost"}
    for each in record["checks"]:
        for name in "evidence", "inputs", "printed", "hints", "crash":
            del each[name]
    shown = text.report(Result.from_json(record)).partition("fc_net_batchnorm")[0]
    for once in "dx differs.", DIAGNOSIS, "the sign is lost":
        assert shown.count(once) == 1


def test_points_that_wait_on_a_crash_are_shown_apart_with_its_line(reports):
    crash = {"crash": Where("my_layers.py", 7, 7), "evidence": "NameError: xx"}
    result = result_of(
        check("out", part="batchnorm_forward", error="NameError", **crash),
        check("same part", "blocked", "batchnorm_forward", blocked_by="out", **crash),
        check("dx", "blocked", worth=20, blocked_by="out", **crash),
        check("net", "blocked", "fc_net", blocked_by="out", **crash),
    )
    assert [loss.points for loss in losses(result)] == [10, 25]
    hosted = gradescope.results(result)
    for shown in text.report(result), hosted["output"]:
        assert "Waiting: 25 points on the crash in my_layers.py, line 7." in shown
    pages = renderings(reports.files(result, code_only(result)))
    assert all("\N{MINUS SIGN}25" in page and "Waiting on this crash" in page for page in pages)
    for shown in text.report(result), "".join(test["output"] for test in hosted["tests"]), *pages:
        assert shown.count("waiting on the crash in my_layers.py, line 7") == 2


def test_neighbouring_checks_share_one_explanation():
    result = result_of(*(check(id, "todo", evidence="Not written.") for id in "ab"))
    (groups,) = feedback.by_part(result).values()
    for shown in text.part(result, groups), tables.part(result, groups):
        assert shown.count("Not written.") == 1
        assert shown.count("TODO") == 2


def test_a_report_opens_with_the_final_grade_and_every_loss(reports):
    mark = QuestionGrade(
        "hidden_bias", 7.5, 10, ((7.5, "Says why"),), ((2.5, "Names it"),), "Close"
    )
    grade = replace(
        code_only(ONE_SLIP),
        total=74.5,
        max_total=110,
        questions=(mark,),
        adjustment=-2,
        late=Lateness(2, 1, 11),
        comment="See me.",
    )
    amounts = [row.amount for row in Breakdown(ONE_SLIP, grade, EVERYTHING).deductions()]
    assert amounts == ["−20", "−2.5", "−11", "−2"]
    files = reports.files(ONE_SLIP, grade)
    for shown in renderings(files):
        opening = shown[: shown.index("claim dx")]
        for words in (
            *("74.5 out of 110", "See me.", "80/100", "7.5/10", "74.5/110", *amounts),
            *("my_layers.py, line 84", "the half is missing", "Not met: Names it"),
            "2 days late, with 1 slip day used.",
        ):
            assert words in opening
        assert "Says why" in shown
    attributes = Page(files["report.html"].decode()).attributes
    links = {value[1:] for name, value in attributes if name == "href" and value[0] == "#"}
    assert links == {"part-batchnorm_backward", "question-hidden_bias"}
    assert links <= {value for name, value in attributes if name == "id"}


def test_one_students_pass_is_reused_only_for_an_equal_one(reports):
    noted = result_of(check("dx", "passed", notes=["Ada's own note."]))
    for result in noted, noted, result_of(check("dx", "passed")):
        notebook = reports.files(result, code_only(result))["report.ipynb"]
        assert (b"own note" in notebook) == (result is noted)


def test_an_override_replaces_the_losses_in_the_code():
    breakdown = Breakdown(ONE_SLIP, replace(code_only(ONE_SLIP), override=95, total=95), EVERYTHING)
    assert [row.amount for row in breakdown.deductions()] == ["−5"]
    (code,) = breakdown.terms()
    assert code.amount == "95/100" and "The autograder gave 80." in code.reason


def test_a_total_that_stops_at_zero_still_adds_up():
    grade = replace(code_only(ONE_SLIP), adjustment=-90, total=0)
    breakdown = Breakdown(ONE_SLIP, grade, EVERYTHING)
    assert [row.amount for row in breakdown.terms()] == ["80/100", "−90", "+10"]


def test_a_student_without_a_score_is_told_why_and_shown_no_zero(reports):
    result = Result("ada", 200, attention="a.zip is corrupt.")
    for shown in renderings(reports.files(result, code_only(result))):
        assert "a.zip is corrupt." in shown
        assert "–/200" in shown and "0/200" not in shown


def test_each_parts_results_follow_its_own_lesson_without_exercises(reports):
    result = result_of(*(check(name, part=name, evidence=name) for name in EVERYTHING.parts))
    result.titles = dict.fromkeys(EVERYTHING.parts, "A part")
    files = reports.files(result, code_only(result))
    prose, found = lessons.by_part(EVERYTHING.kit.notebooks), cells(files)
    for name in EVERYTHING.parts:
        (at,) = [i for i, cell in enumerate(found) if cell.source == f"# Results: {name}"]
        assert found[at - 1].source == prose.get(name, "## A part")
    page = Page(files["report.html"].decode()).text
    assert "moving average" in page
    for shown in page, json.dumps(found):
        assert "Pencil" not in shown and "Implement" not in shown


def test_a_lessons_pictures_travel_with_the_report(tmp_path):
    (tmp_path / "graph.png").write_bytes(b"one")
    cell = nbformat.v4.new_markdown_cell("![a](graph.png) ![b](attachment:b.png)")
    cell.metadata["normlab"] = {"part": "relu"}
    cell["attachments"] = {"b.png": {"image/png": "dHdv"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "lesson.ipynb")
    page = Page(markup.kit_html(lessons.by_part(tmp_path)["relu"]))
    sources = [value for name, value in page.attributes if name == "src"]
    assert sources == ["data:image/png;base64,b25l", "data:image/png;base64,dHdv"]


def test_a_students_text_stays_text_and_the_page_fetches_nothing(reports):
    nasty = MARKUP + "\ud800\0"
    located = check(
        "x", where=Where(nasty, 1, 1), excerpt=[(1, nasty)], finding=nasty, evidence=nasty
    )
    result = Result(nasty, 5, [located], files={"layers.py": nasty})
    files = reports.files(result, replace(code_only(result), comment=nasty))
    for shown in renderings(files):
        assert shown.count(MARKUP + r"\ud800\x00") >= 7
    outputs = [c.outputs[0].data["text/html"] for c in cells(files) if c.cell_type == "code"]
    for html in *outputs, files["report.html"].decode():
        page = Page(html)
        assert not page.tags & {"script", "iframe"}
        assert all(value.startswith("data:") for name, value in page.attributes if name == "src")
    assert not any("alert" in cell.source for cell in cells(files))


def test_tables_use_only_tags_that_an_untrusted_notebook_keeps():
    page = Page("".join(tables.parts(ONE_SLIP).values()))
    assert page.tags <= {"table", "tr", "td", "p", "b", "i", "br", "pre", "code"}


def test_gradescope_can_hide_results_but_never_that_an_upload_failed():
    assert gradescope.results(ONE_SLIP)["visibility"] == "visible"
    hidden = gradescope.results(ONE_SLIP, hide=True)
    assert (hidden["visibility"], hidden["score"]) == ("after_due_date", 80)
    assert hidden["output"] == gradescope.HIDDEN
    assert not any("visibility" in test for test in hidden["tests"])
    refused = gradescope.results(Result("ada", 100, attention="a.zip is corrupt."), hide=True)
    assert refused["visibility"] == "visible" and "a.zip is corrupt." in refused["output"]


@pytest.mark.parametrize(
    ("system", "line"),
    [("nt", r'check "C:\My work" D:\hw'), ("posix", r"check 'C:\My work' 'D:\hw'")],
)
def test_advice_is_quoted_for_the_students_own_shell(system, line):
    assert text.command(["check", r"C:\My work", r"D:\hw"], system) == line


@pytest.mark.parametrize(
    "typed",
    [r"$\frac{a}{b}$", r"$$\frac{a}{b}$$", r"\(\frac{a}{b}\)", "\\[\n\\frac{a}{b}\n\\]"]
    + [r"$$\begin{aligned}x&=\frac{a}{b}\end{aligned}$$", r"$80% \frac{a}{b}$"],
)
def test_formulas_are_drawn_and_the_words_after_them_kept(typed):
    page = Page(markup.student_html(f"{typed} and so on"))
    assert "mfrac" in page.tags and page.text.strip().endswith("ab and so on")


@pytest.mark.parametrize(
    "typed",
    [
        "<img src=x onerror=alert(1)>",
        "[here](javascript:alert(1)) ![it](/logo.png) <https://example.org>",
        "[unused]: /a-note-that-markdown-would-drop",
        "It costs $5 or $10.",
    ],
)
def test_a_students_links_and_html_stay_as_typed(typed):
    page = Page(markup.student_html(typed))
    assert page.tags == {"p"} and page.text.strip() == typed


def test_a_formula_cannot_add_markup_link_or_hide():
    latex = r"\text{<script>x</script>}\href{/a}{b}\style{color:red}{c}\phantom{d}\hspace{900em}"
    page = Page(markup.student_html(f"${latex}$"))
    assert page.tags <= markup.ELEMENTS | {"p"}
    assert page.attributes == [("display", "inline")]
    assert page.text.strip() == "<script>x</script>bcd"


@pytest.mark.parametrize("latex", [r"\frac{", r"\def\a{\b\b}\def\b{xx}\a", "x+" * 1500])
def test_a_formula_that_cannot_be_drawn_is_shown_as_typed(latex):
    page = Page(markup.student_html(f"${latex}$"))
    assert "code" in page.tags and page.text.strip() == latex


def test_a_hang_is_not_summarised_as_a_wrong_output():
    course = Course(limits=Limits(seconds=0.3)).only(["batchnorm_forward"])
    code = Submission({"layers.py": "def batchnorm_forward(*args):\n    while True:\n        pass"})
    with Judge(course, sandbox.choose()) as judge:
        result = Result.from_json(judge.grade(code, "ada", "seed", "class").to_json())
    summary = ClassSummary([result], result.max_score)
    assert "was stopped after" in summary.biggest_loss["ada"]
    assert [each.what for each in summary.unexplained] == ["the code hangs, or ends its process"]


def test_code_spells_out_the_invisible_characters_that_prose_keeps():
    failed = Suspect(Where("a.py", 1, 1), [(1, "x\xa0= 1")])
    assert text.excerpt(failed) == [(r"> 1 | x\xa0= 1", True)]
    assert text.printable("x\xa0\u200c\x1b\u202e") == "x\xa0\u200c" + r"\x1b\u202e"


def test_no_formula_can_start_in_the_class_notebooks_tables():
    typed = r"$a$ \(b\) \begin{c}"
    student = Student(typed, typed, None, None, decisions=[typed])
    report = ClassReport(EVERYTHING, ClassSummary([], 100), [student])
    outputs = [out["data"] for c in class_notebook.cells(report) for out in c.get("outputs", [])]
    html = "".join(output["text/html"] for output in outputs)
    assert Page(html).text.count(typed) == 4
    assert not set(re.sub("<code>.</code>", "", html)) & set("$\\")
