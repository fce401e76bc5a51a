"""The experiments are fair, follow the student's files, and plot nothing under a wrong name."""

import cProfile
import os
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from assignment.gradient_check import gradient_error, numeric_gradient
from normlab import kit
from notebooks import charts, experiments, pitfalls, pooling, student
from notebooks.charts import Chart
from notebooks.training import Setup, build, train

QUICK = Setup(depth=2, width=8, epochs=1)
NORMED = replace(QUICK, normalization="batchnorm")


def test_arms_start_alike_even_if_the_students_weights_ignore_seeds(edit, little):
    edit("fc_net.py", "np.random.randn(", "np.random.default_rng().normal(size=(")
    edit("fc_net.py", "dims[i - 1], dims[i])", "dims[i - 1], dims[i]))")
    mine = student.load()
    plain, normed, other = (
        build(mine, setup, little, seed) for setup, seed in [(QUICK, 0), (NORMED, 0), (QUICK, 1)]
    )
    for name in ["W1", "W2", "W3"]:
        assert (plain.params[name] == normed.params[name]).all()
        assert (plain.params[name] != other.params[name]).all()
    assert plain.params["W1"].std() == pytest.approx((2 / 784) ** 0.5, rel=0.05)


def test_dropout_masks_are_new_at_each_step_and_repeat_with_the_seed(solved, little):
    X, y = (part[:64] for part in little.train)
    same_batch = little._replace(train=(X[:1].repeat(256, axis=0), y[:1].repeat(256)))
    setup = replace(QUICK, keep=0.5, learning_rate=0)
    first, again = (train(student.load(), setup, same_batch, 0)[1].losses for _ in range(2))
    assert first == again and len(set(first)) == 4


def test_relu_first_is_that_network_with_its_true_gradient(solved, little):
    X, y = (part[:8] for part in little.train)
    errors = []

    def observe(net, steps):
        if steps == 0:
            net.dtype, net.params = float, {k: v.astype(float) for k, v in net.params.items()}
            assert student.inputs_to("batchnorm_forward", net, X, y)[1].min() == 0
            slope = numeric_gradient(lambda _: net.loss(X, y)[0], net.params["W2"])
            errors.append(gradient_error(net.loss(X, y)[1]["W2"], slope))

    train(student.load(), replace(NORMED, relu_first=True), little, 0, observe)
    assert len(errors) == 1 and errors[0] < 1e-6


def test_probing_leaves_training_undisturbed(solved, little):
    def meddle(net):
        seen = net.params["W1"].sum()
        net.params["W1"] *= 2
        return seen

    often = experiments.follow(little, {"a": NORMED}, [0, 2, 5], meddle)["a"]
    seldom = experiments.follow(little, {"a": NORMED}, [0, 5], meddle)["a"]
    assert (often[:, -1] == seldom[:, -1]).all()


@pytest.mark.parametrize(
    "old, new, setup, advice",
    [
        ("if self.normalization:", "if False:", NORMED, "call batchnorm_forward"),
        ("if self.use_dropout:", "if False:", replace(QUICK, keep=0.5), "call dropout_forward"),
        (
            "= relu_forward(h)",
            "= np.maximum(h, 0), h",
            replace(NORMED, relu_first=True),
            "call batchnorm_forward and relu_forward",
        ),
    ],
)
def test_a_network_that_ignores_an_option_is_left_out(
    edit, little, capsys, old, new, setup, advice
):
    edit("fc_net.py", old, new)
    chart = experiments.sweep(little, "", {"asked": setup, "plain": QUICK}, depth=[1])
    assert list(chart.arms) == ["plain"]
    assert advice in capsys.readouterr().out


def test_an_unwritten_layer_is_named_and_the_other_arms_go_on(solved, little, capsys):
    (solved / "variants.py").write_bytes((kit.ASSIGNMENT / "variants.py").read_bytes())
    arms = {"renorm": replace(QUICK, normalization="batchrenorm"), "norm": NORMED}
    assert list(experiments.sweep(little, "", arms, depth=[1]).arms) == ["norm"]
    assert capsys.readouterr().out == 'To see "renorm", first write batchrenorm_forward.\n'


def test_an_edit_of_the_same_length_in_the_same_second_is_seen(solved, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    (solved / "layers.py").write_text(
        (solved / "layers.py").read_text() + "from .helper import ANSWER\n"
    )
    for answer in [1, 2]:
        (solved / "helper.py").write_text(f"ANSWER = {answer}\n")
        os.utime(solved / "helper.py", (1e9, 1e9))
        assert answer == student.load().layers.ANSWER


def test_a_students_own_bug_is_not_hidden(edit, little):
    edit("layers.py", "x.mean(axis=0)", "x.maen(axis=0)")
    with pytest.raises(AttributeError, match="maen"):
        experiments.curves(little, "", {"a": NORMED}, epochs=1)


def test_an_experiment_can_be_profiled(solved, little):
    with cProfile.Profile():
        _, history = train(student.load(), NORMED, little, 0)
    assert len(history.accuracies) == 1


def test_a_diverged_run_has_no_values(solved, little):
    arms = {"wild": replace(QUICK, learning_rate=1e4)}
    shown = [*experiments.curves(little, "", arms, 2), pitfalls.wrong_mode(little, arms)]
    assert all(np.isnan(chart.arms["wild"]).all() for chart in shown)


def test_a_plot_has_the_mean_of_the_surviving_runs_and_counts_the_others():
    runs = np.array([[1, 2, np.nan], [3, np.nan, np.nan], [8, 4, np.nan]])
    (ax,) = charts.figure(Chart("title", "across", "up", [1, 2, 3], {"a": runs})).axes
    plt.close()
    lines = {line.get_label(): line for line in ax.lines}
    np.testing.assert_array_equal(lines["a"].get_ydata(), [4, 3, np.nan])
    assert list(lines["a: diverged runs"].get_xdata()) == [2, 3]
    assert [text.get_text().strip() for text in ax.texts] == ["1", "3"]
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("title", "across", "up")


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"weight_scale": "He"}, 'a number or "he"'),
        ({"relu_first": True}, "needs normalization"),
        ({"keep": 70}, "probability"),
        ({"momentum": 9}, "from 0 to 1"),
        ({"depth": 0}, "at least 1"),
    ],
)
def test_a_bad_setup_is_refused(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        Setup(**settings)


def test_bad_arguments_are_refused(little):
    with pytest.raises(ValueError, match="start at 0"):
        experiments.warm_up(little, {"a": NORMED}, steps=[10, 20])
    with pytest.raises(ValueError, match="same depth"):
        experiments.inside(little, {"a": QUICK, "b": Setup()}, steps=[0])
    with pytest.raises(ValueError, match="divide the largest"):
        pitfalls.accumulated(little, {"a": QUICK}, sizes=[3, 8])


def test_each_layer_pools_what_the_lesson_says(solved):
    n, c, h, w = pooling.MARKED
    pooled = {
        "spatial batch norm": np.s_[:, c],
        "layer norm": np.s_[n],
        "group norm, G = 2": np.s_[n, :3],
        "instance norm": np.s_[n, c],
        "local response norm, n = 3": np.s_[n, c - 1 : c + 2, h, w],
    }
    masks = pooling.pooled()
    assert list(masks) == list(pooled)
    for name, entries in pooled.items():
        assert masks[name][entries].all() and masks[name].sum() == masks[name][entries].size
