"""Lines as users meet them: in a real handout, and for an instructor's own function."""

import json
import shutil
import sys
from pathlib import Path

from commands.support import append, edited, link_numpy, run, write

from normlab.course import Course
from normlab.judge import Judge
from normlab.kit import Kit
from normlab.submission import Submission

GATE = """import numpy as np


def gate_forward(x):
    # BEGIN SOLUTION
    return x / (1 + np.exp(-x)), x
    # END SOLUTION


def gate_backward(dout, cache):
    # BEGIN SOLUTION
    s = 1 / (1 + np.exp(-cache))
    return dout * s * (1 + cache * (1 - s))
    # END SOLUTION
"""
DECLARATION = """
from normlab import Function, Part, gradients, values

gate = Function(
    "gate_forward", "gate.py", lambda draw: [{"x": draw.uniform((3, 5), -3, 3)}],
    backward="gate_backward", gradients=["x"],
)
PARTS.append(Part("gate", "Gate", 10, [values(gate), gradients(gate)]))
"""
STAGED = """import numpy as np

def gate_forward(x):
    e = np.exp(-x)
    below = 1 + e
    return x / below, (x, e, below)

def gate_backward(dout, cache):
    x, e, below = cache
    dbelow = -dout * x / below**2
    direct = dout / below
    through = dbelow * e
    return direct - 2 * through
"""


def test_a_handout_points_at_the_line_and_charges_the_network_nothing(handout, tmp_path):
    shutil.copytree(handout, "hw2")
    write(Path("hw2/assignment"), edited(("dstd / (2 * std)", "dstd / std")))
    command = sys.executable, "-S", "-m", "normlab", "check", "--json"
    done = run(*command, cwd="hw2", env=link_numpy(tmp_path / "libraries"), code=1)
    lost = [check for check in json.loads(done.stdout)["checks"] if check["status"] != "passed"]
    assert {check["part"] for check in lost} == {"batchnorm_backward"}
    assert dict(lost[0]["excerpt"])[lost[0]["where"]["line"]].strip() == "dvar = dstd / std"


def test_an_instructors_function_needs_no_catalogue(own_kit):
    (own_kit / "solutions" / "gate.py").write_text(GATE, encoding="utf-8")
    append(own_kit / "checks" / "__init__.py", DECLARATION)
    with Judge(Course(kit=Kit(own_kit.resolve())).only(["gate"])) as judge:
        result = judge.grade(Submission({"gate.py": STAGED}), "student", 1)
    [failed] = [check for check in result.checks if check.status == "failed"]
    assert failed.where.line == 13
    assert failed.finding.startswith("`dbelow`, `direct` and `through` are right")
