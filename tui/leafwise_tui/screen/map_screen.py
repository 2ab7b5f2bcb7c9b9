"""The map's screen, which a folder opens on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from leafwise.model.pipeline import Pipeline
from leafwise.model.pipeline_map import MapNode, PipelineMap
from leafwise.model.problems import InputError, Problem
from leafwise.model.resources import DataUse, Trigger
from leafwise.model.text import printable
from leafwise.views.map import wording
from leafwise.workspace import Workspace, load
from leafwise_tui.collector import collect_briefly
from leafwise_tui.computation import Computation
from leafwise_tui.interfaces import Host
from leafwise_tui.panels.map import MapDetails, MapTree
from leafwise_tui.screen.base import Checked, FilesChanged, KeyedScreen
from leafwise_tui.widgets.painted import PaintedWidget
from leafwise_tui.widgets.styles import Look, StyledText, plain_look

if TYPE_CHECKING:
    from leafwise.debug.session.watcher import Watcher

_WIDE = 120
_LONGEST_SEARCH = 200


class _Reading(NamedTuple):
    found: PipelineMap
    problems: list[Problem]


class _Strip(PaintedWidget):
    def __init__(self, marks: Callable[[], list[StyledText]], background: str = "") -> None:
        super().__init__()
        self._marks, self._background = marks, background

    def looks(self, width: int, height: int) -> Sequence[Look]:
        return [plain_look(self._marks(), width, self._background)]


class MapScreen(KeyedScreen, inherit_bindings=False):
    DEFAULT_CSS = """
    MapScreen { overflow: hidden; }
    MapScreen _Strip { height: 1; }
    MapScreen RowList { border: round $foreground 30%; border-title-color: $foreground; height: 1fr; width: 1fr; }
    MapScreen RowList { border-subtitle-color: $foreground 60%; }
    MapScreen RowList:focus { border: round $primary; border-title-color: $primary; }
    """

    def __init__(
        self,
        host: Host,
        workspace: Workspace,
        prepare: Callable[[Pipeline, str | None], Callable[[], object]],
        current: Pipeline | None,
        go_back: Callable[[], object] | None,
    ) -> None:
        """`prepare` loads a pipeline, perhaps as a trigger starts it, and returns what opens it.

        `current` is the pipeline in the debugger beneath, if there is one. `go_back` shows the list that led here.
        """
        super().__init__()
        self._host, self._workspace, self._prepare, self._current = host, workspace, prepare, current
        self._go_back = go_back
        self._message = ""
        self.calls = MapTree(workspace.map(), self.perform_key)
        self.details = MapDetails(self.calls, self.perform_key)
        self.calls.border_subtitle = "checking…"
        self._panels = Container(self.calls, self.details)
        self._strips = [_Strip(self._title, "bar"), _Strip(self._search), _Strip(self._keys, "bar")]
        self._described: object = ()
        self._reading: Computation[_Reading] | None = None
        self._watcher: Watcher | None = None
        self._watched: set[Path] = set()
        self._is_stale = False
        self._refusal: Problem | None = None
        """Why the files give no map now."""

    def compose(self) -> ComposeResult:
        self._arrange(self.app.size.width)
        if self._current and (node := self.calls.found.node_like(self._current)):
            self.calls.reveal(node)
        self._sync()
        yield from (*self._strips[:2], self._panels, self._strips[2])

    def on_mount(self) -> None:
        self.set_focus(self.calls)
        self.after_drawing(self._start_check)
        self.after_drawing(collect_briefly)

    def on_resize(self, event: events.Resize) -> None:
        self._arrange(event.size.width)

    def on_checked(self) -> None:
        assert self._reading is not None
        reading, self._reading = self._reading, None
        try:
            found, problems = reading.result()
        except InputError as error:
            self._refusal = error.problems[0]
        else:
            self._refusal = None
            if found is not self.calls.found:
                node = self.calls.node
                self.calls.show_map(found)
                if node and self.calls.node and node.name == self.calls.node.name:
                    self._described = self.calls.node  # The details keep their place.
            self.calls.show_problems(problems)
        self.calls.border_subtitle = ""
        self.details.invalidate()
        self._sync()
        if self._is_stale:
            self._reload()

    def on_files_changed(self) -> None:
        self._is_stale = True
        if self._reading is None:
            self._reload()

    def on_unmount(self) -> None:
        if self._watcher:
            self._watcher.stop()

    def type_text(self, text: str) -> None:
        self.set_focus(self.calls)
        self.calls.search((self.calls.text + text)[:_LONGEST_SEARCH])
        self._message = ""
        self._sync()

    def perform_key(self, key: str) -> None:
        if len(key) == 1 or key == "space":
            return self.type_text(key if len(key) == 1 else " ")
        panel, text = self.details if self.focused is self.details else self.calls, self.calls.text
        actions: dict[str, Callable[[], object]] = {
            "up": partial(panel.move, -1),
            "down": partial(panel.move, 1),
            "pageup": partial(panel.move, -panel.page),
            "pagedown": partial(panel.move, panel.page),
            "home": partial(panel.choose, 0),
            "end": lambda: panel.choose(panel.count()),
            "right": partial(self.calls.fold, is_opening=True),
            "left": partial(self.calls.fold, is_opening=False),
            "backspace": partial(self.calls.search, text[:-1]),
            "ctrl+u": partial(self.calls.search, ""),
            "tab": self._switch_panel,
            "shift+tab": self._switch_panel,
            "enter": self._activate,
            "escape": self._back_out,
            "ctrl+c": self.app.exit,
            "ctrl+q": self.app.exit,
        }
        self._message = ""
        try:
            with self._host.working_folder.entered():
                actions.get(key, lambda: None)()
        except InputError as error:
            problem = error.problems[0]
            self._message = str(problem) if problem.line else problem.text
        return self._sync()

    @property
    def _target(self) -> object:
        """What Enter acts on in the details."""
        chosen = self.details.chosen_line if self.focused is self.details else None
        return chosen.target if chosen else None

    def _switch_panel(self) -> None:
        self.set_focus(self.calls if self.focused is self.details else self.details)
        self.details.choose(1)

    def _activate(self) -> None:
        target, row, node = self._target, self.calls.row, self.calls.node
        if isinstance(target, MapNode):
            self.calls.reveal(target)
            self.set_focus(self.calls)
        elif isinstance(target, DataUse):
            self.calls.search(f"{target.name} {target.where}".strip())
            self.set_focus(self.calls)
        elif node:
            opening = self._prepare(node.pipeline, target.name if isinstance(target, Trigger) else None)
            self.dismiss()
            opening()
        elif row:
            self._message = row.problem.text if row.problem else "There is no pipeline here to debug."

    def _back_out(self) -> None:
        if self.focused is self.details:
            self.set_focus(self.calls)
        elif self.calls.text:
            self.calls.search("")
        elif self._go_back:
            self.dismiss()
            self._go_back()
        elif self._current:
            self.dismiss()
        else:
            self.app.exit()

    def _start_check(self) -> None:
        from leafwise.debug.session.watcher import Watcher

        self._watcher = Watcher(self._host.working_folder, lambda: self.post_message(FilesChanged()))
        self._watcher.start()
        shown = self._workspace, self.calls.found
        self._start(lambda: shown)

    def _start(self, open_map: Callable[[], tuple[Workspace, PipelineMap]]) -> None:
        """Get a map and check it on another thread, which also takes note of the files to watch."""

        def read(_: object) -> _Reading:
            with self._host.working_folder.entered():
                workspace, found = open_map()
                self._watch(workspace)
                problems: list[Problem] = []
                with suppress(InputError):
                    # The first search reads every dataset, which a key should not wait for.
                    found.search("")
                    problems = workspace.check()
                self._watch(workspace)
                return _Reading(found, problems)

        self._is_stale, self._reading = False, Computation(read, lambda: self.post_message(Checked()))

    def _reload(self) -> None:
        root = self._workspace.catalog.root
        self._start(lambda: (workspace := load(root), workspace.map()))

    def _watch(self, workspace: Workspace) -> None:
        from leafwise.debug.session.map_files import watched_for_map

        assert self._watcher is not None
        # What was watched stays so, as a new reading comes to its datasets only in the check.
        self._watched |= watched_for_map(workspace.catalog)
        self._watcher.watch(self._watched)

    def _sync(self) -> None:
        row = self.calls.row
        if (described := self.calls.node or row) != self._described:
            self._described, self.details.chosen, self.details.top = described, 0, 0
            self.details.border_title = Content(printable(row.label if row else ""))
            self.details.forget()
            self.details.refresh_changed()
        for strip in self._strips:
            strip.refresh_changed()

    def _arrange(self, width: int) -> None:
        is_wide = width >= _WIDE
        self._panels.styles.layout = "horizontal" if is_wide else "vertical"
        for panel, share in ((self.calls, "5fr"), (self.details, "4fr")):
            panel.styles.width, panel.styles.height = (share, "1fr") if is_wide else ("1fr", share)

    def _title(self) -> list[StyledText]:
        if problem := self._refusal:
            return [(f" This is the last map that could be read. {Path(problem.file).name}: {problem.text}", "bad")]
        return [(f" {wording.summary(self.calls.found)}", "heading")]

    def _search(self) -> list[StyledText]:
        if self._message:
            return [(f" {self._message}", "bad")]
        hint = "" if self.calls.text else "type to search for a pipeline, a trigger, a dataset or a table"
        return [(" Search: ", "key"), (self.calls.text, "name"), ("▏", "key"), (hint, "dim")]

    def _keys(self) -> list[StyledText]:
        node, target = self.calls.node, self._target
        keys = {"enter": "debug", "↑↓": "move"}
        if self.focused is self.details:
            words = {Trigger: "debug as this trigger would", MapNode: "go there", DataUse: "who writes and reads it"}
            keys |= {"enter": words.get(type(target), "debug"), "escape": "back"}
        else:
            keys |= {"←→": "fold", "tab": "pick a trigger" if node and node.triggers else "details"}
            keys["escape"] = "clear" if self.calls.text else "back" if self._current or self._go_back else "quit"
        return [mark for key, word in keys.items() for mark in ((f" {key}", "bold key"), (f" {word} ", "plain"))]
