"""Finding an activity, and finding a command."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from leafwise.debug import moves
from leafwise.model.paths import Target
from leafwise_tui.actions import ACTIONS, Action
from leafwise_tui.dialogs.picker import Option, Picker

if TYPE_CHECKING:
    from leafwise_tui.screen import DebugScreen


def find_activity(view: DebugScreen) -> None:
    def go(target: Target) -> Callable[[], object]:
        moves.to_target(view.debugger, target)
        return view.sync

    def note(target: Target) -> str:
        within = "/".join(segment.name for segment in target.segments)
        return f"{target.activity.type}{f'  in {within}' if within else ''}".strip()

    options = [Option(each.activity.name, note(each), partial(go, each)) for each in moves.everything(view.debugger)]
    view.app.push_screen(Picker("Find an activity", options))


def palette(view: DebugScreen) -> None:
    def later(action: Action) -> Callable[[], object]:
        return partial(view.perform, action, action.keys[0])

    view.app.push_screen(
        Picker("Commands", [Option(each.help, each.keys[0], partial(later, each)) for each in ACTIONS])
    )
