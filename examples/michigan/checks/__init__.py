"""Michigan's EECS 498/598, assignment 3: static methods on tensors, and a network of them."""

from normlab import Layout, Part, gradients, values

from . import dropout, layers, network, norm

NAME, TITLE = "michigan-a3", "Convolutional networks"
LIBRARY = "torch"
LAYOUT = Layout(starter=r"\b(get|zeros|ones|manual_seed|detach)\(")

PARTS = [
    Part("batchnorm_forward", "Batch norm, forward", 15, norm.forward_checks(norm.BATCH)),
    Part("batchnorm_backward", "Batch norm, backward", 15, [gradients(norm.BATCH)]),
    Part("batchnorm_backward_alt", "Batch norm, simplified", 10, [norm.simplified(norm.ALT)]),
    Part(
        "spatial_batchnorm",
        "Spatial batch norm",
        10,
        [values(norm.SPATIAL), norm.running(norm.SPATIAL), gradients(norm.SPATIAL)],
    ),
    Part("dropout", "Dropout", 10, dropout.CHECKS),
    Part("conv", "Convolution", 10, layers.CONV_CHECKS),
    Part("max_pool", "Max pooling", 10, layers.POOL_CHECKS),
    Part("deep_conv_net", "A deep convolutional network", 20, network.CHECKS),
]
