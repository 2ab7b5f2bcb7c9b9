"""What a definition tells without being run: what may overlap, what is read, and a good order to take a graph in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from leafwise.expressions import ExpressionError, Reference, expressions_in, parse
from leafwise.model.graph import Graph, Link
from leafwise.model.pipeline import Activity, Branch, Location, Pipeline
from leafwise.model.status import FAILED, SUCCEEDED
from leafwise.runtime.edges import ENDINGS, edge_holds

Way: TypeAlias = tuple[tuple[Branch, int, int | None], ...]
"""From a pipeline's top level down to an activity: each list, the index in it, and the pass if passes overlap."""


class Outline(NamedTuple):
    read_activities: frozenset[Activity]
    read_variables: frozenset[str]


class Wiring:
    """Remembers its answers, as one pipeline may be called from hundreds of places."""

    def __init__(self) -> None:
        self._orders: dict[Branch, list[int]] = {}
        self._ancestors: dict[Branch, list[int]] = {}
        self._outlines: dict[Pipeline, Outline] = {}

    def order(self, branch: Branch) -> list[int]:
        if branch not in self._orders:
            self._orders[branch] = _close_order(branch.graph)
        return self._orders[branch]

    def has_seen(self, pipeline: Pipeline) -> bool:
        return pipeline in self._outlines

    def outline(self, pipeline: Pipeline) -> Outline:
        if pipeline not in self._outlines:
            references = [reference for activity in pipeline.walk() for reference in _references(activity)]
            activities = _named(references, "activity", [activity.name for activity in pipeline.walk()])
            variables = _named(references, "variables", list(pipeline.variables))
            read = frozenset(activity for activity in pipeline.walk() if activity.name in activities)
            self._outlines[pipeline] = Outline(read, variables)
        return self._outlines[pipeline]

    def overlap(self, one: Way, other: Way) -> bool:
        """Whether nothing says which of two activities comes first."""
        for (branch, index, number), (other_branch, other_index, other_number) in zip(one, other, strict=False):
            if branch is not other_branch:
                return False
            if index != other_index:
                ancestors = self._ancestors_in(branch)
                return not (ancestors[index] >> other_index & 1 or ancestors[other_index] >> index & 1)
            if number != other_number and None not in (number, other_number):
                return True
        return False

    def _ancestors_in(self, branch: Branch) -> list[int]:
        """For each activity, a bit for each one that it waits for."""
        if branch not in self._ancestors:
            found = self._ancestors[branch] = [0] * len(branch.activities)
            for index in branch.graph.order:
                for parent, _ in branch.graph.parents[index]:
                    found[index] |= found[parent] | 1 << parent
        return self._ancestors[branch]


def way_to(location: Location) -> Way:
    outer = way_to(location.container) if location.container else ()
    return (*outer, (location.branch, location.index_in_branch, None))


def holds_on(link: Link, status: str) -> bool:
    return edge_holds(link.conditions, ENDINGS[status], False)


def failure_links(graph: Graph, index: int) -> list[Link]:
    """The edges that make an activity a handler: they hold on a failure and not on a success."""
    return [link for link in graph.parents[index] if holds_on(link, FAILED) and not holds_on(link, SUCCEEDED)]


def _references(activity: Activity) -> Iterator[Reference]:
    for _, text in expressions_in(dict(activity.properties)):
        with suppress(ExpressionError):
            yield from parse(text).references


def _named(references: list[Reference], function: str, names: list[str]) -> frozenset[str]:
    """Those of the names that a function is asked for. A computed name may be any."""
    asked = {reference.name and reference.name.casefold() for reference in references if reference.function == function}
    return frozenset(name for name in names if None in asked or name.casefold() in asked)


def _close_order(graph: Graph) -> list[int]:
    """Parents first, and each activity as near to them as can be.

    A diagram grows with what it must remember from one variable to the next. Sixty activities followed by their sixty
    handlers would take 2^60 nodes; each followed by its own takes 120.
    """
    heights = [0] * len(graph.parents)
    for index in reversed(graph.order):
        heights[index] = max((heights[follower] + 1 for follower, _ in graph.followers[index]), default=0)
    waiting = [len(links) for links in graph.parents]
    done: dict[int, None] = {}
    wanted = list(reversed(graph.roots))
    while wanted:
        index = wanted.pop()
        if index in done:
            continue
        if waiting[index]:
            wanted += (index, next(parent for parent, _ in graph.parents[index] if parent not in done))
            continue
        done[index] = None
        followers = [follower for follower, _ in graph.followers[index]]
        for follower in followers:
            waiting[follower] -= 1
        wanted += sorted(followers, key=lambda each: (waiting[each], heights[each], each), reverse=True)
    return list(done)
