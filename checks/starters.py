"""Mend what other courses' starter code gets wrong, since that is no student's fault."""

import re

OLD_STARTER = "use_batchnorm"
MENDS = {
    # The starter means to set each layer's mode, and adds a useless key instead.
    r"bn_param\[mode\] = mode": 'bn_param["mode"] = mode',
    # Some of these starters are for Python 2.
    r"\bxrange\(": "range(",
    r"\.iter(items|keys|values)\(\)": r".\1()",
    r"\(filter_size - 1\) / 2": "(filter_size - 1) // 2",
}

# CS231n's starter has a file of layers in a row. Students need not edit it, so many leave it out.
HELPERS = "layer_utils.py"
IMPORTS_HELPERS = r"(?m)^[ \t]*(from|import) [^#\n]*\blayer_utils\b"
SANDWICHES = """\
from .fast_layers import *
from .layers import *


def affine_relu_forward(x, w, b):
    scores, affine = affine_forward(x, w, b)
    out, relu = relu_forward(scores)
    return out, (affine, relu)


def affine_relu_backward(dout, cache):
    affine, relu = cache
    return affine_backward(relu_backward(dout, relu), affine)


def conv_relu_forward(x, w, b, conv_param):
    maps, conv = conv_forward_fast(x, w, b, conv_param)
    out, relu = relu_forward(maps)
    return out, (conv, relu)


def conv_relu_backward(dout, cache):
    conv, relu = cache
    return conv_backward_fast(relu_backward(dout, relu), conv)


def conv_bn_relu_forward(x, w, b, gamma, beta, conv_param, bn_param):
    maps, conv = conv_forward_fast(x, w, b, conv_param)
    normalised, norm = spatial_batchnorm_forward(maps, gamma, beta, bn_param)
    out, relu = relu_forward(normalised)
    return out, (conv, norm, relu)


def conv_bn_relu_backward(dout, cache):
    conv, norm, relu = cache
    dmaps, dgamma, dbeta = spatial_batchnorm_backward(relu_backward(dout, relu), norm)
    return (*conv_backward_fast(dmaps, conv), dgamma, dbeta)


def conv_relu_pool_forward(x, w, b, conv_param, pool_param):
    maps, (conv, relu) = conv_relu_forward(x, w, b, conv_param)
    out, pool = max_pool_forward_fast(maps, pool_param)
    return out, (conv, relu, pool)


def conv_relu_pool_backward(dout, cache):
    conv, relu, pool = cache
    return conv_relu_backward(max_pool_backward_fast(dout, pool), (conv, relu))
"""


def mend_starter(sources: dict[str, str]) -> dict[str, str]:
    """Every line keeps its number."""
    is_absent = all(path.rpartition("/")[2] != HELPERS for path in sources)
    if is_absent and any(re.search(IMPORTS_HELPERS, text) for text in sources.values()):
        sources = sources | {HELPERS: SANDWICHES}
    if not any(OLD_STARTER in text for text in sources.values()):
        return sources
    for pattern, replacement in MENDS.items():
        sources = {path: re.sub(pattern, replacement, text) for path, text in sources.items()}
    return sources
