"""Sets of worlds as decision diagrams. A world says which activities are forced to fail and how open questions go."""

from __future__ import annotations

import heapq
import math
import os
from collections.abc import Callable, Mapping, Set
from enum import IntEnum
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from leafwise.analysis.explore.search import budget
from leafwise.analysis.explore.search.budget import TooHardError, stop_if
from leafwise.model.importing import import_alone

if TYPE_CHECKING:
    from oxidd.bdd import BDDFunction, BDDManager

Worlds: TypeAlias = "BDDFunction"
World: TypeAlias = frozenset[int]
"""The variables that differ from the plain run, in which nothing is forced."""

TOO_TANGLED = "its dependencies are too tangled to reason over all at once"
_CACHE = 2**14
_LEFTOVER_NODES = 2**18
"""What earlier searches may leave in the manager. It has room for these on top of one search's budget."""
_STACK_SETTING, _STACK_BYTES = "OXIDD_STACK_SIZE", 64 * 2**20


class Cost(IntEnum):
    """What a variable stands for, as the cost of changing it. Any number of choices is cheaper than a failure."""

    GUESS = 1
    """Something that the model does not know and that no scenario can set, such as who wins a race."""
    CHOICE = 64
    FAILURE = 2**20


class Singles(NamedTuple):
    """How a set answers for the plain world, and for each world with one failure."""

    plain: bool
    flipped_by: list[int]
    unsure: list[int]
    """The failures whose answer hangs on a question that the plain run did not settle."""


@cache
def _manager_of(process: int) -> BDDManager:
    """Make the shared manager of a process. Each has threads of its own, which a forked process does not inherit."""
    # The library reserves 1 GB for its worker's stack, and takes another size only from the environment.
    is_set = _STACK_SETTING in os.environ
    os.environ.setdefault(_STACK_SETTING, str(_STACK_BYTES))
    try:
        manager: BDDManager = import_alone("oxidd", "_oxidd").BDDManager(budget.ALL_NODES + _LEFTOVER_NODES, _CACHE, 1)
    finally:
        if not is_set:
            os.environ.pop(_STACK_SETTING, None)
    manager.add_vars(budget.VARIABLES)
    return manager


def _roomy_manager() -> BDDManager:
    """Return a manager in which a search has its whole budget, whatever was searched before it."""
    manager = _manager_of(os.getpid())
    if manager.approx_num_inner_nodes() > _LEFTOVER_NODES // 2:
        manager.gc()
        # A finished model can hold its diagrams in reference cycles. The old manager goes when Python frees those.
        if manager.num_inner_nodes() > _LEFTOVER_NODES // 2:
            _manager_of.cache_clear()
    return _manager_of(os.getpid())


class Diagrams:
    """One search's variables. Searches share the nodes, each giving its own meaning to a variable's number."""

    def __init__(self, should_stop: Callable[[], bool] | None) -> None:
        self._manager = _roomy_manager()
        self.true, self.false = self._manager.true(), self._manager.false()
        self.costs: dict[int, Cost] = {}
        self._prices: list[int] = []
        self.settled: set[int] = set()
        """The questions that the plain run answered."""
        self._true_when_plain: Set[int] = frozenset()
        self._plain_answers: dict[Worlds, tuple[bool, bool]] = {self.true: (True, True), self.false: (False, True)}
        self._guesses = self.true
        self._searched = 0
        self._should_stop = should_stop

    def variable(self, cost: Cost, times: int = 1) -> tuple[int, Worlds]:
        # In the order of the run, so that a question stands above everything that its answer decides.
        number = len(self.costs)
        if number >= budget.VARIABLES:
            raise TooHardError(f"it has over {budget.VARIABLES:,} activities, counting passes")
        self.costs[number] = cost
        self._prices.append(cost * max(times, 1))
        if cost is Cost.GUESS:
            self._guesses &= self._manager.var(number)
        return number, self._manager.var(number)

    def either(self, cost: Cost, usually: bool) -> Worlds:
        """The worlds in which a new question is answered yes."""
        worlds = self.variable(cost)[1]
        return ~worlds if usually else worlds

    def question(self, usually: bool) -> Worlds:
        """The same, for a question about an unknown value."""
        return self.either(Cost.CHOICE, usually)

    def bounded(self, worlds: Worlds) -> Worlds:
        stop_if(self._should_stop)
        if worlds.node_count() > budget.DIAGRAM_NODES:
            raise TooHardError(TOO_TANGLED)
        return worlds

    def hangs_on_guesses(self, worlds: Worlds) -> bool:
        """Whether no scenario is sure to be in the set."""
        return not worlds.forall(self._guesses).satisfiable()

    def take_as_plain(self, worlds: Worlds) -> None:
        """Make one of these worlds the plain one."""
        decisions = self.cheapest(worlds) or {}
        self._true_when_plain = world_of(decisions)
        self.settled = set(decisions)

    def holds(self, worlds: Worlds, world: World) -> bool:
        return self._follow(worlds, world, []).valid()

    def asked(self, worlds: Worlds, world: World) -> list[int]:
        """The variables that tell whether a world is in a set."""
        numbers: list[int] = []
        self._follow(worlds, world, numbers)
        return numbers

    def _follow(self, node: Any, world: World, numbers: list[int]) -> Worlds:
        """Go down a diagram as a world decides, noting the variables on the way. Only its ends have no cofactors."""
        plain = self._true_when_plain
        while (number := node.node_var()) is not None:
            numbers.append(number)
            node = node.cofactor_false() if (number in world) is (number in plain) else node.cofactor_true()
        end: Worlds = node
        return end

    def is_settled(self, worlds: Worlds, world: World) -> bool:
        """Whether it takes only failures, and questions that the plain run answered, to tell if a world is in a set."""
        return all(map(self._is_sure, self.asked(worlds, world)))

    def price(self, worlds: Worlds) -> float:
        """The cost of the cheapest way into a set."""
        decisions = self.cheapest(worlds)
        return math.inf if decisions is None else sum(self._prices[number] for number in world_of(decisions))

    def unforced(self) -> Worlds:
        """The worlds in which nothing is forced to fail."""
        return self.cube({number: False for number, cost in self.costs.items() if cost is Cost.FAILURE})

    def cube(self, values: Mapping[int, bool]) -> Worlds:
        """The worlds in which some variables have these values."""
        worlds = self.true
        for number in sorted(values, reverse=True):
            worlds &= self._manager.var(number) if values[number] else self._manager.not_var(number)
        return worlds

    def cheapest(self, worlds: Worlds, preferring: int | None = None) -> dict[int, bool] | None:
        """The cheapest way into a set: for each variable that matters, whether it differs from the plain world."""
        order, seen = count(1), set()
        queue: list[tuple[int, int, Worlds, _Trail]] = [(0, 0, worlds, None)]
        while queue:
            cost, _, node, trail = heapq.heappop(queue)
            while node not in seen and (number := node.node_var()) is not None:
                seen.add(node)
                node, changed = self._sides(node, number)
                if changed.satisfiable():
                    price = cost + self._prices[number] - (number == preferring)
                    heapq.heappush(queue, (price, next(order), changed, (number, True, trail)))
                trail = (number, False, trail)
            if node.valid():
                self._spend(len(seen))
                return _decisions(trail)
        return None

    def like(self, decisions: dict[int, bool]) -> Worlds:
        """The worlds that a scenario cannot tell from these decisions."""
        settable = (number for number in decisions if self.costs[number] is not Cost.GUESS)
        return self.cube({number: decisions[number] != (number in self._true_when_plain) for number in settable})

    def singles(self, worlds: Worlds) -> Singles:
        found = Singles(self._plain_answer(worlds)[0], [], [])
        while (number := worlds.node_var()) is not None:
            worlds, changed = self._sides(worlds, number)
            if self.costs[number] is Cost.FAILURE:
                answer, is_sure = self._plain_answer(changed)
                if answer != found.plain:
                    found.flipped_by.append(number)
                if not is_sure:
                    found.unsure.append(number)
        return found

    def _plain_answer(self, worlds: Worlds) -> tuple[bool, bool]:
        """Whether the set holds the plain world, and whether that rests on settled questions only."""
        trail = []
        while worlds not in self._plain_answers:
            number = worlds.node_var()
            assert number is not None
            trail.append((worlds, number))
            worlds = self._sides(worlds, number)[0]
        answer, is_sure = self._plain_answers[worlds]
        for node, number in reversed(trail):
            is_sure = is_sure and self._is_sure(number)
            self._plain_answers[node] = answer, is_sure
        return answer, is_sure

    def _is_sure(self, number: int) -> bool:
        cost = self.costs[number]
        return cost is Cost.FAILURE or (cost is Cost.CHOICE and number in self.settled)

    def _sides(self, node: Worlds, number: int) -> tuple[Worlds, Worlds]:
        """What is left of a set if its top variable is as in the plain world, and if it is not."""
        sides = node.cofactors()
        assert sides is not None
        return sides if number in self._true_when_plain else (sides[1], sides[0])

    def _spend(self, nodes: int) -> None:
        stop_if(self._should_stop)
        self._searched += nodes
        if self._searched > budget.SEARCHED_NODES:
            raise TooHardError(TOO_TANGLED)


_Trail: TypeAlias = "tuple[int, bool, _Trail] | None"


def _decisions(trail: _Trail) -> dict[int, bool]:
    decisions = {}
    while trail is not None:
        number, differs, trail = trail
        decisions[number] = differs
    return decisions


def world_of(decisions: dict[int, bool]) -> World:
    return frozenset(number for number, differs in decisions.items() if differs)


def without(worlds: Worlds, forcing: Worlds) -> Worlds:
    """The worlds that would be in a set if one failure were not forced."""
    return (worlds & ~forcing).exists(forcing)
