"""Accepting the finding or the cause that is chosen in the Findings panel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from leafwise.model.spelling import counted
from leafwise_tui.dialogs.file_fields import refusal
from leafwise_tui.dialogs.form import Field, Form
from leafwise_tui.interfaces import View

_MOST_SHOWN = 5


def ask(view: View, subject: object, search_again: Callable[[], object]) -> str | None:
    from leafwise.analysis.explore import Cause, Finding
    from leafwise.debug.saving.accepting import append_entries, entries_to_accept

    if not isinstance(subject, Cause | Finding):
        return "First move to a cause or a finding."
    loaded, entries = view.debugger.computed.loaded, entries_to_accept(subject)
    file = loaded.workspace.accept_file_for(loaded.pipeline)

    def accept(values: dict[str, str]) -> Callable[[], object]:
        if not (reason := values["Reason"].strip()):
            raise refusal("the reason is empty", "say why this is meant")
        append_entries(file, entries, reason)
        search_again()
        return partial(view.tell, f"Added {counted(len(entries), 'entry', 'entries')} to {file}")

    lines = [f"  {entry['kind']}  {entry['pipeline']}: {entry['path']}" for entry in entries[:_MOST_SHOWN]]
    lines += [f"  and {len(entries) - _MOST_SHOWN:,} more"] * (len(entries) > _MOST_SHOWN)
    title = f"Accept this {'cause' if isinstance(subject, Cause) else 'finding'}"
    view.show_dialog(
        Form(title, [Field("Reason", placeholder="why this is meant")], accept, f"Adds to {file}:", *lines)
    )
    return None
