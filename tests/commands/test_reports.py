import json
from html.parser import HTMLParser

import nbformat
import pytest

from normlab.course import Course
from normlab.parts import PARTS
from normlab.reports import gradescope, tables, text
from normlab.reports.export import to_html
from normlab.reports.notebook import Template
from normlab.result import CheckResult, Result

MARKUP = '</pre><script>alert(1)</script><img src=x> $x$ "\\n" @@summary html@@ {{ 6 * 7 }} é'
EVERYTHING = Course().only(["all"])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def outcome(course, message="", student="ada"):
    checks = [
        CheckResult(name, name, f"claim on {name}.", "failed", 0, worth, f"{name}: {message}")
        for name, worth in course.parts.items()
    ]
    return Result(student, course.max_score, checks, files={"layers.py": message})


def read(files):
    notebook = nbformat.reads(files["report.ipynb"].decode(), as_version=4)
    nbformat.validate(notebook)
    return notebook


def shown(notebook, kind="text/html"):
    return [cell.outputs[0].data[kind] for cell in notebook.cells if cell.cell_type == "code"]


@pytest.fixture(scope="module")
def template():
    return Template(EVERYTHING)


def test_each_parts_results_follow_its_own_lesson(template):
    cells = read(template.files(outcome(EVERYTHING), html=False)).cells
    for name in PARTS:
        (at,) = [i for i, cell in enumerate(cells) if f"claim on {name}." in json.dumps(cell)]
        assert cells[at - 1].metadata["normlab"]["part"] == name


def test_a_report_leaves_out_what_is_not_graded():
    course = Course().only(["batchnorm_test"])
    cells = read(Template(course).files(outcome(course), html=False)).cells
    assert {cell.metadata.get("normlab", {}).get("part") for cell in cells} == {None, *course.parts}


def test_a_students_text_stays_text(template):
    files = template.files(outcome(EVERYTHING, MARKUP + "\ud800\0", student=MARKUP), html=True)
    for html in *shown(read(files)), files["report.html"].decode():
        page = Page(html)
        assert MARKUP + r"\ud800\x00" in page.text
        assert "script" not in page.tags and "<img src=x" not in html
    assert not any("alert" in cell.source for cell in read(files).cells)


def test_the_page_is_what_nbconvert_makes_of_the_notebook(template):
    files = template.files(outcome(EVERYTHING, MARKUP), html=True)
    assert Page(files["report.html"].decode()).text == Page(to_html(read(files))).text


def test_the_page_asks_for_nothing_from_elsewhere(template):
    html = template.files(outcome(EVERYTHING), html=True)["report.html"].decode()
    assert not Page(html).tags & {"script", "link", "iframe"}
    assert html.count("<img") == html.count('src="data:')


def test_tables_use_only_tags_that_an_untrusted_notebook_keeps():
    result = outcome(Course())
    page = Page(tables.summary(result) + tables.part(result.checks[:1]))
    assert page.tags <= {"table", "tr", "td", "p", "b", "i", "br", "pre", "code"}
    assert "FAIL" in page.text and "0/15" in page.text


def test_a_student_without_a_score_is_told_why_and_shown_no_zero(template):
    result = Result("ada", 200, attention="a.zip is corrupt.")
    for kind in "text/html", "text/plain":
        outputs = shown(read(template.files(result, html=False)), kind)
        assert "No score yet. a.zip is corrupt." in outputs[0]
        assert set(outputs[1:]) == {"Not graded."}
    assert "a.zip is corrupt." in gradescope.results(result)["output"]


def test_neighbouring_checks_share_one_explanation():
    checks = [CheckResult(id, "fc_net", id, "todo", 0, 5, "Not written.") for id in ("one", "two")]
    for rendering in text.part(checks), tables.part(checks):
        assert rendering.count("Not written.") == 1
        assert rendering.count("TODO") == 2
