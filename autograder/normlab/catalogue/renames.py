"""Follow a local of the reference that has been renamed since the mistakes were written.

solutions/mistakes/locals.txt says how each local first gets its value, with all locals blanked out:

    batchnorm_forward std np.sqrt(_ + _)

If a listed name is gone, and a new name gets its value in the same way, edits use the new name.
`normlab init` writes that file.
"""

import ast
from collections.abc import Iterable, Mapping

from .reference import ReferenceFunction, assignments

FILE = "solutions/mistakes/locals.txt"
HEADER = (
    "# Lets the mistakes follow a renamed local. To write it anew: python -m normlab.catalogue ."
)

Origins = dict[str, str]  # how each local of one function first gets its value


def origins(function: ReferenceFunction) -> Origins:
    arguments = function.node.args.args
    found = {argument.arg: f"argument {i}" for i, argument in enumerate(arguments, 1)}
    blanks = dict.fromkeys(function.locals, "_")
    for step in function.steps:
        for i, (target, value) in enumerate(assignments(step), 1):
            if isinstance(target, ast.Starred):
                target = target.value
            if isinstance(target, ast.Name) and target.id not in found:
                whole = step.iter if isinstance(step, ast.For) else step.value
                text = rename(ast.unparse(value or whole or target), blanks)
                found[target.id] = text if value else f"item {i} of {text}"
    return found


def dumps(functions: Iterable[ReferenceFunction]) -> str:
    rows = [f"{f.name} {name} {origin}" for f in functions for name, origin in origins(f).items()]
    return "\n".join([HEADER, *rows, ""])


def loads(text: str) -> dict[str, Origins]:
    listed: dict[str, Origins] = {}
    for row in text.splitlines():
        if len(fields := row.split(" ", 2)) == 3 and not row.startswith("#"):
            listed.setdefault(fields[0], {})[fields[1]] = fields[2]
    return listed


def new_names(function: ReferenceFunction, listed: Origins) -> dict[str, str]:
    """The present name of each listed local that has been renamed."""
    gone = [name for name in listed if name not in function.locals]
    if not gone:
        return {}
    unlisted = {name: origin for name, origin in origins(function).items() if name not in listed}
    renamed: dict[str, str] = {}
    for origin in {listed[name] for name in gone}:
        old = [name for name in gone if listed[name] == origin]
        new = [name for name in unlisted if unlisted[name] == origin]
        if len(old) == len(new):
            renamed |= zip(old, new, strict=True)
    return renamed


def rename(code: str, names: Mapping[str, str]) -> str:
    if not names:
        return code
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree)
