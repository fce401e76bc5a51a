"""What the notebooks and solutions/answers.md say of each plot, held on the notebook's own cell."""

import numpy as np
import pytest

from solutions import layers

BN, PLAIN = "batch norm", "plain"


def mean(chart, label):
    return chart.arms[label].mean(axis=0)


def gap(chart, x):
    """How far apart the arms' means are."""
    return np.ptp([chart.at(label, x).mean() for label in chart.arms])


def test_batch_norm_speeds_up_a_poor_start_and_only_matches_a_good_one(experiment):
    small_loss, small_accuracy, he_loss, he_accuracy = experiment("convergence")
    assert small_loss.at(PLAIN, 2).min() > 2.2
    assert small_accuracy.at(BN, 3).min() > 0.8 > small_accuracy.at(PLAIN, 8).max()
    assert (he_loss.arms[PLAIN] < he_loss.arms[BN]).all()
    assert gap(he_accuracy, 8) < 0.015


def test_batch_norm_widens_the_range_of_learning_rates(experiment):
    (chart,) = experiment("learning-rate")
    assert all(chart.at(BN, rate).min() > 0.8 for rate in [0.03, 0.1, 0.3, 1])
    assert chart.at(BN, 3).min() > 0.7
    assert not (chart.at(BN, 10) > 0.5).any()
    assert all(chart.at(PLAIN, rate).min() > 0.8 for rate in [0.03, 0.1])
    assert all(np.isnan(chart.at(PLAIN, rate)).all() for rate in [1, 3, 10])
    assert np.nanmax(mean(chart, BN)) - np.nanmax(mean(chart, PLAIN)) < 0.03


def test_depth_needs_batch_norm_or_he_initialisation(experiment):
    fixed, he = experiment("depth")
    assert fixed.at(PLAIN, 5).max() < 0.45
    assert max(*fixed.at(PLAIN, 10), *fixed.at(PLAIN, 15)) < 0.12
    assert fixed.arms[BN].min() > 0.7
    assert gap(he, 5) < 0.03
    # A deep plain run is chaotic: over ten seeds, depth 15 gives from 0.67 to 0.78.
    assert gap(he, 10) < 0.08 and gap(he, 15) < 0.08
    for label in he.arms:
        assert 0.65 < he.at(label, 15).mean() < he.at(label, 5).mean() - 0.03


def test_batch_norm_trains_at_every_weight_scale_though_worse_at_large_ones(experiment):
    (chart,) = experiment("weight-scale")
    assert max(*chart.at(PLAIN, 0.001), *chart.at(PLAIN, 0.01)) < 0.2
    assert chart.at(PLAIN, 0.1).min() > 0.75
    assert np.isnan([chart.at(PLAIN, 1), chart.at(PLAIN, 3)]).all()
    assert chart.arms[BN].min() > 0.45
    assert chart.at(BN, 3).max() < chart.at(BN, 0.03).min() - 0.2


def test_the_signal_fades_layer_by_layer_without_batch_norm(experiment):
    bn_std, plain_std, bn_shares, plain_shares, bn_grad, plain_grad = experiment("inside")
    np.testing.assert_allclose(list(bn_std.arms.values()), 1, atol=0.1)
    start = mean(plain_std, "step 0")
    np.testing.assert_allclose(start[1:] / start[:-1], 0.57, atol=0.07)
    assert plain_std.at("step 60", 8).max() < 0.15 < 0.7 < plain_std.at("step 180", 8).min()
    assert mean(plain_shares, "step 0").max() > 0.8 > 0.15 > mean(bn_shares, "step 0").max()
    with_norm, without = mean(bn_grad, "step 0"), mean(plain_grad, "step 0")
    assert with_norm.min() > 10 * without.max()
    assert (np.diff(with_norm) < 0).all()
    assert without.max() < 1.5 * without.min()


def test_tiny_batches_ruin_batch_norm_and_leave_layer_norm_alone(experiment):
    (chart,) = experiment("batch-size")
    batch, renorm, layer = (chart.at(label, 2) for label in [BN, "batch renorm", "layer norm"])
    assert batch.max() < renorm.min() and renorm.max() < layer.min() - 0.1
    assert np.ptp(mean(chart, "layer norm")) < 0.02
    assert gap(chart, 8) < 0.025 and gap(chart, 32) < 0.025


def test_high_momentum_lags_and_low_momentum_is_noisy(experiment):
    variance, accuracy = experiment("momentum")
    assert mean(variance, "momentum 0.9")[10:].mean() == pytest.approx(15 / 16, abs=0.03)
    for momentum in [0.99, 0.999]:
        ceiling = 15 / 16 * (1 - momentum**240)  # if the true variance had never grown
        assert 0.75 * ceiling < variance.at(f"momentum {momentum}", 240).mean() < ceiling
    late = {label: runs[:, 10:] for label, runs in accuracy.arms.items()}
    assert late["momentum 0.999"].mean() < late["momentum 0.9"].mean() - 0.03
    assert late["momentum 0"].mean() < late["momentum 0.9"].mean() - 0.02
    assert np.diff(late["momentum 0"]).std() > 2 * np.diff(late["momentum 0.9"]).std()


def test_train_mode_and_lost_statistics_cost_only_batch_norm(experiment):
    modes, saved = experiment("modes")
    right, shuffled, pairs, by_class, afterwards = modes.arms[BN].T
    np.testing.assert_allclose(shuffled, right, atol=0.025)
    assert pairs.max() < 0.5 and by_class.max() < 0.25
    assert (afterwards < right - 0.015).all()
    whole, parameters_only = saved.arms[BN].T
    assert (whole == right).all() and (parameters_only < whole - 0.05).all()
    for chart in [modes, saved]:
        assert np.ptp(chart.arms[PLAIN], axis=1).max() < 0.002


def test_only_fresh_statistics_remove_a_shift(experiment):
    stale, adapted = experiment("shift")
    assert all(stale.at(label, 2).max() < 0.55 for label in [BN, PLAIN])
    assert adapted.arms[BN].min() > 0.8 and np.ptp(adapted.arms[BN], axis=1).max() < 0.01
    assert (adapted.arms[PLAIN] == stale.arms[PLAIN]).all()


def test_accumulation_is_exact_except_with_batch_norm(experiment):
    (chart,) = experiment("accumulation")
    assert max(chart.arms[PLAIN].max(), chart.arms["layer norm"].max()) < 1e-4
    assert (np.diff(chart.arms[BN]) < 0).all() and chart.at(BN, 32).min() > 0.3


def test_dropout_raises_the_training_loss_and_not_the_accuracy(experiment):
    loss, accuracy = experiment("with-dropout")
    final = {label: loss.at(label, 12).mean() for label in loss.arms}
    assert 0 < final[BN] - final[PLAIN] < 0.12
    for without, dropping in [(PLAIN, "dropout"), (BN, "batch norm and dropout")]:
        assert final[dropping] > final[without] + 0.3
        assert accuracy.at(dropping, 2).max() < accuracy.at(without, 2).min()
        assert mean(accuracy, dropping)[-3:].mean() < mean(accuracy, without)[-3:].mean()
    assert gap(accuracy, 12) < 0.03


def test_the_order_of_batch_norm_and_relu_changes_the_loss_more_than_the_accuracy(experiment):
    loss, accuracy = experiment("placement")
    assert (mean(loss, "ReLU, then batch norm") < mean(loss, "batch norm, then ReLU")).all()
    assert gap(accuracy, 8) < max(np.ptp(accuracy.at(label, 8)) for label in accuracy.arms)


def test_the_ratio_of_times_is_staged_over_simplified(experiment):
    times, ratio = experiment("timing")
    staged, simplified = times.arms["staged"], times.arms["simplified"]
    assert staged.shape == (3, len(times.x))
    np.testing.assert_allclose(ratio.arms["staged / simplified"] * simplified, staged)


@pytest.mark.parametrize(
    "backward, expected", [(layers.batchnorm_backward, 12), (layers.batchnorm_backward_alt, 8)]
)
def test_the_simplified_pass_goes_over_the_batch_less_often(backward, expected):
    """Times vary, so this holds their cause."""
    passes = []

    class Counted(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            passes.append(any(np.ndim(x) == 2 for x in inputs))
            return getattr(ufunc, method)(*map(np.asarray, inputs), **options).view(Counted)

    x, dout = np.random.default_rng(0).normal(size=(2, 5, 3)).view(Counted)
    _, cache = layers.batchnorm_forward(np.asarray(x), np.ones(3), np.zeros(3), {"mode": "train"})
    backward(dout, [part.view(Counted) for part in cache])
    assert sum(passes) == expected
