"""One slip is charged once, to the part whose line it is."""

import re

import pytest
from grader.work import CS231N, OTHER, REFERENCE, edited, feedback, lost, named, with_mistakes

from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.fixes import Investigator
from normlab.judge.versions import Version
from normlab.submission import Submission
from normlab.worker.protocol import Row

RETURN = "    return out, cache\n\ndef batchnorm_backward("
SCORES = "        if mode == 'test':\n"
UPDATE = "rv = rv + (1 - m) * (s2 - rv)"

# The part that pays, then old and new texts in turn.
SLIPS = {
    "misspelt name": ("batchnorm_forward", "xhat = (x - mu)", "xhat = (x - mean)"),
    "axis": ("batchnorm_forward", "(x, axis=0)", "(x, axis=1)", "** 2, axis=0", "** 2, axis=1"),
    "no return": ("batchnorm_forward", RETURN, "\ndef batchnorm_backward("),
    "misspelt target": ("batchnorm_forward", "N, D = x.shape", "n, D = x.shape"),
    "misspelt number": ("fc_net", "loss, da = softmax", "loss = 0.0\n        los, da = softmax"),
    "misspelt dict": ("fc_net", "        G = {}", "        g = {}"),
    "misspelt attribute": ("fc_net", "self.params = {}", "self.param = {}"),
    "no output": ("batchnorm_forward", RETURN, RETURN.replace("out, ", "")),
    "no grads": ("fc_net", "return loss, {k: G[k] for k in P}", "return loss"),
    "bracket": ("batchnorm_forward", "(s2 + eps) ** -0.5", "(s2 + eps) ** (-0.5"),
    "name in the cache": (  # as a wrong value there would
        "batchnorm_backward",
        "cache = x, xhat, mu, s2,",
        "cache = x, xhat, mu, v,",
    ),
    "crash in an update": ("batchnorm_running", UPDATE, UPDATE.replace("- m)", "- mom)")),
    "called by others": ("batchnorm_backward", "+ dmu / N", "- dmu / N"),
    "layer in a layer": ("layernorm", "(x - x.mean(1,", "(x + x.mean(1,"),
    "misspelt key": ("fc_net_batchnorm", *["'beta%d'", "'bata%d'"] * 3),
    "all networks": ("fc_net", "P['b%d' % L])", "P['b%d' % L] * 2)"),
    "relu on the scores": (
        "fc_net",
        *(SCORES, f"        scores, last = relu_forward(scores)\n{SCORES}"),
        *("        G = {}\n", "        G, da = {}, relu_backward(da, last)\n"),
        *("G, da = {}, relu", "G = {}\n        da = relu"),
    ),
}


def scores(result):
    return {check.id: check.score for check in result.checks}


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_costs_one_part_and_check_agrees_with_grade(grade, self_check, name):
    part, *texts = SLIPS[name]
    files = edited(*texts, files=OTHER)
    result = grade(files, *CS231N)
    assert lost(result) == {part}
    assert scores(self_check(files, *CS231N)) == scores(result)


def test_the_report_says_that_a_mended_copy_was_judged(grade):
    result = grade(edited(*SLIPS["misspelt name"][1:], files=OTHER), "batchnorm_backward")
    assert result.passed
    assert 'batchnorm_forward is charged to "Batch norm: training output"' in feedback(result)


def test_a_second_slip_behind_the_first_is_charged_and_located(grade):
    files = edited(*SLIPS["misspelt name"][1:], *SLIPS["called by others"][1:], files=OTHER)
    result = grade(files)
    assert lost(result) == {"batchnorm_forward", "batchnorm_backward"}
    assert {check.where.line for check in result.checks if check.where} == {30, 48}


def test_unwritten_code_earns_nothing_behind_a_slip(grade):
    stub = "def batchnorm_backward(dout, cache):\n    raise NotImplementedError\n"
    files = edited(
        *SLIPS["misspelt name"][1:], "def batchnorm_backward(dout, cache):\n", stub, files=OTHER
    )
    assert grade(files, "batchnorm_backward", "batchnorm_backward_alt").score == 0


def test_a_part_graded_alone_pays_for_all_it_runs_but_a_preview_is_of_the_whole_course(grade):
    files = edited(*SLIPS["all networks"][1:], files=OTHER)
    assert not grade(files, "fc_net_batchnorm").passed
    with Judge(Course().only(["fc_net_batchnorm"]), preview=True) as judge:
        assert judge.grade(Submission(files), "student").passed


def test_a_slip_that_a_part_needs_is_not_passed_on(grade):
    files = edited("xhat = (x - mu) *", "x -= mu\n        xhat = x *", files=OTHER)
    assert "batchnorm_forward" in lost(grade(files, "batchnorm_forward", "batchnorm_test"))


def test_a_fix_counts_only_if_it_makes_the_earlier_parts_check_pass(grade, monkeypatch):
    """A fooled search offers a change that would only put the later part's own slip right."""
    right = OTHER["layers.py"].split("\n")[47]
    offer = Version(rows=(Row("layers.py", 48, right),))
    monkeypatch.setattr(Investigator, "_candidates", lambda *args: iter([iter([offer])]))
    files = edited("xhat * gamma + beta", "xhat * gamma", "+ dmu / N", "- dmu / N", files=OTHER)
    assert "+ dmu / N" in right
    assert "batchnorm_backward" in lost(grade(files))


@pytest.mark.parametrize(
    "form", ["forgets-to-return/1", "divides-by-variance/6", "channels-not-last/4"]
)
def test_right_code_is_not_accused_because_a_repair_is_half_right(grade, form):
    result = grade(with_mistakes(form), *CS231N, "instancenorm", "batchnorm_torch")
    assert named(result) == {form.partition("/")[0]}
    changed = set(with_mistakes(form)["layers.py"].split("\n")) - set(
        REFERENCE["layers.py"].split("\n")
    )
    assert {dict(c.excerpt)[c.where.line] for c in result.checks if c.where} <= changed


def test_the_score_does_not_depend_on_the_seed(grade):
    files = edited(*SLIPS["axis"][1:], *SLIPS["misspelt key"][1:], files=OTHER)
    assert len({str(scores(grade(files, *CS231N, seed=seed))) for seed in range(3)}) == 1


HELPERS = """
def moments(x):
    mu = np.mean(x, axis=0)
    s2 = np.var(x, axis=0)
    return mu, s2

def blend(old, new, m):
    return m * old + (1 - m) * new

def batchnorm_forward("""
STATISTICS = "mu = np.sum(x, axis=0) / N\n        s2 = np.sum((x - mu) ** 2, axis=0) / N"
UPDATES = f"rm = rm + (1 - m) * (mu - rm)\n        {UPDATE}"
BLENDS = "rm = blend(rm, mu, m)\n        rv = blend(rv, s2, m)"
BLEND, MOMENTS = "return m * old + (1 - m) * new", "mu, s2 = moments(x)"
CACHE = "cache = x, xhat, mu, s2, gamma, eps"
KEYED = "cache = {'all': (x, xhat, mu, s2, gamma, eps)}"
ALT = "def batchnorm_backward_alt(dout, cache):\n    return batchnorm_backward(dout, cache)"
OWN_ALT = """def batchnorm_backward_alt(dout, cache):
    _, z, _, var, g, e = cache['all']
    dx = g / np.sqrt(var + e) * (dout - dout.mean(0) - z * (dout * z).mean(0))
    return dx, (dout * z).sum(0), dout.sum(0)"""
# Right work with helpers, a cache that is a dict, and two backward passes of its own.
WITH_HELPERS = edited(
    *("\ndef batchnorm_forward(", HELPERS, STATISTICS, MOMENTS, UPDATES, BLENDS, CACHE, KEYED),
    *("gamma, eps = cache", "gamma, eps = cache['all']", ALT, OWN_ALT),
    files=OTHER,
)
CONFLICT = f"\n<<<<<<< HEAD\n        {MOMENTS}\n=======\n        {MOMENTS}\n>>>>>>> other"


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("batchnorm_running", BLEND, "return m * new + (1 - m) * old"),
        ("batchnorm_running", BLEND, "return m * old + (1 - m) * nwe"),
        ("batchnorm_running", BLEND, "return m * old + (1 - m * new"),
        ("batchnorm_running", BLEND, "# to do"),
        ("batchnorm_running", BLEND, "raise NotImplementedError"),
        ("batchnorm_running", BLENDS, "raise NotImplementedError"),
        ("batchnorm_forward", BLENDS, f"{BLENDS}\n        raise NotImplementedError"),
        ("batchnorm_forward", "    return mu, s2\n", ""),
        ("batchnorm_forward", "return mu, s2", "retrun mu, s2"),
        ("batchnorm_forward", f"\n        {MOMENTS}", CONFLICT),
        ("batchnorm_backward", "{'all':", "{'al':"),
        ("fc_net", "da = relu_backward(", "relu_backward("),
    ],
)
def test_the_same_part_pays_however_its_statement_is_broken(grade, part, old, new):
    assert grade(WITH_HELPERS).passed
    assert lost(grade(edited(old, new, files=WITH_HELPERS))) == {part}


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("batchnorm_forward", "'eps', 1e-5", "'eps', 1e-3"),
        ("batchnorm_running", ", 0.9)", ", 0.1)"),
    ],
)
def test_a_network_may_read_its_own_layers_cache(grade, part, old, new):
    reading = "    c1, c2, c3, c4 = caches\n    c2 and c2['all']\n"
    files = edited("    c1, c2, c3, c4 = caches\n", reading, old, new, files=WITH_HELPERS)
    assert lost(grade(files)) == {part}


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("fc_net", "normalization, reg, len(", "normalization, regg, len("),
        ("fc_net", "in self.params.items():", "in slef.params.items():"),
        ("fc_net", "np.zeros(sizes[l + 1])", "np.zeros(sizes[l + 2])"),
        ("fc_net", "for l in range(self.L):", "for l in range(1, self.L):"),
        ("fc_net", "self.params = {}", "self.params = {}\n        self.L = None"),
        ("batchnorm_test", "elif bn_param['mode']", "elif bn_parm['mode']"),
        (
            "batchnorm_forward",
            "s2 = np.sum((x - mu) ** 2, axis=0) / N",
            "s2: np.ndarray = x[0] ** 2",
        ),
        ("fc_net", "G['W%d' % L], G['b%d' % L] =", "G['W'], G['b%d' % L] ="),
        ("batchnorm_running", "bn_param['running_var'] = rm", "bn_parm['running_var'] = rm"),
    ],
)
def test_a_slip_in_any_kind_of_statement_costs_one_part(grade, part, old, new):
    assert lost(grade(edited(old, new, files=OTHER))) == {part}


PLAIN_NET = edited(
    *("loss, {k: G[k] for k in P}", "loss, G"),
    *(
        "        for l in range(1, L + 1):\n",
        "        G = {k: G[k] for k in P}\n        for l in range(1, L + 1):\n",
    ),
    *("loss += self.reg / 2", "key = 'W%d' % l\n            loss += self.reg / 2"),
    *("np.square(P['W%d' % l])", "np.square(P[key])"),
    files=OTHER,
)
TOP = "affine_forward(a, P['W%d' % L], P['b%d' % L])"


@pytest.mark.parametrize(
    "old, new",
    [
        ("return loss, G", "pass"),
        ("return scores", "pass"),
        (TOP, "None"),
        ("affine_backward(da, top)", "None"),
        ("[input_dim] + hidden_dims + [num_classes]", "None"),
        ("[input_dim] + hidden_dims + [num_classes]", "[input_dim] + hidden_dims"),
        ("key = 'W%d' % l", "key = None"),
        ("range(L - 1, 0, -1)", "range(1, 0, -1)"),
        ("G['b%d' % L] =", "G[str(L)] ="),
        ("self.params['W%d' % (l + 1)]", "self.params['W%d' % (l + 2)]"),
    ],
)
def test_a_slip_in_the_wiring_costs_only_the_plain_network(grade, old, new):
    assert lost(grade(edited(old, new, files=PLAIN_NET), "fc_net", "fc_net_batchnorm")) == {
        "fc_net"
    }


def test_a_lost_return_is_found_where_its_variables_are_read_too(grade):
    steps = "    a = b = c = d = e = 0\n    if eps < 0:\n        print(out, cache)\n"
    files = edited(RETURN, f"{steps}\ndef batchnorm_backward(", files=OTHER)
    assert lost(grade(files)) == {"batchnorm_forward"}


def test_a_variable_that_only_repeats_an_input_gets_its_true_value(grade):
    assert lost(grade(edited("centred = x - mean", "centred = x - running_var"))) == {
        "batchnorm_forward"
    }


def test_a_network_with_tuples_for_keys_is_judged_under_them(grade):
    text = re.sub(r'f"(\w+)\{(\w+)\}"', r'("\1", \2)', REFERENCE["fc_net.py"])
    result = grade(REFERENCE | {"fc_net.py": text}, "fc_net", "fc_net_batchnorm")
    unpassed = {check.id for check in result.checks if check.status != "passed"}
    assert unpassed == {"fc_net.initialisation", "fc_net_batchnorm.initialisation"}


def test_a_bias_is_never_taken_for_a_missing_gamma(grade):
    result = grade(edited("len(hidden_dims) + 1", "1"), "fc_net", "fc_net_batchnorm")
    assert "b1 should start at 1" not in feedback(result) and "no-output-layer" in named(result)


def test_a_print_that_crashes_is_not_put_down_to_another_parts_fault(grade):
    files = edited(UPDATE, "print(sigma)\n        rv = s2", files=OTHER)
    assert lost(grade(files)) == {"batchnorm_forward", "batchnorm_running"}


def test_a_cache_that_the_grader_had_to_guess_is_not_held_against_later_parts(grade):
    parts = "batchnorm_forward", "spatial_batchnorm", "batchnorm_masked"
    result = grade(with_mistakes("forgets-to-return/1"), *parts)
    assert {c.part for c in result.checks if c.status == "failed"} == {"batchnorm_forward"}


@pytest.mark.parametrize(
    "part, old, new",
    [
        ("fc_net", "        return loss, G", "#       at the margin\n        pass"),
        ("batchnorm_forward", RETURN, "\n# def batchnorm_forward(x):\n\ndef batchnorm_backward("),
    ],
)
def test_a_comment_does_not_make_a_lost_return_look_unwritten(grade, part, old, new):
    assert lost(grade(edited(old, new, files=PLAIN_NET))) == {part}
