"""A parsed expression, the cache of them, and the values of its parts for the debugger."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.language import Part
from leafwise.model.limits import LimitExceededError
from leafwise.model.values import Value
from leafwise.systems.factory.expressions.context import Context, Evaluator, Standalone
from leafwise.systems.factory.expressions.syntax import (
    Chain,
    FunctionCall,
    Literal,
    Node,
    Reference,
    calls_in,
    references_in,
    written_parts,
)

_CONNECTIVE = re.compile(r"(?:and|or)\s*\(", re.IGNORECASE)
_CACHED_EXPRESSIONS = 8192
_LONGEST_CACHED = 20_000
_SHORTEST_REMEMBERED = 150
_OUT_OF_STACK = "this expression and its values nest too deeply; move a part into a variable"


class Expression:
    """A parsed expression. It is compiled only when first evaluated, as a check reads thousands and runs none."""

    __slots__ = ("_evaluator", "_first", "_long_calls", "_references", "text", "tree")

    def __init__(self, text: str) -> None:
        # A pipeline without expressions need not load the parser, nor the compiler below.
        from leafwise.systems.factory.expressions.parser import parse_tree

        self.text = text
        self._evaluator: Evaluator | None = None
        self._first: Evaluator | None = None
        self._references: tuple[Reference, ...] | None = None
        self._long_calls: list[FunctionCall] | None = None
        try:
            self.tree = parse_tree(text)
        except RecursionError:
            raise ExpressionError(_OUT_OF_STACK, text=text, span=(0, len(text))) from None

    def evaluate(self, context: Context) -> Value:
        try:
            return (self._evaluator or self._compiled())(context)
        except ExpressionError as error:
            error.text = error.text or self.text
            error.place(self.tree.span)
            raise
        except RecursionError:
            # The nesting limits keep within Python's stack, unless the caller has used most of it.
            raise ExpressionError(_OUT_OF_STACK, text=self.text, span=self.tree.span) from None

    def _compiled(self) -> Evaluator:
        """Compile at the first use. Most have only one, so a long one starts to remember its values at the second."""
        from leafwise.systems.factory.expressions.compiler import compile_tree

        if self._first is None:
            self._first = compile_tree(self.tree)
            self._evaluator = self._first if len(self.text) < _SHORTEST_REMEMBERED else None
            return self._first
        from leafwise.systems.factory.expressions.remembering import remembering

        self._evaluator = remembering(self.tree, self._first)
        return self._evaluator

    @property
    def references(self) -> tuple[Reference, ...]:
        """Each read of run state, in the order of the text."""
        if self._references is None:
            self._references = tuple(references_in(self.tree))
        return self._references

    @property
    def editor_errors(self) -> tuple[ExpressionError, ...]:
        """What Data Factory's editor refuses although its engine evaluates it, as it does after an ARM deployment."""
        if self._long_calls is None:
            calls = calls_in(self.tree) if self.text.count(",") > 1 and _CONNECTIVE.search(self.text) else ()
            self._long_calls = [c for c in calls if len(c.arguments) > 2 and c.function.name in ("and", "or")]
        return tuple(map(self._too_long, self._long_calls)) if self._long_calls else ()

    def _too_long(self, call: FunctionCall) -> ExpressionError:
        name, count = call.function.name, len(call.arguments)
        message = f"{name}() takes 2 arguments, not {count}; nest the calls, as in {name}(a, {name}(b, c))"
        return ExpressionError(message, text=self.text, span=call.span)

    @property
    def longest_part(self) -> int:
        """The length of the longest expression in the text, less the plain text around any `@{...}`."""
        return max((end - start for start, end in (part.span for part in written_parts(self.tree))), default=0)

    def parts(self, context: Context) -> list[Part]:
        """Evaluate once, and say what became of each call and accessor chain, outermost first."""
        return _trace(self.text, self.tree, context)

    def deciding_references(self, context: Context) -> list[Reference]:
        """The reads that the value rests on. An `or` that holds rests only on its true operands, and so on."""
        return [each for node in _deciding(self.tree, context) for each in references_in(node)]

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


_parse_cached = lru_cache(maxsize=_CACHED_EXPRESSIONS)(Expression)


def parse(text: str) -> Expression:
    """Parse a string. Raises ExpressionError for bad syntax, an unknown function or a wrong number of arguments."""
    return _parse_cached(text) if len(text) <= _LONGEST_CACHED else Expression(text)


def is_expression(text: str) -> bool:
    """Whether a string may stand for anything but itself."""
    return text.startswith("@") or "@{" in text


def evaluate(text: str, context: Context | None = None) -> Value:
    """The value of a string. With no context, the same text always has the same value."""
    return parse(text).evaluate(Standalone(text) if context is None else context)


def _deciding(tree: Node, context: Context) -> Iterator[Node]:
    from leafwise.systems.factory.expressions.compiler import compile_tree

    def gives(operand: Node, value: bool) -> bool:
        with suppress(ExpressionError, LimitExceededError):
            return compile_tree(operand)(context) is value
        return False

    if not isinstance(tree, FunctionCall) or (name := tree.function.name) not in ("and", "or", "not"):
        yield tree
        return
    settling = [each for each in tree.arguments if name != "not" and gives(each, name == "or")]
    for operand in settling or tree.arguments:
        yield from _deciding(operand, context)


def _trace(text: str, tree: Node, context: Context) -> list[Part]:
    """The value of each part, all from one evaluation, so that they agree about guid() and rand()."""
    from leafwise.systems.factory.expressions.compiler import compile_tree

    outcomes: dict[Node, tuple[Value, ExpressionError | None]] = {}

    def watch(node: Node, evaluator: Evaluator) -> Evaluator:
        def watched(context: Context) -> Value:
            try:
                value = evaluator(context)
            except (ExpressionError, LimitExceededError, RecursionError) as cause:
                error = cause if isinstance(cause, ExpressionError) else ExpressionError(str(cause))
                error.text = error.text or text
                outcomes[node] = None, error.place(node.span)
                raise error from None
            outcomes[node] = value, None
            return value

        return watched

    with suppress(ExpressionError):
        compile_tree(tree, watch)(context)
    return [
        Part(depth, text[slice(*node.span)], *outcomes.get(node, (None, None)), node in outcomes)
        for depth, node in _outline(written_parts(tree), 0)
    ]


def _outline(nodes: list[Node], depth: int) -> Iterator[tuple[int, Node]]:
    for node in nodes:
        if isinstance(node, Literal):
            continue
        yield depth, node
        if isinstance(node, Chain):
            # All of pipeline() under each parameter would be noise, and would show what the expression never reads.
            inner: list[Node] = node.call.arguments if node.call.function.reads else [node.call]
            yield from _outline([*inner, *(step.key for step in node.steps)], depth + 1)
        else:
            yield from _outline(node.arguments, depth + 1)
