"""Where a worker's Python begins: python -I -S start.py NUMPY_FOLDER MODULE

It imports numpy at once, while the judge is still loading the kit. Then it reads its settings from
stdin, imports the kit's libraries, and calls main in one of this folder's modules. It runs as a
script, so that the package around it is never imported.
"""

import gc
import importlib
import json
import os
import sys
from types import ModuleType


def main(numpy_folder: str, module: str) -> None:
    package = sys.modules["worker"] = ModuleType("worker")
    package.__path__ = [os.path.dirname(__file__)]
    sys.path.append(numpy_folder)
    gc.disable()  # importing makes many objects, and little garbage
    importlib.import_module("numpy.random")
    program = importlib.import_module(f"worker.{module}")
    sys.path.pop()  # nothing else that is installed may be imported

    settings = os.read(0, 1 << 16)
    if not settings:  # The judge has stopped, perhaps at an error in the course file.
        return
    memory_mb, libraries, folders = json.loads(settings)
    sys.path += folders  # for good, since libraries import more as they run
    for name in libraries:
        importlib.import_module(name)
    if "torch" in libraries:
        importlib.import_module("worker.pytorch").warm_up()
    gc.freeze()
    gc.enable()
    program.main(memory_mb, libraries)


if __name__ == "__main__":
    main(*sys.argv[1:])
