"""An argument reaches a student's code as it reaches the reference, or the kit is at fault."""

from types import SimpleNamespace

import numpy as np
import pytest

from normlab import Code, Draw, Subject
from normlab.judge.backends import InProcess
from normlab.worker import wire
from normlab.worker.loader import Package
from normlab.worker.protocol import pack, unpack

SOURCE = """
from collections import namedtuple
from types import SimpleNamespace

def forward(x, kind):
    caches = SimpleNamespace(x=x), namedtuple("Cache", "x")(x), {0: SimpleNamespace(x=x)}
    return 2 * x, caches[kind]

def backward(cache):
    return (cache[0] if isinstance(cache, dict) else cache).x

def show(value):
    return "got " + repr(value)

def same(value):
    return value
"""
FORWARD, BACKWARD, SHOW, SAME = (
    Subject(n, "a.py") for n in ("forward", "backward", "show", "same")
)


def crossed(message, unpack=None):
    data = bytearray(wire.encode(message))

    def read(count):
        taken, data[:count] = bytes(data[:count]), b""
        return taken

    return wire.decode(read, unpack=unpack)


@pytest.fixture(params=["in process", "by messages"])
def code(request):
    direct = InProcess(Package({"a.py": SOURCE}, ()))

    def by_messages(activity, file, requests):
        return crossed(direct(activity, file, crossed(pack(requests), unpack)))

    return Code(direct if request.param == "in process" else by_messages, direct.submission)


@pytest.mark.parametrize("send", ["all", "first"])
@pytest.mark.parametrize("kind", range(3))
def test_a_cache_that_is_passed_by_value_is_the_original(code, kind, send):
    caches = [code.call(FORWARD, [np.full(2, n), kind], send).value[1] for n in (1.0, 2.0)]
    assert [code.call(BACKWARD, [cache]).value[0] for cache in caches] == [1, 2]


def test_a_result_that_the_check_has_changed_goes_as_changed(code):
    options = code.call(SAME, [{"rate": 1}]).value
    options["rate"] = 2
    assert code.call(SHOW, [options]).value == "got {'rate': 2}"


@pytest.mark.parametrize("value", [{"<NULL>": 0, "$": 1}, {1: "a", (2, 3): None}, ("<START>", [1])])
def test_keys_and_text_arrive_as_they_were_sent(code, value):
    assert code.call(SHOW, [value]).value == f"got {value!r}"


def test_a_generator_is_made_where_the_code_runs(code):
    assert "Generator" in code.call(SHOW, [Draw("seed", "").generator()]).value


@pytest.mark.parametrize(
    "value", [SimpleNamespace(), {1}, len, np.array(["a"]), np.ones(2, complex), SimpleNamespace]
)
def test_what_cannot_cross_is_refused_for_the_reference_too(code, value):
    with pytest.raises(TypeError, match="cannot be sent"):
        code.call(SHOW, [{"nested": [value]}])
