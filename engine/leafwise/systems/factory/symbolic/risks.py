"""The parts of an expression that could fail. The rest need not be evaluated where only errors matter."""

from collections.abc import Iterator
from functools import lru_cache
from types import NoneType
from typing import NamedTuple

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.value_types import ANY, BOOLEAN, NULL, OBJECT, TEXT, ValueType, type_of
from leafwise.systems.factory.dataset_references import dataset_texts
from leafwise.systems.factory.expressions import parse
from leafwise.systems.factory.expressions.syntax import (
    SYSTEM_VARIABLES,
    Chain,
    FunctionCall,
    Literal,
    Node,
    references_in,
)
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.symbolic.wiring import Wiring
from leafwise.systems.factory.written import KEPT, Names, names_in, names_read_in, texts_of

Kinds = frozenset[type]

_TAKING_ANYTHING = ("concat", "string", "coalesce")
_TOTAL = {
    *(*_TAKING_ANYTHING, "if", "and", "or", "not", "equals", "empty", "length"),
    *("trim", "toLower", "toUpper", "startsWith", "endsWith", "indexOf", "lastIndexOf", "split"),
}
"""The functions that work for all arguments of the right kinds."""
_IN_A_RESULT = {
    ("status",): TEXT.kinds,
    ("error",): OBJECT.kinds | NULL.kinds,
    ("error", "message"): TEXT.kinds | NULL.kinds,
    ("error", "errorcode"): TEXT.kinds | NULL.kinds,
}


class _Absences(NamedTuple):
    """What an expression names that may not be there for it to read."""

    unreadable: Names
    """What is not declared, and the activities that may still be running."""
    not_run: Names


class Risks(NamedTuple):
    """The parts of an expression that could fail, and what they read."""

    parts: list[Node]
    names: Names
    has_bad_syntax: bool = False


class PipelineRisks(dict[Activity, dict[str, Risks]]):
    """For each activity, those of its own and its datasets' expressions that could fail, by their text."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._wiring = pipeline, Wiring()
        self._declared = {("variables", name.casefold()) for name in pipeline.variables}
        self._declared.update(("parameters", name.casefold()) for name in pipeline.parameters)

    def __missing__(self, reader: Activity) -> dict[str, Risks]:
        texts = (*texts_of(reader), *dataset_texts(reader, factory_of(self._pipeline).parts))
        unreadable = not_run = frozenset().union(*map(names_read_in, texts)) - self._declared
        locations, at = self._pipeline.locations, self._pipeline.locate(reader.name)
        for read in unreadable:
            source = locations.get(read[1]) if read[0] == "activity" else None
            if at and source and self._wiring.is_apart(at, source):
                unreadable -= {read}
                not_run -= {read} if self._wiring.has_run(source, at) else set()
        found = self[reader] = {}
        for text in texts:
            names = names_read_in(text) if not_run else not_run
            if (risks := _risks_in(text, _Absences(unreadable & names, not_run & names))).parts or risks.has_bad_syntax:
                found[text] = risks
        return found


risks_of = lru_cache(maxsize=1024)(PipelineRisks)


@lru_cache(maxsize=KEPT)
def _risks_in(text: str, absences: _Absences) -> Risks:
    try:
        parts = list(_risky_parts(parse(text).tree, absences))
    except ExpressionError:
        return Risks([], frozenset(), has_bad_syntax=True)
    return Risks(parts, names_in(each for part in parts for each in references_in(part)))


def _risky_parts(node: Node, absences: _Absences) -> Iterator[Node]:
    if isinstance(node, FunctionCall) and node.function.name in _TAKING_ANYTHING:
        # A coalesce may never get to its later arguments, so it is kept whole if any could fail.
        parts = [part for argument in node.arguments for part in _risky_parts(argument, absences)]
        yield from [node] if parts and node.function.lazy else parts
    elif not _kinds(node, absences):
        yield node


def _kinds(node: Node, absences: _Absences) -> Kinds | None:
    """The kinds of value that a part can have. None if it could fail."""
    if isinstance(node, Literal):
        return type_of(node.value).kinds
    if isinstance(node, Chain) or node.function.reads:
        return _kinds_read(node, absences)
    function, arguments = node.function, list[Kinds]()
    if function.name not in _TOTAL:
        return TEXT.kinds if function.name == "utcNow" and not node.arguments else None
    for position, argument in enumerate(node.arguments):
        if not (kinds := _kinds(argument, absences)) or not kinds <= function.kind(position).exact:
            return None
        arguments.append(kinds)
    if function.name == "if":
        return arguments[1] | arguments[2]
    if function.name == "coalesce":
        return frozenset().union(*arguments) - {NoneType} | NULL.kinds.intersection(*arguments)
    return function.gives.kinds if isinstance(function.gives, ValueType) and not function.lazy else BOOLEAN.kinds


def _kinds_read(node: Chain | FunctionCall, absences: _Absences) -> Kinds | None:
    call, steps = (node.call, len(node.steps)) if isinstance(node, Chain) else (node, 0)
    if not call.function.reads or not all(isinstance(each, Literal) for each in call.arguments):
        return None
    read = references_in(node)[0]
    path, name = tuple(read.folded_path), (read.function, (read.name or "").casefold())
    if len(path) != steps:
        return None
    if read.function == "activity":
        may_be_absent = name in absences.not_run
        is_guarded = all(read.null_safe[0 if may_be_absent else 1 :]) and name not in absences.unreadable
        kinds = _IN_A_RESULT.get(path) if is_guarded else None
        return kinds | NULL.kinds if kinds and may_be_absent else kinds
    if read.function == "variables":
        is_there = not path and name not in absences.unreadable
    elif read.function == "pipeline" and path[:1] == ("parameters",):
        is_there = steps == 2 and ("parameters", path[1]) not in absences.unreadable
    else:  # Whether a dataset's parameter is there does not depend on any value.
        is_there = steps == 1 and (
            read.function == "dataset" or (read.function == "pipeline" and path[0] in SYSTEM_VARIABLES)
        )
    return ANY.kinds if is_there else None
