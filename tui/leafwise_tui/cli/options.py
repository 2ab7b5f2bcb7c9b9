"""The flags that the debugger and `run` share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from leafwise.debug.changes import Changes
from leafwise.debug.launch import Launch

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)

_OPTIONS = (
    click.option("--pipeline", metavar="NAME", help="Which pipeline, where there are several."),
    click.option("--scenario", type=FILE, metavar="FILE", help="Parameters, outcomes and outputs to run with."),
    click.option("--case", metavar="NAME", help="Which of the scenario file's cases."),
    click.option("--fail", multiple=True, metavar="PATH", help="Force an activity to fail. Repeatable."),
    click.option("--skip", multiple=True, metavar="PATH", help="Force an activity to be skipped. Repeatable."),
    click.option("--param", multiple=True, metavar="NAME=VALUE", help="Set a parameter. Repeatable."),
    click.option("--state", type=FILE, metavar="DIR", help="Keep local data in this folder from run to run."),
)


def run_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def from_options(path: Path, options: dict[str, Any]) -> tuple[Launch, Changes]:
    launch = Launch(path, options["pipeline"], options["scenario"], options["case"], options["state"])
    return launch, Changes.from_flags(options["fail"], options["skip"], options["param"])
