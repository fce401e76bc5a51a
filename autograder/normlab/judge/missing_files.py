"""Tell a crash for want of a file that was not handed in from a student's own mistake."""

import builtins
import re
import sys
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import islice

import numpy as np

from ..submission import Submission
from ..worker.loader import FOREIGN
from ..worker.protocol import Error

PYTHON_2 = ("xrange", "unicode", "raw_input", "reduce", "long", "cmp")
MAX_IMPORTS = 50  # that are followed, since files may import each other
STAR_IMPORT = re.compile(r"(?m)^[ \t]*from +([\w.]+) +import +\*")


def missing_file(error: Error, submission: Submission) -> str | None:
    """A reason for attention, if the error comes from a file that is imported but not handed in.

    A file that the grader supplied is not handed in either: the student's copy may have had more.
    """
    if not error.frames:
        return None
    path, line = error.frames[-1]
    everything = "\n".join(submission.sources.values())
    modules: list[str] = []
    if found := re.match(r"([\w.]+) is not available", error.text):
        items = re.findall(rf"from \.*{re.escape(found[1])} import (\w+)", everything)
        modules = [found[1], *(f"{found[1]}.{item}" for item in items)]
    elif found := re.match(r"cannot import name '(\w+)' from '([\w.]*)'", error.text):
        if not submission.path_of(_file(found[2])):
            modules = [f"{found[2]}.{found[1]}"]
        elif not _is_misspelt(found[1], _defined(everything)):
            modules = [found[2]]
    elif found := re.match(r"name '(\w+)' is not defined", error.text):
        name, text = found[1], submission.sources[path]
        known = {*_defined(everything), *dir(builtins), *dir(np), *PYTHON_2}
        is_global = name.isupper() and len(name) > 2 or re.search(rf"\b{name}\(", text)
        is_bound = re.search(rf"\b(def|class|as) +{name}\b|\b{name} *=(?!=)", text)
        if is_global and not is_bound and not _is_misspelt(name, known):
            modules = _star_imports(path, submission)
    files = [_file(module) for module in modules[:MAX_IMPORTS] if _is_missing(module, submission)]
    if not files:
        return None
    # A file that is not there at all is likelier than a fuller copy of a supplied one.
    file = min(files, key=lambda file: submission.path_of(file) is not None)
    return (
        f"{submission.own_name(path)}, line {line}, needs {file},"
        " which is imported but was not handed in."
    )


def _file(module: str) -> str:
    return module.rpartition(".")[2] + ".py"


def _defined(text: str) -> set[str]:
    return {a or b for a, b in re.findall(r"\b(?:def|class) +(\w+)|\b(\w+) *=(?!=)", text)}


def _is_misspelt(name: str, known: Collection[str]) -> bool:
    """Whether a name is one of these but for a letter, or for two if it is long."""
    slack = 1 if len(name) < 8 else 2
    for other in known:
        if abs(len(other) - len(name)) <= slack:
            blocks = SequenceMatcher(None, name.lower(), other.lower()).get_matching_blocks()
            if max(len(name), len(other)) - sum(block.size for block in blocks) <= slack:
                return True
    return False


def _star_imports(path: str, submission: Submission) -> list[str]:
    """The modules whose every name reaches a file, directly or through other files."""
    modules = STAR_IMPORT.findall(submission.sources[path])
    for module in islice(modules, MAX_IMPORTS):  # The list grows meanwhile.
        if other := submission.path_of(_file(module)):
            modules += STAR_IMPORT.findall(submission.sources[other])
    return list(dict.fromkeys(modules))


def _is_missing(module: str, submission: Submission) -> bool:
    """Whether an import line means a file of the student's own, and they did not hand it in."""
    top, name = module.partition(".")[0], module.rpartition(".")[2]
    if not name or top in FOREIGN or top in sys.stdlib_module_names:
        return False
    if path := submission.path_of(_file(module)):
        return path in submission.supplied
    paths = [*submission.sources, *submission.origins.values()]
    is_folder = any(name in path.split("/") for path in paths) or any(
        re.search(rf"(?m)^(from|import) [\w.]*\b{name}\.", text)
        for text in submission.sources.values()
    )
    stems = [path.rpartition("/")[2].removesuffix(".py") for path in submission.sources]
    return not is_folder and not _is_misspelt(name, ["numpy", "math", *stems])
