"""A kit's catalogue: small changes to its reference, which are mistakes or right alternatives.

It is the source of diagnoses, the grader's own test and the example class. It is also nearly the
solution, so a handout gets only the numbers that it produces.

Each file in solutions/mistakes/ lists changes in MISTAKES or in ALTERNATIVES. Its MORE_FORMS, a
dict from ids to edits, adds to changes that another file lists, or to the general mistakes. A file
or a form that is broken is left out, grading goes on, and `verify` reports it.
"""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from ..source.calls import CallGraph, top_level
from ..source.modules import import_file
from . import general, renames
from .changes import Change, Convention, Mistake, Style, flatten
from .edits import Edit, after, before, instead, returns, rewrite, step
from .reference import BrokenEdit, ParsedReference
from .splices import Splice, apply, resolve

__all__ = [
    "Catalogue", "Change", "Convention", "Edit", "Form", "Mistake", "Style",
    "after", "before", "instead", "load", "returns", "rewrite", "step",
]  # fmt: skip

LISTS = ("MISTAKES", "ALTERNATIVES", "MORE_FORMS")


class Form(NamedTuple):
    """One way to make a change.

    Attributes:
        definitions: the top-level functions and classes that it edits.
    """

    change: Change
    edit: Edit
    definitions: frozenset[str]


class Catalogue:
    """The reference of the kit in this folder, and the changes to it.

    The files of mistakes are run only when first needed, which right work never does.

    Attributes:
        reference: the solutions and the given code, by file name.
    """

    def __init__(self, root: Path) -> None:
        given, solved = _files(root / "assignment"), _files(root / "solutions")
        # The later of two definitions counts, so stray copies in solutions/ have to come first.
        private = {name: text for name, text in solved.items() if name not in given}
        self.reference = private | given | solved
        self._root, self._solved = root, list(solved)
        self._trees = ParsedReference(self.reference)
        self._problems: dict[str, str] = {}
        self._splices = cache(self._resolve)

    @cached_property
    def call_graph(self) -> CallGraph:
        return CallGraph(self.reference)

    @cached_property
    def reach(self) -> Callable[..., frozenset[str]]:
        """Given names of definitions, those and all that they may run in the reference."""
        return cache(self.call_graph.reach)

    @cached_property
    def changes(self) -> dict[str, Change]:
        """By id."""
        changes: dict[str, Change] = {}
        more_forms: list[tuple[str, list[Edit]]] = []
        for path in sorted(self._root.glob("solutions/mistakes/*.py")):
            listed, more = self._read(path)
            more_forms += more.items()
            for change in listed:
                if changes.setdefault(change.id, change) is not change:
                    self._problems[change.id] = f"{path.name} uses this id a second time"
        for id in general.WORDING:  # A kit that lists a general mistake has its own wording.
            changes.setdefault(id, general.GeneralMistake(id))
        for id, edits in more_forms:
            if id in changes:
                changes[id].edits += edits
            else:
                self._problems[id] = "MORE_FORMS has this id, but no change does"
        return changes

    @cached_property
    def forms(self) -> dict[str, Form]:
        """By name, which is the change's id and a number from 1: "eps-omitted/2"."""
        forms = {}
        for id, change in self.changes.items():
            for number, edit in enumerate(change.edits, 1):
                edited = frozenset(top_level(each.function) for each in edit.operations)
                forms[f"{id}/{number}"] = Form(change, edit, edited)
        return forms

    @cached_property
    def broken(self) -> dict[str, str]:
        """What is wrong with each form, id or file that cannot be used."""
        for name in self.forms:
            self._splices(name)
        return self._trees.syntax_errors() | self._problems

    def mistakes(self) -> list[Change]:
        return [change for change in self.changes.values() if change.kind == "mistake"]

    def sources(self, *forms: str) -> dict[str, str]:
        """The files of a student who wrote the reference with these changes."""
        splices = [splice for name in forms for splice in self._splices(name)]
        files = {splice.file for splice in splices}
        return self.reference | {f.name: apply(splices, f, 0, len(f.data)) for f in files}

    def rewritten(self, *forms: str) -> dict[str, CodeType]:
        """The compiled definition of each function or class that these changes edit."""
        splices = [splice for name in forms for splice in self._splices(name)]
        edited = {d for name in forms if self._splices(name) for d in self.forms[name].definitions}
        return {definition: self._compile(definition, splices) for definition in sorted(edited)}

    def list_locals(self) -> str:
        """The text of locals.txt for the solutions as they are now."""
        return renames.dumps(self._trees.functions(self._solved))

    def _compile(self, definition: str, splices: list[Splice]) -> CodeType:
        node, file = self._trees.definition(definition)
        return _compiled(apply(splices, file, *file.span(node)))

    def _resolve(self, name: str) -> list[Splice]:
        try:
            splices = resolve(self.forms[name].edit, self._trees, self._listed_locals)
            for definition in self.forms[name].definitions:
                self._compile(definition, splices)
        except (BrokenEdit, SyntaxError) as error:
            self._problems[name] = str(error)
            return []
        return splices

    @cached_property
    def _listed_locals(self) -> dict[str, renames.Origins]:
        path = self._root / renames.FILE
        return renames.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}

    def _read(self, path: Path) -> tuple[list[Change], dict[str, list[Edit]]]:
        """The changes that a file lists, and its further forms for those of other files."""
        try:
            module = import_file(f"kit_mistakes_{path.stem}", path)
            changes = [*getattr(module, "MISTAKES", []), *getattr(module, "ALTERNATIVES", [])]
            if not all(isinstance(change, Change) for change in changes):
                raise TypeError("each entry has to be a Mistake, a Convention or a Style")
            more = getattr(module, "MORE_FORMS", {})
            if vars(module).keys().isdisjoint(LISTS) and path.stem != "__init__":
                raise TypeError(f"it has none of {', '.join(LISTS)}")
            return changes, {id: flatten(id, [forms]) for id, forms in more.items()}
        except Exception as error:
            self._problems[path.name] = f"{type(error).__name__}: {error}"
            return [], {}


@cache
def load(root: Path) -> Catalogue:
    """The catalogue of the kit in this folder. Loading it runs the kit's code."""
    return Catalogue(root)


def _files(folder: Path) -> dict[str, str]:
    """The Python files of a folder by name, without tests and `__init__.py`."""
    paths = [
        path for path in sorted(folder.glob("*.py")) if not path.name.startswith(("__", "test_"))
    ]
    return {path.name: path.read_text(encoding="utf-8-sig") for path in paths}


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<catalogue>", "exec")
