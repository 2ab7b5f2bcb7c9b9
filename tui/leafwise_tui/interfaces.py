"""What panels and dialogs may ask of the screen, and what the screen may ask of the application."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from textual.screen import Screen

    from leafwise.debug.debugger import Debugger
    from leafwise.debug.tour import Coach
    from leafwise.files.user.lessons import Tour
    from leafwise.files.working_folder import WorkingFolder


class View(Protocol):
    """The debugger's screen, as its panels and dialogs know it."""

    debugger: Debugger
    working_folder: WorkingFolder

    @property
    def hides_verdict(self) -> bool: ...
    def tell(self, message: object) -> None: ...
    def sync(self) -> None: ...
    def perform_key(self, key: str) -> None: ...
    def show_dialog(self, dialog: Screen[None]) -> None: ...
    def remember_breakpoints(self) -> None: ...


class Host(Protocol):
    """The application, as the screen and its actions know it."""

    working_folder: WorkingFolder
    pace: float
    tour: Tour | None
    lesson_title: str
    has_shown_map: bool

    def choose_neighbour(self, debugger: Debugger) -> None: ...
    def show_map(self, debugger: Debugger) -> None: ...
    def choose_lesson(self) -> None: ...
    def open_next_lesson(self) -> None: ...
    def note_progress(self, coach: Coach) -> None: ...
    def remember_breakpoints(self, debugger: Debugger) -> None: ...
    def next_theme(self) -> str: ...
