"""The pytorch template's reference, against torch's own layers and optimiser."""

import runpy
from copy import deepcopy

import pytest

from normlab import kit

torch = pytest.importorskip("torch")
nn = torch.nn
pytestmark = pytest.mark.torch

SOLUTIONS = kit.builtin().root / "templates/pytorch/solutions"
OURS = runpy.run_path(str(SOLUTIONS / "modules.py")) | runpy.run_path(str(SOLUTIONS / "optim.py"))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def agree(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-10, atol=1e-10)


def results(function, *inputs):
    """The output and every gradient."""
    out = function(*inputs)
    dout = torch.arange(out.numel(), dtype=out.dtype).cos().reshape(out.shape)
    parameters = function.parameters() if isinstance(function, nn.Module) else ()
    return out, torch.autograd.grad(out, [*inputs, *parameters], dout)


def twins(ours, theirs):
    for parameter in ours.double().parameters():
        nn.init.normal_(parameter)
    theirs.double().load_state_dict(ours.state_dict())
    return ours, theirs


def test_batch_norm_as_a_module():
    ours, theirs = twins(OURS["BatchNorm1d"](4, 0.01, 0.3), nn.BatchNorm1d(4, 0.01, 0.3))
    for training, size in (True, 7), (True, 2), (False, 1), (False, 5), (True, 3):
        x = random(size, 4)
        agree(results(ours.train(training), x), results(theirs.train(training), x))
        agree(ours.state_dict(), theirs.state_dict())
    ours.load_state_dict(theirs.state_dict())


def test_batch_norm_by_hand():
    def theirs(x, weight, bias):
        return nn.functional.batch_norm(x, None, None, weight, bias, training=True, eps=0.01)

    inputs = random(7, 4), random(4), random(4)
    ours = results(lambda *tensors: OURS["BatchNormFunction"].apply(*tensors, 0.01), *inputs)
    agree(ours, results(theirs, *inputs))


@pytest.mark.parametrize("leading", [(), (2,), (2, 3)])
def test_rmsnorm_and_attention(leading):
    ours, theirs = twins(OURS["RMSNorm"](4), nn.RMSNorm(4, 1e-6))
    x = random(*leading, 4)
    agree(results(ours, x), results(theirs, x))

    def attention(q, k, v):
        return nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    inputs = [random(*leading, 5, width) for width in (3, 3, 4)]
    agree(results(OURS["causal_attention"], *inputs), results(attention, *inputs))


def test_the_block():
    ours = OURS["Block"](4, 6).double()
    theirs = nn.TransformerEncoderLayer(4, 1, 6, 0, batch_first=True, norm_first=True, bias=False)
    _, theirs.norm1 = twins(ours.norm1, nn.RMSNorm(4, 1e-6))
    _, theirs.norm2 = twins(ours.norm2, nn.RMSNorm(4, 1e-6))
    theirs.linear1, theirs.linear2, theirs.self_attn.out_proj = ours.up, ours.down, ours.proj
    stacked = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.self_attn.in_proj_weight = nn.Parameter(stacked.detach())
    x, future = random(2, 5, 4), torch.ones(5, 5, dtype=torch.bool).triu(1)
    agree(results(lambda x: ours(x), x), results(lambda x: theirs(x, future), x))


def test_adamw():
    groups = [{"params": [random(2, 3)]}, {"params": [random(3)], "lr": 0.3, "weight_decay": 0.2}]
    copies = deepcopy(groups)
    ours, theirs = OURS["AdamW"](groups), torch.optim.AdamW(copies)
    pairs = [(a["params"][0], b["params"][0]) for a, b in zip(groups, copies, strict=True)]
    for step in range(6):
        for number, (one, other) in enumerate(pairs):
            one.grad = other.grad = None if step == number else torch.randn_like(one)
        ours.step()
        theirs.step()
        agree(*zip(*pairs, strict=True))
