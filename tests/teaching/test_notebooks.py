"""The notebooks as files, and when they run on unwritten, broken and finished code."""

import re

import nbformat
import pytest
from nbformat import v4

from benchmarks.claims import CLAIMS
from normlab import kit
from normlab.release.notebooks import publish, solved_kit
from normlab.stubs import graded_stubs

KIT = kit.builtin()
PATHS = sorted(KIT.notebooks.glob("*.ipynb"))
CELLS = [cell for path in PATHS for cell in nbformat.read(path, 4).cells]
each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def tags(cell):
    return cell.metadata.get("normlab", {})


def with_role(role):
    return [(tags(cell)[role], cell) for cell in CELLS if role in tags(cell)]


@each_notebook
def test_a_notebook_is_valid_has_no_outputs_and_ends_with_the_next_step(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert not any(cell.get("attachments") for cell in notebook.cells), "Colab does not show them"
    assert notebook.cells[-1].source == f'next_step(after="{path.stem}")'


def test_every_part_has_a_lesson_and_one_check_cell():
    checks = sorted((part, cell.source) for part, cell in with_role("checks"))
    assert checks == sorted((part, f'check("{part}")') for part in KIT.parts)
    assert {part for part, c in with_role("part") if "**Implement**" in c.source} == {*KIT.parts}


def test_every_question_has_a_title_a_blank_below_it_and_a_model_answer():
    questions = with_role("question")
    for id, cell in questions:
        blank, title = CELLS[CELLS.index(cell) + 1], tags(cell)["title"]
        assert cell.source.startswith(f"**Question: {title}.** ")
        assert blank.source == f"**Answer ({title}):** *write here*"
        assert tags(blank)["answer"] == id and tags(blank).get("needs") == tags(cell).get("needs")
    answers = (KIT.solutions / "answers.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (\w+)\n\n\w", answers, re.MULTILINE) == [id for id, _ in questions]
    assert len({tags(cell)["title"] for _, cell in questions}) == len(with_role("answer"))


def test_every_experiment_has_a_prediction_a_question_and_claims():
    plots = dict(with_role("plot"))
    assert list(plots) == [cell.id for cell in CELLS if cell.id.endswith("-run")] == list(CLAIMS)
    asked = {id: tags(cell)["needs"] for ids, cell in with_role("plots") for id in ids}
    for id, cell in plots.items():
        before = CELLS[CELLS.index(cell) - 1]
        assert "**Predict first:**" in before.source
        assert tags(before)["needs"] == tags(cell)["needs"] == asked[id]


def test_every_notebook_finds_the_kit_in_the_same_way():
    setups = [cell.source for cell in CELLS if cell.id.endswith("-setup")]
    assert len(setups) == len(PATHS)
    assert len({source.partition("sys.path.insert")[0] for source in setups}) == 1


def uses_your_code(id):
    return id.endswith(("-run", "-try", "-pooling"))


@each_notebook
def test_with_stubs_a_notebook_runs_to_its_end_and_says_what_to_write(path, solved, run_cells):
    for name, text in graded_stubs(KIT).items():
        (solved / name).write_text(text, encoding="utf-8")
    for id, shown in run_cells(path.name).items():
        if id.startswith("check-"):
            assert "TODO" in shown and "PASS" not in shown and "FAIL" not in shown
        elif uses_your_code(id):
            assert re.search(r"first write (\w+_forward|FullyConn)", shown), id
        elif id.endswith("-next"):
            assert "Score: 0/100" in shown
            assert "(batchnorm_forward), in notebooks/1_batchnorm.ipynb" in shown


@each_notebook
@pytest.mark.parametrize(
    "slip, error", [("x = (1, 2", "SyntaxError"), ("np.ones(2) + np.ones(3)", "ValueError")]
)
def test_with_an_error_in_every_function_a_notebook_runs_to_its_end(
    path, solved, run_cells, slip, error
):
    for name, text in graded_stubs(KIT).items():
        broken = re.sub(r'raise NotImplementedError\("write .*', slip, text)
        (solved / name).write_text(broken, encoding="utf-8")
    for id, shown in run_cells(path.name).items():
        assert "itself failed" not in shown and "PASS" not in shown
        if uses_your_code(id):
            assert "first mend this error" in shown and error in shown and "assignment/" in shown


@pytest.fixture
def lessons(tmp_path):
    """The notebooks' folder of a solved kit, with only the first lesson in it."""
    solved_kit(KIT, tmp_path)
    for path in PATHS:
        if path.name != "1_batchnorm.ipynb":
            (tmp_path / "notebooks" / path.name).unlink()
    return tmp_path / "notebooks"


def test_publishing_writes_a_page_with_the_references_results(lessons, tmp_path):
    assert publish(lessons, tmp_path / "out") == []
    page = (tmp_path / "out" / "1_batchnorm.html").read_text(encoding="utf-8")
    assert "PASS" in page and "error in dx" in page and "All the graded code passes" in page


def test_publishing_reports_a_failed_check_and_a_cell_that_raises(lessons, tmp_path):
    layers = tmp_path / "assignment" / "layers.py"
    layers.write_text(layers.read_text().replace('"momentum", 0.9', '"momentum", 0.5'))
    lesson = nbformat.read(lessons / "1_batchnorm.ipynb", 4)
    lesson.cells = [c for c in lesson.cells if c.id.endswith(("-setup", "-forward", "-running"))]
    nbformat.write(lesson, lessons / "1_batchnorm.ipynb")
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell("1 / 0")]), lessons / "0.ipynb")
    raised, failed, *_ = publish(lessons, tmp_path / "out")
    assert raised.startswith("0.ipynb: ") and "ZeroDivisionError" in raised
    assert failed.startswith("1_batchnorm.ipynb, cell check-batchnorm-running: ")
