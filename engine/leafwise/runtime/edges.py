"""Data Factory's two rules: when an activity starts, and when a scope fails.

An activity starts if every one of its edges holds, and an edge holds if any one of its conditions does. Otherwise the
activity is skipped. A scope fails if any leaf counts as failed, where an activity that ran speaks for itself and a
skipped one hands the question to all of its parents.

The rules use only `&` and `|`. A run applies them to booleans; explore applies the same ones to decision diagrams.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from leafwise.model.graph import Condition, Graph, Link
from leafwise.model.status import CANCELLED, FAILED, INACTIVE, SKIPPED, SUCCEEDED, TIMED_OUT
from leafwise.runtime.record import ActivityRun, ScopeRun


class Logic(Protocol):
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...


B = TypeVar("B", bound=Logic)


class Ending(NamedTuple, Generic[B]):
    """How an activity ended, as edges see it."""

    succeeded: B
    failed: B
    skipped: B


ENDINGS = {
    SUCCEEDED: Ending(True, False, False),
    FAILED: Ending(False, True, False),
    TIMED_OUT: Ending(False, True, False),
    CANCELLED: Ending(False, True, False),
    SKIPPED: Ending(False, False, True),
}

_SATISFIED_BY = {
    Condition.SUCCEEDED: (0,),
    Condition.FAILED: (1,),
    Condition.SKIPPED: (2,),
    Condition.COMPLETED: (0, 1),
}


def edge_holds(conditions: Iterable[Condition], upstream: Ending[B], false: B) -> B:
    holds = false
    for condition in conditions:
        for part in _SATISFIED_BY[condition]:
            holds = holds | upstream[part]
    return holds


def holds_on(link: Link, status: str) -> bool:
    return edge_holds(link.conditions, ENDINGS[status], False)


def starts(edges: Iterable[tuple[Iterable[Condition], Ending[B]]], true: B, false: B) -> B:
    result = true
    for conditions, upstream in edges:
        result = result & edge_holds(conditions, upstream, false)
    return result


def counts_as_failed(graph: Graph, endings: Mapping[int, Ending[B]], false: B) -> dict[int, B]:
    """For each activity of a scope, whether it would fail the scope if it were a leaf."""
    failed: dict[int, B] = {}
    for index in graph.order:
        # The latest parent first, as a diagram grows cheaply only at its top.
        ending, above = endings[index], any_of((failed[up] for up, _ in graph.parents[index][::-1]), false)
        failed[index] = ending.failed | (ending.skipped & above)
    return failed


def scope_fails(graph: Graph, endings: Mapping[int, Ending[B]], false: B) -> B:
    failed = counts_as_failed(graph, endings, false)
    return any_of((failed[leaf] for leaf in graph.leaves), false)


def any_of(terms: Iterable[B], false: B) -> B:
    result = false
    for term in terms:
        result = result | term
    return result


def ending_of(run: ActivityRun) -> Ending[bool]:
    return ENDINGS[run.activity.inactive_as or SUCCEEDED] if run.status == INACTIVE else ENDINGS[run.status]


def endings_if(scope: ScopeRun, statuses: Mapping[ActivityRun, str]) -> dict[int, Ending[bool]]:
    """How a scope's activities would end if some had other statuses. Work that only then runs succeeds."""
    branch, endings = scope.branch, dict[int, Ending[bool]]()
    for index in branch.graph.order:
        run, activity = scope.runs[index], branch.activities[index]
        edges = [(conditions, endings[parent]) for parent, conditions in branch.graph.parents[index]]
        if run and run in statuses:
            endings[index] = ENDINGS[statuses[run]]
        elif not starts(edges, True, False):
            endings[index] = ENDINGS[SKIPPED]
        elif run and run.status != SKIPPED:
            endings[index] = ending_of(run)
        else:
            endings[index] = ENDINGS[activity.inactive_as or (FAILED if activity.kind.fails_on_purpose else SUCCEEDED)]
    return endings


def stand_ins(scope: ScopeRun, leaves: list[int]) -> dict[int, int | None]:
    """The way up from some leaves through whatever was skipped: for each activity met, the one it was reached from."""
    reached: dict[int, int | None] = dict.fromkeys(leaves)
    waiting = deque(leaves)
    while waiting:
        index = waiting.popleft()
        run = scope.runs[index]
        if run is not None and run.end is not None and ending_of(run).skipped:
            for parent, _ in scope.branch.graph.parents[index]:
                if parent not in reached:
                    reached[parent] = index
                    waiting.append(parent)
    return reached


def deciders(scope: ScopeRun, leaves: list[int]) -> list[ActivityRun]:
    """The activities that ran and speak for some leaves, in the order of the file."""
    runs = (scope.runs[index] for index in sorted(stand_ins(scope, leaves)))
    return [run for run in runs if run is not None and run.end is not None and not ending_of(run).skipped]


def taking_over(scope: ScopeRun, index: int) -> Iterator[tuple[ActivityRun, Link]]:
    """What runs next after an activity, and so speaks for it to the leaves, each with the edge that leads there."""
    runs = scope.runs
    for link in scope.branch.graph.past_skips(
        [index], lambda other: not (run := runs[other]) or ending_of(run).skipped
    ):
        if follower := runs[link.other]:
            yield follower, link
