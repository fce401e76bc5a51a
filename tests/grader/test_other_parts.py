"""The rest of CS231n's assignment 2, and normalisation as it is deployed."""

import pytest
from grader.work import REFERENCE, edited, feedback, lost, named, with_mistakes

from normlab import kit

PARTS = [
    *("affine", "relu", "softmax", "sgd_momentum", "rmsprop", "adam", "conv", "max_pool"),
    *("conv_net", "rmsnorm", "batchnorm_fold", "batchnorm_masked", "batchnorm_sync"),
]
IN_FLOAT32 = """
def _single(value):
    if isinstance(value, dict):
        value.update({key: _single(item) for key, item in value.items()})
    is_double = isinstance(value, np.ndarray) and value.dtype == float
    return value.astype("f4") if is_double else value

for _name, _function in list(globals().items()):
    if _name[0].islower() and getattr(_function, "__module__", "") == __name__:
        globals()[_name] = lambda *args, f=_function: f(*map(_single, args))
"""
LOOPS = """
def max_pool_forward_naive(x, pool_param):
    ph, pw, s = (pool_param[key] for key in ("pool_height", "pool_width", "stride"))
    N, C, H, W = x.shape
    assert (H - ph) % s == 0 and (W - pw) % s == 0
    out, where = np.empty((N, C, (H - ph) // s + 1, (W - pw) // s + 1)), {}
    for n, c, i, j in np.ndindex(out.shape):
        pixels = [(n, c, i * s + a, j * s + b) for a in range(ph) for b in range(pw)]
        where[n, c, i, j] = max(pixels, key=x.__getitem__)
        out[n, c, i, j] = x[where[n, c, i, j]]
    return out, (x.shape, where)

def max_pool_backward_naive(dout, cache):
    dx = np.zeros(cache[0])
    for output, pixel in cache[1].items():
        dx[pixel] += dout[output]
    return dx
"""


def appended(file, code, files=REFERENCE):
    return files | {file: f"{files[file]}\n{code}"}


@pytest.mark.parametrize(
    "form, part",
    [
        ("dx-left-flat/1", "affine"),
        ("relu-gate-on-dout/1", "relu"),
        ("softmax-not-averaged/3", "softmax"),
        ("momentum-looks-ahead/1", "sgd_momentum"),
        ("step-without-root/1", "rmsprop"),
        ("adam-no-correction/1", "adam"),
        ("stride-ignored/2", "conv"),
        ("pool-gradient-misrouted/1", "max_pool"),
        ("rmsnorm-dx-mean-path/1", "rmsnorm"),
        ("fold-bias/1", "batchnorm_fold"),
        ("padding-counted/2", "batchnorm_masked"),
        ("variances-averaged/1", "batchnorm_sync"),
    ],
)
def test_a_wrong_computation_loses_half(grade, form, part):
    assert grade(with_mistakes(form), part).score <= 5


def test_a_conv_net_that_cannot_train_loses_half(grade):
    files = edited("num_filters * (height // 2) * (width // 2)", "num_filters * height * width")
    assert grade(files, "conv_net").score <= 5


@pytest.mark.parametrize("seed", range(2))
def test_float32_arithmetic_loses_nothing(grade, seed):
    files = edited(
        "self.dtype = dtype\n        self.params:", "self.dtype = 'f4'\n        self.params:"
    )
    for file in ("blocks.py", "optim.py", "layers.py", "variants.py"):
        files = appended(file, IN_FLOAT32, files)
    assert not lost(grade(files, *PARTS, seed=seed))


def test_plain_loops_lose_nothing(grade):
    assert grade(appended("layers.py", LOOPS), "max_pool").passed


@pytest.mark.parametrize(
    "code",
    [
        "from .fast_layers import conv_forward_fast as conv_forward_naive\n"
        "from .fast_layers import conv_backward_fast as conv_backward_naive",
        "from . import fast_layers\n"
        "def conv_forward_naive(*args):\n    return fast_layers.conv_forward_fast(*args)\n"
        "def conv_backward_naive(*args):\n    return fast_layers.conv_backward_fast(*args)",
    ],
)
def test_calling_the_given_fast_layer_earns_nothing(grade, code):
    result = grade(appended("layers.py", code), "conv")
    assert result.score == 0 and "Write it yourself" in feedback(result)


def test_importing_the_fast_layers_to_compare_costs_nothing(grade):
    assert grade(appended("layers.py", "from .fast_layers import *"), "conv").passed


def test_fast_layers_that_were_never_compiled_are_stood_in_for(grade):
    uncompiled = appended("fast_layers.py", "from cs231n.im2col_cython import col2im as _fold")
    assert grade(uncompiled, "conv_net").passed
    wrong = edited("relu_backward(dfeatures, features_cache)", "dfeatures", files=uncompiled)
    assert named(grade(wrong, "conv_net")) == {"relu-missing"}


def test_a_handout_blames_the_network_and_not_the_given_layers(self_check):
    wrong = edited("relu_backward(dfeatures, features_cache)", "dfeatures")
    assert named(self_check(wrong, "conv_net")) == {"relu-missing"}


def test_adam_may_count_from_one_only_where_the_starter_did(grade):
    own = edited('    t = config.get("t", 0)', "    config.setdefault('t', 1)\n    t = config['t']")
    assert named(grade(own, "adam")) == {"adam-counts-from-one"}
    result = grade(appended("optim.py", "def sgd(w, dw, config=None): ...", own), "adam")
    assert result.passed and "Your starter" in feedback(result)


def test_the_state_may_have_the_names_of_uclas_starter(grade):
    files = edited(
        'config.get("m", 0)', "config.setdefault('v', 0)",
        'config.get("v", 0)', "config.setdefault('a', 0)",
        "t=t, m=m, v=v", "t=t, v=m, a=v",
    )  # fmt: skip
    assert grade(files, "adam").passed


def test_the_docs_have_a_row_for_every_part():
    page = (kit.builtin().root / "docs/parts.md").read_text(encoding="utf-8")
    assert [name for name in kit.builtin().parts if f"\n|`{name}`" not in page] == []
