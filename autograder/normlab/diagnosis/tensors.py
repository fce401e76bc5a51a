"""PyTorch's own slips: in autograd's graph, in a module's state, and in a variance's divisor.

Each can leave its statement with a value that the reference has too. So they are found by their
form, and proved by an edit.
"""

import ast
from collections.abc import Iterator

from ..source.functions import Statement, is_data, spliced, works_in_place

DIVISOR = ("correction", "unbiased")


def mended(statement: Statement) -> Iterator[str]:
    """The statement with one such slip undone."""
    source = statement.function.source
    for node in statement.nodes:
        if isinstance(node, ast.expr) and (text := _undone(statement, node)):
            yield statement.replaced(node, text)
    match statement.node:
        case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
            if statement.function.node.name == "__init__":
                yield f"self.{name} = __import__('torch').nn.Parameter({source(value)})"
                yield f"self.register_buffer({name!r}, {source(value)})"
            else:
                yield f"self.{name} = ({source(value)}).detach()"
        case ast.AugAssign(ast.Attribute(ast.Name("self"))):
            start, end = statement.function.span(statement.node.value)
            splices = [(start, start, "("), (end, end, ").detach()")]
            yield spliced(statement.text, splices, statement.span[0])


def is_unbiased(node: ast.AST) -> bool:
    """Whether it is a variance with the divisor N - 1, which is PyTorch's default."""
    match node:
        case ast.Call(ast.Attribute(_, "var" | "std" | "var_mean" | "std_mean"), _, keywords):
            return all(getattr(k.value, "value", 0) == 1 for k in keywords if k.arg in DIVISOR)
    return False


def _undone(statement: Statement, node: ast.expr) -> str:
    """Other text for an expression that cuts the graph, overwrites it or divides by N - 1."""
    source = statement.function.source
    match node:
        case ast.Call(ast.Attribute(tensor, "detach" | "item"), []):
            return f"({source(tensor)})"
        case ast.Call(ast.Attribute(ast.Name("torch"), "tensor"), [tensor]):
            return f"({source(tensor)})"
        case ast.Attribute(tensor, _, ast.Load()) if is_data(node):
            return f"({source(tensor)})"
        case ast.Call(ast.Attribute(tensor, name), args, keywords) if works_in_place(node):
            return ast.unparse(ast.Call(ast.Attribute(tensor, name[:-1]), args, keywords))
        case ast.Call(function, args, keywords) if is_unbiased(node):
            by_n = ast.keyword("correction", ast.Constant(0))
            others = (keyword for keyword in keywords if keyword.arg not in DIVISOR)
            return ast.unparse(ast.Call(function, args, [*others, by_n]))
    return ""
