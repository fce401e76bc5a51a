"""WebAssembly gives the grades that seccomp does. It is slow to set up: `pytest -m wasm`."""

import psutil
import pytest
from grader.sandboxes import chosen
from grader.work import CATALOGUE, OTHER, REFERENCE

from normlab.course import Course
from normlab.judge import Judge
from normlab.submission import Submission

pytestmark = pytest.mark.wasm

# One form of each mistake, convention and style.
FORMS = [name for name in CATALOGUE.forms if name.endswith("/1")]


@pytest.fixture(scope="module")
def judges():
    course = Course().only(["all"])
    with Judge(course, chosen("")) as native, Judge(course, chosen("webassembly")) as wasm:
        assert (native.sandbox.name, wasm.sandbox.name) == ("seccomp", "WebAssembly")
        yield native, wasm


def graded(judge, files, parts):
    """The scores and names, and then the faulty lines."""
    judge.parts = parts
    result = judge.grade(Submission(files), "student", 0)
    assert result.checks and not result.attention
    verdicts = [(check.id, check.status, check.score, check.mistakes) for check in result.checks]
    return verdicts, [check.where for check in result.checks]


@pytest.mark.parametrize("files", [REFERENCE, OTHER], ids=["reference", "other"])
def test_right_work_gets_the_same_scores(judges, files):
    native, wasm = (graded(judge, files, judge.course.parts) for judge in judges)
    assert native == wasm


@pytest.mark.parametrize("half", [0, 1])
def test_the_catalogue_gets_the_same_scores_and_names_and_nearly_the_same_lines(judges, half):
    course, other_lines = judges[0].course, []
    for name in FORMS[half::2]:
        edited = CATALOGUE.forms[name].definitions
        parts = {
            part.name: course.parts[part.name]
            for part in course.kit.parts.values()
            if any(edited & CATALOGUE.reach(definition) for definition in part.definitions)
        }
        native, wasm = (graded(judge, CATALOGUE.sources(name), parts) for judge in judges)
        assert native[0] == wasm[0], name
        if native[1] != wasm[1]:
            other_lines.append(name)
    assert len(other_lines) <= 3, other_lines


def test_the_memory_of_finished_workers_is_given_back(judges):
    wasm = judges[1]
    host = psutil.Process(wasm.launcher._host.process.pid)
    files = {"layers.py": "import numpy as np\nhoard = np.ones(10**7)"}
    for _ in range(12):
        graded(wasm, files, {"batchnorm_forward": 1})
    assert host.memory_info().rss < 500 << 20


def test_the_guest_is_compiled_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch, capsys):
    from normlab.sandbox import wasm, wasm_wheel

    monkeypatch.setattr(wasm, "COMPILED", tmp_path / "python.cwasm")
    monkeypatch.setattr(wasm, "LIBRARY", tmp_path / "lib/python.zip")
    monkeypatch.setattr(wasm_wheel, "read_guest", lambda folder: (b"(module)", b"library"))
    wasm.compile_once()
    whole = wasm.COMPILED.read_bytes()
    wasm.compile_once()
    assert capsys.readouterr().err.count("Compiling") == 1
    wasm.COMPILED.write_bytes(whole[: len(whole) // 2])
    wasm.compile_once()
    assert wasm.COMPILED.read_bytes() == whole
