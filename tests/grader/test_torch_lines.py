"""A slip in the PyTorch template gets its line, in class, in a handout and in `debug`."""

from functools import cache, partial

import pytest

from normlab import kit
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.handout_key import write_key
from normlab.judge.stored_key import StoredKey
from normlab.student import debugging
from normlab.submission import Submission

pytestmark = pytest.mark.torch

KIT = kit.Kit(kit.builtin().root / "templates/pytorch")
COURSE = Course(kit=KIT, parts={name: part.points for name, part in KIT.parts.items()})
RIGHT = kit.sources(KIT.solutions)
MODULE = "batchnorm_module"
BUFFER = 'self.register_buffer("running_var", torch.ones(num_features))'

# The part, a right text, the slip that replaces it first, and some of what is said.
SLIPS = {
    "divisor": (MODULE, "x.var(dim=0, correction=0)", "x.var(dim=0)", "`var` is 1.067 times"),
    "detached": (MODULE, "centred = x - mean", "centred = x - mean.detach()", ""),
    "keeps the graph": (MODULE, "* mean.detach()", "* mean", ""),
    "no buffer": (MODULE, BUFFER, "self.running_var = torch.ones(num_features)", ""),
    "no parameter": ("rmsnorm", "nn.Parameter(torch.ones(dim))", "torch.ones(dim)", ""),
    "constructor": (
        MODULE,
        "self.momentum = momentum",
        "self.momentum = eps",
        "`self.momentum` is",
    ),
    "lost softmax": ("attention", "return weights @ v", "return masked @ v", "`masked @ v` is not"),
    "constant": (MODULE, "keep = 1 - self.momentum", "keep = 1", "`keep` is 1, and should be 0.7"),
    "no edit": ("batchnorm_function", "z * (dz * z).mean(dim=0)", "dz.tanh()", "`through_var`"),
    "keepdim": ("rmsnorm", "dim=-1, keepdim=True", "dim=-1", "where (2, 3, 1) is needed"),
    "overwritten": ("attention", "masked, dim=-1)", "masked, dim=-1).mul_(1)", ""),
    "mask": ("attention", ".triu(1)", ".tril(-1)", "`future` has the right numbers"),
    "used module": ("block", "self.norm2(mixed)", "self.norm1(mixed)", "`renormed` is not"),
    "fill": ("attention", "-math.inf", "0.0", "`masked` is not"),
    "alpha": ("adamw", "decayed - update", "decayed.add(update, alpha=1.0)", "`p` is not"),
    "in place": ("adamw", "p.copy_(decayed - update)", "p.mul_(0.5).sub_(update)", "`p` is not"),
}


def slipped(name):
    """The files, and the place of the slip."""
    part, right, slip, _ = SLIPS[name]
    path = KIT.parts[part].subjects[0].file
    line = RIGHT[path][: RIGHT[path].index(right)].count("\n") + 1
    return RIGHT | {path: RIGHT[path].replace(right, slip, 1)}, (path, line)


def graded(judge, name, seed=0):
    judge.parts = COURSE.only([SLIPS[name][0]]).parts
    return judge.grade(Submission(slipped(name)[0]), "student", seed)


def expect_the_line(result, name):
    located = [check for check in result.checks if check.where]
    assert {(check.where.file, check.where.line) for check in located} == {slipped(name)[1]}
    assert SLIPS[name][3] in located[0].finding


@pytest.fixture(scope="module")
def judge():
    with Judge(COURSE) as judge:
        yield judge


@pytest.fixture(scope="module")
def in_class(judge):
    return cache(partial(graded, judge))


@pytest.mark.parametrize("name", SLIPS)
def test_the_line_is_found_in_class(in_class, name):
    expect_the_line(in_class(name), name)


def test_the_line_is_found_in_a_handout(tmp_path):
    course = COURSE.only(["rmsnorm", "attention"])
    write_key(tmp_path / "key.zip", course)
    with Judge(course, key=StoredKey(tmp_path / "key.zip")) as judge:
        for name in "no parameter", "keepdim", "mask":
            expect_the_line(graded(judge, name, seed=None), name)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("divisor", ["in the module of call 1:\n    weight = [", "Call 2: forward(x)"]),
        ("no edit", ["BatchNormFunction(x, weight, bias, eps)", "output:\n    dout[0] = [["]),
        ("in place", ["params[1] = [", "gradients:\n    grad[0] = [[", "Call 2: step()"]),
    ],
)
def test_debug_shows_the_calls_and_the_values_at_the_line(in_class, name, calls, tmp_path, capsys):
    files, (_, line) = slipped(name)
    for path in KIT.files:
        (tmp_path / path).write_text(files[path], encoding="utf-8")
    debugging.run(in_class(name), COURSE, tmp_path)
    shown = capsys.readouterr().out
    for words in (*calls, f"line {line}", "just after that line"):
        assert words in shown
