"""A slip in the Python, and not in the maths, is charged once too."""

import pytest
from grader.work import OTHER, edited, lost

LOSS = "softmax_loss(scores, y)"
SLIPS = {
    "== for =": ("        G = {}", "        G == {}"),
    "== for =, after a comparison": ("        G = {}", "        len(P) == 0\n        G == {}"),
    "== for =, with a condition": ("mode = 'test' if", "mode == 'test' if"),
    "one name for a pair": ("loss, da = softmax_loss(", "loss = softmax_loss("),
    "too few names": ("P, L, a, caches =", "P, L, a ="),
    "no self": ("caches = self.params", "caches = params"),
    "no str": ("P['b%d' % L])", "P['b' + L])"),
    "a function is indexed": ("len(hidden_dims) + 1", "len[hidden_dims] + 1"),
    "a dict is called": ("P['b%d' % L])", "P('b%d' % L))"),
    "a number is called": ("caches = self.params, self.L,", "caches = self.params, self.L(),"),
    "a keyword's name": ("weight_scale, sizes[", "weight_scale, shape=sizes["),
    "a keyword too many": (LOSS, "softmax_loss(scores, y, mean=True)"),
    "a lost argument": (LOSS, "softmax_loss(scores)"),
    "beside another keyword": ("weight_scale, sizes[", "scale=weight_scale, shape=sizes["),
}


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_in_the_python_costs_only_the_plain_network(grade, name):
    result = grade(edited(*SLIPS[name], files=OTHER), "fc_net", "fc_net_batchnorm")
    assert lost(result) == {"fc_net"}
