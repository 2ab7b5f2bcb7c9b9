"""The application: which pipeline or lesson is open, and what is remembered."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import App, ComposeResult
from textual.geometry import Size
from textual.screen import Screen
from textual.widgets import Static

from leafwise.debug.session.memory import Memory
from leafwise.examples import example_factory, examples_folder, record_of, tour_file
from leafwise.files.working_folder import WorkingFolder
from leafwise.launch import Launch, LoadedPipeline
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import InputError
from leafwise.workspace import Workspace, load
from leafwise_tui.screen.keyboard import Keyboard
from leafwise_tui.widgets.styles import DARK, LIGHT, TERMINAL

if TYPE_CHECKING:
    from leafwise.debug.debugger import Debugger
    from leafwise.debug.tour import Coach
    from leafwise.files.user.lessons import Tour
    from leafwise_tui.screen.debug_screen import DebugScreen

_THEMES = (DARK.name, LIGHT.name, TERMINAL)
DEFAULT_PACE = 1.0
_TERMINAL_CHECK_SECONDS = 5
SMALLEST = Size(30, 10)


class TooSmallScreen(Screen[None], inherit_bindings=False):
    """A notice that takes every key, so that none acts on what cannot be seen."""

    DEFAULT_CSS = """
    TooSmallScreen { align-vertical: middle; overflow: hidden; }
    TooSmallScreen Static { text-align: center; max-height: 100%; }
    """

    def compose(self) -> ComposeResult:
        yield Static(f"Window too small.\nEnlarge it to {SMALLEST.width}x{SMALLEST.height}.\nq quits.")

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in ("q", "ctrl+c"):
            self.app.exit()


class LeafwiseApp(App[None]):
    """The Textual app. `start` is what it does first: open a debugger, offer the pipelines, or begin a tour."""

    TITLE = "Leafwise"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, start: Callable[[LeafwiseApp], object], pace: float | None = None) -> None:
        # Otherwise Textual would turn the terminal's default colours into greys, and both of them into black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.working_folder = WorkingFolder()
        self.memory = Memory(self.working_folder.path)
        self.pace = pace or DEFAULT_PACE
        self.view: DebugScreen | None = None
        self.tour: Tour | None = None
        self.lesson_title = ""
        self.has_shown_map = False
        self.keyboard = Keyboard(self, super().on_event)
        self._start = start
        self._plays_at_once = pace is not None
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = self.memory.theme
        self.theme = TERMINAL if self.no_color else remembered if remembered in _THEMES else DARK.name

    def on_mount(self) -> None:
        # A run on its thread must hand the interpreter back before a key press can be felt to wait.
        sys.setswitchinterval(0.0005)
        self._start(self)
        self._fit(self.size)
        self.keyboard.hold()
        if not self.is_headless:
            self.set_interval(_TERMINAL_CHECK_SECONDS, self._leave_with_terminal)

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)

    def _fit(self, size: Size) -> None:
        """Cover the screen while the window is too small, and uncover it as it was."""
        is_covered = isinstance(self.screen, TooSmallScreen)
        is_too_small = size.width < SMALLEST.width or size.height < SMALLEST.height
        if is_too_small and not is_covered:
            self.push_screen(TooSmallScreen())
        elif is_covered and not is_too_small:
            self.pop_screen()

    def _leave_with_terminal(self) -> None:
        """Quit when the terminal has gone without a signal, as under nohup, where Textual would spin on its input."""
        if not os.isatty(1):
            self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.receive(event)
        else:
            await super().on_event(event)

    def open(self, debugger: Debugger, coach: Coach | None = None, message: str = "") -> None:
        # The map's first frame does not wait for the debugger to be imported.
        from leafwise_tui.actions.controls import toggle_playing
        from leafwise_tui.actions.table import KEYMAP
        from leafwise_tui.screen.debug_screen import DebugScreen

        if coach is None:
            both = (*self.memory.breakpoints(debugger.computed.loaded.pipeline), *debugger.breakpoints)
            debugger.breakpoints = list({(each.trigger, each.subject, each.condition): each for each in both}.values())
        previous, self.view = self.view, DebugScreen(self, KEYMAP, debugger, coach)
        self.view.message = message
        if previous:
            self.switch_screen(self.view)
        else:
            self.push_screen(self.view)
        if self._plays_at_once:
            self.view.call_after_refresh(toggle_playing, self.view)

    def choose_pipeline(
        self,
        launch: Launch,
        workspace: Workspace,
        prepare: Callable[[LoadedPipeline], Debugger],
        *,
        lists_examples: bool = True,
        go_back: Callable[[], object] | None = None,
    ) -> None:
        """Show a workspace's map, or the list of examples.

        `prepare` applies the flags to what is picked, and `go_back` shows the list that led to the map.
        """

        def pick(pipeline: Pipeline, trigger: str | None = None) -> Callable[[], object]:
            # The map may have been open for a while, and its check may still be using its workspace.
            fresh, file = load(launch.path), pipeline.place.file
            if error := fresh.catalog.error_in(file):
                raise error
            key = (pipeline.name, pipeline.version)
            same = [each for each in fresh.catalog.pipelines_in(file) if (each.name, each.version) == key]
            chosen = launch._replace(trigger=trigger) if trigger else launch
            chosen = chosen._replace(replay=launch.replay or record_of(Path(file)))
            loaded = LoadedPipeline(chosen, fresh, same[0] if same else fresh.pick(pipeline.name))
            return partial(self.open, prepare(loaded))

        if lists_examples and workspace.catalog.root.resolve() == examples_folder().resolve():
            from leafwise_tui.dialogs.opening import example_picker

            def open_factory() -> None:
                factory, back = example_factory(), partial(self.choose_pipeline, launch, workspace, prepare)
                self.choose_pipeline(launch._replace(path=factory), load(factory), prepare, go_back=back)

            on_cancel = None if self.view else self.exit
            self.push_screen(example_picker(workspace, pick, self.start_tour, open_factory, on_cancel))
        else:
            from leafwise_tui.screen.map_screen import MapScreen

            current = self.view.debugger.computed.loaded.pipeline if self.view else None
            self.has_shown_map = True
            self.push_screen(MapScreen(self, workspace, pick, current, go_back))

    def choose_neighbour(self, debugger: Debugger, *, lists_examples: bool = True) -> None:
        """Offer the pipelines of the folder that was opened, or of the one that the opened file is in."""
        from leafwise.debug.debugger import Debugger

        catalog = debugger.computed.loaded.workspace.catalog
        path = catalog.root if catalog.is_folder or len(catalog.everything()) != 1 else catalog.folder
        self.choose_pipeline(Launch(path), load(path), Debugger, lists_examples=lists_examples)

    def show_map(self, debugger: Debugger) -> None:
        self.choose_neighbour(debugger, lists_examples=False)

    def start_tour(self, tour: Tour | None = None) -> None:
        """Open a tour at the first lesson that is not finished."""
        self.tour = tour or _bundled_tour()
        finished = self.memory.finished_lessons(self.tour.title)
        self.prepare_lesson(next((n for n, each in enumerate(self.tour.lessons) if each.title not in finished), 0))()

    def prepare_lesson(self, number: int) -> Callable[[], None]:
        """Load a lesson, and return what opens it. Raises InputError if its files cannot be used."""
        from leafwise.debug.debugger import Debugger
        from leafwise.debug.tour import Coach, open_lesson

        assert self.tour is not None
        lesson = self.tour.lessons[number]
        debugger = Debugger(open_lesson(lesson))
        self.lesson_title = f"Lesson {number + 1} of {len(self.tour.lessons)}: {lesson.title}"
        return partial(self.open, debugger, Coach(lesson, debugger))

    def open_next_lesson(self) -> None:
        assert self.tour and self.view and self.view.coach
        following = self.tour.lessons.index(self.view.coach.lesson) + 1
        try:
            with self.working_folder.entered():
                self.prepare_lesson(following)() if following < len(self.tour.lessons) else self.choose_lesson()
        except InputError as error:
            self.view.tell(str(error.problems[0]))

    def choose_lesson(self) -> None:
        from leafwise_tui.dialogs.opening import lesson_picker

        self.tour = self.tour or _bundled_tour()
        self.push_screen(lesson_picker(self.tour, self.memory.finished_lessons(self.tour.title), self.prepare_lesson))

    def note_progress(self, coach: Coach) -> None:
        if self.tour and coach.step is None:
            self.memory.remember_lesson(self.tour.title, coach.lesson.title)

    def remember_breakpoints(self, debugger: Debugger) -> None:
        from leafwise.debug.commands.breakpoints import breakpoints_to_remember

        if self.view and self.view.coach is None:
            self.memory.remember_breakpoints(debugger.computed.loaded.pipeline, breakpoints_to_remember(debugger))

    def next_theme(self) -> str:
        self.theme = _THEMES[(_THEMES.index(self.theme) + 1) % len(_THEMES)]
        self.memory.remember_theme(self.theme)
        name = self.theme.rpartition("-")[2]
        return "The terminal's own colours." if self.theme == TERMINAL else f"The {name} theme."

    def action_help_quit(self) -> None:
        self.exit()


def _bundled_tour() -> Tour:
    from leafwise.files.user.lessons import read_tour

    return read_tour(tour_file())
