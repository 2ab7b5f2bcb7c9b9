"""Saving the changes as a scenario file, and loading one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from leafwise.debug.saving.draft import Draft, draft_scenario, suggested_file
from leafwise.debug.saving.scenario_files import scenario_files
from leafwise.files.filesystem import SUFFIXES
from leafwise_tui.dialogs.file_fields import IF_IT_EXISTS, REPLACE, refusal, typed_path
from leafwise_tui.dialogs.form import Field, Form
from leafwise_tui.dialogs.picker import Option, Picker
from leafwise_tui.interfaces import View


def save(view: View) -> str | None:
    debugger = view.debugger
    is_rerun = debugger.record.scenario.rerun is not None
    if debugger.record.halted and not is_rerun:
        return "This run was cut short, so there is no result to save."
    warned: list[Draft] = []

    def accept(values: dict[str, str]) -> Callable[[], object]:
        file = typed_path(values["File"])
        file = file if file.suffix.lower() in SUFFIXES else file.with_name(f"{file.name}.yaml")
        if file.exists() and values[IF_IT_EXISTS.label] != REPLACE:
            raise refusal(f"{file} exists", f"choose another name, or '{REPLACE}', which keeps its other cases")
        draft = draft_scenario(debugger, file, _case(values))
        if draft.shortfall and draft not in warned:
            warned.append(draft)
            raise refusal(f"Not saved. {draft.shortfall.removesuffix('.')}", "press enter to save it all the same")
        draft.write()
        told = [f"Saved {file}{f', case {draft.case}' if draft.case else ''}"]
        told += [f"It expects {draft.other_status}, as the rules go by today's file"] if draft.other_status else []
        told += ["It holds the run before the rerun"] if is_rerun else []
        told += [f"The record's definition is in {draft.definition[0]}"] if draft.definition else []
        told += ["It does not pass yet"] if draft.shortfall else []
        told += [f"Left out, as secret: {', '.join(draft.left_out)}"] if draft.left_out else []
        return lambda: view.tell(". ".join(told) + "." * (len(told) > 1))

    fields = [
        Field("File", str(suggested_file(debugger))),
        IF_IT_EXISTS,
        Field("Case", placeholder="in a file of cases: the loaded one, or else a new one"),
    ]
    note = f"It will expect this run's result, so `leafwise test FILE` checks that it stays so. Folder: {Path.cwd()}"
    note += "".join(f" Note: {reason.text}" for reason in debugger.computed.explainer.not_reached[:1])
    if is_rerun:
        note = f"A scenario cannot hold a rerun, so this saves the run before the rerun. Folder: {Path.cwd()}"
    view.show_dialog(Form("Save as a scenario", fields, accept, note))
    return None


def load(view: View) -> None:
    def use(file: Path, case: str | None = None) -> Callable[[], object]:
        view.debugger.use_scenario(file, case)
        view.tell(f"Loaded {file}{f', case {case}' if case else ''}.")
        return view.sync

    def ask() -> None:
        fields = [Field("File"), Field("Case", placeholder="where the file has several")]
        view.show_dialog(Form("Load a scenario", fields, lambda values: use(typed_path(values["File"]), _case(values))))

    found = scenario_files(view.debugger.computed.loaded)
    options = [Option(case or file.name, str(file), partial(use, file, case)) for file, case in found]
    if options:
        view.show_dialog(Picker("Load a scenario", [*options, Option("Another file…", "", lambda: ask)]))
    else:
        ask()


def _case(values: dict[str, str]) -> str | None:
    return values["Case"].strip() or None
