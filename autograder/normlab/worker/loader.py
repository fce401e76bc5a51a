"""Import a submission from its sources, whichever layout its import lines assume.

Student code gets its own files, numpy, the kit's libraries and the standard library. Importing
anything else costs nothing until it is used, and a top-level statement that fails does not stop
those after it.
"""

import builtins
import posixpath
import sys
from collections.abc import Callable, Sequence
from types import CodeType, ModuleType
from typing import Any, NoReturn

from .edge import Edge
from .numpy_versions import COPIES
from .syntax import compile_leniently, is_guarded, statements_after

# A student's folder may have any name, so only a list tells `from keras import layers` from an
# import of their own file.
FOREIGN = {
    *("autograd", "caffe", "chainer", "cupy", "cv2", "Cython", "einops", "flax", "future"),
    *("imageio", "IPython", "ipdb", "jax", "keras", "lasagne", "matplotlib", "mxnet", "numba"),
    *("numpy", "optax", "paddle", "pandas", "past", "PIL", "scipy", "six", "skimage", "sklearn"),
    *("sympy", "tensorflow", "tflearn", "theano", "tinygrad", "torch", "torchvision", "tqdm"),
}
# These only annotate code and check its annotations, so it runs the same without them.
ANNOTATIONS = ("jaxtyping", "beartype", "typeguard", "torchtyping")


class Unavailable:
    """Stands for something that could not be imported, and raises when it is put to work."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return self

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise self._error.with_traceback(None)

    __call__ = __getitem__ = __mro_entries__ = __float__ = __array__ = _refuse
    __add__ = __radd__ = __mul__ = __rmul__ = _refuse


class Annotation:
    """Stands for all that is in one of ANNOTATIONS: a type that fits anything, or a decorator."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __getitem__(self, other: object) -> "Annotation":
        return self

    __or__ = __ror__ = __getitem__

    def __call__(self, function: object = None, **options: object) -> object:
        return function or self

    def __instancecheck__(self, value: object) -> bool:
        return True


class Package:
    """The modules of one submission, each run when it is first needed.

    Args:
        sources: text by relative path.
        packages: names for the folder that holds the code, as import lines spell them.
        amend: called with each module's namespace once the module has run.
        fallbacks: what a name means where no file defines it.
        libraries: the installed packages that the code may import, besides numpy.
    """

    def __init__(
        self,
        sources: dict[str, str],
        packages: Sequence[str] = (),
        amend: Callable[[dict[str, Any]], None] = lambda namespace: None,
        fallbacks: dict[str, Any] | None = None,
        libraries: Sequence[str] = (),
    ) -> None:
        self.sources, self.edge = sources, edge_for(libraries)
        self._libraries = ("numpy", *libraries)
        self.skipped: list[BaseException] = []  # the errors of top-level statements
        self._packages, self._amend = packages, amend
        self._fallbacks = fallbacks or {}
        # Nobody is there to answer a debugger, so a breakpoint that was left in does nothing.
        replaced = {"__import__": self._import, "breakpoint": lambda *args, **kwargs: None}
        self._builtins = vars(builtins) | replaced | self._fallbacks
        self._modules: dict[str, ModuleType] = {}
        self._files: dict[str, ModuleType | None] = {}
        self._paths = {_dotted(path): path for path in sources}
        self._names = set(self._paths)
        for name in self._paths:
            while name := name.rpartition(".")[0]:
                self._names.add(name)

    def file(self, filename: str) -> ModuleType | None:
        """The module of the file with this name, in whichever folder it is."""
        if filename not in self._files:
            name = self._find(_dotted(filename))
            self._files[filename] = None if name is None else self._module(name)
        return self._files[filename]

    def _find(self, dotted: str) -> str | None:
        """The least nested module or folder whose name ends like this."""
        matches = [name for name in self._names if f".{name}".endswith(f".{dotted}")]
        return min(matches, key=lambda name: (name.count("."), name), default=None)

    def _resolve(self, dotted: str, fromlist: Sequence[str] = ()) -> str | None:
        """The module that an import means, after any number of leading package names.

        An unknown name is the code's own folder, if one of its files is imported from it.
        """
        parts = dotted.split(".")
        if parts[-1] in ("", *self._packages) and dotted not in self._names:
            return ""
        tails = (self._find(".".join(parts[start:])) for start in range(len(parts)))
        folder = "" if any(map(self._find, fromlist)) else None
        return next((name for name in tails if name is not None), folder)

    def _module(self, name: str) -> ModuleType:
        if name not in self._modules:
            module = self._modules[name] = ModuleType(f"submission.{name}")
            sys.modules[module.__name__] = module  # where dataclasses looks for it
            if path := self._paths.get(name):
                vars(module).update(__file__=path, __builtins__=self._builtins)
                with self.edge.running():
                    self._run(path, vars(module))
                    self._amend(vars(module))
        return self._modules[name]

    def _run(self, path: str, namespace: dict[str, Any]) -> None:
        code: CodeType | None
        code, source, syntax_errors = compile_leniently(self.sources[path], path)
        self.skipped += syntax_errors
        while code:
            try:
                exec(code, namespace)
                code = None
            except BaseException as error:
                self.skipped.append(error)
                statement = error.__traceback__ and error.__traceback__.tb_next
                code = statements_after(source, path, statement.tb_lineno) if statement else None

    def _import(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """Student code's __import__."""
        path = (globals or {}).get("__file__", "")
        top = name.partition(".")[0]
        if level == 0 and top in ANNOTATIONS:
            return Annotation()
        try:
            if level == 0 and (top in self._libraries or top in sys.stdlib_module_names):
                module = self._import_library(name, path, fromlist or ())
            else:
                module = self._import_own(name, path, fromlist or (), level)
        except ImportError as error:
            if self._expects_failure(path):
                raise
            absent = Unavailable(error)
            vars(absent).update(self._fallbacks)
            return absent

        names = [item for item in fromlist or () if item != "*"]
        if all(hasattr(module, item) for item in names) or self._expects_failure(path):
            return module
        stand_in = ModuleType(name)
        for item in names:
            missing = Unavailable(ImportError(f"cannot import name {item!r} from {name!r}"))
            setattr(stand_in, item, getattr(module, item, self._fallbacks.get(item, missing)))
        return stand_in

    def _import_library(self, name: str, importer: str, fromlist: Sequence[str]) -> Any:
        """What the library lacks may be the student's, in a folder with a name such as `code`."""
        is_installed = name.partition(".")[0] in self._libraries
        try:
            module = builtins.__import__(name, None, None, fromlist)
        except ImportError:
            if is_installed or self._resolve(name, fromlist) is None:
                raise
        else:
            lacking = [item for item in fromlist if not hasattr(module, item)]
            if is_installed or not any(map(self._find, lacking)):
                return COPIES.get(module, module)
        return self._import_own(name, importer, fromlist, 0)

    def _import_own(self, name: str, importer: str, fromlist: Sequence[str], level: int) -> Any:
        folder = posixpath.dirname(importer).split("/")
        beside = ".".join(filter(None, [*folder[: len(folder) - max(level - 1, 0)], name]))
        found = beside if beside in self._names else self._resolve(name, fromlist)
        top = name.partition(".")[0]
        is_foreign = (
            level == 0 and top in FOREIGN and not (top in self._packages or self._find(top))
        )
        if found is None or is_foreign:
            raise ModuleNotFoundError(
                f"{name} is not available: graded code may use {', '.join(self._libraries)},"
                " the standard library and its own files"
            )
        module = self._module(found)
        for item in fromlist:
            if not hasattr(module, item) and (child := self._find(f"{found}.{item}".lstrip("."))):
                setattr(module, item, self._module(child))
        if fromlist:
            return module
        # `import a.b.c` binds a, from which c has to be reachable.
        parents = name.split(".")
        while len(parents) > 1:
            attribute = parents.pop()
            parent = self._module(self._resolve(".".join(parents)) or "")
            setattr(parent, attribute, module)
            module = parent
        return module

    def _expects_failure(self, path: str) -> bool:
        """Whether the import line being run has a try around it, and so a plan B."""
        if path not in self.sources:
            return False
        source = compile_leniently(self.sources[path], path)[1]
        return is_guarded(source, sys._getframe(2).f_lineno)


def edge_for(libraries: Sequence[str]) -> Edge:
    if "torch" not in libraries:
        return Edge()
    from .pytorch import TorchEdge

    return TorchEdge()


def _dotted(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
