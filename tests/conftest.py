import importlib.util
import os
import sys

import pytest

# Before numpy loads. On a busy machine, more threads make small products several times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Many tests start normlab afresh. Without cached bytecode, each start would compile the engine.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

COSTLY_FIXTURES = ("key_file", "source", "new_handout")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file in one process, with any others that share a costly fixture with it."""
    groups = {item.path: item.nodeid.partition("::")[0] for item in items}
    for item in items:
        for name in COSTLY_FIXTURES:
            if name in item.fixturenames:
                groups[item.path] = name
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch: make test-torch")
