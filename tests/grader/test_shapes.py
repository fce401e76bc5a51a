"""The ready-made shapes, on the example kits that use them."""

from pathlib import Path

import numpy as np
import pytest

from normlab import Code, Draw, Layer, Setup, catalogue, close, layer_state, verify
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.backends import InProcess
from normlab.judge.handout_key import write_key
from normlab.judge.stored_key import StoredKey
from normlab.kit import Kit
from normlab.kit.compare import error_ratios
from normlab.kit.layer import _state
from normlab.submission import Submission
from normlab.verify import rules
from normlab.worker.loader import Package

ROOT = Path(__file__).resolve().parents[2] / "examples/sequence"
COURSE = Course(kit=Kit(ROOT)).only(["all"])
CATALOGUE = catalogue.load(ROOT)


@pytest.fixture(scope="module")
def judge():
    with Judge(COURSE) as judge:
        yield judge


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    write_key(path := tmp_path_factory.mktemp("key") / "key.zip", COURSE)
    with Judge(COURSE, key=StoredKey(path)) as judge:
        yield judge


def failures(judge, old, new, seed=0):
    files = {name: text.replace(old, new) for name, text in CATALOGUE.reference.items()}
    assert files != CATALOGUE.reference
    judge.parts, judge.locating = COURSE.parts, True
    checks = judge.grade(Submission(files), "", seed).checks
    return {check.id: check for check in checks if check.status != "passed"}


def test_the_checks_are_short_and_have_no_probe():
    text = (ROOT / "checks/__init__.py").read_text(encoding="utf-8")
    assert len(text.splitlines()) <= 70 and "probe" not in text


@pytest.mark.parametrize("name", [verify.REFERENCE, verify.STUBS, *CATALOGUE.forms])
def test_verify_finds_no_problem(judge, name):
    run = verify.VerifyRun(name, tuple(COURSE.parts), locating=False)
    assert not CATALOGUE.broken and not verify.examine(judge, run).problem


def test_the_rules_of_a_grade_hold(judge, handout):
    judge.parts = handout.parts = COURSE.parts
    cases = rules.sample(COURSE, rules.right_solutions(COURSE.kit), 4)
    grader = rules.Grader(judge, handout)
    findings = [(task[0], rules.examine(grader, task)) for task in rules.tasks(cases)]
    assert not [breach for rule in rules.RULES for breach in rules.tally(rule, findings)[1]]


@pytest.mark.parametrize(
    ("old", "new", "id"),
    [
        ("next_c = f * c + i * g", "next_c = f * c - i * g", "lstm_step.values"),
        ("daf = dcell * c", "daf = dnext_c * c", "lstm_step.gradients"),
        ("dai = dcell * g * i * (1 - i)", "dai = dcell * g * i", "lstm_step.gradients"),
        ("loss = -np.sum(share", "loss = np.sum(share", "masked_loss.values"),
        ("share * (probs - right)", "share * (probs + right)", "masked_loss.gradients"),
        ("word = np.argmax(", "word = np.argmin(", "sample.sample"),
    ],
)
def test_a_slip_costs_one_check_and_has_its_line(judge, old, new, id):
    found = failures(judge, old, new)
    assert list(found) == [id]
    assert new in dict(found[id].excerpt)[found[id].where.line]


def test_a_cache_in_the_wrong_order_is_named_behind_several_outputs(judge):
    found = failures(judge, "w, i, f, o, g, squashed = cache", "w, f, i, o, g, squashed = cache")
    assert [check.mistake for check in found.values()] == ["cache-order"]


def test_the_slope_of_a_nearly_right_loss_keeps_its_points(judge):
    assert list(failures(judge, "/ len(scores)", "/ (len(scores) + 0.1)")) == ["masked_loss.values"]


@pytest.mark.parametrize(
    "way",
    ["np.random.choice(best, p=probs)", "int(best[np.argmax(np.log(probs) + rng.gumbel(size=k))])"],
)
def test_any_right_way_to_sample_passes(judge, handout, way):
    for each, seed in (judge, 0), (judge, 1), (handout, None):
        assert not failures(each, "rng.choice(best, p=probs)", way, seed)


def test_a_wrong_distribution_is_named_from_stored_numbers_too(judge, handout):
    for each, seed in (judge, 0), (judge, 1), (handout, None):
        found = failures(each, "logits[best] / temperature", "logits[best]", seed)
        assert [check.mistake for check in found.values()] == ["temperature-ignored"]


def test_integers_are_compared_exactly():
    right = np.array([10**6, 2**60])
    for wrong in right + np.array([1, 0]), right + np.array([0, 1]):
        assert not close(wrong, right) and error_ratios([wrong], [right])[0] > 1
    assert error_ratios([right.astype(float)], [right]) == [0]


def test_a_layer_may_return_nothing_and_have_other_methods_called():
    source = """
class Descent:
    def __init__(self, rate): self.rate = rate
    def halve(self): self.rate /= 2
    def step(self, dw): self.w = self.w - self.rate * dw
"""

    def setups(draw):
        step = {"dw": np.ones(2)}
        yield Setup({"rate": 1}, {"w": np.zeros(2)}, [step, ("halve", {}), step])

    descent = Layer("Descent", "a.py", setups, forward="step", outputs=())
    backend = InProcess(Package({"a.py": source}, ()))
    readings = _state(descent, setups, "w").run(Code(backend, backend.submission), "seed")
    assert np.array_equal(readings.arrays()["w"], [[-1, -1], [-1.5, -1.5]])
    assert layer_state(descent, ["w"]).essential


def test_drawn_integers_cover_their_range():
    assert set(Draw("seed", "").integers((10, 10), -2, 3).flat) == {-2, -1, 0, 1, 2}
