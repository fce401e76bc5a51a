"""A class is graded whatever happens to the run, and nothing is left behind."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from commands.support import (
    NORMLAB,
    RIGHT,
    STUBS,
    SWAPPED,
    edited,
    grades,
    result,
    run,
    snapshot,
    starting_with,
    verdicts,
    wait_until,
    write,
)

from normlab.classroom import publish
from normlab.errors import UserError

OUT = Path("out")
KINDS = [RIGHT, SWAPPED, STUBS]
CLASS = {f"s{n:02}": edited(("import", f"# {n}\nimport"), files=KINDS[n % 3]) for n in range(6)}
MISBEHAVING = {
    "s01-loop": starting_with("while True: pass"),
    "s02-sleep": starting_with("import time; time.sleep(1e6)"),
    "s03-memory": starting_with("hoard = [np.ones(10**7) for _ in range(10**4)]"),
    "s04-segfault": starting_with("np.lib.stride_tricks.as_strided(dout, (9,), (2**50,)).sum()"),
    "s05-flood": starting_with("while True: print('x' * 10**5)"),
}


def command(out=OUT):
    return [*NORMLAB, "grade", "class", "--out", str(out), "--jobs", "2"]


@pytest.fixture(scope="module")
def half_graded(tmp_path_factory):
    """A folder in which the first three students have been graded."""
    folder = write(tmp_path_factory.mktemp("half"), {"class": dict(list(CLASS.items())[:3])})
    run(*command(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    """The verdicts of a run that nothing disturbed."""
    folder = write(tmp_path_factory.mktemp("quiet"), {"class": CLASS})
    run(*command(), cwd=folder)
    return verdicts(folder / OUT)


def assert_whole(out):
    paths = list(out.glob("students/*/[!.]*"))
    assert paths and all(json.loads(path.read_bytes()) for path in paths)


def assert_as_in(quiet, students, out=OUT):
    found = verdicts(out)
    assert [found[student] for student in students] == [quiet[student] for student in students]
    assert_whole(out)
    assert len(list(out.glob("students/*/report.ipynb"))) == len(found)
    assert not list(out.rglob("*.partial"))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every process of a run inherits this folder, which has to be empty when the test ends."""
    folder = write(tmp_path / "scratch", {})
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    wait_until(lambda: not processes(folder))
    assert not os.listdir(folder)


def processes(scratch):
    found = psutil.process_iter(["environ"])
    return [p for p in found if (p.info["environ"] or {}).get("TMPDIR") == str(scratch)]


@contextmanager
def running(words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # If a shell runs the tests in the background, they ignore Ctrl-C, and a child would too.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        words, text=True, start_new_session=True, preexec_fn=heed_ctrl_c, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def written():
    return len(list(OUT.glob("students/*/result.json")))


def test_misbehaving_students_on_a_loaded_machine_cost_the_others_nothing(quiet):
    write(Path("class"), CLASS | MISBEHAVING)
    write(Path(), {"course.toml": "[limits]\nseconds = 2\nmemory_mb = 128"})
    spin = [sys.executable, "-c", "while True: pass"]
    with running(spin):
        assert "11 students: 11 graded now" in run(*command()).stdout
    assert_as_in(quiet, CLASS)
    assert {grades(OUT)[student] for student in MISBEHAVING} == {"90"}


@pytest.mark.parametrize(
    ("send", "number"),
    [
        pytest.param(os.killpg, signal.SIGINT, id="ctrl-c"),
        pytest.param(os.kill, signal.SIGTERM, id="terminated"),
        pytest.param(os.kill, signal.SIGKILL, id="killed"),
        pytest.param(os.killpg, signal.SIGKILL, id="all-killed"),
    ],
)
def test_a_stopped_run_resumes(quiet, send, number):
    write(Path("class"), CLASS)
    # The run cannot end by itself before the signal comes.
    stuck = write(Path("class/s01-stuck"), MISBEHAVING["s02-sleep"])
    write(Path(), {"course.toml": "[limits]\nseconds = 600"})
    with running(command()) as process:
        wait_until(lambda: written() > 3)
        send(process.pid, number)
        errors = process.communicate(timeout=120)[1]
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert errors.strip() == "Stopped. Nothing is lost: run it again to carry on."
    assert_whole(OUT)
    with pytest.raises(UserError, match="did not finish"), publish.settled(OUT):
        pass

    shutil.rmtree(stuck)
    graded_now = int(run(*command()).stdout.partition("6 students: ")[2].split()[0])
    assert graded_now <= len(CLASS) - 3
    assert_as_in(quiet, CLASS)


@pytest.mark.parametrize("deaths", [1, 2])
def test_a_grading_process_that_dies_costs_nobody_a_point(deaths):
    """The first death is made good at once, and the second by the next run."""
    slow = RIGHT | {"layers.py": f"import time; time.sleep(1)\n{RIGHT['layers.py']}"}
    write(Path("class"), {"ada": RIGHT, "bo": slow})
    with running([*command()[:-1], "1"]) as process:
        wait_until(written)
        for _ in range(deaths):
            wait_until(lambda: graders(process))
            (grader,) = graders(process)
            grader.kill()
            wait_until(lambda grader=grader: grader not in graders(process))
        printed = process.communicate(timeout=120)[0]
    assert process.returncode == deaths - 1
    if deaths == 2:
        assert "bo: The grader stopped" in printed and result(OUT, "bo")["score"] is None
        assert "1 graded now" in run(*command()).stdout
    assert grades(OUT) == {"ada": "100", "bo": "100"}


def graders(process):
    """The run's own processes that have started a sandbox."""
    everyone = {each: each.info["ppid"] for each in psutil.process_iter(["ppid"])}
    children = [each for each, parent in everyone.items() if parent == process.pid]
    return [child for child in children if child.pid in everyone.values()]


@pytest.mark.parametrize("free_kb", [0, 300])
def test_a_full_disk_is_named_and_loses_nothing(quiet, half_graded, free_kb):
    """The disk is a small tmpfs in a mount namespace of the test's own."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mkdir -p disk; mount -t tmpfs -o size=16m none disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("this machine allows no mount namespace")
    shutil.copytree(half_graded, Path(), dirs_exist_ok=True)
    earlier = {name: data for name, data in snapshot(OUT).items() if name != "state.db"}
    write(Path("class"), CLASS)

    script = f"""
        {mount}
        cp -a out disk/out
        cat /dev/zero > disk/filler 2> /dev/null || truncate -s -{free_kb}K disk/filler
        {shlex.join(command("disk/out"))} || echo "exit $?"
        cp -a disk/out after
    """
    done = run(*private, script)
    assert "exit 2" in done.stdout
    assert "disk is full" in done.stderr and "disk/out" in done.stderr
    after = snapshot(Path("after"))
    assert {name: after[name] for name in earlier} == earlier
    assert_whole(Path("after"))

    run(*command("after"))
    assert_as_in(quiet, CLASS, Path("after"))
