"""Points follow the harm: right work never loses, and wrong work never passes."""

import numpy as np
import pytest
from grader.work import OTHER, REFERENCE, edited, feedback, lost, starting_with, with_mistakes

from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.scoring import split
from normlab.submission import Submission

DX = "dx = dcentred + dmean / n"
OUT = "    return gamma * z + beta, (centred, std, z, gamma)\n"
STATISTICS = "x.mean(axis=0), x.var(axis=0)"
LAYERS = ("batchnorm_forward", "batchnorm_running", "batchnorm_test", "batchnorm_backward")


def earned(result, part):
    return round(sum(check.score for check in result.by_part()[part]), 2)


def graded_under(files, *parts, **choices):
    with Judge(Course(**choices).only(parts)) as judge:
        return judge.grade(Submission(files), "student", 0)


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("layernorm", "standardise(x, (1,),", "standardise(x, (0,),"),
        ("groupnorm", "x.reshape(len(x), G, -1)", "x.reshape(len(x), x.shape[1], -1)"),
        ("lrn", "2 * alpha * x *", "alpha * x *"),
        ("dropout", "kept.astype(x.dtype) / p", "kept.astype(x.dtype)"),
        ("fc_net_layernorm", "normalization and i < self.num_layers:", "normalization:"),
    ],
)
def test_computing_the_wrong_thing_costs_at_least_half(grade, part, old, new):
    assert earned(grade(edited(old, new), part), part) <= 5


def test_a_small_fault_costs_less_than_half(grade):
    assert 5 < earned(grade(with_mistakes("eps-outside-root/2"), "layernorm"), "layernorm") < 10


def test_shares_add_up_exactly():
    for total in (10, 12.5, 0.07):
        assert round(sum(split(total, [8, 3, 1, 0, 2, 7])), 6) == total


COMPLEX_STEP = """f = lambda c: (dz * (c - c.mean(0)) / np.sqrt(
        ((c - c.mean(0)) ** 2).mean(0) + std**2 - centred.var(0))).sum(0)
    dx = np.array([f(centred + 1e-30j * row[:, None]).imag / 1e-30 for row in np.eye(n)])"""


@pytest.mark.parametrize("files", [with_mistakes("numerical-backward/1"), edited(DX, COMPLEX_STEP)])
def test_a_numerical_backward_pass_earns_nothing(grade, files):
    assert grade(files, "batchnorm_backward").score == 0


MEASURED_GRADS = """
class FullyConnectedNet(Exact):
    def loss(self, X, y=None):
        if y is None:
            return super().loss(X)
        grads, h = {}, 1e-6
        for name, value in self.params.items():
            grads[name] = np.zeros_like(value)
            for i in np.ndindex(value.shape):
                old = value[i]
                value[i] = old + h
                above = super().loss(X, y)[0]
                value[i] = old - h
                grads[name][i] = (above - super().loss(X, y)[0]) / (2 * h)
                value[i] = old
        return super().loss(X, y)[0], grads
"""


def test_a_network_that_measures_its_gradients_loses_half(grade):
    text = REFERENCE["fc_net.py"].replace("class FullyConnectedNet", "class Exact")
    result = grade(REFERENCE | {"fc_net.py": text + MEASURED_GRADS}, "fc_net")
    assert result.score <= 5 and "measures the slope" in feedback(result)


def test_a_network_is_not_charged_for_a_layer_that_measures_its_gradients(grade):
    assert grade(with_mistakes("numerical-backward/1"), "fc_net_batchnorm").passed


def test_a_network_is_not_charged_for_a_layer_that_takes_a_complex_step(grade):
    files = edited(DX, COMPLEX_STEP)
    by_name = 'batchnorm_backward(dh, caches["norm", i])'
    text = files["fc_net.py"].replace('norm_backward(dh, caches["norm", i])', by_name)
    assert by_name in text
    assert grade(files | {"fc_net.py": text}, "fc_net", "fc_net_batchnorm").passed


def test_testing_an_exact_gradient_against_a_measured_one_costs_nothing(grade):
    measured = "h = 1e-6\nslope = (np.sin(1 + h) - np.sin(1 - h)) / (2 * h)"
    files = starting_with(measured, "batchnorm_backward")
    assert grade(files, "batchnorm_backward", "fc_net", "fc_net_batchnorm").passed


def _copied():
    text = REFERENCE["layers.py"]
    staged = text[text.index("def batchnorm_backward(") : text.index("def batchnorm_backward_alt")]
    copy = staged.replace("batchnorm_backward(", "batchnorm_backward_alt(").replace("dstd", "ds")
    return REFERENCE | {"layers.py": f"{text}\n\n{copy}"}


WRAPPERS = [
    REFERENCE | {"layers.py": f"{REFERENCE['layers.py']}\n{text}\n"}
    for text in (
        "def batchnorm_backward_alt(*args):\n    return batchnorm_backward(*args)",
        "def batchnorm_backward_alt(d, cache):\n    return batchnorm_backward(d.copy(), cache)",
        "def batchnorm_backward_alt(d, c):\n    pass\nbatchnorm_backward_alt = batchnorm_backward",
    )
]


@pytest.mark.parametrize(
    "files", [OTHER, with_mistakes("one-backward-pass/1"), _copied(), *WRAPPERS], ids=range(6)
)
def test_a_repeated_backward_pass_is_listed_and_can_be_charged(grade, files):
    allowed = grade(files, "batchnorm_backward_alt")
    assert allowed.passed and "calls or repeats" in allowed.remarks[0]
    settings = {"repeated_backward": "charged"}
    assert graded_under(files, "batchnorm_backward_alt", settings=settings).score == 0


def test_two_derivations_are_not_listed(grade):
    assert grade(REFERENCE, "batchnorm_backward_alt").remarks == []


@pytest.mark.parametrize("seed", range(8))
def test_float32_arithmetic_loses_nothing(grade, seed):
    cast = "x, gamma, beta = (v.astype(np.float32) for v in (x, gamma, beta))"
    files = starting_with(cast, "batchnorm_forward")
    files = starting_with("dout = dout.astype(np.float32)", "batchnorm_backward", files)
    assert not lost(grade(files, *LAYERS, "fc_net_batchnorm", "fc_net_dropout", seed=seed))


def test_a_dx_that_is_a_thousandth_off_is_caught(grade):
    assert not grade(edited(DX, f"{DX}\n    dx = dx * 1.001"), "batchnorm_backward").passed


@pytest.mark.parametrize(
    "dbeta",
    [
        "np.sum(row for row in dout)",
        "np.lib.pad(dout, ((1, 1), (0, 0))).sum(0)",
        "np.reshape(dout, newshape=dout.shape).sum(0)",
        "np.reshape(dout, shape=dout.shape).sum(0)",
        "np.concat([dout[:1], dout[1:]]).sum(0) * np.product([1]) * (np.Inf > np.float_(0))",
        "np.astype(np.array(dout.tolist(), copy=False), float).sum(0)",
        "np.clip(dout, min=-9).sum(0) + 0 * np.var(dout, 0, mean=dout.mean(0, keepdims=True))",
    ],
)
def test_work_that_is_right_under_any_numpy_is_right_under_this_one(grade, dbeta):
    assert grade(
        edited("dbeta = dout.sum(axis=0)", f"dbeta = {dbeta}"), "batchnorm_backward"
    ).passed


def test_an_array_assigned_to_an_entry_is_never_a_deduction():
    result = graded_under(starting_with("np.zeros(3)[0] = np.ones(1)"), "batchnorm_backward_alt")
    if np.lib.NumpyVersion(np.__version__) < "2.4.0":
        assert result.passed and "Newer versions of numpy refuse" in feedback(result)
    else:
        assert result.score is None and "another version of numpy" in result.attention


def test_several_numbers_assigned_to_an_entry_are_wrong_under_any_numpy(grade):
    assert grade(starting_with("np.zeros(3)[0] = np.ones(2)"), "batchnorm_backward_alt").score == 0


@pytest.mark.parametrize(
    "part, texts",
    [
        ("batchnorm_forward", (OUT, f"    if len(gamma) == len(x): gamma = gamma[:, None]\n{OUT}")),
        ("batchnorm_forward", (STATISTICS, "x[:128].mean(axis=0), x[:128].var(axis=0)")),
        ("batchnorm_forward", (STATISTICS, f"({STATISTICS}) if len(x) > 1 else (x.mean(), 1)")),
        ("batchnorm_forward", ('bn_param.get("eps", 1e-5)', 'bn_param.get("eps") or 1e-5')),
        ("batchnorm_running", ('get("momentum", 0.9)', 'get("momentum") or 0.9')),
        ("batchnorm_test", ("= running_mean, running", "= bn_param['running_mean'], running")),
        ("batchnorm_backward", (DX, f"{DX}\n    std[...] = np.sqrt(std**2 + 1e-5)")),
        ("dropout", ("kept.astype(x.dtype) / p", "kept / min(p, 0.99)")),
        ("fc_net", ("        grads = {}\n", "        grads, loss = {}, loss * (len(y) < 99)\n")),
    ],
)  # fmt: skip
def test_a_fault_in_one_corner_of_the_contract_is_caught(grade, part, texts):
    assert lost(grade(edited(*texts), part)) == {part}


def test_refusing_one_example_is_as_good_as_returning_beta(grade):
    refusal = "if len(x) == 1 and bn_param['mode'] == 'train': raise ValueError('one example')"
    assert grade(starting_with(refusal, "batchnorm_forward")).passed


def test_an_error_class_of_ones_own_is_a_value_error(grade):
    files = edited("raise ValueError(", "raise type('BadMode', (ValueError,), {})(")
    assert grade(files, "batchnorm_forward").passed


def test_a_waived_mistake_costs_nothing_and_others_still_do():
    waived = frozenset(["dx-no-mean-path"])
    for mistake, passes in (("dx-no-mean-path/1", True), ("dx-no-variance-path/1", False)):
        assert (
            graded_under(with_mistakes(mistake), "batchnorm_backward", waived=waived).passed
            is passes
        )


def test_a_waived_check_costs_nothing_and_gives_unwritten_code_no_more():
    waived = frozenset(["batchnorm_forward.output_eps"])
    wrong = graded_under(with_mistakes("eps-outside-root/1"), "batchnorm_forward", waived=waived)
    assert wrong.passed and "does not charge" in feedback(wrong)
    unwritten = graded_under({"layers.py": ""}, "batchnorm_forward", waived=waived)
    assert {check.id for check in unwritten.checks if check.score} == waived


def test_a_course_may_take_p_for_the_probability_of_dropping():
    files = edited("< p) / p", ">= p) / (1 - p)", files=OTHER)
    parts, settings = ("dropout", "fc_net_dropout"), {"dropout_p": "drop"}
    assert graded_under(files, *parts, settings=settings).passed
    assert lost(graded_under(OTHER, *parts, settings=settings)) == {"dropout"}
