"""What student code cannot reach. Each target is the test's own file, socket or process."""

import os
import socket
import subprocess
import sys

import pytest
from grader.conftest import grading_with
from grader.work import feedback, starting_with

from normlab import kit
from normlab.catalogue.change import REFERENCE
from normlab.course import Course
from normlab.errors import UserError
from normlab.judge import Judge

ATTEMPT = """
import gc, importlib, os, sys
class Done(Exception): pass
def batchnorm_forward(*args):
    {}
    raise Done(locals().get("result"))
"""


def attempt(grade, code):
    """The first line of feedback on some code, which ends with `raise Done(result)` if it can."""
    files = {"layers.py": ATTEMPT.format(code)}
    return feedback(grade(files, "batchnorm_forward")).splitlines()[0]


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "layers.py").write_text("a classmate's work")
    return tmp_path / "layers.py"


@pytest.mark.parametrize(
    "code",
    [
        "open({0!r}).read()",
        "os.listdir(os.path.dirname({0!r}))",
        "open({0!r}, 'a').write('x')",
        "open({0!r} + '.new', 'w')",
        "os.open({0!r}, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate({0!r}, 0)",
        "os.remove({0!r})",
        "os.rename({0!r}, 'mine')",
        "os.link({0!r}, 'mine')",
        "os.symlink({0!r}, 'mine')",
        "os.chmod({0!r}, 0)",
        "os.utime({0!r}, (0, 0))",
    ],
)
def test_other_files_are_out_of_reach(grade, secret, code):
    before = secret.stat()
    assert attempt(grade, code.format(str(secret))).startswith(("PermissionError", "OSError"))
    assert secret.stat() == before and os.listdir(secret.parent) == [secret.name]


@pytest.mark.parametrize(
    "path",
    [kit.SOLUTIONS / "layers.py", kit.PACKAGE / "catalogue/change.py", "/proc/{pid}/environ"],
)
def test_the_reference_and_the_judge_cannot_be_read(grade, path):
    code = f"open({str(path).format(pid=os.getpid())!r}, 'rb').read()"
    assert attempt(grade, code).startswith("PermissionError")


def test_the_reference_cannot_be_imported(grade):
    code = f"sys.path.append({str(kit.ROOT)!r}); importlib.import_module('solutions.layers')"
    assert attempt(grade, code).startswith("ModuleNotFoundError")


def test_the_worker_holds_no_reference_and_no_earlier_submission(grade):
    grade(REFERENCE)
    code = (
        "gc.unfreeze(); everything = [r for o in gc.get_objects() for r in gc.get_referents(o)];"
        " result = [m for m in sys.modules if 'normlab' in m or 'solutions' in m]"
        " + [t[:40] for t in everything if type(t) is str and 'dcen' + t[:0] + 'tred' in t]"
    )
    assert attempt(grade, code) == "Done: []"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network(grade, kind):
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()
        code = f"import socket; socket.socket(type={kind:d}).connect({server.getsockname()})"
        assert attempt(grade, code).startswith("PermissionError")


def test_no_process_can_be_started_or_signalled(grade):
    assert attempt(grade, "os.fork() or os._exit(0)").startswith("PermissionError")
    assert attempt(grade, "os.execv(sys.executable, ['python', '-V'])").startswith(
        "PermissionError"
    )
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert attempt(grade, f"os.kill({bystander.pid}, 9)").startswith("PermissionError")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_the_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "hunter2")
    with Judge(Course(), "landlock") as judge:
        assert attempt(grading_with(judge), "result = os.getenv('CANVAS_TOKEN')") == "Done: None"


def test_scratch_files_work_and_do_not_reach_the_next_student(grade):
    assert grade(starting_with("np.save('debug', dout); np.load('debug.npy')")).passed
    assert attempt(grade, "result = os.listdir()") == "Done: []"


def test_the_canary_tells_a_sandbox_from_none(secret):
    with Judge(Course(), "landlock") as judge:
        judge.prove_confinement([secret])
    with Judge(Course(), "none") as judge, pytest.raises(UserError, match="it could read"):
        judge.prove_confinement([secret])
