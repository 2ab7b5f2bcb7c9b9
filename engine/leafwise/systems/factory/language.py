"""Data Factory's expression language, as the debugger uses it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.language import Completion, Language, Origin, Part, ReadKind, completed
from leafwise.model.pipeline import FindPipeline, Pipeline
from leafwise.model.reads import Reads
from leafwise.model.value_types import ValueType
from leafwise.model.values import Value
from leafwise.runtime.record import Record, ScopeRun
from leafwise.runtime.secrets.masking import reads_secret
from leafwise.systems.factory.expressions import Reference, all_functions, is_expression, parse, references_of, unwrap
from leafwise.systems.factory.rules.run_state import RunState

_NAMED = re.compile(r"(activity|variables)\(\s*'([^']*)$", re.IGNORECASE)
_MEMBER = re.compile(r"(\w+\((?:'[^']*')?\)(?:\??\.\w+|\[[^\]]*\])*)\??\.(\w*)$")
_WORD = re.compile(r"(?<![\w.'])\w+$")
_RUN_STATE = re.compile(r"pipeline\(\)(\.parameters)?|activity\('[^']*'\)", re.IGNORECASE)
_OPENINGS = {"activity": "('", "variables": "('", "pipeline": "()", "item": "()"}
_SOURCES = {"variables": ReadKind.VARIABLE, "activity": ReadKind.ACTIVITY, "item": ReadKind.ITEM}
_LAZY_MEMBERS = {
    "pipeline()": (
        *("globalParameters", "DataFactory", "Pipeline", "RunId", "GroupId"),
        *("TriggerTime", "TriggerType", "TriggerName", "TriggerId", "TriggeredByPipelineName"),
    ),
}


class FactoryLanguage(Language):
    has_parts = True
    expression_fix = 'write an expression with @ in front, as in "@equals(1, 1)"'

    def is_expression(self, written: str) -> bool:
        return is_expression(written)

    def evaluate(self, record: Record, scope: ScopeRun, cursor: int, typed: str) -> Value:
        return parse(_as_expression(typed)).evaluate(RunState(record, scope, cursor))

    def reads_secret(self, scope: ScopeRun, cursor: int, typed: str) -> bool:
        return reads_secret(_as_expression(typed), scope, cursor)

    def discreet_message(self, error: ExpressionError) -> str:
        return error.discreet

    def syntax_error(self, typed: str) -> ExpressionError | None:
        try:
            parse(_as_expression(typed))
        except ExpressionError as error:
            return error
        return None

    def completions(self, scope: ScopeRun, typed: str, keys_of: Callable[[str], list[str]]) -> list[Completion]:
        if found := _NAMED.search(typed):
            is_activity, frame = found[1].casefold() == "activity", scope.frame
            names = [each.name for each in frame.pipeline.walk()] if is_activity else frame.variables.names()
            return completed(typed, found[2], names, "')")
        if found := _MEMBER.search(typed):
            keys = [
                *(keys_of(found[1]) or _keys_ahead(scope.frame.pipeline, found[1])),
                *_LAZY_MEMBERS.get(found[1].casefold(), ()),
            ]
            return completed(typed, found[2], dict.fromkeys(keys))
        if found := _WORD.search(typed):
            functions = {function.name: function for function in all_functions().values()}
            names = sorted(functions, key=lambda name: (name not in _OPENINGS, name.casefold()))
            ways = completed(typed, found[0], names)
            return [Completion(text + _OPENINGS.get(name, "("), functions[name].signature) for text, name in ways]
        return []

    def is_run_state(self, typed: str) -> bool:
        return _RUN_STATE.fullmatch(typed) is not None

    def unwrap(self, written: Value) -> Value:
        return unwrap(written)

    def parts(self, record: Record, scope: ScopeRun, cursor: int, written: str) -> list[Part]:
        return parse(written).parts(RunState(record, scope, cursor))

    def dataset_name(self, written: Value) -> str | None:
        if isinstance(written, dict) and written.get("type") == "DatasetReference":
            return str(written.get("referenceName"))
        return None

    def dataset_location(
        self, record: Record, scope: ScopeRun, cursor: int, written: Value, evaluated: Value = None
    ) -> str | None:
        from leafwise.systems.factory.rules.datasets import describe_dataset

        return describe_dataset(RunState(record, scope, cursor), written, evaluated)

    def reads(self, pipeline: Pipeline, find: FindPipeline) -> Reads:
        from leafwise.systems.factory.reads import FactoryReads

        return FactoryReads(pipeline, find)

    def origins(self, written: Value) -> Iterator[Origin]:
        return _origins(references_of(written))

    def deciding_origins(self, record: Record, scope: ScopeRun, cursor: int, written: Value) -> Iterator[Origin]:
        if isinstance(text := unwrap(written), str) and is_expression(text):
            with suppress(ExpressionError):
                return _origins(parse(text).deciding_references(RunState(record, scope, cursor)))
        return self.origins(written)


def _origins(references: Iterable[Reference]) -> Iterator[Origin]:
    for each in references:
        if each.function in _SOURCES:
            yield Origin(_SOURCES[each.function], each.name or "")
        elif each.function == "pipeline" and each.folded_path[:1] == ["parameters"]:
            yield Origin(ReadKind.PARAMETER, "".join(map(str, each.path[1:2])))


def _as_expression(typed: str) -> str:
    """Add the @, which may be left out, as nobody types plain text into a console."""
    typed = typed.strip()
    return typed if is_expression(typed) else f"@{typed}"


def _keys_ahead(pipeline: Pipeline, typed: str) -> list[str]:
    """The properties that a part of an output will have, for an activity that has not given one yet."""
    read = next(references_of(f"@{typed}"), None)
    location = pipeline.locate(read.name or "") if read and read.function == "activity" else None
    if read is None or location is None or read.folded_path[:1] != ["output"]:
        return []
    shape = location.activity.kind.output_type(location.activity, None, pipeline)
    return list(reduce(ValueType.member, read.path[1:], shape).properties)
