import importlib.util
import os

import pytest

# Before numpy loads. On a busy machine, more threads make small products several times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch: make test-torch")
