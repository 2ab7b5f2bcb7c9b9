"""Whether the condition of a long Until or While can still end it."""

from leafwise.model.conversion import convert
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.values import Value
from leafwise.runtime.outlook import Outlook
from leafwise.runtime.record import Record, ScopeRun
from leafwise.systems.factory.expressions import expression_texts, parse
from leafwise.systems.factory.expressions.compiler import compile_tree
from leafwise.systems.factory.expressions.syntax import FunctionCall, Node, calls_in
from leafwise.systems.factory.rules.run_state import RunState

_COMPARISONS = {"equals", "less", "lessOrEquals", "greater", "greaterOrEquals"}
_COUNTING = {"add", "sub", "int", "string", "concat", "length", "variables", "pipeline"}
"""Functions that can count, but cannot make a count turn round."""


def may_end_within(record: Record, outlook: Outlook, passes: int) -> bool:
    """False if the condition reads nothing that changes, or compares counts that will not meet in so many passes."""
    loop = outlook.loop
    written = loop.activity.properties.get("expression")
    origins = list(loop.frame.pipeline.system.language.origins(written))
    if outlook.stands_still(origins):
        return False
    test = next(iter(_trees(written)), None)
    while isinstance(test, FunctionCall) and test.function.name == "not":
        test = test.arguments[0]
    if not isinstance(test, FunctionCall) or test.function.name not in _COMPARISONS:
        return True
    history, span = loop.children, len(loop.children) // 2
    try:
        counters = [tree for each in outlook.behind(origins) for tree in _trees(dict(each.properties))]
        if any(call.function.name not in _COUNTING for tree in (*test.arguments, *counters) for call in calls_in(tree)):
            return True
        early, before, last = (_gap(record, history[at], test) for at in (-1 - span, -2, -1))
    except ExpressionError:
        return True
    if early is None or before is None or last is None:
        return True
    step = last - before
    is_steady = step != 0 and last - early == step * span
    return not is_steady or last * (last + step * passes) <= 0


def _trees(written: Value) -> list[Node]:
    return [parse(text).tree for text in expression_texts(written)]


def _gap(record: Record, scope: ScopeRun, comparison: FunctionCall) -> int | None:
    """How far apart the two sides were after a pass, if both are whole numbers."""
    left, right = (compile_tree(side)(RunState(record, scope, scope.ended)) for side in comparison.arguments)
    if comparison.function.name == "equals":  # Data Factory's counters are often text.
        left, right = convert(left, "Integer"), convert(right, "Integer")
    return left - right if type(left) is int and type(right) is int else None
