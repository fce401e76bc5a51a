"""Nothing that the grader supplies earns points, however a submission goes about it."""

import re

import pytest
from grader.work import CS231N, OTHER, edited, feedback, lost

from normlab.worker.protocol import TRUE_VALUE

XHAT = "xhat = (x - mu) * (s2 + eps) ** -0.5"
TEST_OUT = "out = (x - rm) / np.sqrt(rv + eps) * gamma + beta"
DX = "dx = dxhat / np.sqrt(s2 + eps) + ds2 * 2 * (x - mu) / N + dmu / N"
NEEDS_A_VALUE = edited(XHAT, "xhat = None", files=OTHER)


def with_body(function, body, files):
    """The files with another body for a function of layers.py."""
    head, old = re.search(rf"(?ms)^(def {function}\(.*?\n)(.*?)^$", files["layers.py"]).groups()
    return edited(head + old, head + "".join(f"    {row}\n" for row in body), files=files)


def earned(result, part):
    return sum(check.score for check in result.by_part()[part])


def test_a_true_value_frees_the_later_parts_and_not_its_own(grade):
    result = grade(NEEDS_A_VALUE)
    assert lost(result) == {"batchnorm_forward"} and earned(result, "batchnorm_forward") <= 7.5


EMPTY_BODIES = [
    ["pass"],
    ["return None, None, None"],
    ["dx = dgamma = dbeta = None", "return dx, dgamma, dbeta"],
    ["x, xhat, mu, s2, gamma, eps = cache", "dx = dout", "return dx, gamma, gamma"],
    [*(f"{name} = dout * 1" for name in ("a", "b", "c", "dx")), "return dx, a.sum(0), b.sum(0)"],
]


@pytest.mark.parametrize("forward", [OTHER, NEEDS_A_VALUE], ids=["right", "spoilt"])
@pytest.mark.parametrize("body", EMPTY_BODIES, ids=range(len(EMPTY_BODIES)))
def test_a_wrapper_of_an_empty_backward_pass_keeps_at_most_half(grade, forward, body):
    result = grade(with_body("batchnorm_backward", body, forward))
    assert earned(result, "batchnorm_backward") <= 12.5
    assert earned(result, "batchnorm_backward_alt") <= 5


def test_a_forward_pass_of_placeholders_earns_nothing_for_its_other_parts(grade):
    body = [f"{name} = None" for name in ("mu", "s2", "xhat", "out")]
    body += ["bn_param['running_mean'] = mu", "bn_param['running_var'] = s2", "return out, None"]
    result = grade(with_body("batchnorm_forward", body, OTHER))
    assert [earned(result, part) for part in CS231N[1:5]] == [0] * 4


def test_a_placeholder_in_a_later_part_gets_no_value_beside_an_earlier_slip(grade):
    files = edited(TEST_OUT, "out = None", DX, "dx = None", files=NEEDS_A_VALUE)
    assert lost(grade(files)) >= {"batchnorm_forward", "batchnorm_test", "batchnorm_backward"}


def test_a_wrapper_of_a_part_with_a_stand_in_earns_nothing_by_it(grade):
    """The network's stand-ins answer the network's calls, and nobody else's."""
    files = with_body("layernorm_forward", ["raise NotImplementedError"], OTHER)
    result = grade(files, "layernorm", "fc_net_layernorm", "groupnorm")
    assert lost(result) == {"layernorm", "groupnorm"}
    assert earned(result, "layernorm") == earned(result, "groupnorm") == 0


NO_RETURN = edited("            return scores\n", "            pass\n", files=OTHER)
HOLLOW_LOSSES = [
    "pass",
    "scores = None\n        loss, grads = 0.0, {}",
    "out = None\n        return out",
    "h, cache = None\n        scores, top = None\n        return scores",
    "scores, top = affine_forward(X, self.params['W1'], self.params['b1'])",
]


@pytest.mark.parametrize("body", HOLLOW_LOSSES, ids=range(len(HOLLOW_LOSSES)))
def test_a_hollow_network_is_not_wired_up_for_a_later_part(grade, body):
    path = "classifiers/fc_net.py"
    head = "".join(OTHER[path].partition("    def loss(self, X, y=None):\n")[:2])
    result = grade(OTHER | {path: f"{head}        {body}\n"}, "fc_net", "fc_net_batchnorm")
    assert {check.id.partition(".")[2] for check in result.checks if check.score} <= {
        "initialisation"
    }


@pytest.mark.parametrize("placeholder", ["pass", "a, c2 = None", "a, c2 = a, None"])
def test_mending_the_plain_network_does_not_write_its_normalisation(grade, placeholder):
    step = re.search(r"(?m)^    if norm:\n\s+(.*)", OTHER["layer_utils.py"])[1]
    result = grade(edited(step, placeholder, files=NO_RETURN), "fc_net", "fc_net_batchnorm")
    assert earned(result, "fc_net") <= 5 and earned(result, "fc_net_batchnorm") <= 2


ASKING = f"""
def ask(variables):
    names = [c for c in batchnorm_forward.__code__.co_consts if str(c).startswith('value ')]
    value = {TRUE_VALUE}(names[0], variables)
    print('was given a value')
    return value
"""


def test_code_that_asks_for_a_true_value_gets_no_gradient(grade):
    files = edited(DX, "dx = ask(locals())", files=NEEDS_A_VALUE)
    result = grade(files | {"layers.py": files["layers.py"] + ASKING})
    assert "was given a value" in feedback(result)
    assert earned(result, "batchnorm_backward") <= 12.5


def test_what_one_part_was_given_is_gone_before_another_part_runs(grade):
    """The backward pass keeps a true value, and the network works only if it finds that."""
    files = edited(
        *("    N = x.shape[0]\n", "    N, np.kept = x.shape[0], xhat + 0\n"),
        *("    if norm:\n", "    if norm:\n        np.kept\n"),
        files=NEEDS_A_VALUE,
    )
    assert lost(grade(files)) == {"batchnorm_forward", "fc_net_batchnorm"}
