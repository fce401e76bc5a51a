"""Each special case in the search for a line has a slip that gets its line only with that case."""

import pytest
from grader.test_lines import NORM, changed_line, places
from grader.work import OTHER, REFERENCE, edited, starting_with

from normlab.diagnosis import choice, diagnoser, suspects
from normlab.diagnosis.candidate import Candidate
from normlab.source.functions import Program

TABLES = ("RULES", "SIGNS", "SIGHTINGS")
RELU = "a, c3 = relu_forward(a)"
WITH_A_HELPER = edited(
    "def hidden_forward",
    "def affine_relu_forward(x, w, b):\n    a, cache = affine_forward(x, w, b)\n"
    "    a, _ = relu_forward(a)\n    return a, cache\n\ndef hidden_forward",
    files=OTHER,
)
RELU_IN_EACH_BRANCH = edited(
    f"{NORM}\n    {RELU}", f"{NORM}\n        {RELU}\n    else:\n        {RELU}", files=OTHER
)
BY_OTHER_STEPS = starting_with("""
    centred, std, z, gamma = cache
    dcentred = dout * gamma / std
    dstd = -(dout * gamma * centred).sum(axis=0) / std**2
    dcentred = dcentred + dstd * z / len(z)
    return dcentred - dcentred.mean(axis=0), (dout * z).sum(axis=0), dout.sum(axis=0)
""")

# For each rule: the work, the part, then a right text and the slip that replaces it.
FIXTURES = {
    "best_edit": (OTHER, "batchnorm_backward", "x.shape[0]\n    dxhat", "x.shape[1]\n    dxhat"),
    "calls_the_helper": (WITH_A_HELPER, "fc_net", "top = affine_", "top = affine_relu_"),
    "never_used": (RELU_IN_EACH_BRANCH, "fc_net_batchnorm", "a, c2 = N", "normed, c2 = N"),
    "ends_the_draw": (REFERENCE, "dropout", "kept.astype(x.dtype) / p", "kept.astype(x.dtype)"),
    "named_for_another": (REFERENCE, "batchnorm_forward", "np.sqrt(var + eps)", "var + eps"),
    "only_renamed": (
        OTHER,
        "batchnorm_backward",
        "dmu = -np.sum(dxhat, 0) / np.sqrt(s2 + eps)",
        "dmu = ds2",
    ),
    "half_done": (OTHER, "batchnorm_backward", "dxhat = gamma * dout", "dxhat = dout"),
    "speaks_for_itself": (
        edited("xhat * gamma + beta", "xhat + beta", files=OTHER),
        "batchnorm_forward",
        "np.sum(x, axis=0)",
        "np.sum(x, dim=0)",
    ),
    "unpacks_an_argument": (
        OTHER,
        "dropout",
        "p = dropout_param['p']",
        "p, (N, D) = dropout_param['p'], x.shape",
    ),
    "overwrites_an_argument": (
        OTHER,
        "batchnorm_forward",
        "xhat = (x - mu) *",
        "x -= mu; xhat = x *",
    ),
    "misnamed_first": (BY_OTHER_STEPS, "batchnorm_backward_alt", "= -(dout * g", "= (dout * g"),
    "first_step": (
        edited("gamma * z + beta, (c", "np.abs(z), (c"),
        "batchnorm_forward",
        "x.mean(axis=0), x.var(axis=0)",
        "x.sum(axis=0), x.var(axis=0)",
    ),
}


def switch_off(monkeypatch, name):
    if name == "first_step":
        monkeypatch.setattr(diagnoser, name, lambda evidence: [])
    if name == "misnamed_first":
        monkeypatch.setattr(suspects, "MISNAMED", 0)
    for table in TABLES:
        others = [rule for rule in getattr(choice, table) if rule.__name__ != name]
        monkeypatch.setattr(choice, table, others)


@pytest.mark.parametrize("name", FIXTURES)
def test_a_slip_gets_its_line_only_with_the_rule(grade, monkeypatch, name):
    before, part, *texts = FIXTURES[name]
    files = edited(*texts, files=before)
    line = changed_line(files, before)
    assert places(grade(files, part)) == {line}
    switch_off(monkeypatch, name)
    assert line not in places(grade(files, part))


def test_the_line_after_a_faulty_loop_is_spared_only_with_the_rule(grade, monkeypatch):
    code = """
        height, width = pool_param["pool_height"], pool_param["pool_width"]
        stride = pool_param["stride"]
        rows, columns = 1 + (x.shape[2] - height) // stride, 1 + (x.shape[3] - width) // stride
        pooled = np.zeros((*x.shape[:2], rows, columns), x.dtype)
        for i, j in np.ndindex(rows, columns):
            window = x[:, :, i * stride : (i + 1) * stride, j * stride : (j + 1) * stride]
            pooled[:, :, i, j] = window.max(axis=(2, 3))
        out = pooled
        return out, (x, height, width, stride)
    """
    files = starting_with(code, "max_pool_forward_naive")
    after = "layers.py", files["layers.py"].split("\n").index("    out = pooled") + 1
    assert after not in places(grade(files, "max_pool"))
    switch_off(monkeypatch, "result_of_a_loop")
    assert after in places(grade(files, "max_pool"))


def test_a_tie_goes_to_the_line_that_another_check_was_given():
    """No small slip is known that needs this rule, so it is put to a made-up tie."""
    program = Program(OTHER)
    _, line = changed_line(edited("+ dmu / N", "+ dmu", files=OTHER))
    statements = program.around("layers.py", line).statements
    tie = [choice.Contender(each, Candidate(0, {each: "pass"})) for each in statements]
    tie_break = choice.Tie(None, {("layers.py", line)}, lambda edit: 0)
    assert [each.statement.lines[0] for each in choice.narrowed(tie_break, tie)] == [line]


def test_every_rule_is_tested():
    names = {rule.__name__ for table in TABLES for rule in getattr(choice, table)}
    assert names - FIXTURES.keys() == {"given_before", "result_of_a_loop"}
