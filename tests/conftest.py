import os

# Before numpy loads. On a busy machine, more threads make small products several times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
