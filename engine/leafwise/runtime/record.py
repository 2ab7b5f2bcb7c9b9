"""What happened in a run. Everything that shows or explains a run reads this, and nothing else.

The record is a list of events, and a *cursor* is a number of events that have happened. Runs of pipelines, scopes and
activities form a tree beside that list. Each knows the cursor from which it has `began` and `ended`, so its state at
any cursor is two comparisons away, and going back costs no more than going forward.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from leafwise.model.activity_type import Role
from leafwise.model.error_groups import EXECUTION
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.paths import Segment, step_into
from leafwise.model.pipeline import Activity, Branch, FindPipeline, Pipeline
from leafwise.model.problems import InputError
from leafwise.model.scenario import Outcome, Override, Scenario
from leafwise.model.status import FAILED, IN_PROGRESS
from leafwise.model.values import Value
from leafwise.runtime.scheduler import Turn
from leafwise.runtime.secrets.tracing import Secrecy
from leafwise.runtime.variables import Variables

if TYPE_CHECKING:
    from leafwise.runtime.unknowns.constraints import Constraints
    from leafwise.runtime.unknowns.decisions import Decision, Turns

NEVER = sys.maxsize
LATEST = NEVER - 1
"""A cursor past every event."""


class EventKind(Enum):
    START = "start"
    END = "end"
    SKIP = "skip"
    """Carries the upstream runs whose edges did not hold; none if the skip was forced."""
    RETRY = "retry"
    """Carries the Attempt that failed."""
    NOTE = "note"
    """Carries a sentence on a decision, such as which case matched."""
    ASSUME = "assume"
    """Carries the Assumption."""


Event: TypeAlias = tuple[EventKind, float, "ActivityRun", Any]
"""Its kind, its time, its activity and what it carries. A plain tuple, as a run makes millions."""


class Failure(NamedTuple):
    code: str
    message: str
    target: str
    """The name of the activity that it is reported for."""
    status: str = FAILED
    cause: ActivityRun | None = None
    """The inner activity that a container or a call failed through."""
    forced: bool = False
    group: str = EXECUTION
    masked: str | None = None
    """What to show in place of a message that holds a secret."""
    fault: ExpressionError | None = None
    retriable: bool = True
    reason: str | None = None
    """What went wrong, as a sentence that is fit to show, where the service's message does not tell."""
    key: str = ""
    """The property whose value was refused, where no expression failed."""
    advice: str | None = None
    """A sentence on how to give the run what it lacked, where the pipeline itself may be sound."""

    @property
    def shown(self) -> str:
        return self.message if self.masked is None else self.masked

    def wrapped(self, prefix: str, target: str, cause: ActivityRun | None, code: str | None = None) -> Failure:
        """This failure as the next level up reports it."""
        masked = None if self.masked is None else prefix + self.masked
        return Failure(code or self.code, prefix + self.message, target, FAILED, cause, False, self.group, masked)

    def to_value(self, *, shown: bool = False) -> dict[str, Value]:
        message = self.shown if shown else self.message
        return {"errorCode": self.code, "message": message, "failureType": "UserError", "target": self.target}


class Attempt(NamedTuple):
    """An attempt that failed and was followed by another."""

    start: float
    end: float
    error: Failure
    since: int
    resumes: float
    """When the next attempt starts."""


class Assumption(NamedTuple):
    run: ActivityRun
    text: str
    alternatives: tuple[Override, ...]
    """Scenario entries that would settle it otherwise, the next one to try first."""
    since: int
    ruled_out: tuple[Override, ...] = ()
    """The alternatives that would contradict an earlier answer."""


class Turned(NamedTuple):
    """An assumption that differs from the plain run's, so that the run reaches a forced activity or a goal."""

    run: ActivityRun
    text: str
    """A sentence that names the activity, what was assumed of it, and what for."""
    goal: str
    """The forced path or the goal, as it was written."""
    entry: Override
    """The scenario entry for `run` that asks for the same."""
    path: str
    """The path to write that entry under. Without a pass number, the turn holds in every pass."""


class Blocked(NamedTuple):
    """A forced activity or a goal that the run does not reach."""

    goal: str
    """Its path, as it was written."""
    text: str
    """A sentence that names the edge or the known value in the way."""
    run: ActivityRun | None
    """Where the run turns away from it."""


class Note(NamedTuple):
    text: str
    since: int


class PipelineRun:
    __slots__ = (
        *("body", "caller", "depth", "end", "error", "id", "output", "parameters", "pipeline", "secrecy"),
        *("segments", "sequel", "start", "state", "status", "system_variables", "turn", "variables"),
    )

    def __init__(
        self, pipeline: Pipeline, caller: ActivityRun | None, parameters: dict[str, Value], variables: Variables
    ) -> None:
        self.pipeline = pipeline
        self.caller = caller
        self.parameters = parameters
        self.variables = variables
        self.depth: int = caller.frame.depth + 1 if caller else 0
        self.turn: Turn = (*caller.frame.turn, caller.activity.order) if caller else ()
        self.segments: tuple[Segment, ...] = (*caller.scope.segments, Segment(caller.name)) if caller else ()
        self.body = ScopeRun(self, caller, pipeline.body)
        self.status: str = IN_PROGRESS
        self.output: Value = None
        self.error: Failure | None = None
        self.start: float = 0
        self.end: float | None = None
        self.sequel: PipelineRun | None = None
        """A run that this one's end set off, as a Conductor failure workflow is."""
        self.state: object = None
        """Whatever else the pipeline's own system keeps for a run."""
        self.id = ""
        """The id that `Record.run_id` has made up for it, if any."""
        self.system_variables: Value = None
        self.secrecy: Secrecy | None = None


class ScopeRun:
    """One run of one list of activities: a pipeline's top level, a branch, or a loop's pass."""

    __slots__ = (
        *("began", "branch", "caught", "end", "ended", "failure", "frame", "item", "number", "owner", "runs"),
        *("_prefix", "start", "volatile"),
    )

    def __init__(self, frame: PipelineRun, owner: ActivityRun | None, branch: Branch) -> None:
        self.frame = frame
        self.owner = owner
        """The container or call that it runs in."""
        self.branch = branch
        self.runs: list[ActivityRun | None] = [None] * len(branch.activities)
        self.number: int | None = None
        self.item: Value = None
        self.caught: ActivityRun | None = None
        """In a catch, the run whose failure it took."""
        self.failure: ActivityRun | None = None
        """The activity that is named for the scope's failure."""
        self.began = self.ended = NEVER
        self.start: float = 0
        self.end: float | None = None
        self._prefix: str | None = None
        self.volatile = False
        """Something in the scope depended on the clock or on chance, or changed data, so a repeat could differ."""

    @property
    def segments(self) -> tuple[Segment, ...]:
        owner = self.owner
        if owner is None or self.branch is self.frame.pipeline.body:
            return self.frame.segments
        outer = owner.scope.segments
        return (*outer, Segment(owner.name, True, self.number)) if owner.activity.role is Role.LOOP else outer

    @property
    def prefix(self) -> str:
        if self._prefix is None:
            owner = self.owner
            if owner is None or self.branch is self.frame.pipeline.body:
                self._prefix = "".join(map(str, self.frame.segments))
            elif owner.activity.role is Role.LOOP:
                self._prefix = owner.scope.prefix + step_into(owner.activity.name, self.number)
            else:
                self._prefix = owner.scope.prefix
        return self._prefix

    def outward(self) -> Iterator[ScopeRun]:
        """This scope and those around it, as far as its pipeline's top level."""
        scope = self
        yield scope
        while scope.owner is not None and scope.branch is not self.frame.pipeline.body:
            scope = scope.owner.scope
            yield scope

    def walk(self) -> Iterator[ActivityRun]:
        """Its runs and those of the scopes inside it, but not those of called pipelines."""
        for run in filter(None, self.runs):
            yield run
            for child in run.children:
                if child.frame is self.frame:
                    yield from child.walk()

    def mark_volatile(self) -> None:
        scope: ScopeRun | None = self
        while scope is not None and not scope.volatile:
            scope.volatile = True
            scope = scope.owner.scope if scope.owner else None


class ActivityRun:
    __slots__ = (
        *("activity", "began", "children", "end", "ended", "error", "forced", "inputs", "notes", "output", "retries"),
        *("reused", "scope", "start", "status"),
    )

    def __init__(self, activity: Activity, scope: ScopeRun, start: float, began: int) -> None:
        self.activity = activity
        self.scope = scope
        self.start = start
        self.began = began
        self.end: float | None = None
        self.ended = NEVER
        self.status = IN_PROGRESS
        self.inputs: dict[str, Value] | None = None
        """The properties that were evaluated, by key."""
        self.output: Value = None
        self.error: Failure | None = None
        self.forced: Outcome | None = None
        self.reused: ActivityRun | None = None
        """If a rerun passed it over, the earlier run whose result it has."""
        self.children: Sequence[ScopeRun] = ()
        self.retries: tuple[Attempt, ...] = ()
        self.notes: tuple[Note, ...] = ()

    @property
    def name(self) -> str:
        return self.activity.name

    @property
    def frame(self) -> PipelineRun:
        return self.scope.frame

    @property
    def path(self) -> str:
        return self.scope.prefix + self.activity.name

    @property
    def started(self) -> bool:
        """False for an activity that was skipped, which begins and ends in one event."""
        return self.began != self.ended

    @property
    def attempts(self) -> int:
        return len(self.retries) + 1 if self.started and not self.reused else 0

    def enclosing(self) -> Iterator[ActivityRun]:
        """The containers and calls that it runs in, innermost first."""
        owner = self.scope.owner
        while owner is not None:
            yield owner
            owner = owner.scope.owner

    @property
    def has_own_error(self) -> bool:
        """Whether it failed, and neither by force nor through another activity."""
        return self.error is not None and not (self.error.forced or self.error.cause)

    def causes(self) -> list[ActivityRun]:
        """The runs from this one down to where its failure began."""
        chain = [self]
        while (error := chain[-1].error) is not None and error.cause is not None:
            chain.append(error.cause)
        return chain

    def __repr__(self) -> str:
        return f"<{self.path}: {self.status}>"


class SavedDatabase(NamedTuple):
    """A database that a run took from a state folder, in place of building it from its source."""

    name: str
    file: str
    source: str
    saved_by: str | None
    """The pipeline that last saved it, if the folder says."""
    source_changed: bool


class Record:
    def __init__(self, root: PipelineRun, scenario: Scenario, epoch: datetime) -> None:
        self.root = root
        self.scenario = scenario
        self.epoch = epoch
        self.find: FindPipeline = lambda name, caller: None
        """How the run looked for the pipelines that it calls."""
        self.events: list[Event] = []
        self.runs: list[ActivityRun] = []
        """In the order in which they began."""
        self.frames = [root]
        self.failures: list[ActivityRun] = []
        """The runs that ended with an error, in the order in which they ended."""
        self.assumptions: list[Assumption] = []
        self.decisions: Mapping[ActivityRun, Decision] = {}
        self.good_night: Turns = {}
        """The turns that kept the run from deliberate failures and endless loops."""
        self.turned: list[Turned] = []
        self.blocked: list[Blocked] = []
        self.applied: set[str] = set()
        """The scenario's entries that named an activity which was about to start."""
        self.endless: list[tuple[ActivityRun, str]] = []
        """The runs that never end, each with the reason."""
        self.halted: InputError | None = None
        """Why the run was cut short, if it was."""
        self.saved_state: list[SavedDatabase] = []
        self.run_ids = scenario.replay.run_ids if scenario.replay else {}

    @cached_property
    def constraints(self) -> Constraints:
        """What the run assumed about unknown values. A run that assumes nothing need not load the solver."""
        from leafwise.runtime.unknowns.constraints import Constraints

        return Constraints()

    @property
    def before_reruns(self) -> Record:
        """The run that this one's reruns follow, or else itself."""
        return rerun.first.before_reruns if (rerun := self.scenario.rerun) else self

    def replace_retry(self, index: int, attempt: Attempt) -> None:
        """Put another attempt in place of a RETRY event's, in the event and in its activity."""
        kind, time, run, old = self.events[index]
        run.retries = tuple(attempt if each is old else each for each in run.retries)
        self.events[index] = (kind, time, run, attempt)

    def generated_paths(self) -> list[str]:
        """The paths of the first tasks that the run generated, which no definition has."""
        return [run.path for run in self.runs[:2000] if not run.frame.pipeline.locate(run.name)]

    def time_at(self, cursor: int) -> float:
        """The time of the next event, or at the end, of the last one."""
        if not self.events:
            return 0
        return self.events[cursor][1] if cursor < len(self.events) else max(self.events[-1][1], self.root.end or 0)

    def moment(self, seconds: float) -> datetime:
        try:
            return self.epoch + timedelta(seconds=seconds)
        except OverflowError:
            raise ExpressionError("the clock has run past the year 9999") from None

    @property
    def duration(self) -> float:
        return self.time_at(LATEST) if self.root.end is None else self.root.end

    def draw(self, *labels: object) -> int:
        """128 bits that depend on nothing but the pipeline, the clock's start and the labels."""
        return _drawn(self.root.pipeline.name, self.epoch, *labels)

    def run_id(self, frame: PipelineRun) -> str:
        if self.run_ids and (recorded := self.run_ids.get(frame.body.prefix)):
            return recorded
        frame.id = frame.id or self.guid("run", frame.body.prefix, frame.start)
        return frame.id

    def guid(self, *labels: object) -> str:
        digits = f"{self.draw(*labels):032x}"
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


@lru_cache(maxsize=1024, typed=True)
def _drawn(pipeline: str, epoch: datetime, *labels: object) -> int:
    from hashlib import blake2b

    return int.from_bytes(blake2b(ascii((pipeline, epoch.isoformat(), labels)).encode(), digest_size=16).digest())
