"""What a faulty statement of a model may have been meant to say.

A model computes next to nothing itself, so true values cannot serve it. Its statements only name
what is at hand: a variable, a count of layers, a key, an entry of a list or a dict, or a layer that
is called on those. So these are tried in place of a lost `return`, a placeholder and an index.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import permutations, product

from ..diagnosis.candidate import Candidate
from ..diagnosis.trace import Traced
from ..source.calls import PROSE, CallGraph
from ..source.functions import Program, SourceFunction, Statement, parse

# The text before and after the number, in "W%d" % i, f"W{i}", "W{}".format(i) or "W" + str(i).
KEY = re.compile(r"""['"](\w+)(?:%[dis]|\{[^}]*\}|(?=['"] *\+))(\w*)['"]""")


def lost_returns(traced: Traced) -> Iterator[Candidate]:
    """Any function may lose its `return`, and not only a model's."""
    for statement in (each for each in traced.ran if isinstance(each.node, ast.Pass)):
        yield from (Candidate(0, {statement: text}) for text in Wiring(statement, traced).returns())


def rewirings(program: Program, traced: Traced, used: Collection[str]) -> Iterator[Candidate]:
    """Edits of the statements that ran. `used` names the functions that the model is built from."""
    graph = CallGraph(program.sources)
    texts = (graph.texts[name][-1] for name in graph.texts if graph.reach(name) & {*used})
    layers = list(filter(None, (parse("", 1, text.rstrip()) for text in texts)))
    files = dict.fromkeys(program.sources[function.path] for function in traced.functions)
    keys = list(dict.fromkeys(KEY.findall(PROSE.sub("", "\n".join(files)))))
    wirings = [Wiring(each, traced, layers, keys) for each in traced.ran if each.stands_alone]
    for rewrite, wiring in product((Wiring.values, Wiring.indices), wirings):
        yield from (Candidate(0, {wiring.statement: text}) for text in rewrite(wiring))


class Wiring:
    """New texts for one statement, made of the variables that have a value when it runs.

    Args:
        layers: the functions that it may call.
        keys: the text before and after the number, for each kind of key that the model has.
    """

    def __init__(
        self,
        statement: Statement,
        traced: Traced,
        layers: Sequence[SourceFunction] = (),
        keys: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.statement, self._traced, self._layers, self._keys = statement, traced, layers, keys
        function = statement.function
        ran = [each for each in traced.ran if each.function is function]
        position = ran.index(statement)
        self._later = ran[position + 1 :]
        # The variable that was set last is the likeliest to be meant.
        names = [name for each in reversed(ran[:position]) for name in sorted(each.writes)]
        kinds = {n: k for each in traced.kinds.values() for n, k in each.items() if "self." in n}
        names += [*function.parameters, *kinds]
        kinds |= traced.kinds[function]
        for loop in (each for each in statement.headers if "range" in each.reads):
            kinds |= dict.fromkeys(loop.writes, "int")  # even if nothing has read the counter
        self._kinds = {name: kinds.get(name, "") for name in names if name != "self"}

    def returns(self) -> Iterator[str]:
        """An array alone, or a result with its cache or its gradients."""
        yield from (f"return {name}" for name in self._of_kind("array"))
        pairs = product(self._of_kind("float", "array"), self._of_kind("dict", "tuple", "list"))
        yield from (f"return {result}, {rest}" for result, rest in pairs)

    def values(self) -> Iterator[str]:
        """For a list of sizes, or a constant that is then used. A zero only begins a sum."""
        match self.statement.node:
            case ast.Assign(_, old) if self._is_sizes(old):
                yield from self._replacing(old, self._size_lists())
            case ast.Assign([target], ast.Constant(value) as old) if value != 0:
                if not isinstance(target, ast.Name) or self._is_read(target.id):
                    results = len(target.elts) if isinstance(target, ast.Tuple) else 1
                    yield from self._replacing(old, self._expressions(results))

    def indices(self) -> Iterator[str]:
        """Another count for each whole number, and a key for an index such as `str(i)`."""
        nodes, counts = self.statement.nodes, self._counts()
        # Before Python 3.12, the parts of an f-string do not know where they are.
        skipped = {inner for n in nodes if isinstance(n, ast.JoinedStr) for inner in ast.walk(n)}
        for node in (each for each in nodes if each not in skipped):
            if isinstance(node, ast.expr) and self._is_count(node):
                skipped.update(ast.walk(node))
                yield from self._replacing(node, counts)
            elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Call):
                keys = (key for count in counts for key in self._keys_with(count))
                yield from self._replacing(node.slice, keys)

    def _replacing(self, node: ast.expr, texts: Iterable[str]) -> Iterator[str]:
        return (self.statement.replaced(node, f"({text})") for text in texts)

    def _of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self._kinds.items() if kind in kinds]

    def _is_read(self, name: str) -> bool:
        """Whether a variable may be read before it is assigned again, as a stub's None is not."""
        reads = (name in each.reads for each in self._later if name in each.reads | each.writes)
        return self.statement.is_in_loop or next(reads, False)

    def _is_sizes(self, node: ast.expr) -> bool:
        """Whether it is a list that is made from the function's arguments."""
        is_given = self.statement.reads & {*self.statement.function.parameters}
        return bool(is_given) and (
            type(node) is ast.List or self._traced.kind_of.get(node) == "list"
        )

    def _is_count(self, node: ast.expr) -> bool:
        match node:
            case ast.BinOp(left, _, right):
                return self._is_count(left) and self._is_count(right)
            case ast.Constant(value):
                return type(value) is int
        is_target = isinstance(getattr(node, "ctx", None), ast.Store)
        return self._traced.kind_of.get(node) == "int" and not is_target

    def _counts(self) -> list[str]:
        """Each whole number at hand and the length of each list that was given, give or take 1."""
        given = (n for n in self._of_kind("list") if n in self.statement.function.parameters)
        numbers = [*self._of_kind("int"), *(f"len({name})" for name in given)]
        return [number + step for number in numbers for step in ("", " + 1", " - 1")] + ["-1"]

    def _keys_with(self, count: str) -> list[str]:
        return [f"{before!r} + str({count}) + {after!r}" for before, after in self._keys]

    def _size_lists(self) -> list[str]:
        """Each list, with another size before it, after it, or both."""
        sizes = self._of_kind("int", "")  # A parameter that nothing reads has no kind.
        ends = permutations([*(f"[{name}]" for name in sizes), "[]"], 2)
        return [f"{a} + {name} + {b}" for (a, b), name in product(ends, self._of_kind("list"))]

    def _expressions(self, results: int) -> Iterator[str]:
        """All that is at hand. A layer has to return so many results."""
        lists, dicts = self._of_kind("list", "tuple"), self._of_kind("dict")
        plain = [*self._kinds, *(f"{name}.pop()" for name in lists)]
        plain += [f"{name}[{key}]" for name, key in product(dicts, self._of_kind("str"))]
        yield from plain + (self._size_lists() if results == 1 else [])
        for count in self._counts():
            keys = self._keys_with(count)
            entries = [f"{name}[{count}]" for name in lists + dicts]
            entries += [f"{name}[{key}]" for name, key in product(dicts, keys)]
            yield from [count, *keys, *entries]
            yield from self._calls(results, plain + entries)

    def _calls(self, results: int, at_hand: list[str]) -> Iterator[str]:
        """Each layer, on an array and on whatever suits its other parameters."""
        read = {name for each in self.statement.function.statements for name in each.reads}
        unused = [name for name in self._kinds if name not in read and "." not in name]
        # For the statement's own variable, the trace has the kind of the placeholder.
        arrays = [n for n, k in self._kinds.items() if k == "array" or n in self.statement.writes]
        for layer in (each for each in self._layers if _count_results(each) == results):
            others = (_arguments(name, at_hand, unused) for name in layer.parameters[1:])
            for arguments in product(arrays, *others):
                yield f"{layer.node.name}({', '.join(arguments)})"


def _arguments(parameter: str, at_hand: list[str], unused: list[str]) -> list[str]:
    """What is named as a parameter is. A cache may also be any variable that nothing reads."""
    alike = [text for text in at_hand if parameter.lower() in text.lower()]
    if len(parameter) > 1:
        return alike + unused
    # Many names have a `b` in them, so prefer those such as `b_i`, where it stands alone.
    return [t for t in alike if re.search(rf"(?i)(?<![a-z]){parameter}(?![a-z])", t)] or alike


def _count_results(function: SourceFunction) -> int:
    match function.statements[-1].node:
        case ast.Return(ast.Tuple(results)):
            return len(results)
    return 1
