import importlib.util
import os
import sys

import pytest

# Before numpy loads. On a busy machine, more threads make small products several times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Many tests start normlab afresh. Without cached bytecode, each start would compile the engine.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch: make test-torch")
