"""The compiled modules that a worker may ask for: those of installed libraries, and Python's."""

import importlib.util
import marshal
import os
import re
from functools import cache, lru_cache
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

Module = tuple[bytes, bool]  # its marshalled code, and whether it is a package

NAME = re.compile(r"[\w-]+(\.[\w-]+)*", re.ASCII)
# What these libraries import as they run.
NEEDS = {"torch": ("torchgen", "functorch", "sympy", "mpmath", "typing_extensions")}


@cache
def folders(libraries: tuple[str, ...] = ()) -> dict[str, str]:
    """The folder that each is installed in: numpy, a kit's libraries, and what those need."""
    found = {}
    for name in ("numpy", *libraries, *(n for each in libraries for n in NEEDS.get(each, ()))):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            is_package = spec.submodule_search_locations is not None
            found[name] = str(Path(spec.origin).parents[is_package])
    return found


@lru_cache(maxsize=512)
def find(name: str, libraries: tuple[str, ...] = ()) -> Module | None:
    """Read a module that is written in Python, without running it. The name may be anything."""
    if not NAME.fullmatch(name):
        return None
    parts = name.split(".")
    within = [folders(libraries).get(parts[0], os.path.dirname(os.__file__))]
    for part in parts:
        spec = PathFinder.find_spec(part, within)
        # This also refuses a bare folder such as site-packages, which holds the reference.
        if spec is None or not isinstance(loader := spec.loader, SourceFileLoader):
            return None
        within = spec.submodule_search_locations or []
        path = loader.path
    return marshal.dumps(SourceFileLoader(name, path).get_code(name)), bool(within)
