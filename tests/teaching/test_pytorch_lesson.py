"""The PyTorch template's lesson runs on the reference, and its experiment shows what it claims."""

from importlib import import_module
from types import SimpleNamespace

import pytest

from normlab import kit
from normlab.release.notebooks import publish, solved_kit

pytestmark = pytest.mark.torch


def test_the_lesson_runs_to_its_end(tmp_path):
    solved_kit(kit.Kit(kit.builtin().root / "templates/pytorch"), tmp_path)
    rates = tmp_path / "notebooks/rates.py"
    rates.write_text(rates.read_text(encoding="utf-8") + "STEPS = 1\n", encoding="utf-8")
    assert publish(tmp_path / "notebooks", tmp_path) == []


def test_the_norms_widen_the_range_of_good_rates(monkeypatch):
    rates = import_module("templates.pytorch.notebooks.rates")
    files = {n: import_module(f"templates.pytorch.solutions.{n}") for n in ("modules", "optim")}
    monkeypatch.setattr(rates, "RATES", (0.01, 0.1))
    normed, plain = (runs[:, 0] for runs in rates.sweep(SimpleNamespace(**files), [3]).values())
    assert min(normed[0], plain[0]) > 0.9
    assert normed[1] > 0.5 and plain[1] < 0.25
