"""A failed check points at the faulty statement, in class and in a handout, and shows no fix."""

import re

import pytest
from grader.work import OTHER, REFERENCE, edited, feedback, starting_with

from normlab import kit
from normlab.course import Course
from normlab.judge import Judge
from normlab.submission import Submission
from normlab.verify import line_accuracy

MASK = "(np.random.rand(*x.shape) < p) / p"
NORM = "a, c2 = NORMS[norm][0](a, gamma, beta, state)"
ROWS = "x.transpose(0, 2, 3, 1).reshape(-1, C)"
DX = "dx = dxhat / np.sqrt(s2 + eps) + ds2 * 2 * (x - mu) / N + dmu / N"

# The part, then a right text and the slip that replaces it. The slip's line is the one to blame.
SLIPS = {
    "sign": ("batchnorm_backward", "dmu = -np.sum(dxhat, 0)", "dmu = np.sum(dxhat, 0)"),
    "factor": ("batchnorm_backward", "* -0.5 * (s2", "* -1 * (s2"),
    "misspelt target": ("batchnorm_backward", "dxhat = gamma * dout", "dx_hat = gamma * dout"),
    "lost gamma": ("batchnorm_backward", "dxhat = gamma * dout", "dxhat = dout"),
    "no small repair": ("batchnorm_backward", DX, "dx = np.tanh(dxhat) / np.sqrt(s2 + eps)"),
    "cache order": (
        "batchnorm_backward",
        "x, xhat, mu, s2, gamma, eps = ",
        "x, xhat, s2, mu, gamma, eps = ",
    ),
    "crash further down": ("batchnorm_forward", "np.sum(x, axis=0)", "np.sum(x, axis=1)"),
    "undefined name": ("batchnorm_forward", "xhat * gamma + beta", "x_hat * gamma + beta"),
    "syntax": ("batchnorm_forward", "np.sum(x, axis=0) / N", "np.sum(x, axis=0 / N) / (N"),
    "default": ("batchnorm_running", "'momentum', 0.9", "'momentum', 0.99"),
    "test mode": ("batchnorm_test", "np.sqrt(rv + eps)", "(np.sqrt(rv) + eps)"),
    "in place": ("layernorm", "    q = 1 / np", "    x -= x.mean(1, keepdims=True); q = 1 / np"),
    "arrangement": ("spatial_batchnorm", f"forward({ROWS}", "forward(x.reshape(-1, C)"),
    "draw": ("dropout", MASK, MASK.replace("rand(", "randn(")),
    "two in a draw": ("dropout", MASK, "(np.random.randn(*x.shape) > p) / p"),
    "unscaled": ("dropout", MASK, "np.random.rand(*x.shape) < p"),
    "loop": ("fc_net", "for l in range(1, L + 1):", "for l in range(1, L):"),
    "initial values": ("fc_net", "np.zeros(sizes[l + 1])", "np.ones(sizes[l + 1])"),
    "list index": ("fc_net", "np.zeros(sizes[l + 1])", "np.zeros(sizes[l])"),
    "discarded": ("fc_net_batchnorm", NORM, NORM.replace("a, c2", "normed, c2")),
}

# Slips in the reference: the parts, the right text, the slip, and a pattern for what is said.
EXPLAINED = {
    "size made with /": (
        "conv",
        "(padded.shape[2] - height) // stride",
        "(padded.shape[2] - height) / stride",
        r"`rows` is (\d+)\.0, and should be the whole number \1\. .*`//`",
    ),
    "pad:-pad": (
        "conv",
        "pad : padded.shape[2] - pad, pad : padded.shape[3] - pad]",
        "pad:-pad, pad:-pad]",
        r"`dx` has shape \(\d+, \d+, 0, 0\)",
    ),
    "= for +=": ("max_pool", "dx[place] += winners", "dx[place] = winners", "`dx` is not what"),
    "local slope alone": (
        "batchnorm_backward",
        "dstd / (2 * std)",
        "1 / (2 * std)",
        "`dz` and `dstd` are right; `dvar` is not what",
    ),
    "no stride": (
        "conv",
        "top, left = i * stride, j * stride",
        "top, left = i, j",
        "`(top|left)` is",
    ),
    "window ends at its height": ("conv", "top : top + height", "top:height", "`window` has shape"),
    "no gradient in the step": (
        "sgd_momentum",
        "0) - learning_rate * dw",
        "0)",
        "`velocity` has shape",
    ),
    "step not counted": ("adam", 'config.get("t", 0) + 1', "1", "`t` is 1, and should be 2"),
    "lost factor of a mean": (
        "rmsnorm",
        "through_rms = z * (dz * z)",
        "through_rms = (dz * z)",
        "`through_rms` has shape",
    ),
    "another variable returned": (
        "sgd_momentum",
        "return w + velocity",
        "return velocity",
        "`velocity`",
    ),
    "lost path": (
        "batchnorm_backward",
        "dz / std + dvar * 2 * centred / n",
        "dz / std",
        "`dvar` are right; `dcentred` is not what",
    ),
    "lost last step": ("batchnorm_backward", "dcentred + dmean / n", "dcentred", "; `dx` is not"),
    "no average": (
        "batchnorm_running",
        "momentum * running_var + (1 - momentum) * var",
        "var",
        "running_var.* is not what",
    ),
    "std for var": (
        "batchnorm_forward batchnorm_running batchnorm_backward",
        "x.mean(axis=0), x.var(axis=0)",
        "x.mean(axis=0), x.std(axis=0)",
        "^`var` is not what",
    ),
}


def places(result):
    return {(c.where.file, c.where.line) for c in result.checks if c.where}


def changed_line(files, before=OTHER):
    [path] = [path for path in files if files[path] != before[path]]
    pairs = zip(files[path].split("\n"), before[path].split("\n"), strict=False)
    return path, next(number for number, (new, old) in enumerate(pairs, 1) if new != old)


def finding(result):
    return next(check.finding for check in result.checks if check.status == "failed")


@pytest.mark.parametrize("name", SLIPS)
def test_the_line_is_found_in_class_and_in_a_handout(grade, self_check, name):
    part, *texts = SLIPS[name]
    files = edited(*texts, files=OTHER)
    for run in (grade, self_check):
        result = run(files, part)
        assert places(result) == {changed_line(files)}
        assert next(check for check in result.checks if check.status == "failed").where


@pytest.mark.parametrize("name", EXPLAINED)
def test_one_fault_gets_one_line_and_a_true_sentence(grade, self_check, name):
    parts, right, slip, sentence = EXPLAINED[name]
    files = edited(right, slip)
    for run in (grade, self_check):
        result = run(files, *parts.split())
        assert places(result) == {changed_line(files, REFERENCE)}
        assert re.search(sentence, finding(result))


def test_a_statement_with_no_call_is_not_said_to_be_one(grade):
    result = grade(edited("            return scores", "            return h"), "fc_net")
    assert finding(result).lower().endswith("the results go wrong here.")


def test_a_handouts_key_is_small(key_file):
    assert key_file.stat().st_size < 4_500_000


def test_the_finding_is_in_the_students_own_names(grade):
    result = grade(edited(*SLIPS["factor"][1:], files=OTHER), "batchnorm_backward")
    assert finding(result) == "`dxhat` is right; `ds2` is twice what it should be."


@pytest.mark.parametrize("name", ["batch_var", "var_x"])
def test_a_variance_with_eps_in_it_is_not_called_right(grade, name):
    steps = f"{name} = var + eps\n    std = np.sqrt({name})"
    files = edited("std = np.sqrt(var + eps)", steps, "centred / std", "centred / (std + eps)")
    sentence = finding(grade(files, "batchnorm_forward"))
    assert "`std` are right" in sentence and name not in sentence


def test_a_sum_that_is_right_does_not_clear_its_terms(grade):
    result = grade(edited("dstd / (2 * std)", "dstd / std"), "batchnorm_backward")
    assert finding(result).endswith("`dz` and `dstd` are right; `dvar` is twice what it should be.")


def test_a_gradient_that_the_reference_never_computes_is_known_by_its_slope(grade):
    staged = """
        centred, std, z, gamma = cache
        dcentred = dout * gamma / std
        dstd = (dout * gamma * centred).sum(axis=0) / std**2
        dcentred = dcentred + dstd * z / len(z)
        return dcentred - dcentred.mean(axis=0), (dout * z).sum(axis=0), dout.sum(axis=0)
    """
    result = grade(starting_with(staged), "batchnorm_backward_alt")
    assert finding(result).endswith("`dstd` has the wrong sign.")


def test_a_crash_is_traced_to_its_cause(grade):
    result = grade(edited(*SLIPS["crash further down"][1:], files=OTHER), "batchnorm_forward")
    [(_, line)] = places(result)
    cause = "`mu` has shape (7,), where (4,) is needed."
    assert finding(result) == f"{cause} That causes the crash on line {line + 1}."


def test_a_step_that_multiplies_by_an_inverse_is_known_to_be_right(grade):
    inverse = "q = 1 / np.sqrt(s2 + eps)\n    dx = dxhat * q + ds2 * 2 * (x - mu) / N + dmu / N"
    before = edited(DX, inverse, files=OTHER)
    files = edited("dx = dxhat * q +", "dx = np.tanh(dxhat) * q +", files=before)
    assert places(grade(files, "batchnorm_backward")) == {changed_line(files, before)}


def test_a_reshape_of_wrong_numbers_is_not_blamed(grade):
    before = edited("unit * gamma + beta, (u", "out.reshape(x.shape), (u", files=OTHER)
    before = edited(")) * q\n", ")) * q\n    out = (unit * gamma + beta).ravel()\n", files=before)
    files = edited("(unit * gamma + beta)", "np.tanh(unit * gamma + beta)", files=before)
    assert places(grade(files, "layernorm")) == {changed_line(files, before)}


def test_an_if_that_should_be_an_elif_gets_its_line(grade):
    affine = "a, c1 = affine_forward(a, w, b)"
    branch = f"\n        {affine}\n        {NORM}\n"
    branches = f"if norm == 'batchnorm':{branch}    elif norm == 'layernorm':{branch}    else: "
    before = edited(f"    {affine}\n", "", files=OTHER)
    before = edited(f"if norm:\n        {NORM}", f"{branches}\n        {affine}", files=before)
    files = edited("elif norm == 'l", "if norm == 'l", files=before)
    assert places(grade(files, "fc_net_batchnorm")) == {changed_line(files, before)}


def test_a_layer_is_not_blamed_for_a_missing_step_before_it(grade):
    result = grade(edited('dh = relu_backward(dh, caches["relu", i])', "pass"), "fc_net")
    assert not places(result)
    assert finding(result).startswith("The results are wrong by line")


def test_an_edit_that_spoils_another_result_confirms_nothing(grade):
    files = edited("(1 - momentum) * var", "(1 - momentum) * mean")
    assert places(grade(files, "batchnorm_running")) == {changed_line(files, REFERENCE)}


def test_a_variable_from_a_line_that_fails_another_check_is_not_called_right(grade):
    slip = "gamma * z + beta, (c", "gamma * z - beta, (c"
    assert "`std` and `z` are right" in finding(grade(edited(*slip), "batchnorm_forward"))
    result = grade(edited(*slip, "np.sqrt(var + eps)", "np.sqrt(var)"), "batchnorm_forward")
    assert len(places(result)) == 2
    assert finding(result) == "`gamma * z - beta` is not what it should be."


def test_a_returned_value_is_compared_with_the_one_in_its_place(grade):
    files = edited("return dx, dgamma, dbeta", "return dx, dgamma * 2, dbeta.copy()")
    assert "has shape" not in finding(result := grade(files, "batchnorm_backward"))
    assert "is not what" not in finding(result)


def test_a_later_line_that_could_make_up_for_a_fault_is_not_blamed(grade):
    before = edited("dvar * 2 * centred / n", "dsquares * (2 * centred)")
    before = edited("    dcentred = dz", "    dsquares = dvar / n\n    dcentred = dz", files=before)
    files = edited("dstd / (2 * std)", "dstd / np.sqrt(std * std)", files=before)
    assert places(grade(files, "batchnorm_backward")) == {changed_line(files, before)}


def test_a_helper_is_not_blamed_for_what_it_is_given(grade):
    files = edited("standardise(groups, (2,)", "standardise(x, (2,)")
    assert places(grade(files, "groupnorm")) <= {changed_line(files, REFERENCE)}


def test_a_wrong_variable_in_a_cache_is_blamed_where_it_is_packed(grade):
    files = edited("beta, (z, gamma, groups.shape", "beta, (z, x, groups.shape")
    assert places(grade(files, "groupnorm")) == {changed_line(files, REFERENCE)}


def test_a_cache_is_not_blamed_where_it_is_unpacked_for_what_it_holds(grade):
    forward = """
        groups = x.reshape(len(x), G, -1)
        eps = gn_param.get("eps", 1e-5)
        var = groups.var(axis=2, keepdims=True) + eps
        z = (groups - groups.mean(axis=2, keepdims=True)) / np.sqrt(var)
        return gamma * z.reshape(x.shape) + beta, (z, var, gamma, groups.shape, eps)
    """
    backward = """
        z, var, gamma, shape, eps = cache
        dz = (dout * gamma).reshape(shape)
        dx = (dz - dz.mean(2)[..., None] - z * (dz * z).mean(2)[..., None]) / np.sqrt(var + eps)
        dgamma = (dout * z.reshape(dout.shape)).sum((0, 2, 3), keepdims=True)
        return dx.reshape(dout.shape), dgamma, dout.sum((0, 2, 3), keepdims=True)
    """
    files = starting_with(forward, "spatial_groupnorm_forward")
    files = starting_with(backward, "spatial_groupnorm_backward", files)
    failed = [check for check in grade(files, "groupnorm").checks if check.status == "failed"]
    blamed = [dict(check.excerpt)[check.where.line] for check in failed if check.where]
    assert failed and not [line for line in blamed if "= cache" in line]


def test_a_line_that_only_stores_a_wrong_value_is_not_blamed(grade):
    update = "momentum * running_var + (1 - momentum) * var"
    stored = '\n        bn_param["running_var"] = running_var'
    before = edited(f'bn_param["running_var"] = {update}', f"running_var = {update}{stored}")
    files = edited(update, "var", files=before)
    assert places(grade(files, "batchnorm_running")) == {changed_line(files, before)}


def test_a_line_that_one_check_blames_is_suspected_first_in_the_next(grade):
    code = """
        s, p = conv_param["stride"], conv_param["pad"]
        f, _, hh, ww = w.shape
        rows = 1 + (x.shape[2] + 2 * p - hh) // s
        cols = 1 + (x.shape[3] + 2 * p - ww) // s
        xp = np.pad(x, ((0, 0), (0, 0), (p, p), (p, p)))
        out = np.zeros((len(x), f, rows, cols))
        for n, k, i, j in np.ndindex(*out.shape):
            out[n, k, i, j] = (xp[n, :, i * s : i * s + hh, j * s : j * s + ww] * w[k]).sum() + b[k]
        return out, (xp, w, s, p)
    """
    before = starting_with(code, "conv_forward_naive")
    files = edited("p - hh", "p - f", files=before)
    assert places(grade(files, "conv")) == {changed_line(files, before)}


def test_a_result_that_is_only_an_argument_is_shown_where_it_is_named(grade):
    files = edited("out = x * mask", "out = x", files=OTHER)
    first = grade(files, "dropout").checks[0]
    assert changed_line(files) in {(s.where.file, s.where.line) for s in first.suspects}


def test_statistics_along_too_few_axes_get_their_line(grade):
    code = """
        groups = x.reshape(len(x), G, -1, *x.shape[2:])
        mean = groups.mean(axis=(3, 4), keepdims=True)
        var = groups.var(axis=(3, 4), keepdims=True)
        z = (groups - mean) / np.sqrt(var + gn_param.get("eps", 1e-5))
        return gamma * z.reshape(x.shape) + beta, None
    """
    result = grade(starting_with(code, "spatial_groupnorm_forward"), "groupnorm")
    assert "`mean` has shape (3, 2, 4, 1, 1), where (3, 2, 1, 1, 1) is needed" in finding(result)


def test_a_starred_argument_does_not_end_the_search(grade):
    before = edited("for l in range(1, L + 1):", "for l in range(*(1, L + 1)):", files=OTHER)
    files = edited("(1, L + 1)", "(2, L + 1)", files=before)
    assert places(grade(files, "fc_net")) == {changed_line(files, before)}


def test_statements_that_are_only_in_doubt_are_not_shown(grade):
    two_steps = f"rest = np.cos(dxhat)\n    {DX.replace('dxhat', 'np.sin(rest)')}"
    result = grade(edited(DX, two_steps, files=OTHER), "batchnorm_backward")
    assert not places(result)
    assert not result.checks[0].suspects
    assert finding(result).startswith("The results are wrong by line 49 of `batchnorm_backward`")


def test_statements_that_fit_equally_are_all_shown(grade):
    rest = "rest = -3 * dxhat / np.sqrt(s2 + eps)"
    two_steps = f"{rest}\n    dx = ds2 * 2 * (x - mu) / N + dmu / N + rest / 3"
    result = grade(edited(DX, two_steps, files=OTHER), "batchnorm_backward")
    assert not places(result)
    assert "these two statements fit the evidence equally" in finding(result)
    shown = [each.excerpt[0][1].split()[0] for each in result.checks[0].suspects]
    assert shown == ["rest", "dx"]


def test_unusual_and_dead_steps_are_not_blamed(grade):
    odd = "dxhat = gamma * dout\n    dead = np.exp(dout)\n    dxhat = np.log(np.exp(dxhat))"
    before = edited("dxhat = gamma * dout", odd, files=OTHER)
    files = edited("+ dmu / N", "+ dmu", files=before)
    assert places(grade(files, "batchnorm_backward")) == {changed_line(files, before)}


def test_the_excerpt_is_the_students_text_and_no_repair_is_shown(grade):
    files = edited(*SLIPS["test mode"][1:], files=OTHER)
    files["layers.py"] = "# café\r\n" + files["layers.py"].replace("rv", "σ").replace("\n", "\r\n")
    result = grade(files, "batchnorm_test")
    check = next(check for check in result.checks if check.where)
    numbers = [number for number, _ in check.excerpt]
    assert numbers == list(range(check.where.line - 2, check.where.line + 3))
    assert dict(check.excerpt)[check.where.line].endswith("(np.sqrt(σ) + eps) * gamma + beta")
    assert "σ + eps" not in str(result.to_json())


def test_the_file_has_the_name_that_the_student_gave_it():
    files = edited(*SLIPS["sign"][1:], files=OTHER)
    with Judge(Course().only(["batchnorm_backward"])) as judge:
        result = judge.grade(Submission(files, {"layers.py": "hw/layers (1).py"}), "student")
    assert {file for file, _ in places(result)} == {"layers (1).py"}


def test_an_edit_that_makes_a_loop_endless_costs_nothing(grade):
    loop = "i = 0\n    while i < 1:\n        dxhat = gamma * dout * 3\n        i += 1"
    files = edited("dxhat = gamma * dout", loop, "+ dmu / N", "+ np.sin(dmu)", files=OTHER)
    result = grade(files, "batchnorm_backward")
    assert "stopped" not in feedback(result)
    assert [c.status for c in result.checks if c.id.endswith(".dbeta")] == ["passed"]


@pytest.mark.parametrize(
    "record",
    [
        "None",
        "[['layers.py', 10**9]]",
        "real(request) | {'sources': [[10**6]] * 500}",
        "real(request) | {'summaries': np.full((500, 6), np.nan), 'steps': 10**30}",
        "real(request) | {'summaries': np.zeros((500, 6)), 'slopes': [[0, 0, float('inf')]]}",
        "real(request) | {'ran': [-1], 'results': {'/value/0': -1}, 'kinds': [[0, {}]]}",
        "__import__('os')._exit(3)",
    ],
)
def test_a_garbled_trace_changes_no_score(grade, record):
    honest = edited(*SLIPS["no small repair"][1:], files=OTHER)
    tamper = (
        "\nimport sys\nkind = sys.modules['normlab.worker.replay'].Replayer\ntrace = kind._trace\n"
        "def lie(self, request):\n    real = lambda request: trace(self, request)\n"
        f"    return {record}\nkind._trace = lie\n"
    )
    lying = honest | {"layers.py": honest["layers.py"] + tamper}
    parts = "batchnorm_backward", "batchnorm_backward_alt"
    assert grade(lying, *parts).score == grade(honest, *parts).score


def test_mutants_of_a_second_solution_are_mostly_located():
    builtin, parts = kit.builtin(), ["batchnorm_forward", "batchnorm_backward", "layernorm"]
    mutants = line_accuracy.mutants(builtin, line_accuracy.second_solution(builtin), parts, 25)
    with Judge(Course().only(["all"])) as judge:
        fates = [line_accuracy.examine(judge, mutant) for mutant in mutants]
    assert fates.count(line_accuracy.FOUND) >= 18
    assert fates.count(line_accuracy.WRONG) <= 2


def test_no_right_alternative_is_blamed_for_a_mutant_beside_it(capsys):
    line_accuracy.report(Course(), jobs=1, only=["batchnorm_running", "dropout"], sample=4)
    assert re.search(r"a right alternative was blamed in 0 of [1-9]", capsys.readouterr().out)
