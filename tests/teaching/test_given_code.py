"""The optimisers, the solver and the gradient checker."""

import numpy as np
import pytest

from assignment.gradient_check import gradient_error, numeric_gradient
from assignment.optim import SGD, Adam
from assignment.solver import Solver, accuracy, load, restore, save, snapshot
from solutions.fc_net import FullyConnectedNet


def network(hidden=(16,), normalization="batchnorm", seed=0):
    np.random.seed(seed)
    return FullyConnectedNet(hidden, 784, normalization=normalization, weight_scale=0.05)


class Spy:
    """A model that learns nothing, has these losses, and notes the examples that it is given."""

    def __init__(self, losses=()):
        self.params, self.bn_params, self.batches, self.losses = {}, [], [], iter(losses)

    def loss(self, X, y=None):
        if y is None:
            return np.zeros((len(X), 2))
        self.batches.append(X.tolist())
        return next(self.losses, 1.0), {}


TEN = np.arange(10), np.zeros(10, dtype=int)


@pytest.mark.parametrize(
    "optimiser, path",
    [
        (SGD(0.1), [0.8, 0.9]),
        (SGD(0.1, momentum=0.5), [0.8, 0.8]),
        # The first step is the learning rate. At the second, the mean gradient is zero.
        (Adam(0.1, beta1=0.5), [0.9, 0.9]),
    ],
)
def test_two_steps_by_hand(optimiser, path):
    w = np.ones(1, dtype=np.float32)
    for grad, expected in zip([2, -1], path, strict=True):
        optimiser.step({"w": w}, {"w": np.full(1, grad, dtype=np.float32)})
        assert w == pytest.approx(expected)


@pytest.mark.parametrize(
    "name, settings", [("SGD", {"momentum": 0.9}), ("Adam", {"eps": 1e-3})], ids=["SGD", "Adam"]
)
def test_the_optimisers_agree_with_pytorch(name, settings):
    torch = pytest.importorskip("torch")
    start, *grads = np.random.default_rng(0).normal(size=(20, 5))
    ours, theirs = start.copy(), torch.tensor(start)
    optimiser = {"SGD": SGD, "Adam": Adam}[name](0.1, **settings)
    oracle = getattr(torch.optim, name)([theirs], lr=0.1, **settings)
    for grad in grads:
        optimiser.step({"w": ours}, {"w": grad})
        theirs.grad = torch.tensor(grad)
        oracle.step()
    np.testing.assert_allclose(ours, theirs.numpy(), atol=1e-12)


def test_the_seed_fixes_the_batches_and_none_is_short():
    def batches(seed):
        Solver(spy := Spy(), SGD(), batch_size=3, seed=seed).fit(TEN, TEN, epochs=2)
        return np.array(spy.batches).reshape(2, 9).tolist()

    first, second = batches(0)
    assert batches(0) == [first, second] != batches(1)
    assert first != second and len(set(first)) == len(set(second)) == 9


@pytest.mark.parametrize("loss", [np.nan, np.inf, 201])
def test_training_stops_when_the_loss_blows_up(loss):
    history = Solver(Spy([2, 199, 1, loss]), SGD(), batch_size=5).fit(TEN, TEN, epochs=5)
    assert history.diverged and len(history.losses) == 4 and len(history.accuracies) == 1


@pytest.mark.parametrize("ruin", [0, np.nan], ids=["gets worse", "diverges"])
def test_the_best_parameters_come_back_with_their_own_statistics(little, ruin):
    net, states = network(), {}

    def after_step(steps):  # An epoch is 10 steps.
        states[steps] = snapshot(net)
        if steps > 20:
            net.params["W2"] *= ruin

    history = Solver(net, SGD(0.1), 40).fit(little.train, little.validation, 3, after_step)
    best = int(np.argmax(history.accuracies))
    assert best == 1 and history.diverged == np.isnan(ruin)
    assert {"running_mean1", "running_var1"} < set(snapshot(net))
    np.testing.assert_equal(snapshot(net), states[10 * (best + 1)])
    assert accuracy(net, little.validation) == max(history.accuracies)


def test_validation_data_never_reaches_the_model(little):
    X, y = little.validation
    nets = [network(), network()]
    for net, validation in zip(nets, [(X, y), (100 * X + 5, y)], strict=True):
        Solver(net, Adam()).fit(little.train, validation, epochs=1)
    np.testing.assert_equal(*map(snapshot, nets))


def test_accuracy_does_not_depend_on_the_batching(little):
    Solver(net := network(), SGD(0.1)).fit(little.train, little.validation, epochs=1)
    assert len({accuracy(net, little.test, size) for size in [1, 7, 1000]}) == 1


@pytest.mark.parametrize(
    "train, batch_size, epochs, complaint",
    [
        ((TEN[0], TEN[1][:9]), 5, 1, "10 training examples but 9 labels"),
        (TEN, 11, 1, "from 1 to 10"),
        (TEN, 0, 1, "from 1 to 10"),
        (TEN, 5, 0, "at least 1"),
    ],
)
def test_bad_settings_are_refused(train, batch_size, epochs, complaint):
    with pytest.raises(ValueError, match=complaint):
        Solver(Spy(), SGD(), batch_size).fit(train, TEN, epochs)


def test_a_loaded_network_gives_the_same_scores(little, tmp_path):
    Solver(net := network(), SGD(0.1)).fit(little.train, little.validation, epochs=1)
    save(net, tmp_path / "best")
    load(fresh := network(seed=1), tmp_path / "best")
    assert (fresh.loss(little.test[0]) == net.loss(little.test[0])).all()
    assert [path.name for path in tmp_path.iterdir()] == ["best"]


def test_an_interrupted_save_keeps_the_one_before(tmp_path, monkeypatch):
    def interrupt(file, **arrays):
        raise KeyboardInterrupt

    save(first := network(), tmp_path / "net.npz")
    monkeypatch.setattr(np, "savez", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(second := network(seed=1), tmp_path / "net.npz")
    load(second, tmp_path / "net.npz")
    np.testing.assert_equal(snapshot(second), snapshot(first))


@pytest.mark.parametrize(
    "write, complaint",
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: np.savez(path, W1=np.ones(3)), "not written by save"),
        (lambda path: np.savez(path, format=1, W1=np.array([{}])), "not written by save"),
        (lambda path: np.savez(path, format=2), "has format 2"),
        (lambda path: save(network([17]), path), "differs in W1, W2, b1, beta1, gamma1"),
        (lambda path: save(network(normalization=None), path), "differs in beta1, gamma1"),
    ],
)
def test_a_wrong_file_is_refused_and_changes_nothing(tmp_path, write, complaint):
    save(net := network(), path := tmp_path / "net.npz")
    write(path)
    with pytest.raises(ValueError, match=complaint):
        load(net, path)
    np.testing.assert_equal(snapshot(net), snapshot(network()))


def test_restoring_drops_statistics_that_the_snapshot_lacks(little):
    untrained = snapshot(net := network())
    net.loss(*little.train)
    restore(net, untrained)
    np.testing.assert_equal(snapshot(net), untrained)


def test_the_numeric_gradient_is_the_slope_and_leaves_x_as_it_was():
    x, dout = np.random.default_rng(0).normal(size=(2, 3, 4))
    before = x.copy()
    slope = numeric_gradient(np.sin, x, dout)
    assert gradient_error(np.cos(x) * dout, slope) < 1e-8
    assert gradient_error(1.001 * np.cos(x) * dout, slope) == pytest.approx(1e-3, rel=0.01)
    assert gradient_error(dout, numeric_gradient(lambda x: x, x, dout)) < 1e-8
    with pytest.raises(ZeroDivisionError):
        numeric_gradient(lambda x: 1 // 0, x)
    assert (x == before).all()


def test_a_gradient_that_is_truly_zero_passes(little):
    X, y = (part[:8] for part in little.train)
    np.random.seed(0)
    net = FullyConnectedNet([5], 784, normalization="batchnorm", dtype=np.float64)
    slope = numeric_gradient(lambda _: net.loss(X, y)[0], net.params["b1"])
    assert gradient_error(net.loss(X, y)[1]["b1"], slope) < 1e-6


def test_the_gradient_checker_refuses_what_would_mislead():
    with pytest.raises(TypeError, match="needs float64"):
        numeric_gradient(np.sin, np.ones(2, dtype=np.float32))
    with pytest.raises(ValueError, match=r"shape \(1, 2\), and should have \(2,\)"):
        gradient_error(np.ones((1, 2)), np.ones(2))
