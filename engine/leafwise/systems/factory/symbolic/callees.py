"""Calls, in all worlds together. A call ends in one of the ways that its callee's summary lists."""

from __future__ import annotations

from leafwise.analysis.explore.search.calls import Called
from leafwise.analysis.explore.search.parameters import subject_of
from leafwise.analysis.explore.search.summary import Way, renamed
from leafwise.model.pipeline import Pipeline, called_by
from leafwise.model.values import Unknown, Value, as_list, as_object, entry, spelling
from leafwise.runtime.unknowns.atoms import Answers
from leafwise.systems.factory.activities import calls
from leafwise.systems.factory.activities.work import time_limit
from leafwise.systems.factory.expressions import expression_texts, unwrap
from leafwise.systems.factory.rules.attempts import new_frame
from leafwise.systems.factory.rules.running import RunningActivity
from leafwise.systems.factory.symbolic.cases import LOOSE, UNTRACKED, Case, Cases
from leafwise.systems.factory.symbolic.diagrams import Cost, Worlds
from leafwise.systems.factory.symbolic.evaluation import is_some_error
from leafwise.systems.factory.symbolic.instances import CallCase, Instance
from leafwise.systems.factory.symbolic.model import SymbolicModel


def call(model: SymbolicModel, instance: Instance, live: Worlds) -> Cases[Value]:
    def read(running: RunningActivity) -> tuple[Pipeline | None, bool]:
        running.evaluate_all()
        if not expression_texts(instance.activity.policy.timeout):
            time_limit(running)  # The model has no clock, but a timeout that cannot be read fails the call.
        return calls.callee(running), calls.waits_for_callee(running)

    activity, outputs = instance.activity, list[Case[Value]]()
    is_computed = activity.calls is None or isinstance(activity.properties.get("waitOnCompletion"), str | dict)
    if is_computed or not model.is_sound(instance):
        cases = model.attempt(instance, live, read, exactly=is_computed)
    else:
        named = called_by(activity, model.replays.pipeline, model.replays.find)
        cases = [Case(live, (named, activity.setting("waitOnCompletion") is not False))]
    for case in cases:
        child, waits = case.value if isinstance(case.value, tuple) else (None, False)
        if child and waits and model.has_succeeded(instance) and model.replays.calls.is_uneventful(activity, child):
            outputs += [Case(case.worlds, _output(instance, child, {}))] if instance.is_read else []
            continue
        for given in _arguments(model, instance, child, live, case.worlds) if child else [Case(case.worlds, None)]:
            called = child and model.replays.calls.summarise(
                activity, instance.scope.segments, child, _bound(child, given.value), waits
            )
            if child and called:
                outputs += _end(model, instance, child, called, given.worlds)
            elif instance.is_read:
                shape = activity.kind.output_type(activity, None, model.frame.run.pipeline)
                outputs.append(
                    Case(given.worlds, Unknown(f"{activity.name}.output", f"{instance.pattern} output", shape))
                )
    return outputs


def meeting(model: SymbolicModel, called: Called, guard: Answers) -> Worlds:
    """The worlds in which a call's arguments meet a guard of its callee."""
    worlds = model.diagrams.true
    for atom, answer in guard:
        name, steps = subject_of(atom, called.summary.parameters) or ("", [])
        term = called.arguments.get(name, UNTRACKED)
        for step in steps:
            term = _member(term, step)
        if term is not UNTRACKED:
            holds = model.answers.holds(term, atom, answer)
            worlds &= holds if answer else ~holds
    return worlds


def _member(value: Value, step: str | int) -> Value:
    if isinstance(value, Unknown):
        return value if value is UNTRACKED else value.member(step)
    if isinstance(step, int):
        return as_list(value)[step] if step < len(as_list(value)) else None
    return entry(value, step)


def _arguments(model: SymbolicModel, call: Instance, child: Pipeline, live: Worlds, worlds: Worlds) -> Cases[Value]:
    """The cases of the arguments that matter to the callee, as one object."""
    evaluation, forks, matters = model.evaluation, model.forks, model.replays.calls.matters(call.activity, child)
    written = unwrap(call.activity.properties.get("parameters")) or {}
    if isinstance(written, dict) and not (written := {k: value for k, value in written.items() if matters(k)}):
        return [Case(worlds, {})]
    evaluation.return_to(call, live)

    def sure(part: Value) -> Cases[Value]:
        cases = (case for case in forks.within(evaluation.cases_of(part), worlds) if not case.error)
        return [Case(c.worlds, UNTRACKED if c.is_guess or is_some_error(c.value) else c.value) for c in cases]

    if not isinstance(written, dict):
        return sure(written)
    parts = {name: cases for name, part in written.items() if (cases := sure(part))}
    return forks.each(worlds, lambda: {name: forks.pick(cases) for name, cases in parts.items()})


def _bound(child: Pipeline, given: Value) -> dict[str, Value]:
    """The callee's parameters, as a run would have them."""
    if isinstance(given, Unknown):
        return {name: _member(given, name) for name in child.parameters}
    bound = new_frame(child, as_object(given), None).parameters
    return bound | {spelling(bound, name): UNTRACKED for name, value in as_object(given).items() if value is UNTRACKED}


def _end(model: SymbolicModel, instance: Instance, child: Pipeline, called: Called, worlds: Worlds) -> Cases[Value]:
    """Add a call's failures, and return its outputs."""
    if not called.waits:
        instance.calls.append(CallCase(called, worlds, []))
        return [Case(worlds, _output(instance, child, None))]
    endings, rest = _endings(model, called, worlds)
    instance.calls.append(CallCase(called, worlds, endings))
    kept = {key: called.arguments[name] for key, name in called.summary.parameters.items() if name in called.arguments}
    outputs = [Case[Value](rest, _output(instance, child, UNTRACKED), LOOSE)] if rest.satisfiable() else []
    for way, taken in endings:
        if not way.result.succeeds:
            instance.failed |= taken
        if instance.is_read:
            returned = renamed(way.result.returned, f"{instance.pattern}.output.pipelineReturnValue", kept)
            outputs.append(Case(taken, _output(instance, child, calls.return_value(returned)), way.result.doubt))
    return outputs


def _endings(model: SymbolicModel, called: Called, worlds: Worlds) -> tuple[list[tuple[Way, Worlds]], Worlds]:
    """The worlds in which a call takes each way, and those in which the summary does not tell."""
    diagrams, summary = model.diagrams, called.summary
    ways = [(way, worlds & meeting(model, called, way.guard)) for way in sorted(summary.results, key=_order)]
    usual, rest = [], worlds
    for way, fitting in ways:
        usual.append(diagrams.false if way.failures else rest & fitting)
        rest &= ~usual[-1]
    endings, undecided = [], worlds
    for (way, fitting), own in zip(ways, usual, strict=True):
        if (other := undecided & fitting & ~own).satisfiable():
            other &= diagrams.variable(Cost.FAILURE if way.failures else Cost.CHOICE, way.failures)[1]
            endings.append((way, other))
            undecided &= ~other
    untold = undecided & (rest | diagrams.either(Cost.GUESS, False) if summary.is_open else rest)
    endings += [(way, own & undecided & ~untold) for (way, _), own in zip(ways, usual, strict=True)]
    return [each for each in endings if each[1].satisfiable()], untold


def _order(way: Way) -> tuple[int, int, bool]:
    return way.failures, len(way.entries), not way.result.succeeds


def _output(instance: Instance, child: Pipeline, returned: Value) -> Value:
    return calls.call_output(instance.activity, child.name, f"run of {instance.pattern}", returned)
