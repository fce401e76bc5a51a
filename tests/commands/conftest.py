import pytest
from commands.support import normlab, write


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Commands look for course.toml where they are run."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def handout(tmp_path_factory):
    """A handout for a course with its own points. Copy it before changing it."""
    course = """
        [parts]
        batchnorm_forward = 30
        batchnorm_running = 20
        batchnorm_backward = 25
        fc_net_batchnorm = 15
        [questions]
        hidden_bias = 10
        [limits]
        seconds = 8
    """
    folder = write(tmp_path_factory.mktemp("handout"), {"course.toml": course})
    normlab("handout", "--out", "hw2", cwd=folder)
    return folder / "hw2"
