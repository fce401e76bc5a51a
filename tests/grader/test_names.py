"""A mistake is named only on evidence of that very mistake."""

import pytest
from grader.work import OTHER, REFERENCE, edited, feedback, lost, named

from normlab import kit
from normlab.stubs import graded_stubs

DX = "dx = dcentred + dmean / n"
UPDATES = (
    '        bn_param["running_mean"] = momentum * running_mean + (1 - momentum) * mean\n'
    '        bn_param["running_var"] = momentum * running_var + (1 - momentum) * var\n'
)


@pytest.mark.parametrize(
    "part, old, new, names",
    [
        ("batchnorm_backward", DX, f"{DX}\n    dx = np.clip(dx, -5, 5)", set()),
        ("batchnorm_forward", '"eps", 1e-5', '"eps", 1e-12', {"eps-wrong-default"}),
        ("batchnorm_running", '_var"] =', '_variance"] =', {"statistic-misnamed"}),
        ("fc_net_layernorm", "if normalization and", "if normalization == 'batchnorm' and",
         {"gamma-beta-missing"}),
        ("fc_net", "{name: value.ast", "{(name[0], name[1]): value.ast", {"misnamed-params"}),
        ("batchnorm_forward", "gamma * z + beta", "gamma * x + beta", set()),
        ("batchnorm_forward", "(var + eps)", "(var + max(eps, 1e-7))", set()),
        ("batchnorm_forward", "(var + eps)", "(np.maximum(var, 2e-5) + eps)", set()),
        ("batchnorm_backward", DX, f"{DX}; a, b, c = cache[0].shape", set()),
        ("batchnorm_backward", DX, f"{DX} + np.random.rand()", set()),
        ("batchnorm_running", 'bn_param["running_var"] =', 'bn_param["var"] = var; new =',
         {"running-never-updated"}),
        ("fc_net", "+= self.reg * params", "+= np.nan * params", set()),
    ],
)  # fmt: skip
def test_the_name_fits_the_mistake(grade, self_check, part, old, new, names):
    for run in (grade, self_check):
        result = run(edited(old, new), part)
        assert not result.passed and named(result) == names


def test_a_cache_that_a_later_call_overwrites_is_named(grade):
    files = edited(
        "return gamma * z + beta, (centred, std, z, gamma)",
        "SAVED.update(cache=(z * std, std, z, gamma))\n    return gamma * z + beta, None",
        "def batchnorm_forward",
        "SAVED = {}\ndef batchnorm_forward",
        "    centred, std, z, gamma = cache\n",
        "    centred, std, z, gamma = SAVED['cache']\n",
    )
    assert named(grade(files, "batchnorm_backward")) == {"cached-array-overwritten"}


def test_a_forgotten_return_is_not_called_unwritten(grade):
    result = grade(edited("    return dx, dgamma, dbeta\n", ""), "batchnorm_backward")
    assert named(result) == {"forgets-to-return"} and "not written" not in feedback(result)


def test_running_statistics_that_were_never_written_are_to_do(grade):
    result = grade(edited(UPDATES, ""), "batchnorm_running")
    assert {check.status for check in result.checks} == {"todo"} and not named(result)


def test_an_unwritten_function_names_its_file(grade):
    result = grade(graded_stubs(kit.builtin()), "batchnorm_backward_alt")
    assert "is not written yet. Write it in layers.py, at line" in feedback(result)


@pytest.mark.parametrize(
    "old, new, words",
    [
        (DX, f"{DX}\n<<<<<<< HEAD\n\n=======\n\n>>>>>>> other", "merge-conflict marker"),
        (DX, f"{DX}\n    raise NotImplementedError('write it')", "delete the line"),
        (DX, f"{DX}\n    dx = dx.sort().astype(float)", "AttributeError"),
        ("return dx, dgamma, dbeta", "return None, None, None", "returns None"),
        ("def batchnorm_backward(", "def batch_norm_backward(", "check its name"),
    ],
)
def test_written_code_is_not_called_unwritten(grade, old, new, words):
    said = feedback(grade(edited(old, new), "batchnorm_backward"))
    assert words in said and "not written" not in said.lower()


def test_only_the_graders_own_call_gets_advice_about_the_stubs(grade):
    own_call = edited(DX, f"{DX}; np.sum(dx, dims=0)")
    graders_call = edited("def batchnorm_backward(", "def batchnorm_backward(x, ")
    assert "stubs" not in feedback(grade(own_call, "batchnorm_backward"))
    assert "stubs" in feedback(grade(graders_call, "batchnorm_backward"))


def test_no_check_waits_for_its_own_function(grade):
    said = feedback(grade(edited("gamma * z + beta", "z"), "batchnorm_forward"))
    assert "closer to right" in said and "waits for" not in said and "not normalise" not in said


def test_a_crash_that_needs_no_option_is_not_put_down_to_one(grade):
    files = edited("X = X.astype(self.dtype)", "X = X.astype(self.dtype); len(y)")
    assert not named(grade(files, "fc_net"))


@pytest.mark.parametrize("scaling, is_written", [("h / h.std(0)", True), ("h", False)])
def test_a_network_is_seen_to_normalise_by_its_loss(grade, scaling, is_written):
    source = f"""
from .blocks import *
class FullyConnectedNet:
    def __init__(self, hidden_dims, input_dim=3072, num_classes=10, normalization=None, **_):
        dims, self.params, self.option = [input_dim, *hidden_dims, num_classes], {{}}, normalization
        for i in range(1, len(dims)):
            self.params |= {{f"W{{i}}": np.ones(dims[i - 1 : i + 1]), f"b{{i}}": np.zeros(dims[i])}}
    def loss(self, X, y=None):
        h = affine_forward(X, self.params["W1"], self.params["b1"])[0]
        return softmax_loss({scaling} if self.option else h, y)[0], {{}}
"""
    result = grade(REFERENCE | {"fc_net.py": source}, "fc_net_batchnorm")
    assert result.checks[0].status == ("failed" if is_written else "todo"), feedback(result)
    assert "option-ignored" not in named(result)


@pytest.mark.parametrize(
    "std, z",
    [
        ("np.sqrt(var + eps)", "centred / np.sqrt(var) + eps"),
        ("np.sqrt(var)", "centred / std + eps"),
        ("np.sqrt(var)", "centred / (std + eps)"),
    ],
)
def test_eps_in_the_wrong_place_costs_the_backward_passes_nothing(grade, std, z):
    files = edited("std = np.sqrt(var + eps)", f"std = {std}", "z = centred / std", f"z = {z}")
    result = grade(files, "batchnorm_forward", "batchnorm_backward", "batchnorm_backward_alt")
    assert lost(result) == {"batchnorm_forward"}
    assert "eps-differs-in-backward" not in named(result)


def test_a_backward_pass_pays_for_its_own_eps_behind_a_wrong_one(grade):
    own_std = "    std = np.sqrt((centred**2).mean(axis=0))\n"
    unpacking = "    centred, std, z, gamma = cache\n"
    files = edited("(var + eps)", "(var + 3 * eps)", unpacking, unpacking + own_std)
    parts = {"batchnorm_forward", "batchnorm_backward"}
    assert lost(grade(files, *parts)) == parts


def test_dropouts_average_is_the_one_that_the_code_has(grade):
    result = grade(edited("< p) / p", "> p)", files=OTHER), "dropout")
    assert "entry becomes about 0.2 times" in feedback(result)
