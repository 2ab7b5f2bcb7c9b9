"""Remembering the values of an expression that computes much from parameters alone. A search runs it very often."""

from collections.abc import Hashable

from leafwise.model.expression_errors import ExpressionError, UncomputableError
from leafwise.model.value_types import ValueType
from leafwise.model.values import Unknown, Value
from leafwise.systems.factory.expressions.compiler import compile_tree
from leafwise.systems.factory.expressions.context import Context, Evaluator
from leafwise.systems.factory.expressions.syntax import Chain, FunctionCall, Literal, Node, references_in

_FEWEST_CALLS = 4
_MOST_VALUES = 64
_LONGEST_TEXT = 1000


class _Watched(Context):
    """Passes on what such an expression can ask, and notes whether it asked for more than `pipeline()`."""

    def __init__(self, context: Context) -> None:
        self._context, self.has_asked_more = context, False

    def pipeline(self) -> Value:
        return self._context.pipeline()

    def can_order_null(self) -> bool:
        self.has_asked_more = True
        return self._context.can_order_null()

    def on_uncomputable(self, error: UncomputableError) -> None:
        self.has_asked_more = True
        self._context.on_uncomputable(error)


def remembering(tree: Node, evaluate: Evaluator) -> Evaluator:
    """An evaluator that looks up its value by what the tree reads, or `evaluate` if the tree does not suit that."""
    if (chains := _reads_of(tree)) is None:
        return evaluate
    reads = [compile_tree(chain) for chain in chains]
    known: dict[Hashable, Value] = {}

    def recall(context: Context) -> Value:
        try:
            key = tuple([_identity(read(context)) for read in reads])
        except ExpressionError:
            key = (None,)  # The expression may never reach that read.
        if None in key:
            return evaluate(context)
        if (value := known.get(key)) is None:
            value = evaluate(watched := _Watched(context))
            if not watched.has_asked_more and _identity(value) is not None:
                if len(known) >= _MOST_VALUES:
                    known.clear()
                known[key] = value
        return value

    return recall


def _reads_of(tree: Node) -> list[Chain] | None:
    """The distinct reads of a tree, if it has enough calls and reads only parameters and the factory's name."""
    nodes, calls, reads = [tree], 0, dict[Hashable, Chain]()
    for node in nodes:
        if isinstance(node, Chain) and node.call.function.reads:
            read = references_in(node)[0]
            is_fixed = read.function == "pipeline" and read.folded_path[:1] in (["parameters"], ["datafactory"])
            if not is_fixed or not all(isinstance(step.key, Literal) for step in node.steps):
                return None
            reads[(read.path, read.null_safe) if len(read.path) == len(node.steps) else node] = node
        elif isinstance(node, Chain):
            nodes += (node.call, *(step.key for step in node.steps))
        elif isinstance(node, FunctionCall):
            if node.function.reads or (node.function.contextual and not node.function.lazy):
                return None
            nodes += node.arguments
            calls += 1
    return list(reads.values()) if reads and calls >= _FEWEST_CALLS else None


def _identity(value: Value) -> Hashable | None:
    """What tells a value from any other. None for one that is costly to compare or to keep."""
    if type(value) is str:
        return value if len(value) <= _LONGEST_TEXT else None
    if type(value) is Unknown:
        is_simple = value.type == ValueType(value.type.kinds)
        return (value.key, value.origin, value.type.kinds, value.sources, value.depth) if is_simple else None
    return (repr(value),) if value is None or isinstance(value, (int, float)) else None
