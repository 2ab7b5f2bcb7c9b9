"""The two panels of the map: the tree of calls, and the details of the selected pipeline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from rich.cells import cell_len

from leafwise.model.pipeline_map import MapNode, PipelineMap
from leafwise.model.problems import Problem, by_cause
from leafwise.model.spelling import counted
from leafwise.model.text import printable
from leafwise.views.lines import Line, line
from leafwise.views.map import wording
from leafwise.views.map.details import details, problem_line
from leafwise.views.map.rows import MapRow, Route, first_visits, overview, results
from leafwise_tui.widgets.lists import LineList, RowList
from leafwise_tui.widgets.styles import StyledText
from leafwise_tui.widgets.wrapping import cut

_FEW_PIPELINES = 60
"""A map of no more starts with its calls open."""
_NO_MATCH = (
    "No pipeline, trigger, dataset, table or path matches.",
    "Whatever you type here is a search, which escape clears. Enter opens a pipeline, and there ? lists the keys.",
)
_MARKS = {True: "▾ ", False: "▸ ", None: "  "}


class MapTree(RowList):
    always_shows_choice = True

    def __init__(self, found: PipelineMap, press: Callable[[str], object]) -> None:
        super().__init__()
        self.found, self._press = found, press
        self.problems: dict[MapNode, list[Problem]] = {}
        self.text = ""
        """What is searched for."""
        self._opened: set[Route] = set()
        self._opened_in_search: set[Route] = set()
        if len(found.pipelines) <= _FEW_PIPELINES:
            self._opened = {row.route for row in overview(found, first_visits()) if row.is_open}
        self._build()
        self.chosen = 1

    @property
    def row(self) -> MapRow | None:
        return self.rows[self.chosen] if self.rows else None

    @property
    def node(self) -> MapNode | None:
        return self.row.route[-1] if self.row and self.row.route else None

    def search(self, text: str) -> None:
        """Narrow the rows. An empty text brings the tree back, with the same pipeline selected."""
        if text == self.text:
            return
        node, self.text = self.node, text
        self._opened_in_search.clear()
        if node and not text.strip():
            self.reveal(node, text)
        else:
            self._build()
            self.choose(0)

    def reveal(self, node: MapNode, text: str = "") -> None:
        routes = self.found.routes_to(node)
        route, self.text = (node,) if [node] in routes else tuple(routes[0]), text
        self._opened.update(route[:end] for end in range(1, len(route)))
        self._build()
        self.choose([row.route for row in self.rows].index(route))

    def fold(self, *, is_opening: bool) -> None:
        """Open or close the row. If it is that way already, go to its first call or to its caller."""
        if (row := self.row) is None:
            return
        if row.is_open is (not is_opening):
            (self._opened_in_search if self.text.strip() else self._opened).symmetric_difference_update({row.route})
            self._build()
            self.scroll_rows(0)
            self.refresh_changed()
        elif is_opening and row.is_open:
            self.move(1)
        elif not is_opening and row.depth:
            self.choose(next(n for n in range(self.chosen, 0, -1) if self.rows[n].depth < row.depth))

    def show_map(self, found: PipelineMap) -> None:
        """Take a new reading of the files. The search, the folds and the selection stay."""
        nodes = {_identity(node): node for node in found.pipelines}

        def renewed(route: Route) -> Route:
            # A pipeline that is gone keeps its folds, as its file may only be broken for a moment.
            return tuple(nodes.get(_identity(node), node) for node in route)

        was, self.found = self.row, found
        self._opened, self._opened_in_search = (
            set(map(renewed, self._opened)),
            set(map(renewed, self._opened_in_search)),
        )
        self._build()
        route, label = (renewed(was.route), was.label) if was else ((), "")
        same = [n for n, row in enumerate(self.rows) if row.route == route and (route or row.label == label)]
        same = same or [n for n, row in enumerate(self.rows) if route and row.route[-1:] == route[-1:]]
        if route and not same and route[-1] in nodes.values() and not self.text.strip():
            self.reveal(route[-1], self.text)
        else:
            index = min(same, key=lambda n: abs(n - self.chosen), default=self.chosen)
            self.top, self.chosen = self.top + index - self.chosen, 0
            self.choose(index)

    def show_problems(self, problems: Iterable[Problem]) -> None:
        by_file = defaultdict(list)
        for node in self.found.pipelines:
            by_file[node.pipeline.place.file].append(node)
        places = defaultdict(list)
        for place in (place for problem in problems for place in problem.places):
            nodes = by_file[place.file]
            for node in (each for each in nodes if len(nodes) == 1 or each.name == place.pipeline):
                places[node].append(place)
        self.problems = {node: by_cause(own) for node, own in places.items()}
        self.refresh()

    def count(self) -> int:
        return len(self.rows)

    def choose(self, index: int) -> None:
        index = max(0, min(index, len(self.rows) - 1))
        if self.rows and self.rows[index].is_heading:
            index += -1 if 0 < index < self.chosen else 1
        self.chosen = max(0, min(index, len(self.rows) - 1))
        self.bring_into_view(self.chosen)
        self.refresh_changed()

    def clicked(self, index: int, column: int, times: int) -> None:
        row = self.rows[index]
        self.choose(index)
        if row.is_open is not None and column <= 2 * row.depth + 2:
            self.fold(is_opening=not row.is_open)
        self._press("enter" if times == 2 and column > 2 * row.depth + 2 else "")

    def draw(self, index: int, width: int) -> Sequence[StyledText]:
        row = self.rows[index]
        if row.is_heading:
            return [(f" {row.label}", "heading")]
        badge = _badge(self.problems.get(row.route[-1], []) if row.route else [])
        lead = " " * min(1 + 2 * row.depth, width // 3) + _MARKS[row.is_open]
        room = width - len(badge[0]) - len(lead)
        label = cut(printable(row.label), room)
        label += " " * max(min(self._widest, width // 2) - len(lead) - cell_len(label), 0)
        room -= cell_len(label)
        note = cut(f"  {printable(row.note[0])}", room) if room > 6 else ""
        return [(lead, "dim"), (label, row.style), (note + " " * (room - cell_len(note)), row.note[1]), badge]

    def _build(self) -> None:
        if self.text.strip():
            self.rows = list(results(self.found.search(self.text), self._opened_in_search.__contains__))
        else:
            self.rows = list(overview(self.found, self._opened.__contains__))
        self._widest = max((3 + 2 * row.depth + len(row.label) for row in self.rows if not row.is_heading), default=0)


def _identity(node: MapNode) -> object:
    return node.file, node.name, node.pipeline.version


def _badge(problems: list[Problem]) -> StyledText:
    if errors := sum(problem.severity == "error" for problem in problems):
        return (f" {counted(errors, 'error')}", "bad")
    return (f" {counted(len(problems), 'warning')}" * bool(problems), "warning")


class MapDetails(LineList):
    def __init__(self, tree: MapTree, press: Callable[[str], object]) -> None:
        super().__init__()
        self._tree, self._press = tree, press

    def build(self) -> list[Line]:
        tree, row, node = self._tree, self._tree.row, self._tree.node
        if row is None:
            return [line(each, "dim") for each in _NO_MATCH]
        if row.problem:
            return [line(row.problem.file, "dim"), problem_line(row.problem)]
        if node is None:
            return [line(f"{row.label}: {row.note[0]}")]
        caveats = () if node.callers or node.triggers else wording.caveats(tree.found)
        return [*details(tree.found, node, tree.problems.get(node, [])), *(line(each, "warning") for each in caveats)]

    def clicked(self, index: int, column: int, times: int) -> None:
        self.choose(index)
        self._press("enter" if times == 2 else "")
