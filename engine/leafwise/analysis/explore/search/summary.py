"""What a pipeline can do, in a form that its callers can use without going into it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeAlias

from leafwise.analysis.explore.findings.causes import Finding
from leafwise.analysis.explore.findings.ranking import may_rise
from leafwise.analysis.explore.findings.report import SingleFailure
from leafwise.model.acceptance import FindingKind
from leafwise.model.paths import DefinedActivity
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.scenario import Override, Scenario
from leafwise.model.values import Unknown, Value
from leafwise.runtime.unknowns.atoms import Answers

Entries: TypeAlias = Mapping[str, Override]

MOST_WAYS = 8
"""For one finding or one result, each under other arguments."""
MOST_RESULTS = 12


class FindingKey(NamedTuple):
    kind: FindingKind
    activity: Activity
    is_unawaited: bool = False
    """Whether it is about the pipeline that a call does not wait for. The call's own failure is another finding."""


class Need(Enum):
    """What a caller wants to know besides the findings and the status."""

    REPORT = auto()
    """What never runs, and the table of single failures."""
    STATUS = auto()
    VALUE = auto()
    """What the pipeline returns."""
    FAILURE = auto()
    """Ways to make it fail, as the caller does not wait to see."""
    BLAME = auto()
    """Each failure that can make it fail, as only one version of the caller waits to see."""


class Inherits(Enum):
    """Which findings of called pipelines are followed up to their callers."""

    ALL = auto()
    NEWS = auto()
    """Those that a called pipeline's own report lacks or ranks lower. That is enough where it has such a report."""
    NONE = auto()


class SummaryKey(NamedTuple):
    """What a summary is made for. The parameters that the scenario leaves out can be anything."""

    pipeline: Pipeline
    scenario: Scenario
    need: Need = Need.REPORT
    above: frozenset[Pipeline] = frozenset()
    """The callers that it could call again."""
    has_data: bool = False
    """Whether a run would have local data, which could answer some of the open questions otherwise."""
    inherits: Inherits = Inherits.ALL

    @property
    def is_general(self) -> bool:
        """Whether the scenario leaves the arguments and the activities open."""
        return not (self.scenario.parameters or self.scenario.activities)

    @property
    def key(self) -> object:
        given = self.scenario
        fixed = given.parameters, given.activities, given.globals, given.system, given.now, given.trigger
        return self.pipeline, repr(fixed), self.need, self.above, self.has_data, self.inherits


class RunEnding(NamedTuple):
    """How a run ends, as its caller sees it."""

    succeeds: bool
    returned: Value = None
    doubt: int = 0
    """The symbolic search's doubts about the returned value."""

    @property
    def key(self) -> tuple[bool, str]:
        return self.succeeds, repr(self.returned)


class Way(NamedTuple):
    """How to bring something about in a pipeline."""

    entries: Entries
    result: RunEnding
    guard: Answers = ()
    """What the arguments must be like."""
    parameters: Mapping[str, Value] = {}
    """Values that meet the guard, where the defaults do not."""
    pins: Mapping[str, Override] = {}
    """The choices that the run made unasked, and might not make with a caller's arguments."""

    @property
    def failures(self) -> int:
        return sum(entry.outcome is not None for entry in self.entries.values())

    @property
    def cost(self) -> tuple[int, int]:
        return self.failures, len(self.entries) + len(self.parameters)

    def inside(self, call: str, *, pinned: bool) -> dict[str, Override]:
        """The entries as the caller writes them, given the path of its call."""
        entries = {**self.pins, **self.entries} if pinned else self.entries
        return {f"{call}/{path}": entry for path, entry in entries.items()}


class Shown(NamedTuple):
    """A finding, and the ways to show it from the pipeline that is summarised."""

    finding: Finding
    """As the pipeline that holds its cause sees it."""
    route: tuple[DefinedActivity, ...]
    """The calls that lead to that pipeline."""
    way: Way


class Passage(NamedTuple):
    """What a caller must allow for some of a pipeline's findings to show in its own run."""

    guard: Answers
    result: tuple[bool, str] | None
    """For a hidden failure, the result after which the caller must succeed too."""


class Summary:
    def __init__(self, context: SummaryKey, parameters: Mapping[str, str], sought: Set[FindingKey] | None) -> None:
        self.context = context
        self.sought = sought
        """The findings that are looked for. None for all."""
        self.parameters = parameters
        """The name of each parameter that can be anything, by the key of its unknown."""
        self.results: list[Way] = []
        """The ways to succeed, and to fail with nothing forced or, where it is read, with no return value."""
        self.is_open = False
        """Whether it may have further results."""
        self.failures: list[Way] = []
        """The ways to fail, each for other arguments."""
        self.fatal: list[tuple[str, Way]] | None = None
        """The ways in which each of its own activities, by path, can be to blame for its failure. None if not known."""
        self.shown: dict[FindingKey, list[Shown]] = {}
        self.unreachable: list[Finding] = []
        self.rows: Sequence[SingleFailure | Callable[[], SingleFailure]] = ()
        """The table of single failures. A function stands for a row whose run has been put off."""
        self.already_fails: str | None = None
        self.left: dict[tuple[Pipeline, str], None] = {}
        """What was cut short or could not be confirmed, and in which pipeline."""

    @property
    def own_left(self) -> dict[tuple[Pipeline, str], None]:
        return {each: None for each in self.left if each[0] is self.context.pipeline}

    @property
    def always_succeeds(self) -> bool:
        """Whether it is known to succeed with nothing forced, whatever the arguments."""
        ways = [(way.result.succeeds, way.entries, way.guard) for way in self.results]
        return ways == [(True, {}, ())] and not (self.left or self.is_open)

    def table(self) -> list[SingleFailure]:
        self.rows = rows = [row if isinstance(row, SingleFailure) else row() for row in self.rows]
        return rows

    def leave(self, sentence: str) -> None:
        self.left[self.context.pipeline, sentence] = None

    def seeks(self, key: FindingKey) -> bool:
        return self.sought is None or key in self.sought

    def wants(self, key: FindingKey, like: Way | None = None) -> bool:
        """Whether one more way to show a finding could be of use to a caller."""
        if not self.seeks(key):
            return False
        ways = [each.way for each in self.shown.get(key, ())]
        if like is None and self.context.need is Need.VALUE:
            return len(ways) < MOST_WAYS * 2
        if like is not None and key.kind is FindingKind.HIDDEN_FAILURE:
            ways = [way for way in ways if way.result.key == like.result.key]
        return is_new(ways, like.guard if like else None)

    def show(self, key: FindingKey, shown: Shown) -> None:
        known = self.shown.setdefault(key, [])
        if self.wants(key, shown.way) or shown.way.cost < min(each.way.cost for each in known):
            known.append(shown)

    def wants_result(self, result: RunEnding, guard: Answers) -> bool:
        ways = [way for way in self.results if way.result.key == result.key]
        is_full = len(ways) >= MOST_WAYS if ways else len({way.result.key for way in self.results}) >= MOST_RESULTS
        self.is_open |= is_full
        return not is_full and is_new(ways, guard)

    @cached_property
    def rising(self) -> set[FindingKey]:
        """The findings that could be more severe in a caller."""
        return {key for key, ways in self.shown.items() if any(may_rise(each.finding) for each in ways)}

    @cached_property
    def passages(self) -> dict[Passage, list[tuple[FindingKey, Shown]]]:
        """The findings, by what they ask of a caller. One search in the caller serves all that ask the same."""
        found: dict[Passage, list[tuple[FindingKey, Shown]]] = {}
        is_listed = self.context.inherits is Inherits.NEWS and self.context.need is Need.REPORT
        for key, ways in self.shown.items():
            for shown in ways if not is_listed or key in self.rising else ():
                result = shown.way.result.key if key.kind is FindingKind.HIDDEN_FAILURE else None
                found.setdefault(Passage(shown.way.guard, result), []).append((key, shown))
        return found

    @cached_property
    def passed_on(self) -> set[FindingKey]:
        return {key for findings in self.passages.values() for key, _ in findings}

    def take_over(
        self, findings: Iterable[tuple[FindingKey, Shown]], call: DefinedActivity, path: str, way: Way, *, pinned: bool
    ) -> None:
        """Add a callee's findings, given a way through the call at `path` that leaves room for them."""
        around = {each: entry for each, entry in way.entries.items() if not each.startswith(f"{path}/")}
        for key, (finding, route, inner) in findings:
            joined = way._replace(entries={**around, **inner.inside(path, pinned=pinned)})
            self.show(key, Shown(finding, (call, *route), joined))

    def simplest(self) -> Iterator[Shown]:
        return (min(ways, key=lambda each: each.way.cost) for ways in self.shown.values())


def is_new(ways: list[Way], guard: Answers | None) -> bool:
    """Whether some arguments that meet a guard, or any at all, may have none of these ways."""
    is_covered = any(all(guard is not None and answer in guard for answer in way.guard) for way in ways)
    return len(ways) < MOST_WAYS and not is_covered


def renamed(value: Value, name: str, kept: Mapping[str, Value]) -> Value:
    """A value with a new unknown in place of each of its own, except those whose keys have a value in `kept`."""
    if isinstance(value, Unknown):
        return kept.get(value.key, Unknown(name, None, value.type))
    if isinstance(value, list):
        return [renamed(item, f"{name}[{index}]", kept) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {key: renamed(item, f"{name}.{key}", kept) for key, item in value.items()}
    return value
