import shutil
import sys

import matplotlib
import nbformat
import pytest

from data.datasets import Splits, load
from normlab import kit
from notebooks import charts

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _bundled_data(monkeypatch):
    monkeypatch.delenv("NORMLAB_DATA", raising=False)


@pytest.fixture(scope="session")
def little():
    """A tenth of the bundled data, for tests that need a run and not its result."""
    return Splits(*((X[::10], y[::10]) for X, y in load("bundled")))


@pytest.fixture
def solved(tmp_path, monkeypatch):
    """A finished student's assignment/, which is the one that the notebooks' modules load."""
    folder = shutil.copytree(kit.ASSIGNMENT, tmp_path / "assignment")
    for solution in kit.SOLUTIONS.glob("*.py"):
        shutil.copy(solution, folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    ours = _unload_assignment()
    yield folder
    _unload_assignment()
    sys.modules.update(ours)


def _unload_assignment():
    names = [name for name in sys.modules if name.partition(".")[0] == "assignment"]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture
def edit(solved):
    """Replace some text in one of that student's files."""

    def edit(file, old, new):
        text = (solved / file).read_text(encoding="utf-8")
        assert old in text
        (solved / file).write_text(text.replace(old, new), encoding="utf-8")

    return edit


@pytest.fixture
def experiment(solved, monkeypatch):
    """Run an experiment's own cell on the reference, and return the charts that it shows."""

    def run(name):
        shown, names = [], {}
        monkeypatch.setattr(charts, "show", lambda *these: shown.extend(these))
        for path in kit.NOTEBOOKS.glob("*.ipynb"):
            cells = {c.id: c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"}
            if f"{name}-run" in cells:
                for id, source in cells.items():
                    if id.endswith(("-setup", "-data")) or id == f"{name}-run":
                        exec(source, names)
        return shown

    return run
