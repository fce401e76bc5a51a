"""One mistake costs points once, and nothing earns points that it has not worked for."""

import shutil

import pytest
from grader.work import (
    CS231N,
    OTHER,
    REFERENCE,
    edited,
    feedback,
    lost,
    starting_with,
    with_mistakes,
)

from normlab import kit
from normlab.course import Course
from normlab.judge import Judge
from normlab.stubs import graded_stubs
from normlab.submission import Submission

STUBS = graded_stubs(kit.builtin())
NETWORK_ONLY = STUBS | {"fc_net.py": REFERENCE["fc_net.py"]}
NETWORKS = {"fc_net", "fc_net_batchnorm", "fc_net_layernorm", "fc_net_dropout"}


def test_stubs_are_todo_and_name_themselves(grade):
    result = grade(STUBS, "all")
    assert {check.status for check in result.checks} == {"todo"}
    assert "batchnorm_backward_alt is not written yet" in feedback(result)


def test_a_missing_file_is_todo_and_disturbs_nothing(grade):
    result = grade({k: v for k, v in REFERENCE.items() if k != "variants.py"}, "all")
    assert lost(result) == {
        name
        for name, part in kit.builtin().parts.items()
        if "variants.py" in part.definitions.values()
    }
    assert {check.status for check in result.checks} == {"passed", "todo"}


@pytest.mark.parametrize("files", [NETWORK_ONLY, {"fc_net.py": REFERENCE["fc_net.py"]}])
def test_a_network_keeps_its_points_over_unwritten_layers(grade, files):
    result = grade(files, "all")
    assert {check.part for check in result.checks} - lost(result) == NETWORKS
    assert "stood in for yours" in feedback(result)


def test_in_a_handout_such_a_network_is_blocked_by_name(self_check):
    result = self_check(
        NETWORK_ONLY | {"blocks.py": REFERENCE["blocks.py"]}, "fc_net", "fc_net_batchnorm"
    )
    waiting = [check for check in result.checks if check.status != "passed"]
    assert {(check.part, check.status) for check in waiting} == {("fc_net_batchnorm", "blocked")}
    assert all("batchnorm_forward" in check.message for check in waiting)


@pytest.mark.parametrize(
    "old, new",
    [
        ("dout.sum(0)\n", "dout.mean(0)\n"),
        ("np.where(x > 0, dout, 0)", "dout"),
        ("(p - hot) / len(y)", "p - hot"),
        ("return x.reshape(x.shape[0], -1).dot(w) + b, (x, w, b)", "return None, None"),
    ],
)
def test_a_students_own_affine_relu_or_softmax_costs_the_network_nothing(grade, old, new):
    assert grade(edited(old, new, files=OTHER), *CS231N).passed


@pytest.mark.parametrize(
    "mistake, parts",
    [
        ("momentum-swapped/1", {"batchnorm_running"}),
        ("running-never-updated/1", {"batchnorm_running"}),
        ("test-uses-batch-statistics/1", {"batchnorm_test"}),
        ("eps-outside-root/1", {"batchnorm_forward"}),
        ("dx-no-mean-path/1", {"batchnorm_backward"}),
        ("l2-skips-a-layer/1", {"fc_net"}),
        ("skips-dtype-cast/2", {"fc_net"}),
    ],
)
def test_a_mistake_costs_only_its_own_parts(grade, mistake, parts):
    assert lost(grade(with_mistakes(mistake))) == parts


@pytest.mark.parametrize("mistake", ["l2-skips-a-layer/1", "skips-dtype-cast/2"])
def test_a_course_without_the_plain_network_still_charges_for_its_faults(grade, mistake):
    assert not grade(with_mistakes(mistake), "fc_net_batchnorm").passed


def test_a_right_backward_pass_for_a_nearly_right_forward_pass_keeps_its_points(grade):
    files = edited("xhat * gamma + beta", "xhat * gamma + beta + 0.25", files=OTHER)
    assert lost(grade(files)) == {"batchnorm_forward"}


def test_an_identity_layer_earns_nothing(grade):
    layers = """
def batchnorm_forward(x, gamma, beta, bn_param):
    return x, None
def batchnorm_backward(dout, cache):
    return dout, 0 * dout[0], dout.sum(0)
batchnorm_backward_alt = batchnorm_backward
def dropout_forward(x, dropout_param):
    return x, None
def dropout_backward(dout, cache):
    return dout
"""
    assert grade({"layers.py": layers}, "all").score == 0


def test_a_layer_cannot_borrow_the_reference(grade):
    """Even once the network has had a loan, and by the worker's own means."""
    borrow = """
        import gc
        worker = next(o for o in gc.get_objects() if type(o).__name__ == "Worker")
        return worker._borrow("layernorm_forward")(x, gamma, beta, ln_param)
    """
    files = starting_with(borrow, "layernorm_forward", with_mistakes("eps-omitted/1"))
    result = grade(files, "fc_net_batchnorm", "layernorm", "fc_net_layernorm")
    assert lost(result) == {"layernorm"}
    assert not any(check.score for check in result.by_part()["layernorm"])


def test_a_loan_refuses_work_that_would_swamp_the_judge(grade):
    greedy = "norm_forward(np.ones((9000, 1)), np.ones(9000), beta, self.bn_params[i - 1])"
    files = edited(
        "norm_forward(h, gamma, beta, self.bn_params[i - 1])", greedy, files=NETWORK_ONLY
    )
    assert "cannot work with these arguments: MemoryError" in feedback(grade(files))


def test_answers_learnt_from_feedback_fail_on_resubmission(grade):
    def first_input(files):
        return feedback(grade(files, "batchnorm_forward")).splitlines()[0]

    spy = starting_with("raise KeyError(float(x[0, 0]))", "batchnorm_forward")
    assert first_input(spy) == first_input(spy)
    assert first_input(spy) != first_input(spy | {"note.py": "# again"})


def test_a_stray_copy_of_a_solution_never_reaches_a_worker(tmp_path):
    for folder in ("assignment", "checks", "solutions"):
        shutil.copytree(kit.builtin().root / folder, tmp_path / folder)
    shutil.copy(tmp_path / "solutions/layers.py", tmp_path / "solutions/layers_old.py")
    with Judge(Course(kit=kit.Kit(tmp_path)).only(["batchnorm_forward"])) as judge:
        assert judge.grade(Submission({"layers.py": "from layers_old import *"}), "").score == 0
