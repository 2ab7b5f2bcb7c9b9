"""Driving the real app with keys, in tests that read from top to bottom."""

import asyncio
import time
from contextlib import asynccontextmanager
from functools import wraps
from unittest.mock import patch

from textual.events import Key
from textual.keys import _character_to_key

from leafwise_tui.app import LeafwiseApp
from leafwise_tui.cli import debug

_GIVE_UP_SECONDS = 30


def app_for(*arguments):
    """The app that `leafwise ARGUMENTS` would show."""
    options = debug.command.make_context("debug", [str(each) for each in arguments]).params
    path, breaks, pace = options.pop("path"), options.pop("breaks"), options.pop("play")
    with patch.object(debug, "_has_terminal", return_value=True):
        return LeafwiseApp(debug.first_step(path, breaks, options), pace)


def keyed(test):
    """Run an async test."""
    return wraps(test)(lambda *arguments, **fixtures: asyncio.run(test(*arguments, **fixtures)))


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def debugger(self):
        return self.app.view.debugger

    @property
    def selected(self):
        return self.debugger.tree.selected.label

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def first_line(self):
        return self.screen.partition("\n")[0]

    @property
    def why(self):
        return " ".join(line.text for line in self.app.view.why_panel.lines)

    def row(self, name):
        """The first line of the tree that shows a name."""
        panel = self.app.view.tree_panel
        return next(text for y in range(panel.size.height) if name in (text := panel.render_line(y).text))

    async def press(self, keys):
        """Keys are set apart by spaces."""
        for key in keys.split():
            await self.app._press_keys([key]) if len(key) > 1 else self._send(key)
            await self.settle()

    async def type(self, text):
        for character in text:
            self._send(character)
        await self.settle()

    async def find(self, name):
        await self.type(f"/{name}")
        await self.press("enter")

    async def settle(self):
        await self.pilot.pause(0)
        await self.until(lambda: self.app.keyboard.is_idle and not (self.app.view and self.app.view.is_busy))

    async def until(self, holds):
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        while not holds():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.005)
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    def _send(self, character):
        self.app.post_message(Key(_character_to_key(character), character))


@asynccontextmanager
async def using(*arguments, size=(120, 40), app=None):
    async with (app or app_for(*arguments)).run_test(size=size) as pilot:
        user = User(pilot)
        await user.settle()
        yield user
