"""A file that is imported but was not handed in is no fault in the code."""

import numpy as np
import pytest
from grader.work import OTHER, REFERENCE, edited

from normlab import kit
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.missing_files import missing_file
from normlab.submission import Submission
from normlab.worker.loader import Package
from normlab.worker.protocol import Error, Frame

LAYERS = "from .more import *\ndef layer_forward(x):\n    return x\n"


def reason(imports, expression):
    """What is said of the error that an expression raises. given.py is the grader's."""
    net = f"{imports}\ndef run(x):\n    return {expression}\n"
    sources = {"net.py": net, "layers.py": LAYERS, "given.py": "def given_forward(x): pass"}
    with pytest.raises((NameError, ImportError)) as raised:
        Package(sources).file("net.py").run(1)
    error = Error([raised.typename], str(raised.value), [Frame("net.py", 3)])
    return missing_file(error, Submission(sources, {"net.py": "hw/net.py"}, supplied=["given.py"]))


@pytest.mark.parametrize(
    "imports, expression, file",
    [
        ("from ..helpers import *", "sandwich(x)", "helpers.py"),
        ("from course.helpers import *", "x + EPSILON", "helpers.py"),
        ("from helpers import sandwich", "sandwich(x)", "helpers.py"),
        ("import helpers", "helpers.sandwich(x)", "helpers.py"),
        ("from . import helpers", "helpers.sandwich(x)", "helpers.py"),
        ("from hw import helpers", "helpers.sandwich(x)", "helpers.py"),
        ("from .layers import *", "sandwich(x)", "more.py"),
        ("from .given import *", "sandwich(x)", "given.py"),
        ("from .given import sandwich", "sandwich(x)", "given.py"),
    ],
)
def test_a_name_from_a_missing_file_asks_for_that_file(imports, expression, file):
    assert f"net.py, line 3, needs {file}, " in reason(imports, expression)


@pytest.mark.parametrize(
    "imports, expression",
    [
        ("", "sandwich(x)"),
        ("from .helpers import *", "x + centred"),
        ("from .helpers import *", "sqrt(x)"),
        ("from .helpers import *", "xrange(x)"),
        ("from .helpers import *", "lne(x)"),
        ("from .helpers import *", "layer_froward(x)"),
        ("from .given import *", "given_foward(x)"),
        ("from .given import given_foward", "given_foward(x)"),
        ("from .layers import sandwich", "sandwich(x)"),
        ("from .layer import *", "sandwich(x)"),
        ("from scipy.special import *", "logsumexp(x)"),
        ("from math import cube", "cube(x)"),
        ("import torch", "torch.tensor(x)"),
        ("import nunpy as np", "np.sqrt(x)"),
    ],
)
def test_a_typo_or_a_foreign_package_is_graded(imports, expression):
    assert reason(imports, expression) is None


WITHOUT_HELPERS = {path: text for path, text in OTHER.items() if path != "layer_utils.py"}


def test_the_starters_helpers_are_supplied(grade):
    own = """
def hidden_forward(a, w, b, *options):
    return affine_relu_forward(a, w, b)

def hidden_backward(da, cache, *options):
    return (*affine_relu_backward(da, cache), None, None)

class FullyConnectedNet"""
    assert grade(edited("\nclass FullyConnectedNet", own, files=WITHOUT_HELPERS), "fc_net").passed


def test_the_students_own_helpers_are_never_replaced():
    assert kit.builtin().mend_starter(OTHER) == OTHER


@pytest.mark.parametrize("name", ["conv_relu", "conv_bn_relu", "conv_relu_pool"])
def test_a_supplied_helper_has_the_slope_of_its_forward_pass(name):
    sources = kit.sources(kit.builtin().solutions) | kit.sources(kit.builtin().assignment)
    sources["layers.py"] = REFERENCE["layers.py"] + "from .blocks import *"
    sources = kit.builtin().mend_starter(sources | {"mine.py": "import layer_utils"})
    helpers = vars(Package(sources).file("layer_utils.py"))
    rng = np.random.default_rng(0)
    x, step, w = rng.normal(size=(3, 2, 2, 4, 4))
    conv, pool = {"stride": 1, "pad": 2}, {"pool_height": 2, "pool_width": 2, "stride": 1}
    rest = {
        "conv_relu": [conv],
        "conv_bn_relu": [np.ones(2), np.zeros(2), conv, {"mode": "train"}],
        "conv_relu_pool": [conv, pool],
    }[name]
    out, cache = helpers[f"{name}_forward"](x, w, np.ones(2), *rest)
    moved, _ = helpers[f"{name}_forward"](x + 1e-7 * step, w, np.ones(2), *rest)
    dout = rng.normal(size=out.shape)
    dx, *_ = helpers[f"{name}_backward"](dout, cache)
    assert np.vdot(dx, step) == pytest.approx(np.vdot(moved - out, dout) / 1e-7, rel=1e-4)


def test_helpers_of_the_students_own_in_the_missing_file_need_attention():
    with Judge(Course()) as judge:
        result = judge.grade(Submission(WITHOUT_HELPERS), "student")
    assert result.score is None and "needs layer_utils.py" in result.attention
