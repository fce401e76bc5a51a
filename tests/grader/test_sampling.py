"""Two samples are told apart when their distributions differ, and only then."""

from types import SimpleNamespace

import numpy as np
import pytest

from normlab.kit.probe import Reading
from normlab.kit.sampling import RISK, _difference, unlike

CALLS = 2000
SAMPLERS = {
    "words": lambda rng: rng.choice(4, CALLS, p=[0.6, 0.3, 0.099, 0.001]),
    "normal": lambda rng: rng.normal(size=(CALLS, 3)),
    "dropout": lambda rng: (rng.random((CALLS, 2, 3)) < 0.7) / 0.7,
    "constant": lambda rng: np.zeros(CALLS),
}
WRONG = [
    ("words", lambda rng: rng.choice(4, CALLS, p=[0.4, 0.5, 0.099, 0.001]), "It should be in"),
    ("words", lambda rng: rng.choice(5, CALLS, p=[0.57, 0.28, 0.099, 0.001, 0.05]), "calls"),
    ("normal", lambda rng: 2 * rng.normal(size=(CALLS, 3)), "was from"),
    ("normal", lambda rng: rng.normal(size=(CALLS, 1)) * np.ones(3), "vary together"),
    ("normal", lambda rng: rng.normal(size=(CALLS, 2)), "has shape"),
    ("normal", lambda rng: np.full((CALLS, 3), np.nan), "finite"),
    ("dropout", lambda rng: (rng.random((CALLS, 2, 3)) < 0.7) / 0.71, "It should be in"),
]


@pytest.mark.parametrize("name", SAMPLERS)
def test_false_alarms_are_rarer_than_the_stated_risk(name):
    rng, sample = np.random.default_rng(0), SAMPLERS[name]
    alarms = [unlike("x", sample(rng).astype(np.float32), sample(rng), 0.1) for _ in range(50)]
    assert sum(map(bool, alarms)) <= 5


@pytest.mark.parametrize(("name", "wrong", "words"), WRONG)
def test_another_distribution_fails_on_every_seed(name, wrong, words):
    for rng in map(np.random.default_rng, range(20)):
        assert words in unlike("x", wrong(rng), SAMPLERS[name](rng), RISK)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("noise", [lambda x: x, lambda x: 1.0 * (x > 1.2)])
def test_one_dependent_pair_shows_whatever_the_scales(noise, sign):
    for rng in map(np.random.default_rng, range(5)):
        yours, expected = noise(rng.normal(size=(2, CALLS, 4, 5)))
        yours[:, 3, 1] = yours[:, 0, 2]
        scales = 10 ** rng.uniform(-3, 3, (4, 5))
        scales[3, 1] *= sign
        assert "x[0, 2] and x[3, 1]" in unlike("x", yours * scales, expected * scales, RISK)


def test_dependence_between_outputs_shows():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, CALLS, 2))

    def difference(**yours):
        readings = SimpleNamespace(of=lambda name, _: [Reading(name, name, yours[name], None)])
        trial = SimpleNamespace(readings=lambda *_: readings)
        return _difference(trial, None, {"u": [c], "v": [d]}, "")

    assert not difference(u=a, v=b) and "vary together" in str(difference(u=a, v=a))
