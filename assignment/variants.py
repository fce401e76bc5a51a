"""Four more normalisation layers. The conventions of layers.py hold here too."""

from typing import Any

import numpy as np

Array = np.ndarray
Options = dict[str, Any]


def instancenorm_forward(
    x: Array, gamma: Array, beta: Array, in_param: Options
) -> tuple[Array, Any]:
    """Normalise each channel of each example over its pixels, then scale and shift each channel.

    Args:
        x: (N, C, H, W) batch.
        gamma, beta: (C,) scale and shift.
        in_param: holds eps (default 1e-5).

    Returns:
        out (N, C, H, W), and a cache for the backward pass.

    Check it with the part instancenorm.
    """
    raise NotImplementedError("write instancenorm_forward")


def instancenorm_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """Return dx (N, C, H, W), dgamma (C,) and dbeta (C,) for instancenorm_forward."""
    raise NotImplementedError("write instancenorm_backward")


def batchrenorm_forward(
    x: Array, gamma: Array, beta: Array, bn_param: Options
) -> tuple[Array, Any]:
    """Batch renormalisation (Ioffe, 2017): batch norm, corrected towards the running statistics.

    In training, normalise as batch norm does. Before gamma and beta, multiply by r and add d:
    r is the batch's std over the running std, kept within [1 / rmax, rmax], and d is how far
    the batch's mean lies above the running mean, in running stds, kept within [-dmax, dmax].
    Both use the running statistics from before this step's update, and every std includes eps
    as batch norm's does. The update and test mode are those of batch norm.

    Args:
        x: (N, D) batch.
        gamma, beta: (D,) scale and shift.
        bn_param: as for batchnorm_forward, except:
            running_var: one when absent.
            rmax: default 3.
            dmax: default 5.

    Returns:
        out (N, D), and a cache for the backward pass.

    Check it with the part batchrenorm.
    """
    raise NotImplementedError("write batchrenorm_forward")


def batchrenorm_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """Return dx (N, D), dgamma (D,) and dbeta (D,) for a training-mode batchrenorm_forward.

    Treat r and d as constants. So a numerical gradient agrees with a right answer only where
    both are at their limits.
    """
    raise NotImplementedError("write batchrenorm_backward")


def lrn_forward(x: Array, lrn_param: Options) -> tuple[Array, Any]:
    """Local response normalisation, as in AlexNet.

    Divide each entry by (k + alpha * s) ** beta, where s is the sum of squares at that pixel
    over the n channels centred on the entry's own. Channels beyond either end count as zero.

    Args:
        x: (N, C, H, W) batch.
        lrn_param: holds k (default 2), n (odd, default 5), alpha (1e-4) and beta (0.75).

    Returns:
        out (N, C, H, W), and a cache for the backward pass.

    Check it with the part lrn.
    """
    raise NotImplementedError("write lrn_forward")


def lrn_backward(dout: Array, cache: Any) -> Array:
    """Return dx (N, C, H, W) for lrn_forward. An entry also scales its neighbours' outputs."""
    raise NotImplementedError("write lrn_backward")


def batchnorm_torch_forward(
    x: Array, gamma: Array, beta: Array, bn_param: Options
) -> tuple[Array, Any]:
    """Batch norm by PyTorch's conventions, over the M values that each channel has in a batch.

    It differs from batchnorm_forward in these ways:
      - `momentum` is the weight of the batch's statistic, not of the old one.
      - running_var averages the unbiased variance (divisor M - 1). The output still uses M.
      - Using batch statistics with M = 1 is a ValueError.
      - With track_running_stats False, both modes use the batch's statistics, and no running
        statistic is stored or changed.
      - The backward pass also works after a test-mode forward pass.
    One rule is ours: changing gamma between the two passes must not change the gradients.

    Args:
        x: (N, C), (N, C, L) or (N, C, H, W) batch.
        gamma, beta: (C,) scale and shift.
        bn_param: settings and state. Store the new running statistics back in it.
            mode: "train" or "test". Raise ValueError for anything else.
            eps: default 1e-5.
            momentum: default 0.1.
            track_running_stats: default True.
            running_mean, running_var: (C,), zero and one when absent.

    Returns:
        out, shaped like x, and a cache for the backward pass.

    Check it with the part batchnorm_torch.
    """
    raise NotImplementedError("write batchnorm_torch_forward")


def batchnorm_torch_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """Return dx (shaped like x), dgamma (C,) and dbeta (C,), in whichever mode the forward ran."""
    raise NotImplementedError("write batchnorm_torch_backward")
