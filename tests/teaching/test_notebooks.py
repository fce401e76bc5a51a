"""The notebooks as files, and in a real kernel. `make notebooks` runs them all on the reference."""

import re
import subprocess
import sys

import nbformat
import pytest
from nbconvert.preprocessors import CellExecutionError
from nbformat import v4

from normlab import kit
from normlab.parts import PARTS
from normlab.release.notebooks import execute, publish, solved_kit, unfinished

PATHS = sorted(kit.NOTEBOOKS.glob("*.ipynb"))
CELLS = [cell for path in PATHS for cell in nbformat.read(path, 4).cells]
each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def with_role(role):
    tagged = [(cell.metadata.get("normlab", {}), cell) for cell in CELLS]
    return [(roles[role], cell) for roles, cell in tagged if role in roles]


@each_notebook
def test_a_notebook_is_valid_and_has_no_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert not any(cell.get("attachments") for cell in notebook.cells), "Colab does not show them"


def test_every_part_has_a_lesson_and_one_check_cell():
    checks = with_role("checks")
    assert [(part, cell.source) for part, cell in checks] == [(p, f'check("{p}")') for p in PARTS]
    assert {part for part, cell in with_role("part") if "**Implement**" in cell.source} == {*PARTS}


def test_every_question_has_a_blank_below_it_and_a_model_answer():
    questions = with_role("question")
    for id, cell in questions:
        blank = CELLS[CELLS.index(cell) + 1]
        assert cell.source.startswith(f"**Question {id}.** ")
        assert blank.source == f"**Answer {id}:** *write here*"
        assert blank.metadata.normlab == {"answer": id}
    answers = (kit.SOLUTIONS / "answers.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (\w+)\n\n\w", answers, re.MULTILINE) == [id for id, _ in questions]
    assert len(dict(questions)) == len(questions) == len(with_role("answer"))


def test_every_experiment_asks_for_a_prediction_first():
    before = [CELLS[i - 1] for i, cell in enumerate(CELLS) if cell.id.endswith("-run")]
    assert before and all("**Predict first:**" in cell.source for cell in before)


def test_every_notebook_finds_the_kit_in_the_same_way():
    setups = [cell.source for cell in CELLS if cell.id.endswith("-setup")]
    assert len(setups) == len(PATHS)
    assert len({source.partition("sys.path.insert")[0] for source in setups}) == 1


def test_the_experiments_limit_the_threads_before_numpy_starts_them():
    setups = [cell.source for cell in CELLS if cell.id.endswith("-setup")]
    for source in [source for source in setups if "data.datasets" in source]:
        assert source.partition("str(kit))")[2].split()[1].startswith("notebooks")
    code = "import os, sys; os.environ.pop('OPENBLAS_NUM_THREADS', 0); import notebooks;"
    code += "print(os.environ['OPENBLAS_NUM_THREADS'], 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=kit.ROOT) == b"1 False\n"


@each_notebook
def test_with_stubs_a_notebook_runs_to_its_end_and_says_what_to_write(path):
    notebook = execute(path)
    shown = dict(problem.split(": ", 1) for problem in unfinished(notebook))
    assert shown
    for cell in notebook.cells:
        if cell.id.startswith("check-"):
            assert "TODO" in shown[f"cell {cell.id}"] and "PASS" not in shown[f"cell {cell.id}"]
        elif cell.id.endswith(("-run", "-try", "-pooling")):
            assert re.search(r"first write (\w+_forward|FullyConn)", shown[f"cell {cell.id}"])


@pytest.fixture
def lessons(tmp_path):
    """The notebooks' folder of a solved kit, with only the first lesson in it."""
    solved_kit(tmp_path)
    for path in PATHS[1:]:
        (tmp_path / "notebooks" / path.name).unlink()
    return tmp_path / "notebooks"


def test_publishing_writes_a_page_with_the_references_results(lessons, tmp_path):
    assert publish(lessons, tmp_path / "out") == []
    page = (tmp_path / "out" / "1_batchnorm.html").read_text(encoding="utf-8")
    assert "PASS" in page and "error in dx" in page


def test_publishing_reports_a_failed_check(lessons, tmp_path):
    layers = tmp_path / "assignment" / "layers.py"
    layers.write_text(layers.read_text().replace('"momentum", 0.9', '"momentum", 0.5'))
    problems = publish(lessons, tmp_path / "out")
    assert problems[0].startswith("1_batchnorm.ipynb, cell check-batchnorm-running: ")


def test_an_error_in_a_cell_stops_publishing(tmp_path):
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell("1 / 0")]), tmp_path / "a.ipynb")
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        publish(tmp_path, tmp_path / "out")
