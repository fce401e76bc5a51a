"""The quick share of benchmarks/claims.py. `python -m benchmarks.plots` holds it all."""

import numpy as np
import pytest

from benchmarks.claims import CLAIMS, judge
from benchmarks.plots import charts_of
from data import datasets
from normlab import kit
from normlab.course.questions import questions
from solutions import layers

QUICK = ["inside", "shift", "accumulation", "covariate-shift", "smoothness", "one-pass-variance"]


def assert_declared(cell, charts):
    """A handout keeps an experiment by the parts that its cells say they need."""
    asked = questions(kit.builtin().notebooks).values()
    needs = next(question.needs for question in asked if cell in question.plots)
    assert all(chart.arms for chart in charts)
    assert set() < {part for chart in charts for part in chart.parts} <= set(needs)


@pytest.mark.parametrize("name", QUICK)
def test_what_is_said_of_a_quick_plot_holds_on_the_seeds_that_students_see(solved, name):
    cell = f"{name}-run"
    charts = charts_of(cell, [0, 1, 2])
    assert [claim for claim, holds in judge(cell, charts).items() if not holds] == []
    assert_declared(cell, charts)


@pytest.mark.parametrize("cell", [cell for cell in CLAIMS if cell[:-4] not in QUICK])
def test_a_slow_experiment_draws_every_arm_that_its_claims_read(solved, little, monkeypatch, cell):
    monkeypatch.setattr(datasets, "smaller", lambda data, *args, **kwargs: data)
    tiny = little._replace(train=tuple(part[::3] for part in little.train))
    charts = charts_of(cell, [0], data=tiny)
    assert judge(cell, charts)
    assert_declared(cell, charts)


def test_a_claim_fails_when_the_plot_says_otherwise(solved):
    (chart,) = charts_of("accumulation-run", [0])
    chart.arms["plain"], chart.arms["batch norm"] = chart.arms["batch norm"], chart.arms["plain"]
    assert not judge("accumulation-run", [chart])["plain and layer norm are exact"]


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
