"""The PyTorch template's reference agrees with torch.nn and torch.optim to 1e-10."""

from functools import partial
from importlib import import_module

import pytest

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch")
modules = import_module("templates.pytorch.solutions.modules")
optim = import_module("templates.pytorch.solutions.optim")
nn, F = torch.nn, torch.nn.functional
same = partial(torch.testing.assert_close, rtol=0, atol=1e-10)
EPS = 3e-3


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def leaf(*shape):
    return (2 * torch.randn(shape, dtype=torch.float64) + 1).requires_grad_()


def scrambled(module):
    for parameter in module.double().parameters():
        nn.init.normal_(parameter)
    return module


def compare(ours, theirs, *inputs):
    """Compare the outputs, and the gradients of the inputs and of any parameters."""
    results = []
    for layer in ours, theirs:
        out = layer(*inputs)
        parameters = layer.parameters() if isinstance(layer, nn.Module) else ()
        results.append((out, torch.autograd.grad(out.sin().sum(), [*inputs, *parameters])))
    same(*results)


def test_batch_norm_has_the_state_and_behaviour_of_pytorchs():
    same(modules.BatchNorm1d(4).state_dict(), nn.BatchNorm1d(4).state_dict())
    ours, theirs = scrambled(modules.BatchNorm1d(4, EPS, 0.3)), nn.BatchNorm1d(4, EPS, 0.3).double()
    theirs.load_state_dict(ours.state_dict())
    for training in True, True, False, True:
        compare(ours.train(training), theirs.train(training), leaf(6, 4))
        same(ours.state_dict(), theirs.state_dict())
    assert not any(buffer.requires_grad for buffer in ours.buffers())


def test_the_hand_written_backward_pass():
    compare(
        lambda *inputs: modules.BatchNormFunction.apply(*inputs, EPS),
        lambda x, weight, bias: F.batch_norm(x, None, None, weight, bias, True, eps=EPS),
        *(leaf(6, 4), leaf(4), leaf(4)),
    )


@pytest.mark.parametrize("leading", [(), (3,), (2, 3)])
def test_rmsnorm_and_attention_take_any_leading_axes(leading):
    ours, theirs = scrambled(modules.RMSNorm(4, EPS)), nn.RMSNorm(4, EPS).double()
    theirs.load_state_dict(ours.state_dict())
    compare(ours, theirs, leaf(*leading, 4))
    compare(
        modules.causal_attention,
        partial(F.scaled_dot_product_attention, is_causal=True),
        *(leaf(*leading, 5, 4), leaf(*leading, 5, 4), leaf(*leading, 5, 6)),
    )


def test_the_block_is_a_pre_norm_encoder_layer():
    ours = modules.Block(4, 7).double()
    theirs = nn.TransformerEncoderLayer(4, 1, 7, 0, batch_first=True, norm_first=True, bias=False)
    theirs.norm1, theirs.norm2 = nn.RMSNorm(4, 1e-6), nn.RMSNorm(4, 1e-6)
    theirs.double().load_state_dict(
        {
            "norm1.weight": scrambled(ours.norm1).weight,
            "norm2.weight": scrambled(ours.norm2).weight,
            "self_attn.in_proj_weight": torch.cat(
                [ours.query.weight, ours.key.weight, ours.value.weight]
            ),
            "self_attn.out_proj.weight": ours.proj.weight,
            "linear1.weight": ours.up.weight,
            "linear2.weight": ours.down.weight,
        }
    )
    mask = nn.Transformer.generate_square_subsequent_mask(5, dtype=torch.float64)
    compare(ours.forward, partial(theirs, src_mask=mask), leaf(3, 5, 4))


@pytest.mark.parametrize("settings", [{}, {"betas": (0.7, 0.8), "eps": EPS, "weight_decay": 0.4}])
def test_adamw_steps_as_pytorchs(settings):
    def trained(optimiser_class):
        torch.manual_seed(0)
        first, second = leaf(3, 4), leaf(5)
        groups = [{"params": [first]}, {"params": [second], "lr": 0.2}]
        optimiser = optimiser_class(groups, **settings)
        for step in range(6):
            first.grad = torch.randn_like(first)
            second.grad = torch.randn_like(second) if step % 2 else None
            optimiser.step()
        return first, second

    same(trained(optim.AdamW), trained(torch.optim.AdamW))
