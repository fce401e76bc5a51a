"""A PyTorch kit: tensors at the worker's edge, in the same sandbox."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from grader.work import feedback, lost

from normlab import kit, sandbox
from normlab.course import Course
from normlab.errors import UserError
from normlab.judge import Judge
from normlab.judge.backends import InProcess
from normlab.release import gradescope, handout
from normlab.sandbox import library
from normlab.sandbox.connection import prove
from normlab.sandbox.limits import Limits
from normlab.submission import Submission
from normlab.worker.autograd import _has_own_backward
from normlab.worker.loader import Package, edge_for
from normlab.worker.protocol import Call

pytestmark = pytest.mark.torch

KIT = kit.Kit(Path(__file__).with_name("torch_kit"))
COURSE = Course(kit=KIT, parts=dict.fromkeys(["scale", "rms", "twice", "slope"], 25))
RIGHT = kit.sources(KIT.solutions)["work.py"]


@pytest.fixture(scope="module")
def judge():
    with Judge(replace(COURSE, limits=Limits(seconds=1.5, memory_mb=96))) as judge:
        yield judge


def grade(judge, text):
    result = judge.grade(Submission({"work.py": text}), "student", 0)
    assert not result.attention, [check.message for check in result.checks]
    return result


def with_rms(body, top=""):
    """The reference, with these lines at the start of rms and of the file."""
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"import torch\n{top}\n" + RIGHT.replace("def rms(x, w):\n", f"def rms(x, w):\n{lines}")


def test_functions_and_static_methods_on_tensors_are_graded(judge):
    assert grade(judge, RIGHT).score == 100


OWN_BACKWARD = """
class Same(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, dout: dout.float().cuda())
def through(x):
    zero = torch.zeros_like(x, requires_grad=True)
    return torch.autograd.grad(Same.apply(zero), zero, x.detach())[0]
"""
ANNOTATED = """
from beartype import beartype
from jaxtyping import Float, jaxtyped
@jaxtyped(typechecker=beartype)
def same(x: Float[torch.Tensor, "n d"] | None) -> Float[torch.Tensor, "n d"]:
    assert isinstance(x, Float[torch.Tensor, "n d"])
    return x
"""


@pytest.mark.parametrize(
    "body, top",
    [
        ("x, w = x.float(), w.to(torch.float32).type(torch.cuda.FloatTensor)", ""),
        ("w = torch.as_tensor(w, dtype=torch.float) @ torch.eye(len(w))", ""),
        ("x = x.cuda().to('cuda:0').to(0).to(torch.device('cuda'), torch.float32)", ""),
        ("x = x + torch.zeros(1, device='cuda'); torch.cuda.synchronize()", ""),
        ("x = x + 0 * net(torch.ones(2))", "net = torch.nn.Linear(2, 1).cuda().to('cuda').float()"),
        ("w = torch.cuda.FloatTensor(w.tolist()) @ torch.eye(len(w))", ""),
        ("w = through(w)", OWN_BACKWARD),
        ("x = f(x)", "f = torch.compile(dynamic=True)(torch.jit.script(lambda x: x))"),
        ("torch.set_num_threads(8); torch.ones(300, 300).mm(torch.ones(300, 300))", ""),
        ("torch.manual_seed(1); print(x)", "torch.set_default_device('cuda')"),
        ("torch.optim.SGD([torch.ones(1)], lr=1).step()", "torch.set_grad_enabled(False)"),
        ("x = Rearrange('a b -> b a')(x.T)", "from einops.layers.torch import Rearrange"),
        ("x = einops.einsum(x, 'a b -> a b')", "import einops"),
        ("x = same(x)", ANNOTATED),
    ],
)
def test_right_work_loses_nothing_for_its_habits(judge, body, top):
    if "einops" in top and "einops" not in KIT.libraries:
        pytest.skip("needs einops")
    result = grade(judge, with_rms(body, top))
    assert result.score == 100, feedback(result)


def test_half_precision_is_not_forgiven(judge):
    assert lost(grade(judge, with_rms("x = x.bfloat16()"))) == {"rms"}


def test_float32_is_real_where_the_judge_sends_it_and_torch_is_left_as_it_was():
    import torch

    source = "import torch\ndef f(x, dtype): return x.float() * torch.ones(1), dtype"
    backend, compile = InProcess(Package({"a.py": source}, libraries=["torch"])), torch.compile
    for dtype in np.float32, np.float64:
        call = Call(0, "a.py", "f", [np.ones(2, dtype), dtype], {}, "all")
        out, returned = backend("", "", [call])[0]["value"]
        assert out.dtype == dtype and returned is dtype
    assert torch.compile is compile and torch.ones(1).dtype == torch.float32


def test_torch_draws_follow_the_seed(judge):
    text = with_rms("raise ValueError(first)", "first = torch.rand(1).item()")
    said = [feedback(judge.grade(Submission({"work.py": text}), "s", n)) for n in (1, 1, 2)]
    first, again, other = (each.strip().splitlines()[0] for each in said)
    assert first == again != other


@pytest.mark.parametrize(
    "right, wrong, part",
    [
        ("square.sqrt()", "square", "rms"),  # slope needs the stand-in's gradient
        ("out = torch.tanh(x) * w", "out = w", "scale"),
        ("class Scale:", "class Other:", "scale"),
    ],
)
def test_a_stand_in_keeps_the_points_of_what_uses_it(judge, right, wrong, part):
    result = grade(judge, RIGHT.replace(right, wrong))
    assert lost(result) == {part}, feedback(result)


def test_a_true_value_keeps_the_graph_that_a_later_part_needs(judge, monkeypatch):
    monkeypatch.setattr(judge, "parts", {"rms": 50, "curve": 50})
    result = grade(judge, RIGHT.replace("x.pow(2).mean(dim=-1, keepdim=True)", "w.exp() + 3"))
    assert lost(result) == {"rms"}, feedback(result)


def test_the_proof_passes_and_torch_leaves_no_file_open(judge):
    assert judge.sandbox.name == "seccomp"
    prove(judge.launcher, [KIT.solutions])
    line, _ = judge.launcher.start()
    line.recv(1)
    server = judge.launcher._server.pid
    worker = Path(f"/proc/{server}/task/{server}/children").read_text().strip()
    opened = sorted(os.listdir(f"/proc/{worker}/fd"))
    judge.launcher.stop(idle=True)
    assert opened == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    "code, words",
    [
        ("while True: x = x * 1", "was stopped after"),
        ("torch.ones(50000, 50000)", "more memory than a submission may use"),
        ("import os; os.abort()", "crashed the Python"),
        ("import os; os.fork()", "PermissionError"),
        ("return torch.zeros(1000, 1000)", "far too large"),
        ("torch.load({!r})", "PermissionError"),
        ("torch.from_file({!r}, size=1)", "Operation not permitted"),
        ("import sympy; sympy.S(1)", "sympy is not available"),
        ("y = (x * torch.ones(1, requires_grad=True)).exp(); y += 1; y.sum().backward()", "a + b"),
        ("x.T.view(-1)", "reshape can"),
    ],
)
def test_one_function_misbehaves(judge, code, words):
    result = grade(judge, with_rms(code.format(str(KIT.solutions / "work.py"))))
    assert lost(result) == {"rms"} and words in feedback(result), feedback(result)


def test_only_a_kits_own_libraries_are_served():
    assert library.find("torch.nn.init", ("torch",)) and not library.find("torch.nn.init")
    assert not library.find("normlab.builtin", ("torch",))


def test_without_seccomp_check_works_and_grade_says_what_it_needs(monkeypatch):
    monkeypatch.setattr(sandbox.seccomp, "available", lambda: False)
    with pytest.raises(UserError, match="a PyTorch kit needs Linux, WSL 2 or Gradescope"):
        sandbox.choose(required=True, libraries=KIT.libraries)
    with pytest.raises(UserError, match="a PyTorch kit needs Linux"):
        Judge(COURSE, sandbox.Sandbox("WebAssembly"))
    with Judge(COURSE) as judge:
        assert not judge.sandbox.confined and grade(judge, with_rms("x = x.cuda()")).score == 100


def test_the_handout_and_gradescope_install_the_cpu_build(tmp_path):
    assert f"pip install {kit.CPU_TORCH}\n" in handout._readme(COURSE, "")
    assert "1152 MB" in gradescope.write(tmp_path / "a.zip", COURSE, 0)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "source")
    for python in tmp_path / "python3", tmp_path / "venv/bin/python":
        python.parent.mkdir(parents=True, exist_ok=True)
        python.write_text('#!/bin/sh\n[ "$2" != pip ] || echo "$@"\n')
        python.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    said = subprocess.check_output(["bash", tmp_path / "source/setup.sh"], env=env, text=True)
    assert re.search(r"install .* torch==[\d.]+ --index-url \S+/cpu\n", said)
    assert ("einops" in said) == ("einops" in KIT.libraries)


def test_a_stand_in_passes_gradients_on_but_is_no_backward_pass_by_hand():
    import torch

    edge, x = edge_for(["torch"]), torch.ones(2, requires_grad=True)
    out = edge.connected(torch.zeros(2), [x], lambda douts: [3 * douts[0]])
    assert torch.autograd.grad(out.sum(), x)[0].tolist() == [3, 3]
    assert not _has_own_backward(out)
