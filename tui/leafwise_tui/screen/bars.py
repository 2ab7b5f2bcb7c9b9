"""The strips around the panels: the first line, the error banner, the lesson, the tabs and the footer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from rich.cells import cell_len
from textual import events
from textual.geometry import Size
from textual.timer import Timer

from leafwise.debug.panels.headline import headline
from leafwise.files.filesystem import zip_of
from leafwise.model.text import printable
from leafwise.views.lines import TONE_STYLES, Line, Piece, TextStyle, line
from leafwise_tui.interfaces import Host, View
from leafwise_tui.keymap import Keymap
from leafwise_tui.panels.tabs import TABS, Tab
from leafwise_tui.widgets.painted import PaintedWidget
from leafwise_tui.widgets.styles import Look, StyledText, plain_look
from leafwise_tui.widgets.wrapping import cut, cut_start, plain, wrap

if TYPE_CHECKING:
    from leafwise.debug.tour import Coach

_MOST_ERRORS = 2
_KEYS_AT_END = ("?", "q", "N", "n", "f", "v", "W", "E", "M")
_KEYS_WHILE_TYPING = {"enter": "evaluate", "tab": "complete", "↑↓": "recall", "escape": "leave the console"}


class BarView(View, Protocol):
    """The state of the screen that its bars show."""

    host: Host
    keymap: Keymap[Any]
    coach: Coach | None
    message: str
    tab: Tab | None
    player: Timer | None

    @property
    def is_busy(self) -> bool: ...

    @property
    def takes_keys(self) -> bool: ...


class Bar(PaintedWidget):
    """A strip of one line. Clicking a part of it presses that part's key."""

    background_name = "bar"

    def __init__(self, view: BarView) -> None:
        super().__init__()
        self.view = view

    def parts(self, width: int) -> list[tuple[Sequence[StyledText], str]]:
        raise NotImplementedError

    def looks(self, width: int, height: int) -> Sequence[Look]:
        return [plain_look((mark for part, _ in self.parts(width) for mark in part), width, self.background_name)]

    def on_click(self, event: events.Click) -> None:
        end = 0
        for part, key in self.parts(self.size.width):
            end += cell_len(plain(part))
            if event.x < end:
                return self.view.perform_key(key) if key else None
        return None


class FirstLine(Bar):
    def parts(self, width: int) -> list[tuple[Sequence[StyledText], str]]:
        said = headline(self.view.debugger)
        gap = "   " if width >= 100 else "  "
        verdict: list[StyledText] = [(f"{said.tone.value} {said.status}", f"bold {TONE_STYLES[said.tone]}")]
        if self.view.is_busy:
            verdict = [("running… escape interrupts", "warning")]
        elif self.view.hides_verdict:
            verdict = [("heading for ", "dim"), ("?", "name")]
        elif not said.is_final:
            verdict.insert(0, ("heading for ", "dim"))
        else:
            verdict.append((said.despite, "bold warning"))
        ending: list[StyledText] = [(f"{gap}{said.time}{gap}", "plain"), *verdict]
        state = "playing, next" if self.view.player and said.activity else said.state
        name, activity = printable(said.pipeline), printable(said.activity)
        room = width - cell_len(plain(ending)) - len(state) - len(gap) - 2
        if cell_len(name + activity) > room:
            activity = activity.rpartition("/")[2]
        name = cut(name, max(room - cell_len(activity), room * 2 // 5))
        shorten = cut_start if "/" in activity else cut
        activity = shorten(activity, room - cell_len(name))
        marks: list[StyledText] = [
            (f" {name}{gap}", "heading"),
            (state, "dim"),
            (f" {activity}" * bool(activity), "name"),
            *ending,
        ]
        if not (self.view.hides_verdict or self.view.is_busy):
            if not said.is_final and cell_len(plain(marks) + said.despite) <= width:
                marks.append((said.despite, "bold warning"))
            assumed = f"{gap}{said.assumptions} assumed" if said.assumptions else ""
            for extra in (f" (was {said.earlier_status})" * bool(said.earlier_status), assumed):
                marks += [(extra, "unknown")] if cell_len(plain(marks) + extra) <= width else []
        return [(marks, "")]


class TabStrip(Bar):
    """The names of the tabs, which give way to a message until the next key."""

    background_name = ""

    def parts(self, width: int) -> list[tuple[Sequence[StyledText], str]]:
        if self.view.message:
            return [([(" " + cut(printable(self.view.message), width - 1), "warning")], "")]
        gap = "  " if width >= 90 else " "
        return [
            ([(f"{gap}{number} ", "faint key"), (tab.title, "heading" if tab is self.view.tab else "dim")], str(number))
            for number, tab in enumerate(TABS, 1)
        ]


class KeyStrip(Bar):
    """The footer, with the keys that are of most use now."""

    def parts(self, width: int) -> list[tuple[Sequence[StyledText], str]]:
        words = self._words(width) if self.view.takes_keys else _KEYS_WHILE_TYPING
        return [
            ([(f" {key}", "bold key"), (f" {word} ", "plain")], key if self.view.takes_keys or key == "escape" else "")
            for key, word in words.items()
        ]

    def _words(self, width: int) -> dict[str, str]:
        debugger = self.view.debugger
        preferred: Sequence[str] = ()
        if debugger.is_finished and self.view.coach is None:
            preferred = ("?", "q", "d", *_KEYS_AT_END) if debugger.record.root.error else _KEYS_AT_END
        if self.view.host.has_shown_map and self.view.coach is None:
            # Whoever came from the map would otherwise try `q` to get back.
            preferred = ("?", "q", "M", *preferred)
        return {each.keys[0]: each.word for each in self.view.keymap.footer(width, preferred)}


class Notice(PaintedWidget):
    """A few lines that take only the room that they need."""

    background_name = ""

    def __init__(self, view: BarView) -> None:
        super().__init__()
        self.view = view
        self._lines: list[Line] = []
        self.display = False

    def build(self) -> Iterator[Line]:
        raise NotImplementedError

    def sync(self) -> None:
        if (lines := list(self.build())) != self._lines:
            self._lines, self.display = lines, bool(lines)
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def looks(self, width: int, height: int) -> Sequence[Look]:
        rows = [*self._rows(width), *[()] * height]
        return [plain_look([(" ", "plain"), *row], width, self.background_name) for row in rows[:height]]

    def _rows(self, width: int) -> list[Sequence[Piece]]:
        return [row for each in self._lines for row in wrap(each, width - 2)]


class ErrorBanner(Notice):
    def build(self) -> Iterator[Line]:
        debugger = self.view.debugger
        for problem in debugger.errors[:_MOST_ERRORS]:
            where = cut_start(str(problem.position), 60)
            yield Line(((f"{where}: ", "name"), (problem.text, "bad")), lead=("✗ ", "bad"))
        more = f"And {len(debugger.errors) - _MOST_ERRORS} more. " if len(debugger.errors) > _MOST_ERRORS else ""
        edit = "" if any(zip_of(Path(problem.file)) for problem in debugger.errors) else "Press e to edit."
        if debugger.load_error:
            yield line(f"{more}Showing the last good version. {edit}", "dim", 2)
        elif more:
            yield line(f"{more}{edit}", "dim", 2)


class LessonCard(Notice):
    def build(self) -> Iterator[Line]:
        coach = self.view.coach
        if coach is None:
            return
        step = coach.step
        pieces: list[Piece] = []
        if coach.feedback:
            is_good, text = coach.feedback
            pieces.append((f"{'✓' if is_good else '✗'} {text} ", "good" if is_good else "warning"))
        yield Line((*pieces, *_with_keys(step.text if step else "That is the end of this lesson.")))
        if hint := coach.hint:
            yield Line((("! ", "warning"), *_with_keys(hint)))
        if coach.choices:
            prompt = "    ".join(f"`{number}` {choice}" for number, choice in enumerate(coach.choices, 1))
            yield Line(tuple(_with_keys(f"Your prediction:  {prompt}")))
        elif step is None or step.kind == "say":
            tour = self.view.host.tour
            is_last = tour is None or coach.lesson is tour.lessons[-1]
            ending = "`m` all lessons    `q` quit" if is_last else "`enter` next lesson    `m` all lessons"
            yield Line(tuple(_with_keys("`enter` goes on" if step else ending, "dim")))


def _with_keys(text: str, style: TextStyle = "plain") -> Iterator[Piece]:
    for number, part in enumerate(re.split("`([^`]+)`", text)):
        yield (part, "heading" if number % 2 else style)
