"""The tree that the parser builds, and what can be told from it without running it."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from leafwise.model.expression_errors import Span
from leafwise.systems.factory.expressions.functions.registry import Function

SYSTEM_VARIABLES = (
    *("runid", "groupid", "pipeline", "pipelinename", "datafactory", "triggerid", "triggername", "triggertype"),
    *("triggertime", "triggeredbypipelinename", "triggeredbypipelinerunid"),
)
"""The folded names of the members that `pipeline()` has in every run."""


class Literal:
    __slots__ = ("span", "value")

    def __init__(self, value: str | float | None, span: Span) -> None:
        self.value = value
        self.span = span


class FunctionCall:
    __slots__ = ("arguments", "function", "span")

    def __init__(self, function: Function, arguments: list[Node], span: Span) -> None:
        self.function = function
        self.arguments = arguments
        self.span = span


class Interpolation(FunctionCall):
    """Text with `@{...}` in it, as a call to concat."""

    __slots__ = ()


class Accessor:
    """`.name` or `[key]`. Its span runs from the start of the chain, which reads better in a message."""

    __slots__ = ("key", "null_safe", "span")

    def __init__(self, key: Node, null_safe: bool, span: Span) -> None:
        self.key = key
        self.null_safe = null_safe
        self.span = span


class Chain:
    """A call and the accessors that follow it."""

    __slots__ = ("call", "span", "steps")

    def __init__(self, call: FunctionCall, steps: list[Accessor]) -> None:
        self.call = call
        self.steps = steps
        self.span = steps[-1].span


Node: TypeAlias = Literal | FunctionCall | Chain


def calls_in(tree: Node) -> list[FunctionCall]:
    """Every call in a tree, outermost first."""
    nodes = [tree]
    for node in nodes:
        if isinstance(node, Chain):
            nodes += (node.call, *(step.key for step in node.steps))
        elif isinstance(node, FunctionCall):
            nodes += node.arguments
    return [node for node in nodes if isinstance(node, FunctionCall)]


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def written_parts(tree: Node) -> list[Node]:
    """The expressions that someone wrote: the whole tree, or each `@{...}` of an interpolation."""
    parts = tree.arguments if isinstance(tree, Interpolation) else [tree]
    return [part for part in parts if not isinstance(part, Literal)]


class Reference(NamedTuple):
    """`activity('Copy').output?.rows` has the function "activity", the name "Copy" and the path ("output", "rows").

    The path, and the span with it, stops before the first computed accessor. A reference is `guarded` if an if, and,
    or or coalesce may never reach it.
    """

    function: str
    name: str | None
    path: tuple[str | int, ...]
    null_safe: tuple[bool, ...]
    guarded: bool
    span: Span

    @property
    def folded_path(self) -> list[str]:
        return [str(step).casefold() for step in self.path]


def references_in(node: Node) -> list[Reference]:
    """Each read of run state, in the order of the text."""
    found: list[Reference] = []
    if not isinstance(node, Literal):
        _gather(node, False, found)
    return found


def _gather(node: FunctionCall | Chain, guarded: bool, found: list[Reference]) -> None:
    call, steps = (node.call, node.steps) if isinstance(node, Chain) else (node, [])
    if call.function.reads:
        found.append(_reference(call, steps, guarded))
    is_guarded = guarded
    for argument in call.arguments:
        if not isinstance(argument, Literal):
            _gather(argument, is_guarded, found)
        is_guarded = guarded or call.function.lazy
    for step in steps:
        if not isinstance(step.key, Literal):
            _gather(step.key, guarded, found)


def _reference(call: FunctionCall, steps: list[Accessor], guarded: bool) -> Reference:
    first = call.arguments[0] if call.arguments else None
    name = first.value if isinstance(first, Literal) and isinstance(first.value, str) else None
    path, null_safe, span = [], [], call.span
    for step in steps:
        key = step.key.value if isinstance(step.key, Literal) else None
        if type(key) is not str and type(key) is not int:
            break
        path.append(key)
        null_safe.append(step.null_safe)
        span = step.span
    return Reference(call.function.reads, name, tuple(path), tuple(null_safe), guarded, span)
