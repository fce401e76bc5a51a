"""The PyTorch template's comparisons as a plain pytest file, against torch's own layers.

It tests modules.py and optim.py in its working folder.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import pytest
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.testing import assert_close

modules, optim = import_module("modules"), import_module("optim")
torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
attention = partial(functional.scaled_dot_product_attention, is_causal=True)


def agree(mine: Callable, theirs: Callable, *inputs: Tensor) -> None:
    """In the output, and in the gradients of the inputs and of any parameters."""
    results = []
    for f in mine, theirs:
        leaves = {str(n): x.clone().requires_grad_() for n, x in enumerate(inputs)}
        out = f(*leaves.values())
        assert_close(tuple(leaves.values()), inputs)
        leaves |= dict(f.named_parameters()) if isinstance(f, nn.Module) else {}
        dout = torch.arange(out.numel()).cos().view_as(out)
        grads = torch.autograd.grad((out * dout).sum(), list(leaves.values()))
        results.append((out, dict(zip(leaves, grads, strict=True))))
    assert_close(*results)


def share_weights(mine: nn.Module, theirs: nn.Module) -> None:
    for parameter in theirs.parameters():
        nn.init.uniform_(parameter, -1, 1)
    mine.load_state_dict(theirs.state_dict())


@pytest.mark.parametrize("settings", [(3, 0.5, 0.3), (12, 1.0, 0.6), (4,)])
def test_batchnorm_module(settings: tuple) -> None:
    mine, theirs = modules.BatchNorm1d(*settings), nn.BatchNorm1d(*settings)
    assert_close(mine.state_dict(), theirs.state_dict())
    share_weights(mine, theirs)
    for training, rows in (True, 16), (False, 5), (False, 1), (True, 2):
        agree(mine.train(training), theirs.train(training), torch.randn(rows, settings[0]))
        assert_close(mine.state_dict(), theirs.state_dict())
        assert not any(buffer.requires_grad for buffer in mine.buffers())


@pytest.mark.parametrize(("rows", "features", "eps"), [(16, 3, 0.5), (12, 12, 1.0)])
def test_batchnorm_function(rows: int, features: int, eps: float) -> None:
    agree(
        lambda x, w, b: modules.BatchNormFunction.apply(x, w, b, eps),
        lambda x, w, b: functional.batch_norm(x, None, None, w, b, training=True, eps=eps),
        torch.randn(rows, features),
        *torch.randn(2, features),
    )


@pytest.mark.parametrize("shape", [(2, 3, 16), (2, 12, 12), (3, 5), (2, 4, 3, 5), (5,)])
def test_rmsnorm(shape: tuple) -> None:
    mine, theirs = modules.RMSNorm(shape[-1], 0.5), nn.RMSNorm(shape[-1], 0.5)
    assert_close(mine.state_dict(), theirs.state_dict())
    share_weights(mine, theirs)
    agree(mine, theirs, torch.randn(shape))


@pytest.mark.parametrize(
    ("leading", "scale"), [((2,), 1), ((1,), 1), ((), 1), ((2, 6), 1), ((2,), 32)]
)
def test_attention(leading: tuple, scale: float) -> None:
    q, k = scale * torch.randn(2, *leading, 4, 3)
    agree(modules.causal_attention, attention, q, k, torch.randn(*leading, 4, 5))


class Block(nn.Module):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        linear = partial(nn.Linear, bias=False)
        self.norm1, self.norm2 = nn.RMSNorm(dim, 1e-6), nn.RMSNorm(dim, 1e-6)
        self.query, self.key, self.value, self.proj = (linear(dim, dim) for _ in range(4))
        self.up, self.down = linear(dim, hidden), linear(hidden, dim)

    def forward(self, x: Tensor) -> Tensor:
        z = self.norm1(x)
        x = x + self.proj(attention(self.query(z), self.key(z), self.value(z)))
        return x + self.down(self.up(self.norm2(x)).relu())


@pytest.mark.parametrize("leading", [(2,), (), (2, 5)])
def test_block(leading: tuple) -> None:
    mine, theirs = modules.Block(4, 6), Block(4, 6)
    share_weights(mine, theirs)
    agree(mine, theirs, torch.randn(*leading, 3, 4))


@pytest.mark.parametrize(
    ("own", "missing"),
    [({}, False), ({"lr": 0.5, "betas": (0.5, 0.6), "weight_decay": 0.0}, False), ({}, True)],
)
def test_adamw(own: dict[str, Any], missing: bool) -> None:
    start, results = (torch.randn(2, 3), torch.randn(3)), []
    steps = [[torch.randn_like(p) for p in start] for _ in range(3)]
    for kind in optim.AdamW, torch.optim.AdamW:
        w, b = (nn.Parameter(p.clone()) for p in start)
        groups = [{"params": [w]}, {"params": [b], **own}]
        optimiser = kind(groups, lr=0.2, betas=(0.7, 0.9), eps=0.05, weight_decay=0.4)
        path = []
        for number, (dw, db) in enumerate(steps):
            w.grad, b.grad = None if missing and number == 0 else dw.clone(), db.clone()
            optimiser.step()
            path.append((w.detach().clone(), b.detach().clone()))
        results.append(path)
    assert_close(*results)
