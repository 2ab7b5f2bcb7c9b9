"""Expressions evaluated in all worlds at once, by the same functions that a run uses.

Each call and each chain of accessors is worked out once, as cases, and the call around it picks from those. So a
condition on twenty statuses costs twenty small steps, and not a million combinations.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar, cast

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity, Location
from leafwise.model.scenario import UNSET
from leafwise.model.status import SUCCEEDED
from leafwise.model.value_types import TEXT
from leafwise.model.values import Unknown, Value
from leafwise.runtime.record import ActivityRun, Failure, Record
from leafwise.systems.factory.expressions import Context, compile_value, is_expression, parse
from leafwise.systems.factory.expressions.compiler import compile_tree
from leafwise.systems.factory.expressions.context import Evaluator
from leafwise.systems.factory.expressions.syntax import FunctionCall, Node, references_in
from leafwise.systems.factory.rules.run_state import RunState
from leafwise.systems.factory.symbolic.cases import LOOSE, TIMED, UNTRACKED, Case, Cases, Forks
from leafwise.systems.factory.symbolic.diagrams import Cost, Diagrams, Worlds
from leafwise.systems.factory.symbolic.instances import Instance, VariableAccess
from leafwise.systems.factory.symbolic.wiring import Wiring, nesting_of

SOME_ERROR = Failure("\ue000code", "\ue000message", "")
"""Stands for whatever error the service reports. It is known not to be empty, and no more."""

T = TypeVar("T")

_FEW_TEXTS = 4
_INSPECTING = {
    *("contains", "endsWith", "equals", "indexOf", "lastIndexOf", "startsWith"),
    *("int", "json", "split", "substring", "xml"),
}


def is_some_error(value: object) -> bool:
    return isinstance(value, str) and SOME_ERROR.code[0] in value


class Evaluation(RunState):
    """What expressions see from one instance at a time."""

    def __init__(self, record: Record, diagrams: Diagrams, forks: Forks, wiring: Wiring, raced: set[str]) -> None:
        super().__init__(record, record.root.body)
        self._diagrams, self._forks, self._wiring, self._raced = diagrams, forks, wiring, raced
        self._evaluators: dict[tuple[Node, bool], Evaluator] = {}
        self._parts: dict[Node, Evaluator] = {}
        self._known: dict[object, Cases[Value]] = {}
        self._visited: Instance | None = None
        self._has_met_error = False
        self.clock_readers: set[Activity] = set()
        self.errors_only = False
        """Only whether an expression fails matters, so its value is not worked out."""

    def move_to(self, instance: Instance, worlds: Worlds) -> None:
        self._site, self._worlds, self.scope, self._known = instance, worlds, instance.scope.run, {}
        self._visited = instance
        self._results: dict[Location, Cases[ActivityRun | None]] = {}

    def return_to(self, instance: Instance, worlds: Worlds) -> None:
        """Keeps what was evaluated there, unless there has been a move since."""
        if self._visited is not instance:
            self.move_to(instance, worlds)

    def compile(self, written: Value) -> Evaluator:
        return compile_value(written, self._compile_text)

    def cases_of(self, written: Value) -> Cases[Value]:
        """In the worlds that the last move was to."""
        if not isinstance(written, (list, dict)) and not (isinstance(written, str) and is_expression(written)):
            return self._forks.only(written)
        evaluate, self.errors_only = self.compile(written), False
        return self._forks.each(self._worlds, lambda: evaluate(self))

    def pick(self, cases: Cases[T]) -> T | Unknown:
        value = self._forks.pick(cases)
        if is_some_error(value) or (isinstance(value, ActivityRun) and value.error):
            self._has_met_error = True
        return value

    def as_unknown(self, value: Value, source: Node) -> Value:
        """An error's text as an unknown, which is the same one wherever the same things are read."""
        if not is_some_error(value):
            return value
        read = [(each.function, each.name, each.path) for each in references_in(source)]
        return Unknown("an error", str(read).casefold())

    def variable(self, name: str) -> Value:
        frame = self._site.frame
        declared = frame.run.variables.spelling(name)
        if declared is None:
            return super().variable(name)
        if declared in self._raced:
            self._forks.doubt(LOOSE)
            return UNTRACKED
        frame.reads.setdefault(declared, []).append(VariableAccess(self._site.nesting, self._worlds))
        return self.pick(frame.variables[declared])

    def run_of(self, location: Location) -> ActivityRun | None:
        if location not in self._results:
            self._results[location] = self._results_of(location)
        run = self.pick(self._results[location])
        return self._untracked_run(location) if isinstance(run, Unknown) else run

    def item(self) -> Value:
        cases = self._site.scope.item
        return super().item() if cases is None or self.tested_item is not UNSET else self.pick(cases)

    def now(self) -> datetime:
        self._forks.doubt(TIMED)
        self.clock_readers.add(self._site.activity)
        return self.record.epoch

    def random(self) -> int:
        self._forks.doubt(TIMED)
        self.draws += 1
        return self.record.draw(self.draws)

    def timestamp(self, seconds: float | None) -> str | None:
        self._forks.doubt(TIMED)
        return super().timestamp(seconds)

    def _results_of(self, location: Location) -> Cases[ActivityRun | None]:
        if not self._wiring.overlap(self._site.nesting, nesting_of(location)):
            return self._site.frame.results.get(location.activity) or self._forks.only(None)
        # Nothing makes the reader wait, so the clock decides.
        running, ended = ActivityRun(location.activity, self.scope, 0, 0), self._untracked_run(location)
        has_ended = self._diagrams.either(Cost.GUESS, True)
        return [Case(has_ended, ended, LOOSE), Case(~has_ended, running)]

    def _untracked_run(self, location: Location) -> ActivityRun:
        run = ActivityRun(location.activity, self.scope, 0, 0)
        run.status, run.output, run.ended = SUCCEEDED, UNTRACKED, 1
        return run

    def _compile_text(self, text: str) -> Evaluator:
        def evaluate(context: Context) -> Value:
            # A Filter hands each item to the step that it runs in.
            if (item := cast(RunState, context).tested_item) is not self.tested_item:
                self.tested_item, self._known = item, {}
            if not self.errors_only:
                return self._forks.pick(self._cases(text, parse(text).tree))
            if (risks := self._site.frame.slice.risks[self._site.activity].get(text)) is None:
                return UNTRACKED
            for part in [parse(text).tree] if risks.has_bad_syntax else risks.parts:
                cases = self._cases(text, part)
                if errors := [case for case in cases if case.error]:
                    self._forks.pick([Case[Value](self._worlds & ~self._forks.union(errors), None), *errors])
            return UNTRACKED

        return evaluate

    def _cases(self, text: str, node: Node) -> Cases[Value]:
        def run(in_parts: bool) -> Value:
            try:
                return self._evaluator(text, node, in_parts)(self)
            except ExpressionError as error:
                error.text = text
                raise

        if (text, node) not in self._known:
            # Most expressions have few cases and no error's text in them, and are quickest evaluated as a run does.
            self._has_met_error = False
            cases = self._forks.each_of_few(self._worlds, lambda: run(False))
            if cases is None or self._has_met_error:
                cases = self._forks.each(self._worlds, lambda: run(True))
            self._known[text, node] = cases
        return self._known[text, node]

    def _evaluator(self, text: str, node: Node, in_parts: bool) -> Evaluator:
        if not in_parts and node is parse(text).tree:
            return parse(text).evaluate
        if (node, in_parts) not in self._evaluators:
            evaluator = compile_tree(_in_halves(node), self._part) if in_parts else compile_tree(node)
            self._evaluators[node, in_parts] = evaluator
        return self._evaluators[node, in_parts]

    def _part(self, node: Node, evaluator: Evaluator) -> Evaluator:
        if isinstance(node, FunctionCall) and node.function.name in _INSPECTING:
            evaluator = self._inspecting(node, evaluator)

        def compute() -> Value:
            # One text with an error in it is as good as another, and telling them apart would multiply the cases.
            return SOME_ERROR.message if is_some_error(value := evaluator(self)) else value

        self._parts[node] = lambda context: self._forks.pick(self._once(node, compute))
        return self._parts[node]

    def _inspecting(self, node: FunctionCall, evaluator: Evaluator) -> Evaluator:
        """What an error says is the service's to know, so a question about it is open."""
        arguments = [self._parts.get(argument) or compile_tree(argument) for argument in node.arguments]

        def evaluate(context: Context) -> Value:
            values = [argument(self) for argument in arguments]
            if any(map(is_some_error, values)) and not any(value is None or value == "" for value in values):
                pairs = zip(values, node.arguments, strict=True)
                return Unknown.derived(node.function.name, [self.as_unknown(value, part) for value, part in pairs])
            return evaluator(self)

        return evaluate

    def _once(self, key: object, compute: Callable[[], Value]) -> Cases[Value]:
        if key not in self._known:
            self._known[key] = self._with_fewer_texts(self._forks.each(self._worlds, compute))
        return self._known[key]

    def _with_fewer_texts(self, cases: Cases[Value]) -> Cases[Value]:
        """Let one unknown stand for many joined texts with unknown parts, which each further part would multiply."""
        if len(cases) <= _FEW_TEXTS:
            return cases
        kept, texts = list[Case[Value]](), dict[int, Cases[Value]]()
        for case in cases:
            is_joined = isinstance(case.value, Unknown) and case.value.function == "concat"
            (texts.setdefault(case.doubt, []) if is_joined else kept).append(case)
        for doubt, alike in texts.items():
            text = Unknown.derived("one of", [case.value for case in alike], TEXT)
            kept += [Case(self._forks.union(alike), text, doubt)] if alike[1:] else alike
        return kept


def _in_halves(node: Node) -> Node:
    """A long concat as a tree of short ones, whose equal results merge on the way up."""
    if not isinstance(node, FunctionCall):
        return node
    parts = [_in_halves(argument) for argument in node.arguments]
    while node.function.name == "concat" and len(parts) > 3:
        parts = [FunctionCall(node.function, parts[at : at + 2], node.span) for at in range(0, len(parts), 2)]
    return FunctionCall(node.function, parts, node.span)
