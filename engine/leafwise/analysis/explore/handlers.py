"""What takes up a failure: the edges that make an activity a handler, and the choices that check a result."""

from collections.abc import Iterator

from leafwise.model.activity_type import Effect, Role
from leafwise.model.graph import Graph, Link
from leafwise.model.pipeline import Branch
from leafwise.model.status import FAILED, SUCCEEDED
from leafwise.runtime.edges import edge_holds, ending_of, holds_on
from leafwise.runtime.record import ActivityRun, Record


def failure_links(graph: Graph, index: int) -> list[Link]:
    """An activity's edges that hold on a failure and not on a success."""
    return [link for link in graph.parents[index] if holds_on(link, FAILED) and not holds_on(link, SUCCEEDED)]


def unmet_failure_links(handler: ActivityRun) -> list[Link]:
    scope = handler.scope
    links = failure_links(scope.branch.graph, scope.runs.index(handler))
    upstreams = ((link, scope.runs[link.other]) for link in links)
    return [link for link, run in upstreams if run and not edge_holds(link.conditions, ending_of(run), False)]


def untaken_fails(choice: ActivityRun) -> Iterator[Branch]:
    """The branches that a choice did not take, and that hold a Fail."""
    taken = [scope.branch for scope in choice.children]
    untaken = (branch for branch in choice.activity.branches if branch not in taken)
    return (branch for branch in untaken if any(each.kind.fails_on_purpose for each in branch.walk()))


def is_open(choice: ActivityRun, record: Record) -> bool:
    """Whether a choice's branch was assumed or chosen, and not worked out."""
    is_chosen = choice.forced is not None or any(path.endswith(choice.name) for path in record.scenario.activities)
    return is_chosen or any(each.run is choice for each in record.assumptions)


def open_check(failed: ActivityRun, record: Record) -> ActivityRun | None:
    """A later choice that could fail the run, and goes by something unknown that comes of a failed activity."""
    pipeline = failed.frame.pipeline
    derived = {("activity", pipeline.fold(failed.name))}
    for run in (each for each in record.runs if each.frame is failed.frame and each.started):
        activity = run.activity
        sources = ((each.kind, pipeline.fold(each.name)) for each in pipeline.system.explorer.sources_of(activity))
        if derived.isdisjoint(sources):
            continue
        if activity.role is Role.CHOICE and is_open(run, record) and any(untaken_fails(run)):
            return run
        # What other work makes of the result says little about the failure.
        if activity.role is Role.CONTROL or activity.kind.effect is Effect.NONE:
            derived.add(("activity", pipeline.fold(run.name)))
    return None
