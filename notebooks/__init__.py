"""What the notebooks call, so that their cells stay short."""

import os

# The matrices are small, so on a busy computer more threads only wait for each other. numpy reads
# this when it is first imported, which is why the experiments import this package first.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
