"""Imports run one way, and the engine knows nothing of the built-in kit."""

import ast
import graphlib
import re
from collections import Counter

import pytest

from normlab import edition, kit

# Lowest first. A module or package may import only those of earlier lines, and itself.
LAYERS = """
    errors result submission
    edition files pool
    worker
    sandbox source
    kit catalogue
    api
    course
    stubs
    diagnosis
    judge locate
    intake
    systems
    similarity reports
    selfcheck
    student
    lesson release
    record
    verify classroom
    marking
    commands
    cli
    __main__ __init__ builtin
"""
RANK = {name: rank for rank, line in enumerate(LAYERS.splitlines()) for name in line.split()}
SOURCES = {
    path.relative_to(edition.PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted(edition.PACKAGE.rglob("*.py"))
}
TREES = {path: ast.parse(text) for path, text in SOURCES.items()}


def imported(path):
    """The top-level names of the engine that a file imports, wherever in it."""
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.ImportFrom) and node.level == path.count("/") + 1:
            yield from [node.module.split(".")[0]] if node.module else (n.name for n in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            assert node.module.split(".")[0] not in ("normlab", "checks", "solutions", "assignment")


@pytest.mark.parametrize("layer", sorted({re.split(r"[/.]", path)[0] for path in SOURCES}))
def test_imports_run_one_way(layer):
    paths = [path for path in SOURCES if re.split(r"[/.]", path)[0] == layer]
    upward = [
        (path, name)
        for path in paths
        for name in imported(path)
        if name != layer and RANK.get(name, -1) >= RANK[layer]
    ]
    assert not upward


def test_no_modules_import_each_other_in_a_cycle():
    modules = {path: path.removesuffix(".py").split("/") for path in SOURCES}
    paths = {"/".join(parts).removesuffix("/__init__"): path for path, parts in modules.items()}
    graph = {path: set() for path in SOURCES}
    for path, parts in modules.items():
        for node in ast.walk(TREES[path]):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = [*parts[: -node.level], *filter(None, (node.module or "").split("."))]
                for alias in node.names:
                    submodule = paths.get("/".join([*base, alias.name]))
                    graph[path].add(submodule or paths["/".join(base)])
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(SOURCES)


def test_each_class_has_a_name_of_its_own():
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_worker_imports_nothing_else_of_the_engine():
    assert not [name for path in SOURCES if path.startswith("worker/") for name in imported(path)]


def test_only_the_store_and_the_migrations_use_the_database():
    sql = re.compile(
        r"\b(SELECT .*\bFROM|(INSERT|REPLACE)[A-Z ]* INTO|UPDATE \S+ SET|DELETE FROM"
        r"|(CREATE|ALTER|DROP) (TABLE|INDEX)|PRAGMA|(import|from) sqlite3|database\.connected)\b"
    )
    found = {
        path
        for path, text in SOURCES.items()
        if sql.search(text)
        or any(
            isinstance(node, ast.Attribute) and node.attr == "db" for node in ast.walk(TREES[path])
        )
    }
    assert {path for path in found if not path.startswith("record/store/")} == {"record/migrate.py"}


def test_only_a_course_systems_own_module_spells_its_name():
    """The stored form of an identity, and the edition that runs on Gradescope, are no branches."""
    names = "blackboard", "brightspace", "canvas", "moodle"
    found = {
        (path, node.value)
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in names and path != "systems/identity.py"
    }
    assert found == {(f"systems/{name}.py", name) for name in names}


def test_the_engine_names_no_function_or_file_of_the_kit():
    files = kit.builtin().files
    names = [
        *files,
        *(name for group in files.values() for name in group if "_" in name or name[0].isupper()),
    ]
    pattern = re.compile("|".join(map(re.escape, names)) + "|(?i:cs231n)")
    found = []
    for path, tree in TREES.items():
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        strings = [
            n for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in docstrings
        ]
        found += [(path, hit[0]) for n in strings if (hit := pattern.search(str(n.value)))]
    assert not found
