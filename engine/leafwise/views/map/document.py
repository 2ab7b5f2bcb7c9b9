"""The map as Markdown, with a Mermaid diagram."""

from collections.abc import Iterable, Iterator, Sequence

from leafwise.model.pipeline_map import MapNode, PipelineMap, missing_from, reach
from leafwise.model.spelling import counted
from leafwise.views import markdown, mermaid
from leafwise.views.map import wording
from leafwise.views.map.rows import is_shared

_MOST_BOXES = 120
"""More can be drawn, but not read."""


def map_document(found: PipelineMap, only: Sequence[MapNode] | None = None) -> str:
    """Describe all pipelines, or only some with the calls that lead to them and from them."""
    nodes = found.pipelines if only is None else only
    triggers = [
        [markdown.code(each.name), markdown.text(wording.when(each)), _names(_labels(own), missing_from(each, own))]
        for each, own in found.triggers
        if only is None or any(node in only for node in own)
    ]
    blocks = ["# Map", *map(markdown.text, [wording.summary(found), *wording.caveats(found)]), *_diagram(found, only)]
    if triggers:
        blocks += ["## Triggers", markdown.table(["Trigger", "When", "Starts"], triggers)]
    if unstarted := [node for node in found.unstarted if node in nodes]:
        blocks += [f"## {wording.UNSTARTED}", _names(_labels(unstarted))]
    if nodes:
        headings = ["Pipeline", "Called by", "Calls", "Reads", "Writes"]
        blocks += ["## Pipelines", markdown.table(headings, map(_cells, nodes))]
    if found.unreadable:
        blocks += [f"## {wording.UNREADABLE}", markdown.fenced("\n".join(map(str, found.unreadable)))]
    return markdown.document(blocks)


def _cells(node: MapNode) -> list[str]:
    lost = (wording.unresolved(call) for call in node.calls if not call.callee)
    calls = [*map(markdown.code, _labels(node.callees)), *(f"{markdown.code(name)} ({why})" for name, why in lost)]
    data = (_names(wording.data(use) for use in node.uses if use.is_write == side) for side in (False, True))
    return [markdown.code(node.label), _names(_labels(node.callers)), ", ".join(calls), *data]


def _labels(nodes: Iterable[MapNode]) -> list[str]:
    return [node.label for node in nodes]


def _names(names: Iterable[str], missing: Iterable[str] = ()) -> str:
    return ", ".join([*map(markdown.code, names), *(f"{markdown.code(name)} (not found here)" for name in missing)])


def _diagram(found: PipelineMap, only: Sequence[MapNode] | None) -> Iterator[str]:
    if only is None:
        wanted = list(reach(found.triggered) | {node: None for entry in found.entries for node in reach([entry])})
    else:
        above = (each for node in only for route in found.routes_to(node) for each in route)
        wanted = list(dict.fromkeys([*only, *above, *reach(only)]))
    nodes = wanted
    if len(wanted) > _MOST_BOXES:
        joined = (each for each in wanted if each.callers or each.triggers or not all(map(is_shared, each.callees)))
        nodes = list(joined)[:_MOST_BOXES]
    numbers = {node: number for number, node in enumerate(nodes)}
    boxes = list(map(_box, nodes))
    edges = []
    for node, number in numbers.items():
        for call in node.calls:
            label, is_dotted = ("", False) if call.activities else ("after a failure", True)
            if call.callee is None:
                edges.append(mermaid.ChartEdge(number, len(boxes), label, is_dotted=True))
                boxes.append(mermaid.Node(wording.unresolved(call), "warning"))
            elif call.callee in numbers and not is_shared(call.callee):
                edges.append(mermaid.ChartEdge(number, numbers[call.callee], label, is_dotted=is_dotted))
    if nodes:
        chart = mermaid.flowchart(boxes, edges)
        yield markdown.fenced(chart.text, "mermaid")
        if left_out := len(wanted) - sum(number < len(nodes) for number in chart.drawn):
            yield f"The diagram leaves out {counted(left_out, 'pipeline')}. `--pipeline NAME` draws those around one."


def _box(node: MapNode) -> mermaid.Node:
    lines = [node.label, *map(wording.when, node.triggers[:3])]
    lines += [f"called by {len(node.callers):,} pipelines, without arrows"] * is_shared(node)
    return mermaid.Node(lines, "active" if node.triggers else "either" if node.callers else "dim", bool(node.triggers))
