"""The what-ifs as a scenario file, with `expect` filled in from the run."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from leafwise.debug.debugger import Debugger
from leafwise.debug.storage import write_whole
from leafwise.formats.overrides import write_override
from leafwise.model.paths import resolve
from leafwise.model.place import Position
from leafwise.model.problems import InputError
from leafwise.model.status import Tone, tone_of
from leafwise.model.values import holds_unknown, preview
from leafwise.runtime.record import Record
from leafwise.runtime.secrets import hidden_parameters, without_secure_outputs

_MOST_EXPECTED = 200
_LONGEST_VALUE = 2000
_LONGEST_STEM = 40


def suggested_file(debugger: Debugger) -> Path:
    """A new name in the working folder. The service would take a file in its own folders for a pipeline."""
    changed = [f"{path} {each.override.outcome or ''}" for path, each in debugger.changes.entries.items()]
    words = f"{debugger.play.opened.pipeline.name} {changed[0].rpartition('/')[2] if len(changed) == 1 else ''}"
    stem = re.sub(r"\W+", "-", words.lower()).strip("-") or "what-if"
    stem = stem if len(stem) <= _LONGEST_STEM else stem[: _LONGEST_STEM + 1].rsplit("-", 1)[0]
    names = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.scenario.yaml") for number in range(1, 10_000))
    return next(name for name in names if not name.exists())


def save_scenario(debugger: Debugger, file: Path) -> list[str]:
    """Gives the names of the secrets, which are left out. The caller has asked before overwriting."""
    opened = debugger.play.opened
    if file.resolve() in {Path(each.place.file).resolve() for each in opened.pipelines}:
        where = Position(str(file), 0, 0)
        raise InputError.at(where, "unwritable", "this file holds a pipeline that is open", "choose another name")
    document, left_out = _document(debugger, file.resolve().parent)
    write_whole(file, json.dumps(document, indent=2) + "\n" if file.suffix.lower() == ".json" else as_yaml(document))
    return left_out


def _document(debugger: Debugger, folder: Path) -> tuple[dict[str, Any], list[str]]:
    record, opened = debugger.record, debugger.play.opened
    scenario, pipeline = record.scenario, opened.pipeline
    hidden, given = hidden_parameters(record.root), scenario.parameters or {}
    named = {
        path: each
        for path, each in scenario.activities.items()
        if path in record.applied or resolve(path, pipeline, opened.find)
    }
    secret = [key for key in given if key.casefold() in hidden]
    entries = without_secure_outputs(named, pipeline, opened.find)
    secret += [f"the output of {path}" for path in named if entries[path] != named[path]]
    is_one_of_several = len(opened.workspace.catalog.pipelines_in(pipeline.place.file)) > 1
    root = opened.workspace.catalog.root
    calls_further = any(Path(each.place.file).parent != Path(pipeline.place.file).parent for each in opened.pipelines)
    needs_folder = opened.workspace.catalog.is_folder and calls_further
    document: dict[str, Any] = {
        "pipeline": _relative(str(root) if needs_folder else pipeline.place.file, folder),
        "name": pipeline.name if is_one_of_several or needs_folder else None,
        "parameters": None
        if scenario.parameters is None
        else {k: v for k, v in given.items() if k.casefold() not in hidden},
        "globals": dict(scenario.globals) or None,
        "now": scenario.now,
        "data": {name: _relative(binding.path, folder) for name, binding in scenario.data.items()} or None,
        "activities": {path: write_override(each) for path, each in entries.items()} or None,
        "expect": _expectation(record),
    }
    return {key: value for key, value in document.items() if value is not None}, secret


def _expectation(record: Record) -> dict[str, Any]:
    """The top level, and deeper down whatever went wrong."""
    top = (run for run in record.runs[:100_000] if run.scope.owner is None or tone_of(run.status) is Tone.BAD)
    activities = {run.path: run.status for _, run in zip(range(_MOST_EXPECTED), top, strict=False)}
    values = record.root.variables.current().items()
    variables = {
        k: v for k, v in values if len(preview(v, _LONGEST_VALUE + 1)) <= _LONGEST_VALUE and not holds_unknown(v)
    }
    secrets = [
        str(value)
        for name, value in record.root.parameters.items()
        if name.casefold() in hidden_parameters(record.root)
    ]
    variables = {k: v for k, v in variables.items() if not any(secret and secret in str(v) for secret in secrets)}
    return {"status": record.root.status, "activities": activities, **({"variables": variables} if variables else {})}


def _relative(path: str, folder: Path) -> str:
    target = Path(path).resolve()
    return Path(os.path.relpath(target, folder) if target.drive == folder.drive else target).as_posix()


def as_yaml(value: Any) -> str:
    """Text that our own reader takes back exactly."""
    import yaml

    from leafwise.formats.yaml_text import is_plain_text

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def text(dumper: yaml.SafeDumper, data: str) -> yaml.ScalarNode:
        return dumper.represent_scalar("tag:yaml.org,2002:str", data, None if is_plain_text(data) else '"')

    Dumper.add_representer(str, text)
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=1000)
