"""What a graph's edges tell without being run: what may overlap, and a good order for its activities."""

from typing import TypeAlias

from leafwise.model.graph import Condition, Graph
from leafwise.model.pipeline import Branch, Location, outward

Nesting: TypeAlias = tuple[tuple[Branch, int, int | None], ...]
"""From a pipeline's top level down to an activity: each list, the index in it, and the pass of a loop.

Passes that overlap count up from 0, and those that take turns count down from -1.
"""


class Wiring:
    """Answers questions about definitions and remembers them."""

    def __init__(self) -> None:
        self._orders: dict[Branch, list[int]] = {}
        self._ancestors: dict[Branch, list[int]] = {}

    def order(self, branch: Branch) -> list[int]:
        if branch not in self._orders:
            self._orders[branch] = _close_order(branch.graph)
        return self._orders[branch]

    def overlap(self, one: Nesting, other: Nesting) -> bool:
        """Whether nothing says which of two activities comes first."""
        for (branch, index, number), (other_branch, other_index, other_number) in zip(one, other, strict=False):
            if branch is not other_branch:
                return False
            if index != other_index:
                ancestors = self._ancestors_in(branch)
                return not (ancestors[index] >> other_index & 1 or ancestors[other_index] >> index & 1)
            if number is not None and other_number is not None and number != other_number:
                return number >= 0
        return False

    def is_apart(self, one: Location, other: Location) -> bool:
        """Whether two activities never run at the same time, in one pass of the loops around both."""
        is_nested = any(each is b for a, b in ((one, other), (other, one)) for each in outward(a))
        return not (is_nested or self.overlap(nesting_of(one), nesting_of(other)))

    def has_run(self, source: Location, reader: Location) -> bool:
        """Whether an activity has a result whenever another starts."""
        start = next((each for each in outward(reader) if each.branch is source.branch), None)
        if start is None or source.activity.inactive_as is not None:
            return False
        ran = [start.index_in_branch]
        for index in ran:  # The list grows.
            links = start.branch.graph.parents[index]
            ran += [up for up, conditions in links if Condition.SKIPPED not in conditions and up not in ran]
        return source.index_in_branch in ran[1:]

    def _ancestors_in(self, branch: Branch) -> list[int]:
        if branch not in self._ancestors:
            self._ancestors[branch] = branch.graph.ancestors()
        return self._ancestors[branch]


def nesting_of(location: Location) -> Nesting:
    outer = nesting_of(location.container) if location.container else ()
    return (*outer, (location.branch, location.index_in_branch, None))


def _close_order(graph: Graph) -> list[int]:
    """Parents first, and each activity as near to them as can be.

    A diagram grows with what it must remember from one variable to the next. Sixty activities followed by their sixty
    handlers would take 2^60 nodes; each followed by its own takes 120.
    """
    heights = graph.heights()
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
