"""ForEach, Until, While and Filter."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from leafwise.model.activity_type import Role
from leafwise.model.conversion import convert
from leafwise.model.pipeline import Activity
from leafwise.model.scenario import UNSET, Override
from leafwise.model.shapes import KeyType
from leafwise.model.status import TIMED_OUT
from leafwise.model.timespan import DAY, spoken
from leafwise.model.value_types import ARRAY, INTEGER, object_of
from leafwise.model.values import Unknown, Value, may_be, type_name
from leafwise.runtime.record import ActivityRun, Failure, ScopeRun
from leafwise.runtime.repeats import RepeatWatch
from leafwise.runtime.scheduler import Process
from leafwise.runtime.unknowns.counts import (
    MOST_ITEMS,
    amount,
    count_from,
    goes_on,
    items_of_unknown,
    possible_lengths,
    resized,
)
from leafwise.runtime.unknowns.decisions import depends_on
from leafwise.systems.factory.activities.branches import bad_choice, condition, failed_through, run_inside
from leafwise.systems.factory.activities.factory_type import CONDITION, STEPS_INSIDE, FactoryType, body, computed
from leafwise.systems.factory.activities.work import time_limit
from leafwise.systems.factory.rules.running import ActivityError, RunningActivity
from leafwise.systems.factory.written import names_read_by

if TYPE_CHECKING:
    from leafwise.runtime.outlook import Outlook

MOST_QUEUES = 50


def for_each(running: RunningActivity) -> Process[Value]:
    running.evaluate_all("items")
    items, branch = items_to_visit(running), running.run.activity.branches[0]
    wanted = 1 if running.known("isSequential", "Boolean") else running.known("batchCount", "Integer")
    queues = max(1, min(wanted, MOST_QUEUES))
    if running.override.recorded and queues > 1:
        queues = max(len(items), 1)  # Each pass waits for its recorded start.
    failures: list[ActivityRun] = []
    engine, run_scope = running.engine, running.system.rules.run_scope

    def queue(first: int) -> Process[None]:
        # Items are dealt round in advance, so a slow one holds up its own queue while others stand idle.
        for number in range(first, len(items), queues):
            if failures and running.system.raises_errors:
                return
            scope = engine.open_scope(running.run, branch, number, items[number])
            yield from run_scope(engine, scope)
            if scope.failure:
                failures.append(scope.failure)

    turn = (*running.scope.frame.turn, running.run.activity.order)
    yield from [engine.scheduler.spawn(queue(first), turn) for first in range(min(queues, len(items)))]
    if failures:
        raise failed_through(running, failures[0], names_it=True)
    return {}


def items_to_visit(running: RunningActivity) -> list[Value]:
    chosen, items = chosen_passes(running, least=0), array_of(running)
    if isinstance(items, list):
        if len(items) > MOST_ITEMS:
            raise running.invalid(f"'items' has {len(items):,} entries, and the service allows {MOST_ITEMS:,}.")
        return resized(items, chosen, Unknown(f"{running.run.name}.items", str(running.run.began)))
    return items_of_unknown(running.engine, running.run, items, chosen)


def array_of(running: RunningActivity) -> list[Value] | Unknown:
    items = running.value("items")
    if isinstance(items, Unknown) and items.type.may_be(list):
        return items.typed(items.type.only(list))
    if not isinstance(items, list):
        message = "The function 'length' expects its parameter to be an array or a string."
        problem = f"'items' must be an array, but it is of type '{type_name(items)}'"
        raise running.invalid(f"{message} {problem}{array_fix(items)}.")
    return items


def array_fix(items: Value) -> str:
    """The end of a sentence on how to get an array from a value that is none."""
    if isinstance(items, Unknown):
        arrays = [name for name, each in items.type.properties.items() if each.kinds == {list}]
        if arrays:
            return f"; add .{arrays[0]} to the expression"
    return "; parse it with json() or split()" if may_be(items, str) else ""


def chosen_passes(running: RunningActivity, least: int) -> int | None:
    count = count_from(running.engine, running.scope, running.run.activity, running.override.choose, "passes", least)
    if count is not None:
        running.note(f"{amount(count).capitalize()} chosen by the scenario.")
    return count


def until(running: RunningActivity) -> Process[Value]:
    running.evaluate_all("expression")
    engine, run, limit = running.engine, running.run, time_limit(running) or 0
    chosen, deadline = chosen_passes(running, least=1), running.time + limit
    watch = _watch(running)
    number, has_failed, is_done = 0, False, False
    while True:
        scope = yield from run_inside(running, run.activity.branches[0], number)
        number, has_failed, running.volatile = number + 1, has_failed or bool(scope.failure), False
        if scope.failure and running.system.raises_errors:
            raise failed_through(running, scope.failure, names_it=True)
        is_done = _test(running, scope, ends_on=True) if chosen is None else _follow_choice(running, number >= chosen)
        if not is_done and chosen is None and running.time < deadline:
            number += yield from watch.after(scope, deadline, changed=running.volatile)
        if is_done or running.time >= deadline:
            break
    if not is_done:
        engine.decisions.dead_ends.append(run)
        engine.note(run, f"Its condition never became true, so it ended at its timeout of {spoken(limit)}.")
    if scope.failure:
        raise failed_through(running, scope.failure, names_it=True)
    if not is_done:
        _time_out_as_recorded(running)
        running.guess("It ran into its timeout, and an Until that does so was assumed to succeed.")
    elif has_failed:
        running.guess("An earlier pass failed but the last one did not, and the last pass was assumed to decide.")
    return {}


def _time_out_as_recorded(running: RunningActivity) -> None:
    """In a what-if, the real run has shown how this loop ends at its timeout, so that need not be assumed."""
    replay, run = running.engine.replay, running.run
    recorded = replay.recorded(run.path) if replay and replay.is_what_if else None
    if recorded and recorded.status == TIMED_OUT and (error := recorded.error):
        raise ActivityError(Failure(error.code or "", error.message or "", run.name, TIMED_OUT))


def while_loop(running: RunningActivity) -> Process[Value]:
    run, chosen = running.run, chosen_passes(running, least=0)
    watch = _watch(running)
    number, scope = 0, None
    while True:
        running.volatile = False
        if _test(running, scope, ends_on=False) if chosen is None else number >= chosen:
            return {}
        if scope is not None and chosen is None:
            number += yield from watch.after(scope, None, changed=running.volatile)
        scope = yield from run_inside(running, run.activity.branches[0], number)
        number += 1
        if scope.failure:
            raise failed_through(running, scope.failure, names_it=True)


def _test(running: RunningActivity, last_pass: ScopeRun | None, *, ends_on: bool) -> bool:
    """Whether a loop ends here. One whose condition is unknown makes one pass."""
    try:
        answer = condition(running)
    except ActivityError as error:
        # A condition that cannot read a failed poll is only the symptom.
        error.failure = error.failure._replace(cause=last_pass.failure if last_pass else None)
        raise
    if not isinstance(answer, Unknown):
        return answer == ends_on
    engine, settled = running.engine, running.engine.constraints.truth(answer)
    if goes_on(engine, running.run, answer, least=1, may_go_on=settled != ends_on):
        running.volatile = True  # These passes were asked for, so they are not folded.
        return False
    if settled is None:
        engine.constraints.suppose(answer, ends_on, running.run)
    count = len(running.run.children)
    when = "before its first pass" if not count else "after one pass" if count == 1 else "after this pass"
    text = f"{depends_on(answer)}, so the loop was assumed to end {when}{engine.decisions.made[running.run].remark}."
    running.assume(text, Override(choose=count + 2))
    return True


def _follow_choice(running: RunningActivity, is_done: bool) -> bool:
    with suppress(ActivityError):
        running.engine.constraints.suppose(running.value("expression"), is_done, running.run)
    return is_done


def _watch(running: RunningActivity) -> RepeatWatch:
    def may_end_within(outlook: Outlook, passes: int) -> bool:
        from leafwise.systems.factory.rules.outlook import may_end_within  # Few loops get this far.

        return running.volatile or may_end_within(running.record, outlook, passes)

    return RepeatWatch(running.engine, running.run, partial(_is_exposed, running), may_end_within)


def _is_exposed(running: RunningActivity) -> bool:
    """Whether something outside could still write what the loop reads, or read what it writes."""
    loop, own = running.run.activity, {running.run, *running.run.enclosing()}
    inside = [loop, *loop.branches[0].walk()]
    if running.engine.data is not None and any(each.kind.uses_database or each.role is Role.CALL for each in inside):
        return True
    others = (run for scope in running.scope.outward() for run in scope.runs if run and run not in own)
    if not any(run.end is None for run in others):
        return False
    outside = set(running.scope.frame.pipeline.walk()).difference(inside)
    return _writes_for(outside, inside) or _writes_for(inside, outside)


def _writes_for(writers: Iterable[Activity], readers: Iterable[Activity]) -> bool:
    read = {name for each in readers for function, name in names_read_by(each) if function == "variables"}
    return any(each.variable.casefold() in read or "" in read for each in writers if each.variable)


def filter_items(running: RunningActivity) -> dict[str, Value]:
    running.evaluate_all("items", "condition")
    items, keeps = array_of(running), running.override.choose
    if keeps is not UNSET and not isinstance(keeps := convert(keeps, "Boolean"), bool):
        raise bad_choice(running, "write true to keep every item, or false to keep none")
    doubt: Unknown | None = None
    kept: list[Value] | Unknown
    if keeps is not UNSET:
        kept = items if keeps else []
    elif isinstance(items, Unknown):
        doubt, keeps = items, _keeps_in_doubt(running, items)
        kept = items if keeps else []
        if keeps:
            _try_condition(running, items)
    else:
        kept = []
        for item in items:
            running.tested_item = item
            answer = condition(running, "condition")
            if isinstance(answer, Unknown):
                doubt, settled = doubt or answer, running.engine.constraints.truth(answer)
                keeps = _keeps_in_doubt(running, doubt)
                answer = keeps if settled is None else settled
            kept += [item] if answer else []
        running.inputs.pop("condition", None)
    if doubt:
        what = f"keep {'every' if keeps else 'no'} item{running.engine.decisions.made[running.run].remark}"
        running.assume(f"{depends_on(doubt)}, so it was assumed to {what}.", Override(choose=not keeps))
    return {"ItemsCount": _count(items), "FilteredItemsCount": _count(kept), "Value": kept}


def _keeps_in_doubt(running: RunningActivity, doubt: Unknown) -> bool:
    return running.engine.decisions.take(running.run, doubt, (True, False))


def _try_condition(running: RunningActivity, items: Unknown) -> None:
    """Fail if the condition fails for any item that an unknown list can have, unless the list was taken to be empty."""
    running.tested_item = items.member(0)
    try:
        condition(running, "condition")
    except ActivityError:
        if possible_lengths(running.engine, items)[0]:
            running.assume(f"{depends_on(items)}, so it was assumed to have an item to test.", Override(choose=False))
            raise
    running.inputs.pop("condition", None)


def _count(items: list[Value] | Unknown) -> Value:
    return Unknown.derived("length", (items,), INTEGER) if isinstance(items, Unknown) else len(items)


_ITEMS = computed("items", KeyType.LIST, "An array.", required=True)
_PASS = body("activities", "What runs in each pass.", "steps")
FOR_EACH = FactoryType(
    "ForEach",
    Role.LOOP,
    behaviour=for_each,
    doc="Runs its activities once for each item.",
    keys=(
        _ITEMS,
        computed("isSequential", KeyType.FLAG, "One pass at a time. Parallel by default."),
        computed("batchCount", KeyType.COUNT, "The number of parallel queues; 20 by default."),
        _PASS,
    ),
    deciding_key="items",
    visits_items=True,
    defaults={"batchCount": 20},
    varying_defaults=lambda system, is_services_file: {"isSequential": not system.has_parallel_loops},
)
UNTIL = FactoryType(
    "Until",
    Role.LOOP,
    behaviour=until,
    doc="Repeats its activities until a condition is true.",
    keys=(CONDITION, computed("timeout", KeyType.SECONDS, "When to give up; 7 days by default."), _PASS),
    deciding_key="expression",
    repeats=True,
    tests_after_body=True,
    defaults={"timeout": 7 * DAY},
)
FILTER = FactoryType(
    "Filter",
    Role.CONTROL,
    behaviour=filter_items,
    doc="Keeps the items for which a condition holds.",
    keys=(_ITEMS, computed("condition", KeyType.FLAG, "Tested for each `item()`.", required=True)),
    filters=True,
    output=object_of({"ItemsCount": INTEGER, "FilteredItemsCount": INTEGER, "Value": ARRAY}, closed=True),
    echoes_input=True,
)
WHILE = FactoryType(
    "While",
    Role.LOOP,
    behaviour=while_loop,
    doc="Repeats its steps while a condition holds.",
    keys=(CONDITION, STEPS_INSIDE),
    deciding_key="expression",
    repeats=True,
    only_in_steps=True,
)
