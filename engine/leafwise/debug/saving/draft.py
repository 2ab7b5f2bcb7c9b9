"""The what-ifs as a scenario file that is a test of this run. It is run as one before it is written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from leafwise.debug.debugger import Debugger
from leafwise.debug.saving.scenario_files import ScenarioText
from leafwise.files.writing import write_whole
from leafwise.model.place import Position
from leafwise.model.problems import InputError
from leafwise.model.scenario import Scenario
from leafwise.model.values import MASK, Value
from leafwise.runtime.secrets.recognising import may_name_secret, with_credentials_masked, with_texts
from leafwise.sharing.saved_case import SavedCase

if TYPE_CHECKING:
    from leafwise.testing import Result

_LONGEST_STEM = 40
_PEOPLE = ("ownerEmail", "ownerApp", "createdBy", "updatedBy")


class Draft(NamedTuple):
    """A file's new text, which has not been written yet."""

    file: Path
    case: str | None
    text: str
    left_out: list[str]
    """The names of the secrets that it leaves out."""
    shortfall: str | None
    """Why `leafwise test` would not pass it, and what it lacks."""
    definition: tuple[Path, str] | None = None
    """A second file and its text, where only a record holds the pipeline."""
    other_status: str | None = None
    """The status that it expects, where the record has held a replay to another."""

    def write(self) -> None:
        if self.definition:
            write_whole(*self.definition)
        write_whole(self.file, self.text)


def suggested_file(debugger: Debugger, suffix: str = ".scenario.yaml") -> Path:
    """Suggest a new name in the working folder, as the service would take a file in its own for a pipeline."""
    words = f"{debugger.computed.loaded.pipeline.name} {_change_in_words(debugger)}"
    stem = re.sub(r"\W+", "-", words.lower()).strip("-")
    stem = stem if len(stem) <= _LONGEST_STEM else stem[: _LONGEST_STEM + 1].rsplit("-", 1)[0]
    files = (Path(name + suffix) for name in _numbered(stem or "what-if", "-"))
    return next(file for file in files if not file.exists())


def draft_scenario(debugger: Debugger, file: Path, case: str | None = None) -> Draft:
    """Draft the file. In one of several cases, write `case`, or else the one that is loaded, or else a new one.

    A scenario cannot hold a rerun, so it holds the run that the reruns follow.
    """
    from leafwise.testing import Verdict, run_test

    if file.resolve() in {each.place.path.resolve() for each in debugger.computed.loaded.pipelines}:
        where = Position(str(file))
        raise InputError.at(where, "unwritable", "this file holds a pipeline that is open", "choose another name")
    target = ScenarioText(file)
    if case is None and target.cases is not None:
        case = _case_name(debugger, target)
    record = debugger.record.before_reruns
    saved = SavedCase(record, debugger.computed.loaded.workspace)
    carried = debugger.computed.loaded.workspace.catalog.carried
    definition = _definition_beside(file, carried.value) if carried else None
    text, scenario = target.holding(saved.document(file, target.shared, definition and definition[0]), case)
    if definition:
        with TemporaryDirectory() as folder:
            write_whole(copy := Path(folder, definition[0].name), definition[1])
            result = run_test(replace(scenario, pipeline_file=str(copy)))
    else:
        result = run_test(scenario)
    shortfall = None if result.verdict is Verdict.PASSED else _shortfall(debugger, saved, target.shared, result)
    other_status = None if saved.status == record.root.status else saved.status
    return Draft(file, case, text, saved.left_out, shortfall, definition, other_status)


def _definition_beside(file: Path, carried: Value) -> tuple[Path, str]:
    """A file for the definition that a record carries, less credentials and people. It replaces no other file."""

    def masked(text: str, name: str) -> str:
        return MASK if may_name_secret(name) and "${" not in text else with_credentials_masked(text)

    def impersonal(value: Value) -> Value:
        if isinstance(value, dict):
            kept = (key for key in value if key not in _PEOPLE or "name" not in value)
            return {key: value[key] if key == "inputParameters" else impersonal(value[key]) for key in kept}
        return list(map(impersonal, value)) if isinstance(value, list) else value

    text = json.dumps(with_texts(impersonal(carried), masked), indent=2) + "\n"
    stem = file.stem.removesuffix(".scenario")
    names = (file.with_name(f"{name}.workflow.json") for name in _numbered(stem, "-"))
    return next(name for name in names if not name.exists() or name.read_bytes() == text.encode()), text


def _change_in_words(debugger: Debugger) -> str:
    changes = debugger.changes
    while changes.first:
        changes = changes.first
    changed = [f"{path} {each.override.outcome or ''}" for path, each in changes.entries.items()]
    return changed[0].rpartition("/")[2].strip() if len(changed) == 1 else ""


def _case_name(debugger: Debugger, target: ScenarioText) -> str:
    loaded, case = debugger.computed.loaded.launch.scenario_file, debugger.record.scenario.case
    if case and loaded and loaded.resolve() == target.file.resolve():
        return case
    taken, stem = target.cases or {}, _change_in_words(debugger) or "what if"
    return next(name for name in _numbered(stem, " ") if name not in taken)


def _numbered(stem: str, separator: str) -> Iterator[str]:
    """The names to try: `stem`, then `stem-2`, and so on."""
    yield stem
    yield from (f"{stem}{separator}{number}" for number in count(2))


def _shortfall(debugger: Debugger, saved: SavedCase, shared: Scenario, result: Result) -> str:
    if result.problems:
        return f"The test could not run: {result.problems[0].text}."
    first = result.mismatches[0]
    lacks = [f"what is secret ({', '.join(saved.left_out)})"] if saved.left_out else []
    lacks += ["the data that an earlier run left"] if debugger.starts_from_saved_data else []
    causes = [f"It lacks {' and '.join(lacks)}."] if lacks else []
    if any(
        (shared.activities, shared.parameters, shared.globals, shared.system, shared.now, shared.data, shared.expect)
    ):
        causes.append("It takes on what stands outside 'cases' in that file.")
    return " ".join([f"The test would fail: {first.subject} would be {first.actual}, not {first.expected}.", *causes])
