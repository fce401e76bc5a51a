"""What student code can and cannot reach. Each target is the test's own file, socket or process."""

# ruff: noqa: F811

import ctypes
import os
import socket
import subprocess
import sys

import pytest
from grader.conftest import grading_with
from grader.sandboxes import box, grade, judge  # noqa: F401
from grader.work import REFERENCE, feedback

from normlab import kit, sandbox
from normlab.course import Course
from normlab.errors import UserError
from normlab.judge import Judge
from normlab.sandbox import launch, library
from normlab.sandbox.connection import prove
from normlab.sandbox.limits import Limits
from normlab.worker import seccomp

ATTEMPT = """
import gc, importlib, os, pathlib, posix, sys
import numpy as np
class Done(Exception): pass
def batchnorm_forward(*args):
    global result
    if "result" not in globals():
        try:
            exec({!r}, globals())
        except (OSError, AttributeError, ImportError) as error:
            result = f"refused: {{error!r}}"
    raise Done(globals().get("result"))
"""


def attempt(grade, code):
    """What some code leaves in `result`, or how the system refused it."""
    files = {"layers.py": ATTEMPT.format(code)}
    return feedback(grade(files, "batchnorm_forward")).splitlines()[0].removeprefix("Done: ")


@pytest.fixture
def refused(box, grade):
    """refused(code) is whether the system turns it down. WebAssembly lacks some calls outright."""
    refusal = "refused: PermissionError" if box.name == "seccomp" else "refused"
    return lambda code: attempt(grade, code).startswith(refusal)


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "result.json").write_text("a classmate's result")
    return tmp_path / "result.json"


@pytest.mark.parametrize(
    "code",
    [
        "open({0!r}).read()",
        "posix.open({0!r}, os.O_RDONLY)",
        "posix.stat({0!r})",
        "posix.lstat({0!r})",
        "os.path.getsize({0!r})",
        "posix.listdir(os.path.dirname({0!r}))",
        "posix.chdir(os.path.dirname({0!r}))",
        "open({0!r}, 'a').write('x')",
        "open({0!r} + '.new', 'w')",
        "posix.open({0!r}, os.O_RDONLY | os.O_TRUNC)",
        "posix.truncate({0!r}, 0)",
        "posix.remove({0!r})",
        "posix.rename({0!r}, {0!r} + '.new')",
        "posix.link({0!r}, {0!r} + '.new')",
        "posix.symlink({0!r}, {0!r} + '.new')",
        "posix.utime({0!r}, (0, 0))",
    ],
)
def test_other_files_are_out_of_reach(refused, secret, code):
    before = secret.stat()
    assert refused(code.format(str(secret)))
    assert secret.stat() == before and os.listdir(secret.parent) == [secret.name]


def test_a_file_that_exists_cannot_be_told_from_one_that_does_not(grade, secret):
    code = "result = os.access({0!r}, os.F_OK)\ntry: posix.stat({0!r})\n"
    code += "except OSError as error: result = result, error.errno"
    assert attempt(grade, code.format(str(secret))) == attempt(grade, code.format(f"{secret}.no"))


def test_the_reference_and_the_judge_are_out_of_reach(grade, refused):
    root = kit.builtin().root
    assert refused(f"open({str(root / 'solutions/layers.py')!r})")
    assert refused(f"open('/proc/{os.getpid()}/environ')")
    for name in "solutions.layers", "normlab":
        code = f"sys.path.append({str(root)!r}); importlib.import_module({name!r})"
        assert attempt(grade, code).startswith("refused: ModuleNotFoundError")


@pytest.mark.parametrize(
    "name", ["site-packages.pip", "site-packages", "pytest", "numpy/../pytest", "..", "", "os.x"]
)
def test_only_numpy_and_the_standard_library_are_served(name):
    assert library.find(name) is None


def test_the_worker_holds_no_reference_and_no_earlier_submission(grade):
    grade(REFERENCE)
    code = """
gc.unfreeze()
near = gc.get_referents(*gc.get_objects())
texts = [each for each in near + gc.get_referents(*near) if type(each) is str]
def held(name): return any(f"def batchnorm_{name}(" in text for text in texts)
result = held("forward"), held("backward"), [m for m in sys.modules if "normlab" in m]
"""
    assert attempt(grade, code) == "(True, False, [])"  # it finds only its own source


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network(refused, kind):
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()
        code = f"import socket; socket.socket(type={kind:d}).connect({server.getsockname()})"
        assert refused(code)


def test_no_process_can_be_started_or_signalled(refused):
    assert refused("os.fork() or os._exit(0)")
    assert refused("os.execv(sys.executable, ['python', '-V'])")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert refused(f"os.kill({bystander.pid}, 9)")
        code = f"import fcntl; fcntl.fcntl(3, fcntl.F_SETOWN, {bystander.pid})"
        assert refused(code)
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_a_worker_has_no_descriptor_but_its_streams_and_its_line(refused):
    code = """
for descriptor in range(4, 200):
    try: posix.write(descriptor, b""); break
    except OSError: pass
else: raise PermissionError
"""
    assert refused(code)


def test_the_environment_is_not_inherited(box, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "hunter2")
    with Judge(Course(), box) as judge:
        assert attempt(grading_with(judge), "result = os.getenv('CANVAS_TOKEN')") == "None"


@pytest.mark.parametrize(
    "code",
    [
        "open('a.txt', 'w').write('7'); result = open('./a.txt').read()",
        "for mode in 'wa': print(3.5, file=open('a', mode))\nresult = int(np.loadtxt('a').sum())",
        "np.save('a', np.arange(8)); result = np.load('a.npy')[7]",
        "np.savez_compressed('a', x=np.arange(8)); result = np.load('a.npz')['x'][7]",
        "np.savetxt('a.txt.gz', [3, 4]); result = int(np.loadtxt('a.txt.gz').sum())",
        "np.zeros(7, 'u1').tofile('a'); result = os.path.getsize('a')",
        "with open('a', 'w') as f: np.array([7]).tofile(f, ','); os.fsync(f.fileno())\n"
        "result = open('a').read()",
        "import pickle; pickle.dump(7, open('a', 'wb')); result = pickle.load(open('a', 'rb'))",
        "import json; json.dump(7, open('a', 'w', encoding='cp1252')); result = open('a').read()",
        "import logging; logging.basicConfig(filename='a', format='%(message)s')\n"
        "logging.error(7); result = open('a').read().strip()",
        "p = pathlib.Path('logs/x'); p.mkdir(parents=True); (p / 'a').touch()\n"
        "(p / 'a').write_text('7'); (p / 'a').rename(p / 'b')\n"
        "(result,) = [each.read_text() for each in p.resolve().glob('*')]",
        "import tempfile\nwith tempfile.NamedTemporaryFile() as f: result = f.write(b'1234567')",
        "import tempfile\nwith tempfile.TemporaryDirectory() as d:\n"
        "    open(d + '/a', 'x').write('1234567'); result = os.path.getsize(d + '/a')",
    ],
)
def test_debug_files_work_and_do_not_reach_the_next_student(grade, code):
    assert attempt(grade, code) == "7"
    assert attempt(grade, "result = os.listdir()") == "[]"


@pytest.mark.parametrize(
    "code",
    [
        "np.testing.assert_allclose(np.median(np.unique([7.0, 7])), 7)",
        "assert np.fft.ifft(np.fft.fft([7, 0]))[0] == 7 == np.linalg.solve([[1]], [7])[0]",
        "assert np.ma.masked_invalid([7, np.nan]).sum() == np.polynomial.Polynomial([7])(1)",
        "import asyncio, csv, decimal, doctest, pdb, pprint, statistics, timeit, unittest, uuid",
        "import fractions, hashlib, multiprocessing, subprocess; hashlib.sha256(b'').digest()",
        "import datetime, time; time.sleep(0.001); datetime.datetime.strptime('1', '%H')",
        "assert '\\N{GREEK SMALL LETTER MU}'.encode('cp1253') and np.random.default_rng().random()",
    ],
)
def test_modules_that_load_late_work(grade, code):
    assert attempt(grade, f"{code}\nresult = 7") == "7"


def test_the_proof_tells_a_sandbox_from_none(judge, secret):
    prove(judge.launcher, [secret])
    launcher = sandbox.NONE.launcher()
    launcher.configure(Limits(), ())
    with pytest.raises(UserError, match=f"it could read {secret}"):
        prove(launcher, [secret])
    launcher.close()


def test_no_code_runs_in_a_sandbox_that_fails_its_proof(monkeypatch, secret):
    broken = sandbox.NONE.launcher
    monkeypatch.setattr(sandbox.Sandbox, "launcher", lambda self, *args: broken(*args))
    with Judge(Course(), sandbox.choose()) as judge, pytest.raises(UserError, match="not confined"):
        attempt(grading_with(judge), f"os.remove({str(secret)!r})")
    assert secret.exists()


def test_without_seccomp_a_sandbox_is_insisted_on_only_where_it_is_required(monkeypatch):
    monkeypatch.setattr(seccomp, "available", lambda: False)
    monkeypatch.setattr(sandbox, "WASM_LIBRARIES", ["not_installed"])
    assert sandbox.choose() == sandbox.NONE and "No sandbox" in sandbox.NONE.notice
    with pytest.raises(UserError, match="`wasm` extra"):
        sandbox.choose(required=True)


def test_the_environment_cannot_turn_the_sandbox_off(monkeypatch):
    monkeypatch.setenv(sandbox.VARIABLE, "none")
    with pytest.raises(UserError, match="may be webassembly or empty"):
        sandbox.choose(required=True)


def test_the_numbers_of_system_calls_are_those_of_libseccomp():
    try:
        resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name_arch
    except OSError:
        pytest.skip("libseccomp is not installed")
    for processor, column in seccomp.PROCESSORS.values():
        for name, numbers in seccomp.CALLS.items():
            number = resolve(ctypes.c_uint32(processor), name.encode())
            assert numbers[column] == (number if number >= 0 else seccomp.CALLS["pselect6"][column])


@pytest.mark.parametrize("chosen", [sandbox.choose(), sandbox.NONE], ids=["seccomp", "none"])
def test_a_worker_py_beside_numpy_is_harmless(chosen, tmp_path, monkeypatch):
    for name in os.listdir(library.folders()["numpy"]):
        if name.startswith("numpy"):
            (tmp_path / name).symlink_to(os.path.join(library.folders()["numpy"], name))
    (tmp_path / "worker.py").write_text("raise SystemExit")
    monkeypatch.setattr(library, "folders", lambda libraries=(): {"numpy": str(tmp_path)})
    with Judge(Course(), chosen) as judge:
        assert attempt(grading_with(judge), "result = np.__file__").startswith(str(tmp_path))


@pytest.mark.parametrize(
    "code, words",
    [(0xC0000005, "crashed the Python process (Windows error 0xc0000005)"), (-11, "crashed")],
)
def test_a_native_crash_is_not_told_to_return_a_result(code, words):
    assert launch.describe_exit(code).startswith(words)
    assert "Return" not in launch.describe_exit(code)
