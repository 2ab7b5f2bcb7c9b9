"""The shape of one scope: which activity waits for which."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from leafwise.model.place import Place


class Condition(StrEnum):
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    SKIPPED = "Skipped"
    COMPLETED = "Completed"


class Edge(NamedTuple):
    upstream: str
    conditions: tuple[Condition, ...]
    place: Place


class Link(NamedTuple):
    """An edge, with the activity at its other end given by its index in the scope."""

    other: int
    conditions: tuple[Condition, ...]


class Graph(NamedTuple):
    parents: tuple[tuple[Link, ...], ...]
    followers: tuple[tuple[Link, ...], ...]
    roots: tuple[int, ...]
    leaves: tuple[int, ...]
    order: tuple[int, ...]
    """Parents before followers, otherwise as in the file. Whatever is caught in a cycle comes last."""
    dangling: tuple[tuple[int, Edge], ...]
    cycle: tuple[int, ...]
    """One cycle if there is any; each member depends on the next."""

    def ancestors(self) -> list[int]:
        """For each activity, a bit for each one that it waits for, however indirectly."""
        found = [0] * len(self.parents)
        for index in self.order:
            for parent, _ in self.parents[index]:
                found[index] |= found[parent] | 1 << parent
        return found

    def heights(self) -> list[int]:
        """For each activity, the number of edges in the longest chain after it."""
        found = [0] * len(self.parents)
        for index in reversed(self.order):
            found[index] = max((found[follower] + 1 for follower, _ in self.followers[index]), default=0)
        return found

    def past_skips(self, starts: Iterable[int], is_skipped: Callable[[int], bool]) -> Iterator[Link]:
        """The edges to whatever runs next after some activities, looking through those that are skipped."""
        passed = list(starts)
        met = set(passed)
        for index in passed:
            for link in self.followers[index]:
                if not is_skipped(link.other):
                    yield link
                elif link.other not in met:
                    met.add(link.other)
                    passed.append(link.other)


def build_graph(nodes: Sequence[tuple[str, Sequence[Edge]]]) -> Graph:
    if not any(edges for _, edges in nodes):  # So it is in most branches.
        each = tuple(range(len(nodes)))
        return Graph(((),) * len(nodes), ((),) * len(nodes), each, each, each, (), ())
    indexes = {name.casefold(): index for index, (name, _) in reversed(list(enumerate(nodes)))}
    parents: list[list[Link]] = [[] for _ in nodes]
    followers: list[list[Link]] = [[] for _ in nodes]
    dangling = []
    for index, (_, edges) in enumerate(nodes):
        for edge in edges:
            upstream = indexes.get(edge.upstream.casefold())
            if upstream is None:
                dangling.append((index, edge))
            else:
                parents[index].append(Link(upstream, edge.conditions))
                followers[upstream].append(Link(index, edge.conditions))
    roots = [index for index, links in enumerate(parents) if not links]
    order = _dependency_order(roots, parents, followers)
    stuck = sorted(set(range(len(nodes))) - set(order))
    return Graph(
        parents=tuple(map(tuple, parents)),
        followers=tuple(map(tuple, followers)),
        roots=tuple(roots),
        leaves=tuple(index for index, links in enumerate(followers) if not links),
        order=(*order, *stuck),
        dangling=tuple(dangling),
        cycle=_find_cycle(stuck, parents),
    )


def _dependency_order(roots: list[int], parents: list[list[Link]], followers: list[list[Link]]) -> list[int]:
    waiting = [len(links) for links in parents]
    ready, order = list(roots), []
    while ready:
        index = heapq.heappop(ready)
        order.append(index)
        for follower, _ in followers[index]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower)
    return order


def _find_cycle(stuck: list[int], parents: list[list[Link]]) -> tuple[int, ...]:
    if not stuck:
        return ()
    # Whatever is stuck has a stuck parent, so walking up must come round.
    members, trail, index = set(stuck), dict[int, int](), stuck[0]
    while index not in trail:
        trail[index] = len(trail)
        index = next(link.other for link in parents[index] if link.other in members)
    return tuple(trail)[trail[index] :]
