"""Activity paths such as `Each table[2]/Copy`, and the patterns that scenarios, flags and breakpoints write.

A pattern is a path that may leave out pass numbers or whole loop segments. Names can hold `/` and `[`, so a pattern is
never split: it is matched against the segments of a real path. A pattern that names nothing from the top is an
*ending*: it names every longer path that it ends.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, islice
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Branch, FindPipeline, Pipeline, called_by, callees_of
from leafwise.model.place import Position
from leafwise.model.problems import Problem
from leafwise.model.spelling import choices, nearest

if TYPE_CHECKING:
    from leafwise.runtime.record import ActivityRun

FAILURE_WORKFLOW = "failureWorkflow"

_SEPARATOR = re.compile(r"\s*(?:\[\s*([0-9]{1,9})\s*\])?\s*[/\\]\s*")
_MOST_SUGGESTIONS = 5000
_FEW = 8

T = TypeVar("T")


class Segment(NamedTuple):
    """A loop pass or a call that an activity runs in."""

    name: str
    is_loop: bool = False
    number: int | None = None

    def __str__(self) -> str:
        return step_into(self.name, self.number)


def step_into(name: str, number: int | None) -> str:
    """Write the part of a path that leads into a call, or into a loop's pass."""
    return f"{name}/" if number is None else f"{name}[{number}]/"


class ActivityPath(NamedTuple):
    """An activity's path in its parts, so that it can be looked for in another run."""

    segments: tuple[Segment, ...]
    name: str

    @staticmethod
    def of(run: ActivityRun) -> ActivityPath:
        return ActivityPath(run.scope.segments, run.name)

    @staticmethod
    def at(target: DefinedActivity) -> ActivityPath:
        return ActivityPath(target.segments, target.activity.name)

    def __str__(self) -> str:
        return "".join(map(str, self.segments)) + self.name

    def in_every_pass(self) -> ActivityPath:
        return ActivityPath(tuple(segment._replace(number=None) for segment in self.segments), self.name)


class DefinedActivity(NamedTuple):
    """An activity of the definition, with the loops and calls on the way to it."""

    activity: Activity
    branch: Branch
    pipeline: Pipeline
    segments: tuple[Segment, ...]
    owner: DefinedActivity | None
    """The container or the call that it runs in."""

    @property
    def path(self) -> str:
        return path_of(self.segments, self.activity)

    @property
    def index_in_branch(self) -> int:
        return self.branch.activities.index(self.activity)

    def sibling(self, index: int) -> DefinedActivity:
        return self._replace(activity=self.branch.activities[index])

    def callers(self) -> Iterator[DefinedActivity]:
        """The calls that it runs in, innermost first."""
        inner = self
        while inner.owner is not None:
            if inner.branch is inner.pipeline.body:
                yield inner.owner
            inner = inner.owner


def path_of(segments: Iterable[Segment], activity: Activity) -> str:
    """An activity's path without pass numbers."""
    return "".join([f"{segment.name}/" for segment in segments]) + activity.name


class Match(NamedTuple):
    """How closely a pattern names a path. The greater one is the more specific."""

    numbered: int
    written: int
    numbers: tuple[int, ...]
    """The pass that the pattern asks for in each segment, innermost first; -1 for any."""


def match(
    pattern: str,
    segments: Sequence[Segment],
    name: str,
    *,
    exact_case: bool = False,
    any_pass: bool = False,
    as_ending: bool = False,
) -> Match | None:
    """Whether `pattern` names the activity `name` within `segments`. With `any_pass`, in some pass or other."""
    fold = str if exact_case else str.casefold
    text, last = fold(pattern).strip(), fold(name).strip()

    def rest(start: int, index: int) -> Match | None:
        if index == len(segments):
            return Match(0, 0, ()) if text[start:] == last else None
        segment = segments[index]
        word = fold(segment.name).strip()
        separator = text.startswith(word, start) and _SEPARATOR.match(text, start + len(word))
        if separator:
            number = -1 if separator[1] is None else int(separator[1])
            fits = number < 0 or (segment.is_loop and (any_pass or number == segment.number))
            if fits and (inner := rest(separator.end(), index + 1)):
                return Match(inner.numbered + (number >= 0), inner.written + 1, (*inner.numbers, number))
        if (segment.is_loop or (as_ending and not start)) and (inner := rest(start, index + 1)):
            return inner._replace(numbers=(*inner.numbers, -1))
        return None

    return rest(0, 0) if text.endswith(last) else None


class PatternTable(Generic[T]):
    """Entries by pattern, looked up by path."""

    def __init__(self, entries: Mapping[str, T], pipeline: Pipeline, find: FindPipeline) -> None:
        self.entries = entries
        self._pipeline, self._find = pipeline, find
        self._is_ending: dict[str, bool] = {}
        self._by_ending: dict[str, list[str]] = {}
        for pattern in entries:
            self._by_ending.setdefault(_ending(pattern), []).append(pattern)
        self._by_numbers: dict[str, dict[tuple[int, ...], list[int]]] = {}

    def candidates(self, name: str) -> Sequence[str]:
        """The patterns that could name an activity called `name`. Nearly always none, and quick to say so."""
        return self._by_ending.get(_ending(name), ())

    def matching(self, segments: Sequence[Segment], name: str) -> list[str]:
        """The patterns that name this path, the most specific last; among equals, the one written last."""
        found = [(self._match(p, segments, name), p) for p in self._in_these_passes(segments, name)]
        return [pattern for _, pattern in sorted(((m, p) for m, p in found if m), key=lambda pair: pair[0])]

    def best(self, segments: Sequence[Segment], name: str) -> T | None:
        found = self.matching(segments, name)
        return self.entries[found[-1]] if found else None

    @property
    def has_met_ending(self) -> bool:
        """Whether a pattern has matched as an ending, and so may name further activities."""
        return any(self._is_ending.values())

    def _in_these_passes(self, segments: Sequence[Segment], name: str) -> Sequence[str]:
        """The candidates whose pass numbers fit. A scenario may have an entry for each of many thousand passes."""
        candidates = self.candidates(name)
        if len(candidates) <= _FEW:
            return candidates
        numbers = _numbers_in(str(ActivityPath(tuple(segments), name)))
        if len(numbers) > _FEW:
            return candidates
        if (index := self._by_numbers.get(name)) is None:
            index = self._by_numbers[name] = {}
            for rank, pattern in enumerate(candidates):
                index.setdefault(_numbers_in(pattern), []).append(rank)
        parts = {part for size in range(len(numbers) + 1) for part in combinations(numbers, size)}
        return [candidates[rank] for rank in sorted(rank for part in parts for rank in index.get(part, ()))]

    def _match(self, pattern: str, segments: Sequence[Segment], name: str) -> Match | None:
        exact = self._pipeline.system.heeds_case
        found = match(pattern, segments, name, exact_case=exact)
        if found is None and (found := match(pattern, segments, name, exact_case=exact, as_ending=True)):
            if pattern not in self._is_ending:
                self._is_ending[pattern] = is_ending(pattern, self._pipeline, self._find)
            return found if self._is_ending[pattern] else None
        return found


def _numbers_in(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\[\s*([0-9]{1,9})\s*\]", text)))


@lru_cache(maxsize=4096)
def _ending(text: str) -> str:
    return text.replace("\\", "/").rpartition("/")[2].strip().casefold()


def resolve(pattern: str, pipeline: Pipeline, find: FindPipeline) -> DefinedActivity | None:
    """The first activity of the definition that a pattern names, with the pass numbers that it asks for."""
    return next(resolve_all(pattern, pipeline, find), None)


def resolve_all(pattern: str, pipeline: Pipeline, find: FindPipeline) -> Iterator[DefinedActivity]:
    """The activity that a pattern names from the top, or else all those whose paths it ends."""
    target = _from_top(pattern, pipeline, find)
    return iter([target]) if target else _by_ending(pattern, pipeline, find)


def is_ending(pattern: str, pipeline: Pipeline, find: FindPipeline) -> bool:
    """Whether a pattern names nothing from the top, but ends some longer paths."""
    return not _from_top(pattern, pipeline, find) and any(_by_ending(pattern, pipeline, find))


def _from_top(pattern: str, pipeline: Pipeline, find: FindPipeline) -> DefinedActivity | None:
    return next(_named(pattern, defined_activities(pipeline, find, through=pattern.casefold()), pipeline), None)


def _by_ending(pattern: str, pipeline: Pipeline, find: FindPipeline) -> Iterator[DefinedActivity]:
    # A call tree can be far larger than its files, so only the pipelines that lead to a namesake are entered.
    callers: dict[Pipeline, list[Pipeline]] = {pipeline: []}
    for caller in (found := [pipeline]):
        for child in callees_of(caller, find):
            found += [] if child in callers else [child]
            callers.setdefault(child, []).append(caller)
    leading = [each for each in found if any(_ending(activity.name) == _ending(pattern) for activity in each.walk())]
    for child in leading:
        leading += [caller for caller in callers[child] if caller not in leading]
    return _named(pattern, defined_activities(pipeline, find, among=set(leading)), pipeline, as_ending=True)


def _named(
    pattern: str, targets: Iterable[DefinedActivity], root: Pipeline, *, as_ending: bool = False
) -> Iterator[DefinedActivity]:
    exact, ending = root.system.heeds_case, _ending(pattern)
    for target in targets:
        if _ending(name := target.activity.name) != ending:
            continue
        if found := match(pattern, target.segments, name, exact_case=exact, any_pass=True, as_ending=as_ending):
            pairs = zip(target.segments, reversed(found.numbers), strict=True)
            yield target._replace(segments=tuple(s._replace(number=None if n < 0 else n) for s, n in pairs))


def defined_activities(
    pipeline: Pipeline,
    find: FindPipeline,
    *,
    through: str | None = None,
    among: Container[Pipeline] | None = None,
    explorable_only: bool = False,
) -> Iterator[DefinedActivity]:
    """Every activity, through loops and calls, each before its insides. A recursion is followed once.

    Given `through`, only calls whose names that text holds are followed, as often as it holds them.
    Given `among`, only those pipelines are entered.
    `explorable_only` leaves out inactive activities and failure workflows.
    """

    def follows(name: str, segments: tuple[Segment, ...]) -> bool:
        if through is None:
            return True
        earlier = sum(segment.name == name for segment in segments)
        return through.count(name.casefold().strip()) > earlier and len(segments) < 100

    def enter(
        entered: Pipeline, segments: tuple[Segment, ...], call: DefinedActivity | None, stack: tuple[Pipeline, ...]
    ) -> Iterator[DefinedActivity]:
        if (through is None and entered in stack) or (among is not None and entered not in among):
            return
        stack = (*stack, entered)
        yield from within(entered.body, segments, call, stack)
        handler = None if explorable_only else entered.failure_handler
        if handler and follows(FAILURE_WORKFLOW, segments) and (child := find(handler, entered)):
            yield from enter(child, (*segments, Segment(FAILURE_WORKFLOW)), call, stack)

    def within(
        branch: Branch, segments: tuple[Segment, ...], owner: DefinedActivity | None, stack: tuple[Pipeline, ...]
    ) -> Iterator[DefinedActivity]:
        for activity in branch.activities:
            if explorable_only and activity.inactive_as is not None:
                continue
            yield (defined := DefinedActivity(activity, branch, stack[-1], segments, owner))
            inner = (*segments, Segment(activity.name, True)) if activity.role is Role.LOOP else segments
            for body in activity.branches:
                yield from within(body, inner, defined, stack)
            is_followed = activity.role is Role.CALL and follows(activity.name, segments)
            if is_followed and (child := called_by(activity, stack[-1], find)):
                yield from enter(child, (*segments, Segment(activity.name)), defined, stack)

    return enter(pipeline, (), None, ())


def unknown_path(
    pattern: str,
    position: Position,
    pipeline: Pipeline,
    find: FindPipeline,
    generated: Iterable[str] = (),
    others: Iterable[Pipeline] = (),
) -> Problem:
    """The problem of a pattern that names nothing.

    `generated` holds paths that only a run has, and `others` the pipelines in which the name may have been meant.
    """
    paths = [*(target.path for target in islice(defined_activities(pipeline, find), _MOST_SUGGESTIONS)), *generated]
    name, by_name = _ending(pattern), {_ending(path): path for path in reversed(paths)}
    best = nearest(pattern, (path for path in paths if _ending(path) == name), 0)
    holders = (each.name for each in others if any(_ending(activity.name) == name for activity in each.walk()))
    longer = (path for path in paths if len(name) > 2 and name in _ending(path))
    if not best and (elsewhere := list(dict.fromkeys(holders))):
        where = f"pipelines {choices(elsewhere)}" if elsewhere[1:] else f"pipeline '{elsewhere[0]}'"
        fix = f"it is in the {where}, which '{pipeline.name}' does not call"
    elif best := best or by_name.get(nearest(name, by_name) or "") or next(longer, None):
        fix = f"did you mean '{best}'?"
    else:
        owner = re.sub(r"\[[0-9 ]*\]", "", pattern.replace("\\", "/")).casefold().rpartition("/")[0]
        inside = [path for path in paths if path.casefold().startswith(f"{owner}/")] or paths
        listed = sorted(dict.fromkeys(inside), key=lambda path: path.count("/"))
        fix = f"use one of {choices(listed)}" if listed else "this pipeline has no activities"
    return Problem("unknown-path", position, f"no activity has the path '{pattern}'", fix)
