"""A run as Mermaid charts: the top scope, and the scopes on the way to the cause."""

from collections.abc import Iterator, Sequence

from leafwise.explain.reasons import Reason, Topic, listed
from leafwise.model.activity_type import Role
from leafwise.model.paths import ActivityPath
from leafwise.model.pipeline import FindPipeline
from leafwise.model.spelling import counted
from leafwise.runtime.record import LATEST, ActivityRun, Record
from leafwise.views import markdown
from leafwise.views.breadcrumbs import breadcrumbs, trail
from leafwise.views.conditions import edge_style, edge_words
from leafwise.views.graph.diagram import Diagram, container_of, is_drawn_open
from leafwise.views.lines import TONE_STYLES
from leafwise.views.mermaid import ChartEdge, Flowchart, Node, flowchart
from leafwise.views.row_notes import remark
from leafwise.views.row_status import is_leaf, row_status
from leafwise.views.rows import Row, RowKind
from leafwise.views.tree import Tree

_ROOM = 36_000
_WIDEST_CRUMBS = 70
_MOST_CHARTS, _FEW_CHARTS = 8, 4


def chart_blocks(
    record: Record, find: FindPipeline, cause: ActivityRun | None, end: ActivityRun | None
) -> Iterator[str]:
    """Give the charts as blocks of Markdown, and say what they leave out. `end` is where the cause's failure stops."""
    tree = Tree(record, find)
    if not tree.top:
        return
    way = _way_to(cause, tree)
    levels = list(dict.fromkeys([None, *map(container_of, way)]))
    holders = _telling(levels, end, find)
    diagrams = {row: Diagram(_taken(row, find) if row else tree.top, find) for row in holders}
    if len(diagrams) == 1:
        diagrams = _with_all_inside(diagrams[None], find)
    opened = {each.key for holder in diagrams if holder for each in holder.lineage()}
    room, closed, is_dotted = _ROOM, list[str](), False
    for number, (holder, diagram) in enumerate(diagrams.items()):
        if holder:
            crumbs = trail(breadcrumbs(holder, find, _WIDEST_CRUMBS))
            others = len(holder.children(find)) - len(_taken(holder, find))
            without = f", without {counted(others, 'branch', 'branches')} not taken" * bool(others)
            yield f"Inside {markdown.code(crumbs)}{without}:"
        chart = _chart(diagram, record, find, way, room * 2 // (len(diagrams) - number + 1))
        room -= len(chart.text)
        is_dotted |= "-.->" in chart.text
        yield markdown.fenced(chart.text, "mermaid")
        if missing := len(diagram.rows) - len(chart.drawn):
            yield f"There is no room for {missing:,} of these {len(diagram.rows):,} activities, or for their arrows."
        closed += [row.label for row in diagram.rows if _is_closed(row, find) and row.key not in opened]
    notes = ["Thick borders mark the way to the cause."] * bool(way)
    notes += ["A dotted arrow leads to what did not run."] * is_dotted
    omitted = [f"{counted(len(levels) - len(holders), 'level')} on that way"] * (levels != holders)
    omitted += [f"what is inside {listed(list(dict.fromkeys(closed)))}"] * bool(closed)
    notes += [f"Not drawn: {', and '.join(omitted)}."] * bool(omitted)
    yield markdown.sentence(Reason(Topic.NOTE, " ".join(notes)).pieces())


def _way_to(run: ActivityRun | None, tree: Tree) -> list[Row]:
    """The activities' rows from the top down to a run."""
    row = tree.selected if run and tree.reveal(ActivityPath.of(run)) else None
    return [each for each in row.lineage() if each.kind is RowKind.ACTIVITY][::-1] if row else []


def _telling(levels: list[Row | None], end: ActivityRun | None, find: FindPipeline) -> list[Row | None]:
    """Choose levels to draw: the top, the deepest, where the failure stops, and then those of several boxes."""
    inside = {row: row.children(find) for row in reversed(levels) if row}
    stops = [row for row, rows in inside.items() if end and any(end.scope is each.group.scope for each in rows)]
    several = [row for row, rows in inside.items() if len(rows) > 1 or is_drawn_open(rows[0])]
    chosen = list(dict.fromkeys([None, levels[-1], *stops, *several]))[:_MOST_CHARTS]
    return [row for row in levels if row in chosen]


def _taken(holder: Row, find: FindPipeline) -> list[Row]:
    """The rows inside a container, less the branches that did not run."""
    return [row for row in holder.children(find) if row.group.scope] or holder.children(find)


def _is_closed(row: Row, find: FindPipeline) -> bool:
    return not is_drawn_open(row) and row.can_open(find)


def _with_all_inside(top: Diagram, find: FindPipeline) -> dict[Row | None, Diagram]:
    """Add every scope that ran, where they are few. The first pass stands for its loop."""
    found: list[tuple[Row | None, Diagram]] = [(None, top)]
    for _, diagram in found:
        for row in diagram.rows:
            if row.run and row.run.children and _is_closed(row, find):
                if len(found) == _FEW_CHARTS:
                    return {None: top}
                has_passes = row.activity.role is Role.LOOP and len(row.run.children) > 1
                holder = row.pass_row(row.run.children[0]) if has_passes else row
                if inside := _taken(holder, find):
                    found.append((holder, Diagram(inside, find)))
    return dict(found)


def _chart(diagram: Diagram, record: Record, find: FindPipeline, way: Sequence[Row], room: int) -> Flowchart:
    keys = {row.key for row in way}
    rows, culprits, nodes = diagram.rows, diagram.culprits(LATEST), []
    for number, row in enumerate(rows):
        status, run, note = row_status(row, record, LATEST), row.run, remark(row, LATEST, find)
        passes = len(run.children) if run and row.activity.role is Role.LOOP else 0
        facts = [status.word, "forced" * bool(run and run.forced), "leaf" * is_leaf(row)]
        what = f"{note.text}, {passes:,} passes" if passes > 1 else note.text
        lines = [
            diagram.captions.get(number, ""),
            f"{status.tone.value} {row.label}",
            f"({what})" if what else "",
            ", ".join(filter(None, facts)),
        ]
        nodes.append(Node(lines, TONE_STYLES[status.tone], row.key in keys))
    edges = [
        ChartEdge(
            source, target, edge_words(on), edge_style(on), is_dotted=not ((run := rows[target].run) and run.started)
        )
        for source, target, on in diagram.arrows
    ]
    heavy = [number for number, node in enumerate(nodes) if node.is_heavy]
    near = [end for edge in edges if edge.source in heavy or edge.target in heavy for end in edge[:2]]
    return flowchart(nodes, edges, [*heavy, *sorted(culprits.failed), *near, *sorted(culprits.skipped)], room)
