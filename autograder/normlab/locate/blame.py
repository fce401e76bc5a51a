"""What the trace convicts by itself, where no repair is found. A wrong line is worse than none."""

import ast
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..source.functions import Statement
from ..worker.protocol import Error
from .evidence import Evidence, has_same_values
from .trace import Value, ancestors

# These exceptions say what is wrong with the very statement that raises them.
SELF_EVIDENT = ("NameError", "ImportError", "SyntaxError", "MemoryError")
MISUSE = re.compile(r"^(?!.*NoneType).*(has no attribute|argument|not callable)")

Reason = Literal["computes", "arranges", "stops"]


class Blame(NamedTuple):
    """A statement, and the value that shows its fault.

    Attributes:
        reason: it "computes" a wrong value, "arranges" right ones wrongly, or "stops" too early.
    """

    statement: Statement
    value: Value
    reason: Reason


def blame(evidence: Evidence) -> Blame | None:
    results = evidence.traced.results
    leaves = [leaf for leaf in evidence.goal.wanted if leaf in results]
    leaves.sort(key=lambda leaf: results[leaf].summary.size == 1)  # an array tells more
    return next(filter(None, (_for_result(evidence, leaf) for leaf in leaves)), None)


def is_corroborated(evidence: Evidence, statement: Statement) -> bool:
    """Whether there is more against a statement than that an edit of it mends the results."""
    own = (value for value in evidence.doubtful() if value.named_in is statement)
    read = {name for each in statement.function.statements for name in each.reads}
    if statement.writes - read - {"_"}:  # it makes something that is never used
        return True
    if statement.unpacks or any(v in evidence.misnamed or evidence.factor(v) for v in own):
        return True
    blamed = blame(evidence)
    return blamed is not None and blamed.statement is statement


def is_self_evident(error: Error) -> bool:
    is_misuse = error.kinds[0] in ("AttributeError", "TypeError") and MISUSE.match(error.text)
    if "UnboundLocalError" in error.kinds:  # the branch that assigns it did not run
        return False
    return bool(is_misuse) or any(kind in error.kinds for kind in SELF_EVIDENT)


def crashes_by_itself(evidence: Evidence, crashed: Sequence[Statement]) -> bool:
    """Whether the statement that raised is at fault, and was not merely handed something wrong."""
    error, statement = evidence.goal.error, crashed[-1]
    assert error
    path, line = error.frames[-1]
    if path != statement.function.path or not statement.lines[0] <= line <= statement.lines[1]:
        return False  # it is in a function that is right, so any of its arguments may be wrong
    if is_self_evident(error):
        return True
    if (
        error.kinds[0] in ("TypeError", "IndexError", "UnboundLocalError")
        or "cannot work with these arguments" in error.text
    ):
        return False
    if "KeyError" in error.kinds:  # Unless the key is spelt out here, another line made it.
        return f"[{error.text}]" in statement.text.replace('"', "'")
    if "unpack" in error.text:  # Likewise, another line may have packed the tuple.
        kinds = evidence.traced.kinds[statement.function]
        is_cache = statement.unpacks and "tuple" in map(kinds.get, statement.reads)
        return ".shape" in statement.text or (is_cache and not evidence.goal.is_model)
    read = [
        value
        for value in evidence.traced.values
        if value.named_in and value.named_in.function is statement.function
        if value.name in statement.reads
    ]
    latest = {value.name: value for value in read}.values()
    return not any(evidence.is_doubtful(value) and not value.random for value in latest)


def _for_result(evidence: Evidence, leaf: str) -> Blame | None:
    assert evidence.goal.truth
    result, wrong = evidence.traced.results[leaf], evidence.doubtful([leaf])
    moves = [value for value in evidence.slice([leaf]) if value in evidence.moved]
    if not wrong:
        right = evidence.goal.truth.result(leaf)
        if has_same_values(result.summary, right):
            return _only(moves, "arranges")
        is_sum = result.site and isinstance(result.site.statement.node, ast.AugAssign)
        is_alike = result.summary.size == right.size and (is_sum or right.size > 1)
        # A function's other results may differ by a convention that its checks accept.
        goal = evidence.goal
        if result in evidence.moved or not (goal.is_model or leaf == goal.wanted[0]):
            return None
        is_another = list(evidence.traced.results.values()).count(result) > 1
        return _only([result], "stops") if is_alike and not is_another else None
    if any(map(evidence.has_another_size, evidence.slice([leaf]))):
        return None
    first = wrong[0]
    assert first.site
    if not first.random and (first.site.calls_own_code or first.is_reduction):
        # Right numbers went into a step that cannot be wrong in itself.
        fed = set(ancestors(first.sources, lambda value: value not in moves))
        size = max(source.summary.size for source in first.sources)
        if arranged := [value for value in moves if value in fed and value.summary.size >= size]:
            return _only(arranged[:1], "arranges")
        if first.site.calls_own_code:
            # What a dict or a model's cache holds may be at fault, and not the call.
            given = set(map(evidence.traced.kind_of.get, ast.iter_child_nodes(first.site.node)))
            if evidence.goal.is_model and not given.isdisjoint(("dict", "tuple")):
                return None
            if "dict" not in given:
                return Blame(_outermost(evidence, first), first, "computes")
    only = _only(wrong, "computes")
    is_misshapen = result.summary.size != evidence.goal.truth.result(leaf).size
    if only and any(
        value.named_in is not only.statement for value in evidence.misnamed - set(wrong)
    ):
        return None  # an earlier gradient is wrong, though too small to show in what follows
    if only and (_only_assembles(only.statement) or (is_misshapen and evidence.goal.is_model)):
        return None
    return only or by_its_name(evidence)


def _only_assembles(statement: Statement) -> bool:
    """Whether it is mere arithmetic on the function's own variables, as `gamma * z + beta` is.

    If no edit mends such a statement, one of those variables is likely not what it should be,
    even if it happens to be another of the reference's values.
    """
    others = (each for each in statement.function.statements if each is not statement)
    computed = {name for each in others if each.reads and not each.unpacks for name in each.writes}
    is_plain = not any(isinstance(node, ast.Call | ast.Constant) for node in statement.nodes)
    return is_plain and not computed.isdisjoint(statement.reads)


def by_its_name(evidence: Evidence) -> Blame | None:
    """The first statement in doubt is at fault if its variable is not what its name says."""
    wrong = [value for value in evidence.doubtful() if not value.random]
    if not wrong or not wrong[0].site:
        return None
    first = wrong[0].site.statement
    for value in (value for value in wrong if value.named_in is first):
        ran = [each for each in evidence.traced.ran if each.function is first.function]
        is_final = sum(value.name in each.writes for each in ran if each.reads) == 1
        if value in evidence.misnamed or (is_final and evidence.namesakes(value)[1]):
            return Blame(first, value, "computes")
    return None


def _only(values: list[Value], reason: Reason) -> Blame | None:
    """The statement that made all these values, if one did."""
    statements = {value.site.statement for value in values if value.site}
    return Blame(statements.pop(), values[-1], reason) if len(statements) == 1 else None


def _outermost(evidence: Evidence, value: Value) -> Statement:
    """A helper's statement that is right on other occasions was called wrongly on this one."""
    assert value.site
    if any(evidence.verdicts(value.site.node)):
        return evidence.traced.caller(value) or value.site.statement
    return value.site.statement
