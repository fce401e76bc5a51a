"""What a failure says, and that catching a bug does not depend on the catalogue."""

import re

import numpy as np
import pytest
from grader.work import (
    CATALOGUE,
    REFERENCE,
    edited,
    feedback,
    lost,
    named,
    starting_with,
    with_mistakes,
)

from normlab.kit.compare import describe

DX = "dx = gamma / std * (dout - dbeta / n - z * dgamma / n)"


@pytest.mark.parametrize(
    "damage, words",
    [
        ("dx *= 1.001", "Every entry is 1.001 times what it should be"),
        ("dx = -dx", "Only the sign is wrong"),
        ("dx[2, 0] *= 1.01", "1 of 28 entries differ. Worst is dx[2, 0]"),
        ("dx[:, 0] = dx[::-1, 0] * 3", "Only column 0 is wrong"),
        ("dx = dx.T", "It is the transpose of the right array"),
        ("dx[3:, 0] = np.nan", "not finite. First is dx[3, 0]"),
    ],
)
def test_an_unknown_mistake_is_caught_and_described_but_not_named(grade, damage, words):
    result = grade(edited(DX, f"{DX}\n    {damage}"))
    assert lost(result) == {"batchnorm_backward_alt"}
    assert words in feedback(result)
    assert not named(result)


def test_a_fault_at_small_variances_only_is_said_to_be_that(grade):
    result = grade(edited("np.sqrt(var + eps)", "np.sqrt(var + 3 * eps)"))
    assert lost(result) == {"batchnorm_forward"}
    assert "wrong only for a small one" in feedback(result)
    assert not named(result)


@pytest.mark.parametrize(
    "pair",
    [
        ("momentum-swapped/1", "eps-outside-root/1"),
        ("skips-gamma-beta/1", "eps-omitted/1"),
        ("beta-before-gamma/1", "dx-no-mean-path/1"),
        ("dx-no-variance-path/1", "gradients-swapped/2"),
        ("relu-on-scores/1", "l2-without-half/1"),
    ],
)
def test_two_independent_mistakes_are_both_named(grade, self_check, pair):
    for run in (grade, self_check):
        assert named(run(with_mistakes(*pair))) == {name.split("/")[0] for name in pair}


def test_an_exception_shows_the_students_own_line(grade):
    files = starting_with("total = dout.summ()")
    line = files["layers.py"].splitlines().index("    total = dout.summ()") + 1
    text = feedback(grade(files))
    assert f"layers.py, line {line}: total = dout.summ()" in text
    assert "AttributeError" in text and "Tried: batchnorm_backward_alt(<7 x 4>, cache)" in text
    assert "worker" not in text


def test_a_convention_earns_a_note(grade):
    result = grade(with_mistakes("unbiased-running-var/1"))
    assert result.passed and "as PyTorch's does" in feedback(result)


def test_no_hint_gives_code():
    for name, form in CATALOGUE.forms.items():
        change = form.change
        assert not re.search(r"np\.|axis=|\w\(|\w\[|\*\*", change.summary + change.hint)
        assert with_mistakes(name) != REFERENCE


def test_describe_gives_enough_digits_to_tell_the_two_apart():
    assert "yours 1.00001, expected 1" in describe("loss", np.array(1.00001), np.array(1.0))
