"""The parts and their checks. Students get this folder, so keep solutions out of it."""

from . import norms, optimiser, transformer

NAME = "pytorch-norms"  # Tells this assignment from your others. Choose it before you grade.
TITLE = "Normalisation in PyTorch"
LIBRARY = "torch"
IMPORTS = ["einops", "jaxtyping"]

PARTS = [*norms.PARTS, *transformer.PARTS, *optimiser.PARTS]
