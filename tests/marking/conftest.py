"""A small class record, made without grading."""

import base64
import os
import shutil
import subprocess
import sys
import threading

import pytest
from marking.markers import Marker
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from normlab.classroom import publish
from normlab.course import Course
from normlab.intake.answer import Answer, Block
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.record.opening import opened
from normlab.record.work import Work
from normlab.result import CheckResult, Result, Where
from normlab.submission import Submission
from normlab.systems.identity import Identity

MARKUP = "<script>alert(1)</script><img src=x>"
PLOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
CODE = f"def batchnorm_forward(x):\n    # {MARKUP}\n    return x / 0\n"
ANSWERS = {
    "ada": Answer((Block("markdown", r"It is $\frac{a}{b}$."),), (Block("picture", "plot.png"),)),
    "bo": Answer((Block("markdown", "The mean cancels it."),)),
    "cy": Answer((Block("markdown", "The mean cancels it."),)),
    "di": Answer(tuple(Block(k, MARKUP) for k in ("markdown", "code", "output")), not_run=True),
}


def hand_in(
    record, student, answer, attention=None, question="hidden_bias", fixed=False, identity=None
):
    failed = CheckResult("f", "batchnorm_forward", "It works", "failed", 0, 20, MARKUP)
    failed.where, failed.excerpt = (
        Where("my_layers.py", 3, 3),
        [(3, "    return x / 0" + " + x" * 30)],
    )
    if fixed:
        failed = CheckResult("f", "batchnorm_forward", "It works", "passed", 20, 20)
    checks = [failed, CheckResult("n", "fc_net", "It trains", "passed", 80, 80)]
    code = Submission({"layers.py": CODE}, {"layers.py": "hw/my_layers.py"})
    answers = {question: answer} if answer else {}
    identity = identity or Identity(name=MARKUP)
    work = Work(
        student, identity, f"code {fixed}", code, answers, {"plot.png": PLOT}, attention=attention
    )
    result = Result(student, 100, [] if attention else checks, attention, remarks=[MARKUP])
    with record.writing():
        record.add_result(record.add_attempt(work), result, "setup", "cohort")


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """bo and cy gave the same answer, ed gave none, and flo's zip could not be read."""
    out = tmp_path_factory.mktemp("marking") / "graded"
    with opened(out, create=True) as record:
        record.remember(finished=True, course=Course(questions={"hidden_bias": 5}).dumps(out))
        for student, answer in ANSWERS.items():
            hand_in(record, student, answer)
        hand_in(record, "ed", None)
        hand_in(record, "flo #1", None, f"The zip is corrupt. {MARKUP}")
    with publish.settled(out):
        return out


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "graded")


@pytest.fixture
def resubmit(folder):
    def again(student, markdown, question="hidden_bias", not_run=False, **more):
        answer = Answer((Block("markdown", markdown),), not_run=not_run)
        with opened(folder) as record:
            hand_in(record, student, answer, question=question, **more)

    return again


@pytest.fixture
def keys():
    return Keys()


@pytest.fixture
def app(folder, keys):
    return create_app(folder, keys)


@pytest.fixture
def kim(app, keys):
    return Marker(app, keys, "Kim")


@pytest.fixture
def lee(app, keys):
    return Marker(app, keys, "Léa")


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=NO_GPU)


@pytest.fixture
def browser(chromium):
    earlier = set(chromium.contexts)
    yield chromium
    for context in set(chromium.contexts) - earlier:
        context.close()


@pytest.fixture
def serve(folder):
    """Starts `normlab mark`, and gives its process and the address that it printed."""
    started = []

    def start(port=0, *options, python=("-m", "normlab")):
        command = [sys.executable, *python, "mark", folder, "--no-browser", f"--port={port}"]
        command += options
        started.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return server, next(line.strip() for line in server.stdout if "token=" in line)

    yield start
    for server in started:
        server.kill()
        server.wait()
        server.stdout.close()


@pytest.fixture
def address(app, keys):
    """The same pages from a thread of this process, which starts much sooner."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/?token={keys.token}"
    server.shutdown()
