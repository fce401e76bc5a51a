"""This kit's parts, and the checks that are particular to it. See docs/extending.md."""

from normlab import Check, Part

from .backward import backward_checks
from .blocks import affine_checks, relu_checks, softmax_checks
from .conv_net import conv_net_checks
from .convolution import conv_checks, pool_checks
from .deployed import fold_checks, rmsnorm_checks, sync_checks
from .dropout import dropout_checks
from .family import (
    BATCHNORM,
    BATCHNORM_TORCH,
    BATCHRENORM,
    GROUPNORM,
    INSTANCENORM,
    LAYERNORM,
    LRN,
    SPATIAL_BATCHNORM,
)
from .forward import forward_checks
from .layers import Layer
from .layout import LAYOUT
from .masked import masked_checks
from .modes import running_checks, testing_checks
from .net import net
from .network import network_checks
from .network_dropout import network_dropout_checks
from .starters import mend_starter
from .torch_rules import torch_checks
from .updates import update_checks

__all__ = ["BY_NAME", "LAYOUT", "NAME", "PARTS", "SETTINGS", "TITLE", "mend_starter"]

NAME = "batchnorm"
TITLE = "Batch normalisation"

# What a course file may choose under [settings]. The first value is the default.
SETTINGS = {
    # What dropout's `p`, and an older constructor's `dropout`, is the probability of.
    "dropout_p": ("keep", "drop"),
    # Whether a simplified backward pass that only calls or repeats the staged one loses its points.
    "repeated_backward": ("allowed", "charged"),
}


def whole_layer(name: str, title: str, layer: Layer, vets_mode: bool = True) -> Part:
    checks = forward_checks(layer, vets_mode)
    if layer.has_modes:
        checks += running_checks(layer) + testing_checks(layer)
    checks += backward_checks(layer)
    if layer is BATCHNORM_TORCH:
        checks += torch_checks(layer)
    return Part(name, title, 10, checks)


def core(name: str, title: str, points: float, checks: list[Check]) -> Part:
    """A part of the default course."""
    return Part(name, title, points, checks, core=True)


SIMPLIFIED = backward_checks(BATCHNORM, "batchnorm_backward_alt")

PARTS = [
    Part("affine", "The affine layer", 10, affine_checks(), given=True),
    Part("relu", "The ReLU", 10, relu_checks(), given=True),
    Part("softmax", "The softmax loss", 10, softmax_checks(), given=True),
    Part("sgd_momentum", "SGD with momentum", 10, update_checks("sgd_momentum"), given=True),
    Part("rmsprop", "RMSProp", 10, update_checks("rmsprop"), given=True),
    Part("adam", "Adam", 10, update_checks("adam"), given=True),
    core("batchnorm_forward", "Batch norm: training output", 15, forward_checks(BATCHNORM)),
    core("batchnorm_running", "Batch norm: running statistics", 10, running_checks(BATCHNORM)),
    core("batchnorm_test", "Batch norm: test mode", 10, testing_checks(BATCHNORM)),
    core("batchnorm_backward", "Batch norm: backward pass", 25, backward_checks(BATCHNORM)),
    core("batchnorm_backward_alt", "Batch norm: simplified backward pass", 10, SIMPLIFIED),
    core("fc_net", "The plain network", 10, network_checks(net())),
    core("fc_net_batchnorm", "The network with batch norm", 20, network_checks(net("batchnorm"))),
    whole_layer("layernorm", "Layer norm", LAYERNORM),
    Part("fc_net_layernorm", "The network with layer norm", 10, network_checks(net("layernorm"))),
    Part("dropout", "Dropout", 10, dropout_checks()),
    Part("fc_net_dropout", "The network with dropout", 10, network_dropout_checks(net(keep=0.7))),
    whole_layer("spatial_batchnorm", "Spatial batch norm", SPATIAL_BATCHNORM, vets_mode=False),
    whole_layer("groupnorm", "Group norm", GROUPNORM),
    whole_layer("instancenorm", "Instance norm", INSTANCENORM),
    whole_layer("batchrenorm", "Batch renormalisation", BATCHRENORM),
    whole_layer("lrn", "Local response norm", LRN),
    whole_layer("batchnorm_torch", "Batch norm, PyTorch's way", BATCHNORM_TORCH),
    Part("rmsnorm", "RMSNorm", 10, rmsnorm_checks()),
    Part("batchnorm_fold", "Folding batch norm into an affine layer", 10, fold_checks()),
    Part("batchnorm_masked", "Batch norm over padded sequences", 10, masked_checks()),
    Part("batchnorm_sync", "Batch norm across devices", 10, sync_checks()),
    Part("conv", "Convolution", 10, conv_checks()),
    Part("max_pool", "Max pooling", 10, pool_checks()),
    Part("conv_net", "The convolutional network", 10, conv_net_checks()),
]

BY_NAME = {part.name: part for part in PARTS}  # for a kit that takes them by import
