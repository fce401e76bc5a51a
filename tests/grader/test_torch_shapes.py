"""Modules, optimisers and autograd functions, tried on the pytorch template."""

import pytest

from normlab import catalogue, course, kit, verify
from normlab.course import Course
from normlab.judge import Judge
from normlab.release import own_copy
from normlab.submission import Submission
from normlab.worker.autograd import Graph
from normlab.worker.protocol import Autograd

pytestmark = pytest.mark.torch

KIT = kit.Kit(kit.builtin().root / "templates/pytorch")
RIGHT = kit.sources(KIT.solutions)
WEIGHT = "self.weight = nn.Parameter(torch.ones(dim))"
Z = "z = (x - mean) / std"
MASKED = "masked = scores.masked_fill(future, -math.inf)"


@pytest.fixture(scope="module")
def grade():
    """The checks that do not pass, after one piece of the reference is replaced."""
    with Judge(Course(kit=KIT).only(["all"])) as judge:

        def failures(parts, old, new, extra=""):
            assert sum(text.count(old) for text in RIGHT.values()) == 1
            sources = {name: text.replace(old, new) + extra for name, text in RIGHT.items()}
            judge.parts, judge.locating = dict.fromkeys(parts.split(), 10), False
            result = judge.grade(Submission(sources), "student")
            assert not result.attention
            return {check.id: check for check in result.checks if check.status != "passed"}

        yield failures


def test_a_new_kit_grades_its_reference_stubs_and_whole_catalogue_rightly(tmp_path):
    """The first stage of `verify`. CI runs all of it too."""
    own_copy.write(tmp_path / "kit", "pytorch")
    mine = course.load(tmp_path / "kit/course.toml")
    changes = catalogue.load(mine.kit.root)
    runs = dict.fromkeys([verify.REFERENCE, verify.STUBS], tuple(mine.parts))
    runs |= {name: verify.parts_affected(mine.kit, name) for name in changes.forms}
    with Judge(mine) as judge:
        found = [
            verify.examine(judge, verify.VerifyRun(*run, locating=False)) for run in runs.items()
        ]
    assert sum(mine.parts.values()) == 100 and not changes.broken
    assert not {name: each.problem for name, each in zip(runs, found, strict=True) if each.problem}


def named(failures):
    return {mistake for check in failures.values() for mistake in check.mistakes}


@pytest.mark.parametrize(
    "call",
    [
        "torch.nn.functional.batch_norm(x, None, None, training=True, eps=eps)",
        "getattr(torch, 'batch_' + 'norm')(x, None, None, None, None, True, 0.1, eps, False)",
        "torch.ops.aten.native_batch_norm.default(x, None, None, None, None, True, 0.1, eps)[0]",
        "partial(torch.native_batch_norm, x, None, None, None, None, True, 0.1, eps)()[0]",
        "nn.LayerNorm(len(x), eps, elementwise_affine=False)(x.T).T",
    ],
)
def test_a_forbidden_function_is_seen_however_it_is_reached(grade, call):
    failures = grade("batchnorm_function", Z, f"z = {call}", "\nfrom functools import partial\n")
    assert len(failures) == 3 and named(failures) == {"borrowed-work"}


def test_a_forbidden_function_is_seen_in_a_backward_pass(grade):
    call = "torch.ops.aten.native_batch_norm_backward"
    arguments = "dz, z, None, None, None, 0 * std, std / std, True, 0.0, [True, False, False]"
    failures = grade(
        "batchnorm_function", "(dz - through_mean - through_var)", f"{call}({arguments})[0]"
    )
    assert named(failures) == {"borrowed-work"}


def test_a_students_own_helper_may_have_a_forbidden_name(grade):
    helper = "\ndef batch_norm(x, mean, std):\n    return (x - mean) / std\n"
    assert not grade("batchnorm_function", Z, "z = batch_norm(x, mean, std)", helper)


def test_a_plain_function_is_no_hand_written_backward_pass(grade):
    plain = (
        "\ndef BatchNormFunction(x, weight, bias, eps):\n"
        "    return weight * (x - x.mean(0)) / (x.var(0, correction=0) + eps).sqrt() + bias\n"
    )
    failures = grade("batchnorm_function", Z, Z, plain)
    assert "borrowed-work" in failures["batchnorm_function.gradients"].mistakes


def test_an_inherited_update_is_borrowed(grade):
    failures = grade("adamw", Z, Z, "\nclass AdamW(torch.optim.AdamW):\n    pass\n")
    assert len(failures) == 6 and named(failures) == {"borrowed-work"}


def test_borrowed_work_gets_no_line_from_an_edit_that_skips_it():
    borrowing = "if self.training:\n            torch.nn.functional.layer_norm(x, x.shape[1:])"
    sources = {
        name: text.replace("if self.training:", borrowing, 1) for name, text in RIGHT.items()
    }
    with Judge(Course(kit=KIT).only(["batchnorm_module"])) as judge:
        checks = judge.grade(Submission(sources), "student").checks
    borrowed = [check for check in checks if "borrowed-work" in check.mistakes]
    assert borrowed and not any(check.where for check in borrowed)


def test_a_wrong_hand_written_gradient_is_not_called_detached(grade):
    failures = grade("batchnorm_function", "dz = dout * weight", "dz = dout * weight * 3")
    assert "batchnorm_function.gradients" in failures and not named(failures)


@pytest.mark.parametrize(
    ("new", "words", "mistakes"),
    [
        ("self.weight = nn.Parameter(torch.ones(dim)) * 1", "not in the", {"unregistered-tensor"}),
        ("self.register_buffer('weight', torch.ones(dim))", "a parameter", {"unregistered-tensor"}),
        (f"{WEIGHT}.requires_grad_(False)", "requires grad", {"unregistered-tensor"}),
        (f"{WEIGHT}; self.register_buffer('n', torch.ones(1))", "not have 'n'", set()),
        ("self.weight = nn.Parameter(torch.ones(1, dim))", "shape (1, 16)", {"fixed-axes"}),
    ],
)
def test_a_fault_in_the_state_dict_is_put_into_words(grade, new, words, mistakes):
    failures = grade("rmsnorm", WEIGHT, new)
    assert words in failures["rmsnorm.state_dict"].message and named(failures) == mistakes
    assert "rmsnorm.values" not in failures


def test_a_tensor_that_the_state_dict_need_not_save_costs_nothing(grade):
    assert not grade("rmsnorm", WEIGHT, f"{WEIGHT}; self.one = torch.ones(1)")


def test_a_class_that_is_no_module_fails_without_breaking_the_grader(grade):
    failures = grade("rmsnorm", "class RMSNorm(nn.Module):", "class RMSNorm:")
    assert {check.status for check in failures.values()} == {"failed"}
    assert "derive from nn.Module" in failures["rmsnorm.values"].message


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        (WEIGHT, "self.gain = nn.Parameter(torch.ones(dim))", "rmsnorm"),
        (MASKED, "masked = scores.nonsense()", "attention"),
    ],
)
def test_gradients_pass_through_a_stand_in(grade, old, new, part):
    failures = grade("rmsnorm attention block", old, new)
    assert {check.part for check in failures.values()} == {part}


def test_a_stand_in_earns_a_wrong_block_nothing(grade):
    extra = "\nRMSNorm.forward = lambda self, x: x\n"
    assert "block.values" in grade("rmsnorm block", "torch.relu(", "torch.tanh(", extra)


BOTH = "batchnorm_module batchnorm_function"
DX = "dx = (dz - through_mean - through_var) / std"
CALLING = """
class BatchNorm1d(BatchNorm1d):
    def forward(self, x):
        out = super().forward(x)
        if self.training:
            return BatchNormFunction.apply(x, self.weight, self.bias, self.eps)
        return out
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (DX, "dx = (dz - through_var) / std"),
        (DX, "raise NotImplementedError"),
        ("torch.sqrt(var + eps)", "torch.sqrt(x.var(dim=0) + eps)"),
    ],
)
def test_a_fault_in_the_function_costs_a_module_that_calls_it_nothing(grade, old, new):
    assert {check.part for check in grade(BOTH, old, new, CALLING).values()} == {
        "batchnorm_function"
    }


def test_a_stand_in_earns_a_mere_wrapper_nothing(grade):
    call = "BatchNormFunction.apply(x, self.weight, self.bias, self.eps)"
    wrapper = f"\nBatchNorm1d.forward = lambda self, x: {call}\n"
    failures = grade(BOTH, "torch.sqrt(var + eps)", "var", wrapper)
    assert {"batchnorm_module.values", "batchnorm_module.gradients"} <= failures.keys()


def test_a_modules_own_backward_pass_is_not_called_detached(grade):
    helper = "\nclass Own(BatchNormFunction):\n    pass\n" + CALLING.replace(
        "BatchNormFunction", "Own"
    )
    helper = helper.replace("pass", "backward = staticmethod(lambda c, d: lacking(c, d))") + (
        "\ndef lacking(ctx, dout):\n"
        "    z, std, weight = ctx.saved_tensors\n"
        "    dz = dout * weight\n"
        "    return (dz - z * (dz * z).mean(0)) / std, (dout * z).sum(0), dout.sum(0), None\n"
    )
    failures = grade("batchnorm_module", Z, Z, helper)
    assert "batchnorm_module.gradients" in failures and "detached-step" not in named(failures)


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("adamw.groups", 'group["lr"]', 'group.setdefault("first", group["lr"])'),
        ("adamw.missing_gradients", "p.grad is None", "p.grad is None or not p.grad.any()"),
        ("adamw.gradients_unchanged", "grad**2", "grad.square_()"),
        ("adamw.checkpoint", "= self.state[p]", "= vars(self).setdefault(str(id(p)), {})"),
        ("adamw.defaults", "float = 1e-2", "float = 0"),
        ("adamw.defaults", "float = 1e-8", "float = 1e-6"),
        ("adamw.defaults", "float = 1e-3", "float = 1e-2"),
        ("attention.large_scores", "(future, -math", "(scores.tril() == 0, -math"),
        ("batchnorm_function.inputs_unchanged", "dz = dout * weight", "dz = dout.mul_(weight)"),
        (
            "batchnorm_module.modes",
            "if self.training",
            "if self.training * torch.is_grad_enabled()",
        ),
        ("batchnorm_module.modes", "float = 0.1", "float = 0.9"),
        ("batchnorm_module.defaults", "float = 1e-5", "float = 1e-6"),
        ("rmsnorm.defaults", "float = 1e-6", "float = 1e-5"),
    ],
)
def test_a_broken_promise_of_a_stub_costs_one_corner(grade, id, old, new):
    assert list(grade(id.partition(".")[0], old, new)) == [id]


def test_a_block_may_use_the_finished_norm_as_its_stub_says(grade):
    assert not grade("block", "norm1 = RMSNorm(dim)", "norm1 = nn.RMSNorm(dim, 1e-6)")


def test_a_failure_shows_the_calls_in_few_words(grade):
    (tried,) = grade("adamw", "beta2**t", "beta1**t")["adamw.steps"].inputs
    assert tried.startswith("AdamW([<2 x 3>, <3>], lr=0.2") and tried.endswith("for step 1")
    failures = grade("batchnorm_function", "dz = dout * weight", "dz = dout")
    assert failures["batchnorm_function.gradients"].inputs[0].endswith("then backward")


def test_layers_in_a_list_are_unregistered_and_tied_weights_stay_tied():
    import torch

    def make():
        module = torch.nn.Sequential(*(torch.nn.Linear(1, 1, bias=False) for _ in range(2)))
        module[1].weight, module.others = module[0].weight, [torch.nn.Linear(1, 1)]
        return module

    made = Graph(Autograd([], []))
    module = made.call(make, [], {})
    made.load({"0.weight": torch.tensor([[3.0]]), "others.0.bias": 5.0}, ["0.weight"])
    assert module(torch.ones(1)).item() == 9 and module.others[0].bias.item() == 5
    assert ("others", "unregistered", 0) in made.state()


def test_each_output_has_its_own_gradient_and_an_unused_input_gets_zeros():
    import torch

    call, ones = Graph(Autograd([0, 1], [])), torch.ones(2)
    call.call(lambda x, y: (2 * x, x.argmax(), 3 * x), [ones.clone(), ones.clone()], {})
    (dx, dy), by_hand = call.backward([ones, 1.0, 10 * ones], [])
    assert (dx.tolist(), dy.tolist(), by_hand) == ([32, 32], [0, 0], False)
