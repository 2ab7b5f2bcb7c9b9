"""The map as rows: entry points with their trees of calls, or what a search finds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from leafwise.model.pipeline_map import MapCall, MapNode, Matches, PipelineMap
from leafwise.model.problems import Problem
from leafwise.model.resources import DataUse
from leafwise.views.lines import Piece, TextStyle
from leafwise.views.map import wording

Route: TypeAlias = tuple[MapNode, ...]
IsOpen: TypeAlias = Callable[[Route], bool]

_MANY_CALLERS = 10


class MapRow(NamedTuple):
    label: str
    style: TextStyle = "plain"
    note: Piece = ("", "dim")
    depth: int = 0
    route: Route = ()
    """The calls that lead to its pipeline, which comes last. Empty if the row is not a pipeline."""
    is_open: bool | None = None
    """None if there is nothing to open."""
    problem: Problem | None = None

    @property
    def is_heading(self) -> bool:
        return self.style == "heading"


def is_shared(node: MapNode) -> bool:
    """Whether so many call a pipeline that a drawing of each call would hide the rest."""
    return len(node.callers) >= _MANY_CALLERS


def first_visits() -> IsOpen:
    """Open each pipeline only where it first appears, so that the rows grow with the calls and not with the routes."""
    seen: dict[MapNode, Route] = {}
    return lambda route: seen.setdefault(route[-1], route) is route


def overview(found: PipelineMap, is_open: IsOpen, *, sets_shared_apart: bool = False) -> Iterator[MapRow]:
    apart = [node for node in found.pipelines if sets_shared_apart and is_shared(node)]
    sections = {
        wording.TRIGGERED: found.triggered,
        wording.UNSTARTED: found.unstarted,
        wording.CIRCULAR: found.circular,
        "Called by many, and left out above": apart,
    }
    for title, nodes in sections.items():
        yield from _section(title, [(node, _entry_note(node)) for node in nodes], is_open, apart)
    if idle := list(wording.idle_triggers(found)):
        yield _heading(wording.IDLE_TRIGGERS, len(idle))
        yield from (MapRow(trigger.name, note=(why, "warning")) for trigger, why in idle)
    if found.unreadable:
        yield _heading(wording.UNREADABLE, len(found.unreadable))
        for each in found.unreadable:
            yield MapRow(f"✗ {Path(each.file).name}", "bad", (each.text, "dim"), problem=each)


def results(matches: Matches, is_open: IsOpen) -> Iterator[MapRow]:
    def noted(uses: list[DataUse]) -> Piece:
        return (wording.data(uses[0]) + f", +{len(uses) - 1}" * (len(uses) > 1), "code")

    yield from _section("Pipelines", [(node, _note(node)) for node in matches.pipelines], is_open)
    sections = {
        "Written by": matches.writers,
        "May be written by": matches.possible_writers,
        "Read by": matches.readers,
        "May be read by": matches.possible_readers,
    }
    for title, users in sections.items():
        yield from _section(title, [(node, noted(uses)) for node, uses in users.items()], is_open)


def _heading(title: str, count: int) -> MapRow:
    return MapRow(f"{title} ({count:,})", "heading")


def _section(
    title: str, roots: Sequence[tuple[MapNode, Piece]], is_open: IsOpen, apart: Sequence[MapNode] = ()
) -> Iterator[MapRow]:
    if roots:
        yield _heading(title, len(roots))
    waiting = [MapRow(node.label, "name", note, 0, (node,)) for node, note in reversed(roots)]
    while waiting:
        row = waiting.pop()
        can_open = row.route and row.route[-1] not in row.route[:-1]
        calls = [call for call in row.route[-1].calls if call.callee not in apart] if can_open else []
        yield (row := row._replace(is_open=is_open(row.route)) if calls else row)
        if row.is_open:
            waiting += _called(row.route, reversed(calls))


def _called(route: Route, calls: Iterable[MapCall]) -> Iterator[MapRow]:
    for call in calls:
        if (node := call.callee) is None:
            label, why = wording.unresolved(call)
            yield MapRow(label, "warning" if call.reference else "unknown", (why, "warning"), len(route))
            continue
        note = _note(node)
        if node in route:
            note = ("↺ calls back up", "warning")
        elif not call.activities:
            note = ("after a failure", "warning")
        yield MapRow(node.label_beside(route[-1]), "plain", note, len(route), (*route, node))


def _entry_note(node: MapNode) -> Piece:
    words, style = _note(node)
    return ("also called; " * bool(node.triggers and node.callers) + words, style)


def _note(node: MapNode) -> Piece:
    if triggers := node.triggers:
        first = wording.when(triggers[0])
        words = f"{len(triggers):,} triggers: {first}, …" if len(triggers) > 1 else first
        return (words, "warning" if triggers[0].is_started is False else "active")
    if len(node.callers) > 1:
        return (f"called by {len(node.callers):,} pipelines", "dim")
    return ("its calls are deactivated" if node.inactive_callers and not node.callers else wording.size(node), "dim")
