"""Given code."""

import torch
from torch import Tensor


def softmax_loss(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean cross-entropy of the scores x (N, C) for the labels y (N,), and dx."""
    log_probs = x.log_softmax(dim=1)
    chosen = torch.zeros_like(x).scatter(1, y[:, None], 1)
    return -(chosen * log_probs).sum() / len(x), (log_probs.exp() - chosen) / len(x)
