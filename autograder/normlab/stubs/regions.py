"""A solution file, and the marked regions in it that students do not get."""

import ast
import re
from collections.abc import Collection

from ..errors import UserError
from .statements import TopStatement, import_of, statements

MARKER = re.compile(r"\s*#+\s*(BEGIN|END)[ _]SOLUTION\b", re.IGNORECASE)


class SolutionFile:
    """A region inside a function is what students write. Any other region holds private helpers."""

    def __init__(self, name: str, text: str) -> None:
        self.path = f"solutions/{name}"
        self.lines = text.split("\n")
        self.statements = statements(self.path, text)
        self.regions = self._find_regions()

    def holds_solution(self, statement: TopStatement) -> bool:
        """Whether any of a statement lies in a region."""
        lines = statement.lines
        return any(region[0] <= lines[-1] and lines[0] <= region[-1] for region in self.regions)

    def stub(self, shown: Collection[TopStatement]) -> str:
        """The file without its regions. The `shown` statements lose only their markers."""
        needed = frozenset().union(*(s.uses for s in shown if not s.is_import))
        lines = [[line] for line in self.lines]  # what each line becomes
        for region in self.regions:
            lines[region[0]] = lines[region[-1]] = []
            around = next((s for s in self.statements if region[0] in s.lines), None)
            if around in shown:
                continue
            for number in region:
                lines[number] = []
            if around:
                lines[region[0]] = [self._raise(around, region)]
            for helper in (s for s in self.statements if s in shown and s.lines[0] in region):
                if helper.is_import:
                    lines[helper.lines[0]] = [*import_of(helper, needed), ""]
                else:
                    lines[helper.lines[0]] = [*(self.lines[n] for n in helper.lines), "", ""]
        return joined(lines)

    def _find_regions(self) -> list[range]:
        """The lines of each region, its two markers included."""
        regions, start = [], None
        for number, line in enumerate(self.lines):
            if not (marker := MARKER.match(line)):
                continue
            if (marker[1].upper() == "BEGIN") != (start is None):
                raise self._unpaired(number if start is None else start)
            if start is None:
                start = number
            else:
                regions.append(range(start, number + 1))
                start = None
        if start is not None:
            raise self._unpaired(start)
        return regions

    def _unpaired(self, number: int) -> UserError:
        marker = self.lines[number].strip()
        return UserError(f"{self.path}, line {number + 1}: `{marker}` has no partner.")

    def _raise(self, around: TopStatement, region: range) -> str:
        """The line that replaces a region: a `raise` that names its function or method."""
        inside = [
            node
            for node in ast.walk(around.node)
            if isinstance(node, ast.stmt) and node.lineno - 1 in region
        ]
        if not inside or any(s.lines[0] in region for s in self.statements):
            raise UserError(
                f"{self.path}, line {region[0] + 1}: a solution region that starts in a function "
                "has to hold some of its statements, and end in that function."
            )
        name = min(around.defines, default="this")
        if isinstance(around.node, ast.ClassDef):
            for method in around.node.body:
                last = method.end_lineno or method.lineno
                if isinstance(method, ast.FunctionDef) and method.lineno <= region[0] < last:
                    name += f".{method.name}"
        return f'{" " * inside[0].col_offset}raise NotImplementedError("write {name}")'


def joined(lines: list[list[str]]) -> str:
    """Join groups of lines into a file, with at most two blank lines in a row."""
    text = "\n".join(line for group in lines for line in group)
    return re.sub(r"\n{4,}", "\n\n\n", text).rstrip() + "\n"
