"""The sealed answers are those of the reference, and each hint goes with its own slip."""

import numpy as np
import pytest

from notebooks.pencil import ANSWERS, mark, verdict
from solutions.layers import batchnorm_backward, batchnorm_forward


def forward(x, gamma, beta, eps):
    column, bn_param = np.array(x, dtype=float)[:, None], {"mode": "train", "eps": eps}
    return batchnorm_forward(column, np.array([gamma]), np.array([beta]), bn_param)


def averages(start, values, momentum):
    return [start := momentum * start + (1 - momentum) * value for value in values]


OUT, CACHE = forward([1, 2, 3], gamma=2, beta=0.5, eps=1 / 3)
DX, DGAMMA, DBETA = batchnorm_backward(np.array([[1], [2], [4]]), CACHE)
CENTRED = np.array([-3, -1, 1, 3])

RIGHT = {
    ("forward", "mean"): 5,
    ("forward", "var"): 5,
    ("forward", "out"): forward([2, 4, 6, 8], gamma=2, beta=1, eps=0)[0],
    ("single", "out_for_7"): forward([7], gamma=3, beta=-2, eps=0.01)[0],
    ("single", "out_for_700"): forward([700], gamma=3, beta=-2, eps=0.01)[0],
    ("identity", "gamma"): 4,
    ("identity", "beta"): 4,
    ("running", "means"): averages(0, [2, 1, -1], 0.9),
    ("running", "variances"): averages(1, [3, 2, 4], 0.9),
    ("backward", "out"): OUT,
    ("backward", "dbeta"): DBETA,
    ("backward", "dgamma"): DGAMMA,
    ("backward", "dx"): DX,
}
SLIPS = [
    ("forward", "var", 20 / 3, "N - 1"),
    ("forward", "var", 5**0.5, "standard deviation"),
    ("forward", "var", 20, "sum of the squares"),
    ("forward", "out", CENTRED / 5**0.5, "That is z"),
    ("forward", "out", 2 * CENTRED / 5 + 1, "its root"),
    ("single", "out_for_7", 0, "That is z"),
    ("identity", "gamma", 3, "Mind eps"),
    ("identity", "gamma", 16, "its root"),
    ("identity", "beta", -4, "What undoes that"),
    ("running", "means", averages(0, [2, 1, -1], 0.1), "momentum weigh"),
    ("running", "variances", averages(1, [3, 2, 4], 0.1), "momentum weigh"),
    ("running", "variances", averages(0, [3, 2, 4], 0.9), "starts at 1"),
    ("backward", "out", forward([1, 2, 3], gamma=2, beta=0.5, eps=0)[0], "Mind eps"),
    ("backward", "dbeta", 7 / 3, "not averaged"),
    ("backward", "dgamma", 17, "x, or z"),
    ("backward", "dx", [2, 4, 8], "direct path alone"),
    ("backward", "dx", np.array([2, 4, 8]) - 14 / 3, "through the variance"),
    ("backward", "dx", [4, 4, 6], "through the mean"),
    ("backward", "dx", DX / 2, "the scale"),
]


def test_every_answer_and_every_hint_is_tried_here():
    sealed = {(exercise, name): a for exercise in ANSWERS for name, a in ANSWERS[exercise].items()}
    assert set(sealed) == set(RIGHT)
    assert sum(len(answer.slips) for answer in sealed.values()) == len(SLIPS)


@pytest.mark.parametrize("exercise, name", RIGHT)
def test_two_decimals_are_right_and_a_near_miss_is_not(exercise, name):
    value = np.ravel(RIGHT[exercise, name])
    assert verdict(exercise, name, value) == "right."
    assert verdict(exercise, name, value.round(2).tolist()) == "right."
    assert verdict(exercise, name, value + 0.02).startswith("not yet. Try again")


def test_the_identity_exercise_does_give_the_input_back():
    gamma, beta = RIGHT["identity", "gamma"], RIGHT["identity", "beta"]
    assert forward([1, 1, 7, 7], gamma, beta, eps=7)[0].ravel().tolist() == [1, 1, 7, 7]


@pytest.mark.parametrize("exercise, name, value, hint", SLIPS)
def test_a_common_slip_gets_its_hint(exercise, name, value, hint):
    assert hint in verdict(exercise, name, value)


@pytest.mark.parametrize("value", ["5", "five", (5, 0), [], np.nan, np.inf, ..., [[1], [2, 3]]])
def test_what_is_not_one_number_is_told_so(value):
    assert verdict("forward", "mean", value) == "give one number."


def test_a_cell_gets_a_line_for_each_answer(capsys):
    mark("forward", mean=5, var=None, out=[1, 2])
    lines = ["mean: right.", "var: not answered yet.", "out: give a list of 4 numbers."]
    assert capsys.readouterr().out.splitlines() == lines
    with pytest.raises(ValueError, match="'variance'"):
        mark("forward", variance=5)
