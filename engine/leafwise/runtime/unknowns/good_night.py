"""The turns that make a run with nothing forced a good night: no deliberate failure is reached, and polling ends."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from leafwise.model.activity_type import Role
from leafwise.model.paths import ActivityPath
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import ActivityRun
from leafwise.runtime.recursion import cycle_to
from leafwise.runtime.unknowns.blame import Blame, site_of
from leafwise.runtime.unknowns.decisions import Turns
from leafwise.runtime.unknowns.search import Trial, search

_WORSE_THAN_ANY = 10**9


def good_night(first: Engine, run_again: Callable[[Turns], Engine], fixed: Collection[ActivityPath]) -> Trial:
    """Find the turns to add to the run `first`. Those at `fixed` paths stay as they are."""
    asked = set[ActivityPath]()
    """The given choices and outputs that lead to a dead end. A run that goes around them answers another question."""
    at_first = Blame(first)

    def judge(turns: Turns, engine: Engine) -> Trial:
        record, blame = engine.record, Blame(engine, keeps_given=True)
        if asked and not asked <= blame.given:
            return Trial(turns, engine, (_WORSE_THAN_ANY, _WORSE_THAN_ANY), frozenset(), ())
        dead_ends = list(_dead_ends(engine)) if engine.decisions.made else []
        by_site = {site_of(run): run for run in reversed(dead_ends)}
        ways = [list(_ways_out(engine, blame, run, fixed)) for run in reversed(by_site.values())]
        ways = [each for each in ways if each]
        asked.update(each for each in blame.given_causes if each in at_first.given)
        at_once = {path: option for each in ways for path, option in each[0].items()}
        moves = chain([at_once], _pass_by_pass(engine, dead_ends, fixed), *ways)
        undone = sum(run is None or not run.started for run in record.root.body.runs)
        count = _WORSE_THAN_ANY if record.halted else len(dead_ends) if ways else 0
        return Trial(turns, engine, (count, undone), frozenset(by_site), moves)

    return search(judge({}, first), lambda turns: judge(turns, run_again(turns)))


def _dead_ends(engine: Engine) -> Iterator[ActivityRun]:
    record = engine.record
    yield from (run for run in engine.decisions.dead_ends if not _handles_a_failure(run))
    yield from (run for run, _ in record.endless)
    if record.halted and record.halted.code == "limit":
        recursion = next((frame.caller for frame in record.frames if frame.caller and cycle_to(frame)), None)
        spinning = (run for run in record.runs if run.end is None and run.activity.kind.repeats)
        yield from [recursion] if recursion else spinning


def _handles_a_failure(run: ActivityRun) -> bool:
    """Whether a run follows another's failure. To steer around it would only hide that failure."""
    for each in (run, *run.enclosing()):
        scope = each.scope
        upstream = [scope.runs.index(each)]
        for index in upstream:  # The list grows.
            upstream += [link.other for link in scope.branch.graph.parents[index] if link.other not in upstream]
        if scope.caught or any((other := scope.runs[index]) and other.error for index in upstream[1:]):
            return True
    return False


def _ways_out(engine: Engine, blame: Blame, run: ActivityRun, fixed: Collection[ActivityPath]) -> Iterator[Turns]:
    is_loop = run.activity.role is Role.LOOP
    # Polling must end by its own condition: to leave the loop out would hide one that never can.
    ways = blame.ways_to_change(run) if is_loop else blame.ways_around(run)
    kept = _loops_to_keep(engine, run)
    for way in ways:
        if not any(path in fixed or (path in kept and option == 0) for path, option in way.items()):
            yield way


def _loops_to_keep(engine: Engine, dead_end: ActivityRun) -> set[ActivityPath]:
    """The loops that must not be emptied, as that would hide what a known value does in them."""
    made = engine.decisions.made
    around = list(dead_end.enclosing())
    known = [i for i, outer in enumerate(around) if outer.activity.role is Role.CHOICE and outer not in made]
    return {site_of(loop) for loop in around[known[0] :]} if known else set()


def _pass_by_pass(engine: Engine, dead_ends: list[ActivityRun], fixed: Collection[ActivityPath]) -> Iterator[Turns]:
    """One move that turns the nearest choice only in the passes that went wrong, where the others need it as it is."""
    made = engine.decisions.made
    nearest = (next((made[outer] for outer in run.enclosing() if outer in made), None) for run in dead_ends)
    turnable = [each for each in nearest if each and each.others and each.run.activity.role is Role.CHOICE]
    in_loops = [
        each for each in turnable if any(o.activity.role is Role.LOOP and o.children[1:] for o in each.run.enclosing())
    ]
    yield {ActivityPath.of(each.run): each.others[0] for each in in_loops if site_of(each.run) not in fixed}
