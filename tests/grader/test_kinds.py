"""Each kind of mistake that real students make is named in code that the catalogue never saw."""

import pytest
from grader.work import CS231N, OTHER, edited, lost, named

TEST = "(x - rm) / np.sqrt(rv + eps) * gamma + beta"
MASK = "(np.random.rand(*x.shape) < p) / p"
GROUPS = "layernorm_forward(x.reshape(len(x) * G, -1), 1, 0, gn_param)"
NORM = "a, c2 = NORMS[norm][0](a, gamma, beta, state)"
RELU = "    a, c3 = relu_forward(a)\n"

# The mistake, the part that has to name it, and then old and new texts in turn.
KINDS = [
    ("eps-omitted", "batchnorm_test", "np.sqrt(rv + eps)", "np.sqrt(rv)"),
    ("eps-outside-root", "batchnorm_test", "np.sqrt(rv + eps)", "(np.sqrt(rv) + eps)"),
    ("eps-hard-coded", "batchnorm_forward", "(s2 + eps) ** -0.5", "(s2 + 1e-8) ** -0.5"),
    ("eps-differs-in-backward", "batchnorm_backward", "(s2 + eps) ** -1.5", "s2 ** -1.5"),
    ("eps-stored-in-running-var", "batchnorm_running", "(s2 - rv)", "(s2 + eps - rv)"),
    ("skips-gamma-beta", "batchnorm_test", TEST, "(x - rm) / np.sqrt(rv + eps)"),
    ("std-stored-as-variance", "batchnorm_running", "(s2 - rv)", "(x.std(0) - rv)"),
    ("momentum-swapped", "batchnorm_running", "(1 - m) * (mu", "m * (mu"),
    ("momentum-hard-coded", "batchnorm_running", "bn_param.get('momentum', 0.9)", "0.9"),
    ("running-never-updated", "batchnorm_running", "bn_param['running_mean'], bn", "_, bn"),
    ("test-updates-statistics", "batchnorm_test", TEST, f"{TEST}; rm = m * rm + x.mean(0)"),
    ("test-uses-batch-statistics", "batchnorm_test", "(x - rm) / np.sqrt(rv +",
     "(x - x.mean(0)) / np.sqrt(x.var(0) +"),
    ("mean-subtracted-twice", "batchnorm_forward", "xhat = (x - mu)", "xhat = (x - mu - mu)"),
    ("beta-before-gamma", "batchnorm_forward", "xhat * gamma + beta", "(xhat + beta) * gamma"),
    ("unbiased-output", "batchnorm_forward", "** 2, axis=0) / N", "** 2, axis=0) / (N - 1)"),
    ("part-of-the-batch", "batchnorm_forward", "xhat = (x - mu) * (s2 +",
     "xhat = (x - x[:N // 2].mean(0)) * (x[:N // 2].var(0) +"),
    ("statistics-wrong-axis", "batchnorm_forward", "xhat = (x - mu) * (s2 +",
     "xhat = (x - x.mean(1)[:, None]) * (x.var(1)[:, None] +"),
    ("dx-no-mean-path", "batchnorm_backward", " + dmu / N", ""),
    ("dx-no-variance-path", "batchnorm_backward", " + ds2 * 2 * (x - mu) / N", ""),
    ("dx-variance-path", "batchnorm_backward", "** -1.5", "** -0.5"),
    ("dx-variance-path", "batchnorm_backward", "ds2 * 2 *", "ds2 * 3 *"),
    ("dx-mean-path", "batchnorm_backward", "dmu / N", "dmu"),
    ("dx-wrong-count", "layernorm", "unit.shape[1]", "unit.shape[0]"),
    ("dx-without-gamma", "batchnorm_backward", "gamma * dout", "dout"),
    ("dgamma-wrong-input", "batchnorm_backward", "dout * xhat", "dout * x"),
    ("parameter-gradient-averaged", "batchnorm_backward", "np.sum(dout * xh", "np.mean(dout * xh"),
    ("parameter-gradient-wrong-axis", "layernorm", "(dout * unit).sum(0)", "(dout * unit).sum(1)"),
    ("cache-mismatch", "batchnorm_backward", "gamma, eps = cache", "gamma = cache"),
    ("changes-the-cache", "batchnorm_backward", "    dxhat = gamma * dout",
     "    dxhat = gamma * dout; s2 += eps; eps = 0; gamma *= 2"),
    ("statistics-wrong-axis", "layernorm", "x.var(1,", "x.var(0,", "x.mean(1,", "x.mean(0,"),
    ("channels-not-last", "spatial_batchnorm", "x.transpose(0, 2, 3, 1)", "x"),
    ("statistics-per-pixel", "groupnorm", "x.reshape(len(x) * G, -1)",
     "x.transpose(0, 2, 3, 1).reshape(-1, x.shape[1] // G)", "rows.reshape(x.shape)",
     "rows.reshape(x.transpose(0, 2, 3, 1).shape).transpose(0, 3, 1, 2)"),
    ("wrong-groups", "groupnorm", "len(x) * G, -1", "len(x) * x.shape[1], -1"),
    ("wrong-groups", "groupnorm", "len(x) * G, -1", "len(x) * G * x.shape[2], -1"),
    ("gamma-broadcast", "groupnorm", "normed * gamma", "normed[..., None] * gamma.ravel()",
     "+ beta, (normed", ", (normed"),
    ("edge-case-crash", "groupnorm", GROUPS, f"{GROUPS}; G // (G - 1)"),
    ("dropout-normal-draw", "dropout", "random.rand(", "random.randn("),
    ("dropout-never-rescales", "dropout", "< p) / p", "< p)"),
    ("dropout-wrong-scale", "dropout", "< p) / p", "< p) / (1 - p)"),
    ("dropout-2d-only", "dropout", "rand(*x.shape)", "rand(x.shape[0], x.shape[1])"),
    ("dropout-not-inverted", "dropout", "< p) / p", "< p)", "'train' else 1", "'train' else p"),
    ("dropout-p-read-as-drop", "dropout", "< p) / p", ">= p) / (1 - p)"),
    ("dropout-drops-nothing", "dropout", MASK, "np.ones(x.shape)"),
    ("dropout-shared-mask", "dropout", "rand(*x.shape)", "rand(x.shape[-1])"),
    ("dropout-applies-relu", "dropout", "out = x * mask", "out = np.maximum(x, 0) * mask"),
    ("option-ignored", "fc_net", "= normalization, reg,", "= normalization, 0,"),
    ("option-ignored", "fc_net_layernorm", "= normalization, reg,", "= None, reg,"),
    ("configuration-crash", "fc_net_dropout", "dropout_backward(da, c4)", "dropout_backward(da)"),
    ("stays-in-train-mode", "fc_net_batchnorm", "self.bn_params[l - 1]", "{'mode': 'train'}"),
    ("initial-values", "fc_net", "normal(0, weight_scale", "uniform(0, weight_scale"),
    ("l2-loss-gradient-disagree", "fc_net", "+= self.reg * P", "+= 3 * self.reg * P"),
    ("l2-skips-a-layer", "fc_net", "range(1, L + 1)", "range(1, L)"),
    ("l2-without-half", "fc_net", "self.reg / 2", "self.reg"),
    ("layer-order", "fc_net_batchnorm", RELU, "", "    c2 = c4", f"{RELU}    c2 = c4"),
    ("gamma-beta-misplaced", "fc_net_batchnorm", "np.ones(width)", "np.array(1.0)"),
    ("dropout-skipped-with-batchnorm", "fc_net_dropout", "if drop:", "if drop and not norm:",
     "if drop:", "if drop and not norm:"),
    ("relu-on-scores", "fc_net", "if mode ==", "scores *= scores > 0\n        if mode =="),
    ("changes-hidden-dims", "fc_net", "for k, v", "hidden_dims += [1]\n        for k, v"),
    ("skips-dtype-cast", "fc_net", "v.astype(dtype)", "v"),
    ("no-output-layer", "fc_net", "range(self.L)", "range(self.L - 1)"),
    ("running-statistics-discarded", "fc_net_batchnorm", "beta, state)", "beta, {**state})"),
    ("norm-output-discarded", "fc_net_layernorm", NORM, NORM.replace("a, c2", "_, c2")),
    ("shared-bn-param", "fc_net_batchnorm", " for l in hidden_dims]", "] * len(hidden_dims)"),
]  # fmt: skip


def test_other_right_work_gets_full_marks(grade):
    assert grade(OTHER, *CS231N).passed


@pytest.mark.parametrize("kind", KINDS, ids=[f"{kind[0]}-{kind[1]}" for kind in KINDS])
def test_a_mistake_is_named_in_class_and_in_a_handout(grade, self_check, kind):
    mistake, part, *texts = kind
    for run in (grade, self_check):
        result = run(edited(*texts, files=OTHER), part)
        assert lost(result) == {part}
        assert named(result) - {"changes-its-input"} == {mistake}
