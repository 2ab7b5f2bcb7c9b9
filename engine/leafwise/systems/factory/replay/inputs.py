"""Comparing what an activity would be given with the input in a row, value by value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from leafwise.model.conversion import is_secure_literal
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.limits import LimitExceededError
from leafwise.model.pipeline import Activity
from leafwise.model.values import Unknown, Value, holds_unknown
from leafwise.systems.factory.expressions import Context, compile_value, is_expression, unwrap
from leafwise.systems.factory.written import names_read_in

Leaves = dict[str, str]
"""The known scalars of a value as text, by their folded paths."""

_INEXACT = re.compile(
    r"\b(utcnow|guid|rand|getFutureTime|getPastTime)\s*\(|\.(TriggerTime|GroupId|ActivityRunId|Duration|Execution\w+Time)"
    r"|\.error\b|\bstring\(\s*activity\([^)]*\)\s*\)",
    re.IGNORECASE,
)
_NOT_INPUTS = ("condition", "userProperties", "pipeline", "pipelineId", "workspaceId")


def is_inexact(written: Value) -> bool:
    """Whether a property reads the clock, chance or the service's wording, so that no replay computes the same."""
    return bool(_INEXACT.search(str(written)))


def leaves_of(value: Value, path: str = "", found: Leaves | None = None) -> Leaves:
    found = {} if found is None else found
    if isinstance(value, str):
        found[path] = value.lower() if value in ("True", "False") else value.replace("\r\n", "\n").strip()
    elif isinstance(value, dict):
        if value.get("type") not in ("Expression", "SecureString"):
            for key, item in value.items():
                if key != "type":  # The service renames some types.
                    leaves_of(item, f"{path}.{key.casefold()}", found)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            leaves_of(item, f"{path}[{index}]", found)
    elif value is not None and not isinstance(value, Unknown):
        found[path] = str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()
    return found


def evaluated(evaluate: Callable[[Context], Value], context: Context) -> Value:
    """A value, or an unknown if it cannot be evaluated."""
    try:
        return evaluate(context)
    except (ExpressionError, LimitExceededError):
        return FAULT


FAULT = Unknown("a failing expression")


class _ComputedPart(NamedTuple):
    path: str
    evaluate: Callable[[Context], Value]
    reads_variables: bool
    written: Value


class InputPlan:
    """An activity's input, split into what is written out and what is computed."""

    def __init__(self, activity: Activity) -> None:
        self.written: Leaves = {}
        self._spellings: dict[str, str] = {}
        self._inexact: list[Callable[[Context], Value]] = []
        self._computed: list[_ComputedPart] = []
        for key, value in activity.properties.items():
            if key not in _NOT_INPUTS and (key != activity.kind.deciding_key):
                self._computed += self._split(value, f".{key}")
        self.reads_variables = any(each.reads_variables for each in self._computed)

    def _split(self, written: Value, path: str) -> Iterator[_ComputedPart]:
        value, folded = unwrap(written), path.casefold()
        self._spellings[folded] = path
        if isinstance(value, str) and (is_expression(value) or "@@" in value):
            if is_inexact(value):
                self._inexact.append(compile_value(written))
            else:
                reads_variables = any(function == "variables" for function, _ in names_read_in(value))
                yield _ComputedPart(folded, compile_value(written), reads_variables, written)
        elif isinstance(value, dict):
            for key, item in value.items() if not is_secure_literal(value) else ():
                yield from self._split(item, f"{path}.{key}") if key != "type" else ()
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._split(item, f"{path}[{index}]")
        else:
            leaves_of(value, folded, self.written)

    def computed(self, context: Context, *, with_variables: bool = True) -> Leaves:
        found: Leaves = {}
        for path, evaluate, reads_variables, _ in self._computed:
            if with_variables or not reads_variables:
                leaves_of(evaluated(evaluate, context), path, found)
        return found

    def spelled(self, path: str) -> str:
        """A leaf's path in the letter case of the definition, as far as that writes it out."""
        start = self._part_with(path)
        return self._spellings[start] + path.removeprefix(start)

    def written_at(self, path: str) -> Value:
        """The expression that computes a leaf, if one does."""
        start = self._part_with(path)
        return next((each.written for each in self._computed if each.path == start), None)

    def _part_with(self, path: str) -> str:
        """The path of the innermost written part that holds a leaf."""
        return max(filter(path.startswith, self._spellings), key=len)

    def fits(self, computed: Leaves, recorded: Leaves) -> bool:
        """Whether a row's input has all that is computed and all that is written out."""
        return computed.items() <= recorded.items() >= self.written.items()

    def is_open(self, context: Context) -> bool:
        """Whether the real run may have been given something that the replay cannot compute."""
        return bool(self._inexact) or self.is_unknown(context)

    def is_unknown(self, context: Context) -> bool:
        """Whether it reads an unknown, and fails nowhere else."""
        values = [evaluated(each, context) for each in (*self._inexact, *(each.evaluate for each in self._computed))]
        return not any(value is FAULT for value in values) and holds_unknown(values)
