import compileall
import shutil

import pytest
from commands import installing
from commands.support import normlab, shared_folder, write

from normlab.release import own_copy


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Commands look for course.toml where they are run."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def new_handout(tmp_path_factory):
    """A handout for a course with its own points, as the command wrote it."""
    course = """
        title = "Homework 2"
        due = 2030-02-01T23:59:00-08:00
        [parts]
        batchnorm_forward = 30
        batchnorm_running = 20
        batchnorm_backward = 25
        fc_net_batchnorm = 15
        batchnorm_test = "practice"
        fc_net = "practice"
        layernorm = "practice"
        others = "left out"
        [questions]
        hidden_bias = 10
        [limits]
        seconds = 8
    """
    folder = write(tmp_path_factory.mktemp("handout"), {"course.toml": course})
    normlab("handout", "--out", "hw2", cwd=folder)
    return folder / "hw2"


@pytest.fixture(scope="session")
def handout(new_handout, tmp_path_factory):
    """The same with its bytecode, so that each copy starts quickly. Copy it before changing it."""
    folder = shutil.copytree(new_handout.parent, tmp_path_factory.mktemp("compiled") / "course")
    for package in "normlab", "checks":
        assert compileall.compile_dir(folder / "hw2" / package, quiet=1)
    return folder / "hw2"


@pytest.fixture
def own_kit(tmp_path):
    """A folder from `normlab init`, to change."""
    own_copy.write(tmp_path / "kit")
    return tmp_path / "kit"


@pytest.fixture(scope="session")
def top():
    """Where the installations go."""
    with shared_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def source(top):
    return installing.repository(top / "source")


@pytest.fixture(scope="session")
def wheel(top, source):
    return installing.wheel(source, top)


@pytest.fixture(scope="session")
def from_wheel(top, wheel):
    """The bin folder of an environment that has normlab from a wheel."""
    return installing.environment(top / "from-wheel", wheel)
