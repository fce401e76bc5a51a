"""Where a worker's Python begins: python -I -S start.py FOLDERS MODULE MEMORY_MB [LIBRARY ...]

It imports numpy and the libraries from the folders, and calls main in one of this folder's modules.
It runs as a script, so that the package around it is never imported.
"""

import gc
import importlib
import os
import sys
from types import ModuleType


def main(folders: str, module: str, memory_mb: str, *libraries: str) -> None:
    package = sys.modules["worker"] = ModuleType("worker")
    package.__path__ = [os.path.dirname(__file__)]
    sys.path += folders.split(os.pathsep)
    gc.disable()  # importing makes many objects, and little garbage
    for name in ("numpy.random", *libraries):
        importlib.import_module(name)
    if "torch" in libraries:
        importlib.import_module("worker.pytorch").warm_up()
    gc.freeze()
    gc.enable()
    if not libraries:  # which import more as they run
        sys.path.pop()  # nothing else that is installed may be imported
    importlib.import_module(f"worker.{module}").main(memory_mb, *libraries)


if __name__ == "__main__":
    main(*sys.argv[1:])
