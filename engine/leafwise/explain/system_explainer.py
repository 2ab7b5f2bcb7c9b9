"""What each system must explain about a run, and the explanation of causes that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property

from leafwise.explain.reasons import Point, Reason, Topic, Why, ended, named, quoted_error
from leafwise.model.activity_type import Role
from leafwise.model.spelling import counted
from leafwise.model.status import Tone
from leafwise.model.system import System
from leafwise.runtime.record import ActivityRun, Record, ScopeRun

_MOST_SIDE_CAUSES = 3


class SystemExplainer(ABC):
    """One system's explanation of a record. A run may call pipelines of another system, whose explainer `of` gives."""

    def __init__(self, record: Record, of: Callable[[System], SystemExplainer]) -> None:
        self.record = record
        self.of = of
        self._failed_passes: dict[ActivityRun, int] = {}

    @abstractmethod
    def verdict(self, cursor: int) -> Reason:
        """The status that the run has or is heading for, in a sentence. The run does end."""

    @abstractmethod
    def deciding(self, cursor: int) -> Iterator[Reason]:
        """What decides the run's status."""

    @abstractmethod
    def entries(self) -> list[Why]:
        """The run's `why`."""

    @abstractmethod
    def absorption(self, run: ActivityRun) -> Callable[[int], str] | None:
        """If a run's failure goes no further, what says why at a cursor: the end of a sentence, after "but"."""

    @abstractmethod
    def summary(self, cursor: int) -> str:
        """Why the run has its status, in a few words, for when no failure tells."""

    @abstractmethod
    def counts(self, run: ActivityRun) -> bool:
        """Whether a failure that nothing around it takes on fails the run."""

    @abstractmethod
    def raised_again(self, run: ActivityRun) -> ActivityRun | None:
        """What fails on purpose because this run failed."""

    def absorbed_with(self, run: ActivityRun) -> ActivityRun | None:
        """If a run's failure goes no further, the run whose `absorption` says why."""
        return run if self.absorption(run) else None

    def handling(self, run: ActivityRun, cursor: int) -> str:
        """What `absorption` says, in as few words as will do."""
        tell = self.absorption(run)
        assert tell is not None
        return tell(cursor)

    def consequences(self, cursor: int) -> Iterator[Reason]:
        """What the answer says after its verdict, in a system without leaves."""
        return iter(())

    @cached_property
    def leaves(self) -> tuple[list[ActivityRun], list[ActivityRun]]:
        """The top level's failing leaves, and its passing ones."""
        return [], []

    def leaf_row(self, leaf: ActivityRun, cursor: int) -> Point:
        raise NotImplementedError

    def other_leaves(self, cursor: int) -> Iterator[Reason]:
        """The leaves that `deciding` leaves out."""
        return iter(())

    def deciding_pattern(self, run: ActivityRun) -> Point | None:
        """The pattern that made a failure count in its scope, or not."""
        return None

    def patterns(self, cursor: int) -> Iterator[Reason]:
        return iter(())

    def background(self, cursor: int) -> Iterator[Reason]:
        """What matters less, to be shown after the rest."""
        return iter(())

    def about(self, run: ActivityRun, cursor: int) -> Iterator[Reason]:
        """Why one activity ran, or did not."""
        return iter(())

    def blamed_in(self, scope: ScopeRun) -> list[ActivityRun]:
        """Every activity through which a scope failed."""
        return [scope.failure] if scope.failure else []

    def link(self, run: ActivityRun, cursor: int) -> str:
        """How an activity's failure became that of its scope."""
        return f"{named(run.name)} {ended(run, cursor)}"

    def causes(self, run: ActivityRun, cursor: int, depth: int = 1) -> Iterator[Reason]:
        """From a failed container or call down to where the failure began, a line for each level."""
        for inner in run.causes()[1:]:
            explainer = self.of(inner.frame.pipeline.system)
            where = self._where(inner.scope)
            text = f"In {where}, {explainer.link(inner, cursor)}.{quoted_error(inner)}"
            yield Reason(Topic.CAUSE, text, Tone.BAD, inner, depth)
            if (loop := inner.scope.owner) and loop.activity.kind.tests_after_body and loop.notes:
                notes = " ".join(note.text for note in loop.notes[-2:])
                yield Reason(Topic.NOTE, f"{named(loop.name)}: {notes}", None, loop, depth)
            for other in [each for each in explainer.blamed_in(inner.scope) if each is not inner][:_MOST_SIDE_CAUSES]:
                origin = other.causes()[-1]
                through = f", through {named(origin.name)}" if origin is not other else ""
                text = f"There, {named(other.name)} also {ended(other, cursor)}{through}.{quoted_error(origin)}"
                yield Reason(Topic.CAUSE, text, Tone.BAD, origin, depth)

    def _where(self, scope: ScopeRun) -> str:
        owner = scope.owner
        if owner is None or scope is scope.frame.body:
            return f"the pipeline {named(scope.frame.pipeline.name)}"
        if owner.activity.role is not Role.LOOP:
            label = scope.branch.label
            part = f"the {label} branch" if label in ("true", "false", "default") else label
            return f"{'the try' if label == 'try' else part} of {named(owner.name)}" if label else named(owner.name)
        if owner not in self._failed_passes:
            self._failed_passes[owner] = sum(bool(each.failure) for each in owner.children)
        failed, passes = self._failed_passes[owner], counted(len(owner.children), "pass", "passes")
        tally = f" ({failed:,} of {passes} fail)" if failed > 1 else ""
        return f"pass {scope.number} of {named(owner.name)}{tally}"
