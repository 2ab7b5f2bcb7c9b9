"""A value that differs from world to world, and ordinary code run over every one of its cases."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.values import Unknown, holds_unknown, same
from leafwise.runtime.edges import any_of
from leafwise.systems.factory.rules.running import ActivityError
from leafwise.systems.factory.symbolic.diagrams import Diagrams, Worlds

BLURRED = 1
"""The unknown parts of the value are ones that a run would know."""
LOOSE = 2
"""A run may well have another value."""
TIMED = 4
"""It comes of the clock or of chance."""
PARTIAL = 8
"""Right for its worlds, but a loop with more passes would give others."""

UNTRACKED = Unknown("a value that was not tracked")

_MOST_CASES = 64
_FEW_FORKS = 6
_MOST_FORKS = 400


T = TypeVar("T")


class Case(NamedTuple, Generic[T]):
    """What something comes to in some worlds."""

    worlds: Worlds
    value: T | Unknown
    """UNTRACKED where there is an error, or there were too many cases to keep."""
    doubt: int = 0
    error: ExpressionError | ActivityError | None = None

    @property
    def is_guess(self) -> bool:
        return bool(self.doubt & (BLURRED | LOOSE | TIMED))


Cases: TypeAlias = list[Case[T]]
"""The cases of one value. They exclude each other, and together cover every world in which someone could ask."""


class _Fork:
    """One pass through a computation. Each of its picks, whatever its type, takes the next planned case."""

    __slots__ = ("doubt", "picked", "planned", "waiting", "worlds")

    def __init__(self, worlds: Worlds, planned: tuple[Case[Any], ...], waiting: list[tuple[Case[Any], ...]]) -> None:
        self.worlds, self.planned, self.waiting = worlds, planned, waiting
        self.picked = self.doubt = 0


class Forks:
    """Runs ordinary code over cases, again for each combination of those that it picks."""

    def __init__(self, diagrams: Diagrams) -> None:
        self._diagrams = diagrams
        self._fork = _Fork(diagrams.true, (), [])

    @property
    def worlds(self) -> Worlds:
        """Those in which the picks so far go together."""
        return self._fork.worlds

    def only(self, value: T, doubt: int = 0) -> Cases[T]:
        return [Case(self._diagrams.true, value, doubt)]

    def each(self, worlds: Worlds, compute: Callable[[], T]) -> Cases[T]:
        """Call `compute` once for each way in which its calls to `pick` can go together."""
        found, is_all = self._first(_MOST_FORKS, worlds, compute)
        return self.merged(found if is_all else [*found, Case(worlds & ~self.union(found), UNTRACKED, LOOSE)])

    def each_of_few(self, worlds: Worlds, compute: Callable[[], T]) -> Cases[T] | None:
        """None if there are more than a few ways."""
        found, is_all = self._first(_FEW_FORKS, worlds, compute)
        return self.merged(found) if is_all else None

    def _first(self, most: int, worlds: Worlds, compute: Callable[[], T]) -> tuple[Cases[T], bool]:
        outer = self._fork
        found: Cases[T] = []
        waiting: list[tuple[Case[Any], ...]] = [()]
        try:
            while waiting and len(found) + len(waiting) <= most:
                fork = self._fork = _Fork(worlds, waiting.pop(), waiting)
                try:
                    value = compute()
                    found.append(Case(fork.worlds, value, fork.doubt and _left_of(fork.doubt, value)))
                except (ExpressionError, ActivityError) as error:
                    found.append(Case(fork.worlds, UNTRACKED, _left_of(fork.doubt, None), error))
        finally:
            self._fork = outer
        return found, not waiting

    def pick(self, cases: Cases[T]) -> T | Unknown:
        fork, case = self._fork, cases[0]
        if len(cases) > 1:
            if fork.picked == len(fork.planned):
                possible = self.within(cases, fork.worlds) or [case._replace(worlds=fork.worlds)]
                fork.waiting += [(*fork.planned, other) for other in possible[:0:-1]]
                fork.planned += (possible[0],)
            case = fork.planned[fork.picked]
            fork.picked, fork.worlds = fork.picked + 1, case.worlds
        fork.doubt |= case.doubt
        if case.error:
            raise case.error.with_traceback(None)
        return case.value

    def doubt(self, doubt: int) -> None:
        """Mark what is being computed."""
        self._fork.doubt |= doubt

    def within(self, cases: Cases[T], worlds: Worlds) -> Cases[T]:
        found = []
        for own, value, doubt, error in cases:
            if (both := own & worlds).satisfiable():
                found.append(Case(both, value, doubt, error))
                if both == worlds:  # Cases exclude each other.
                    break
        return found

    def overlaid(self, old: Cases[T], new: Cases[T]) -> Cases[T]:
        """`new` in its worlds, and `old` in the others."""
        return self.merged([*self.within(old, ~self.union(new)), *new]) if new else old

    def union(self, cases: Iterable[Case[T]]) -> Worlds:
        return any_of((case.worlds for case in cases), self._diagrams.false)

    def merged(self, cases: Cases[T]) -> Cases[T]:
        if len(cases) < 2:
            return cases
        for blur in (None, _keeping_length, _keeping_nothing):
            found = _joined(cases if blur is None else [case if case.error else blur(case) for case in cases])
            if len(found) <= _MOST_CASES:
                break
        return found


def _left_of(doubt: int, result: object) -> int:
    """A known result owes nothing to blurred parts, and an unknown one is unknown at any time of day."""
    if isinstance(result, Unknown):
        return doubt & ~TIMED
    is_blurred = doubt & BLURRED and isinstance(result, (list, dict)) and holds_unknown(result)
    return doubt if is_blurred else doubt & ~BLURRED


def _joined(cases: Cases[T]) -> Cases[T]:
    found: Cases[T] = []
    for count, case in enumerate(cases):
        for index, other in enumerate(found):
            if other.doubt == case.doubt and other.error is case.error and _alike(other.value, case.value):
                found[index] = Case(other.worlds | case.worlds, other.value, other.doubt, other.error)
                break
        else:
            if len(found) > _MOST_CASES:
                return found + cases[count:]
            found.append(case)
    return found


def _alike(left: object, right: object) -> bool:
    if left is right or type(left) is not type(right):
        return left is right
    return same(left, right) if isinstance(left, (list, dict)) and isinstance(right, (list, dict)) else left == right


def _keeping_length(case: Case[T]) -> Case[T]:
    """A list that collects errors has a case for each set of them, but is mostly asked only how long it is."""
    if not isinstance(case.value, list):
        return case
    return Case(case.worlds, cast(T, [UNTRACKED] * len(case.value)), case.doubt | BLURRED)


def _keeping_nothing(case: Case[T]) -> Case[T]:
    return Case(case.worlds, UNTRACKED, LOOSE)
