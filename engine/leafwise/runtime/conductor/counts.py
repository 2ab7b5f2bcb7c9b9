"""How many passes or branches there are, where the list is unknown or the scenario chooses."""

from __future__ import annotations

from leafwise.model.conversion import convert
from leafwise.model.scenario import UNSET, Override
from leafwise.model.values import Unknown
from leafwise.runtime.activities.loops import MOST_ITEMS
from leafwise.runtime.activities.scopes import refuse_choice
from leafwise.runtime.conductor.task import TaskStep
from leafwise.runtime.leaning import depends_on


def chosen_count(step: TaskStep, noun: str, least: int) -> int | None:
    if step.override.choose is UNSET:
        return None
    count = convert(step.override.choose, "Integer")
    if type(count) is not int or not least <= count <= MOST_ITEMS:
        fix = f"write a number of {noun}, from {least} to {MOST_ITEMS:,}"
        raise refuse_choice(step.engine, step.scope, step.task, step.override.choose, fix)
    return count


def known_count(step: TaskStep, items: Unknown, chosen: int | None) -> int:
    """The length of an unknown list: as chosen, or as it was taken to be before, or else one."""
    facts, length = step.engine.facts, Unknown.derived("length", (items,))
    earlier = convert(facts.value_of(length), "Integer")
    count = chosen if chosen is not None else earlier if type(earlier) is int and 0 <= earlier <= MOST_ITEMS else 1
    facts.settle(length, count)
    return count


def assume_count(step: TaskStep, items: Unknown, count: int, one: str, many: str) -> None:
    amount = f"one {one} was" if count == 1 else f"{count or 'no'} {many} were"
    others = (Override(choose=other) for other in (3, 0, 1) if other != count)
    step.engine.assume(step.run, f"{depends_on(items)}, so {amount} assumed.", *others)
