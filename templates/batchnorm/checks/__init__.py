"""The parts and their checks. Students get this folder, so keep solutions out of it.

The built-in parts are imported, so they get the fixes of each new normlab. Add your own below.
"""

from normlab.builtin.checks import BY_NAME, LAYOUT, SETTINGS, mend_starter

__all__ = ["LAYOUT", "NAME", "PARTS", "SETTINGS", "TITLE", "mend_starter"]

NAME = "batchnorm"
TITLE = "Batch normalisation"

# In the order of the lessons. The course file chooses which are graded, and for how much.
PARTS = [
    BY_NAME["affine"],
    BY_NAME["relu"],
    BY_NAME["softmax"],
    BY_NAME["sgd_momentum"],
    BY_NAME["rmsprop"],
    BY_NAME["adam"],
    BY_NAME["batchnorm_forward"],
    BY_NAME["batchnorm_running"],
    BY_NAME["batchnorm_test"],
    BY_NAME["batchnorm_backward"],
    BY_NAME["batchnorm_backward_alt"],
    BY_NAME["fc_net"],
    BY_NAME["fc_net_batchnorm"],
    BY_NAME["layernorm"],
    BY_NAME["fc_net_layernorm"],
    BY_NAME["dropout"],
    BY_NAME["fc_net_dropout"],
    BY_NAME["spatial_batchnorm"],
    BY_NAME["groupnorm"],
    BY_NAME["instancenorm"],
    BY_NAME["batchrenorm"],
    BY_NAME["lrn"],
    BY_NAME["batchnorm_torch"],
    BY_NAME["rmsnorm"],
    BY_NAME["batchnorm_fold"],
    BY_NAME["batchnorm_masked"],
    BY_NAME["batchnorm_sync"],
    BY_NAME["conv"],
    BY_NAME["max_pool"],
    BY_NAME["conv_net"],
]
