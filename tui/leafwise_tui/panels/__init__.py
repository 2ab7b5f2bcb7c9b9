"""The panels. Each draws what `leafwise.debug` and `leafwise.explain` say, and decides nothing.

To add one under the tree, write a module here with a `Panel` class and add it to `TABS`. Its key, its place in the tab
strip, the palette and the help all follow from that entry.
"""

from __future__ import annotations

from typing import NamedTuple


class Tab(NamedTuple):
    title: str
    module: str
    help: str
    takes_focus: bool = False
    """Others leave the keys with the tree, and follow its selection."""


TABS = (
    Tab("Details", "details", "Details: the selection's inputs, output, error and attempts"),
    Tab("Variables", "variables", "Variables, parameters, watches and the call stack"),
    Tab("Timeline", "timeline", "Timeline: parallel work, retries, queues and the critical path", True),
    Tab("Source", "source", "Source: the file, at the selection"),
    Tab("Log", "log", "Log: every event; Enter jumps to one", True),
    Tab("Console", "console", "Console: evaluate expressions at the cursor", True),
    Tab("Findings", "findings", "Findings: failures that leave the run green", True),
    Tab("Data", "data", "Data: the local tables at the cursor"),
)
