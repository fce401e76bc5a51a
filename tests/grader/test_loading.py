"""Files as they really arrive."""

import re

import pytest
from grader.work import OTHER, edited, feedback, lost, named, starting_with

from normlab.worker.loader import Package

NET = "classifiers/fc_net.py"
ALT = "    return batchnorm_backward(dout, cache)\n"


@pytest.mark.parametrize(
    "texts",
    [
        ("from ..layers", "from cs231n.layers", "from ..layer_utils", "from cs231n.layer_utils"),
        ("from ..layers", "from layers", "from ..layer_utils", "from layer_utils"),
        ("from ..layers", "from assignment2.cs231n.layers"),
        ("import numpy as np", "import numpy as np\nfrom turtle import forward\nimport scipy.misc"),
        ("import numpy as np", "import numpy as np\nfrom numpy.core.nothing import mean"),
        ("import numpy as np", "import numpy as np\nfrom past.builtins import xrange"),
        ("import numpy", "try:\n  import cupy as np\nexcept ImportError:\n  import numpy"),
        ("import numpy as np", "import numpy as np\ndata = np.load('mine.npy')"),
        ("import numpy as np", "import numpy as np\n%load_ext autoreload"),
        ("def relu_forward", "def conv_forward(x):\n    return x +\n\ndef relu_forward"),
    ],
)  # fmt: skip
def test_what_the_graded_code_does_not_need_costs_nothing(grade, texts):
    assert grade(edited(*texts, files=OTHER)).passed


@pytest.mark.parametrize(
    "line",
    ["from .mine import go", "import mine; go = mine.go", "from cs231n import mine; go = mine.go"],
)
def test_a_helper_module_works(grade, line):
    helper = {"mine.py": "def go(f, *args):\n    return f(*args)\n"}
    new = f"    {line}\n    return go(batchnorm_backward, dout, cache)\n"
    assert grade(edited(ALT, new, files=OTHER) | helper).passed


@pytest.mark.parametrize("folder", ["deeplearning", "hw2.my_code", "code"])
@pytest.mark.parametrize(
    "line",
    [
        "from {} import mine",
        "from {} import layers, mine",
        "import {}.mine as mine",
        "import {0}.mine; mine = {0}.mine",
        "from {}.mine import *",
    ],
)
def test_the_students_folder_may_have_any_name(folder, line):
    sources = {"layers.py": line.format(folder), "mine.py": "class mine:\n    n = 1\nn = 1"}
    assert Package(sources).file("layers.py").mine.n == 1


@pytest.mark.parametrize(
    "line",
    [
        "from keras import layers as it",
        "from tensorflow.keras import layers as it",
        "from keras.layers import go as it",
        "import torch.layers as it",
        "from unheard_of import other as it",
    ],
)
def test_a_foreign_package_is_not_taken_for_the_students_folder(line):
    module = Package({"net.py": line, "layers.py": "def go(): pass"}).file("net.py")
    with pytest.raises(ModuleNotFoundError, match="is not available"):
        module.it.go()


@pytest.mark.parametrize(
    "body, words",
    [
        ("return batchnorm_backward(dout, cache", "SyntaxError"),
        ("x = 1\n      return x", "line 53: return x"),
        ("print 'dout', dout", "This is Python 2 code"),
        ("for i in xrange(3): pass", "This is Python 2 code"),
        ("return np.float(1)", "numpy has removed this name"),
        ("import torch; return torch.tensor(dout)", "torch is not available"),
    ],
)
def test_a_broken_function_fails_alone_and_names_the_cause(grade, body, words):
    result = grade(edited(ALT, f"    {body}\n", files=OTHER))
    assert lost(result) == {"batchnorm_backward_alt"}
    assert words in feedback(result)
    assert body.splitlines()[-1].strip() in feedback(result)


@pytest.mark.parametrize("body", ["pass", "return None, None, None", "raise NotImplementedError"])
def test_a_starters_stub_is_todo(grade, body):
    result = grade(edited(ALT, f"    {body}\n", files=OTHER), "batchnorm_backward_alt")
    assert {check.status for check in result.checks} == {"todo"}


def test_the_constructor_with_use_batchnorm_is_graded(grade):
    files = edited(
        "normalization=None,",
        "use_batchnorm=False,",
        "        self.normalization,",
        "        normalization = use_batchnorm and 'batchnorm' or None\n"
        "        self.normalization,",
        files=OTHER,
    )
    assert grade(files, "fc_net", "fc_net_batchnorm", "fc_net_dropout").passed
    assert {check.status for check in grade(files, "fc_net_layernorm").checks} == {"todo"}


def test_the_faults_of_an_old_starter_cost_nothing(grade):
    net = OTHER[NET].replace("state['mode'] = mode", "bn_param = state; bn_param[mode] = mode")
    files = edited(
        "normalization=None,",
        "use_batchnorm=False,",
        "        self.normalization,",
        "        normalization = use_batchnorm and 'batchnorm' or None\n"
        "        self.normalization,",
        files=OTHER | {NET: net.replace(".items()", ".iteritems()").replace("range(", "xrange(")},
    )
    assert grade(files, "fc_net", "fc_net_batchnorm").passed


def test_misnamed_parameters_are_named(grade):
    result = grade(OTHER | {NET: OTHER[NET].replace("'W%d'", "'w%d'")})
    assert named(result) == {"misnamed-params"}
    assert "'w1'" in feedback(result)


@pytest.mark.parametrize(
    "code",
    [
        "bn_param['last'] = (x, bn_param)",
        "bn_param.setdefault('seen', set()).add(len(x))",
        "bn_param.setdefault('means', []).append(x.mean(0))",
    ],
)
def test_a_layer_may_keep_objects_of_its_own_in_bn_param(grade, code):
    assert grade(starting_with(code, "batchnorm_forward")).passed


def test_running_statistics_may_keep_their_axes(grade):
    own = """
        zeros = np.zeros((1, len(gamma), 1, 1))
        stats = [bn_param.get(f"running_{s}", zeros) for s in ("mean", "var")]
        flat = dict(bn_param, running_mean=stats[0][0, :, 0, 0], running_var=stats[1][0, :, 0, 0])
        rows, cache = batchnorm_forward(pixels_to_rows(x), gamma, beta, flat)
        bn_param.update({k: v.reshape(1, -1, 1, 1) for k, v in flat.items() if "running" in k})
        return rows_to_pixels(rows, x.shape), cache
    """
    assert grade(starting_with(own, "spatial_batchnorm_forward"), "spatial_batchnorm").passed


STUB = "def batchnorm_backward_alt(dout, cache):\n"


def conflict(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> main\n"


@pytest.mark.parametrize(
    "stub", ["", "    pass\n", "    raise NotImplementedError\n", "    return None, None, None\n"]
)
@pytest.mark.parametrize("stub_first", [True, False])
@pytest.mark.parametrize("whole", [True, False])
def test_merge_conflict_markers_are_named_and_never_unwritten(grade, stub, stub_first, whole):
    sides = [stub, ALT] if stub_first else [ALT, stub]
    if whole:
        text = conflict(*(STUB + (side or "    ...\n") for side in sides))
    else:
        text = STUB + '    """The gradients."""\n' + conflict(*sides)
    result = grade(edited(STUB + ALT, text, files=OTHER), "batchnorm_backward_alt")
    if not (result.passed and whole and stub_first):  # The later definition stands.
        assert re.search(r"[Ll]ine \d+,? is a merge-conflict marker", feedback(result))
        assert "todo" not in {check.status for check in result.checks}


def test_a_conflict_in_the_next_function_leaves_a_stub_unwritten(grade):
    text = "    pass\n" + conflict("def extra():\n    pass\n", "")
    result = grade(edited(ALT, text, files=OTHER), "batchnorm_backward_alt")
    assert {check.status for check in result.checks} == {"todo"}


@pytest.mark.parametrize(
    "line, words",
    [
        ("\xa0\xa0\xa0\xa0x = 1", "a non-breaking space (U+00A0) at column 1"),
        ("    é = '–'\xa0+ 'a'", "a non-breaking space (U+00A0) at column 12"),
        ("    x\u200b = 1", "a zero width space"),
        ("    x = 1 \N{MINUS SIGN} 2", "a minus sign (U+2212)"),
        ("    x = “train”", "a left double quotation mark"),
    ],
)
def test_a_character_that_python_refuses_is_named(grade, line, words):
    result = grade(edited(ALT, f"{line}\n{ALT}", files=OTHER), "batchnorm_backward_alt")
    assert f"Line 52 has {words}" in feedback(result)
