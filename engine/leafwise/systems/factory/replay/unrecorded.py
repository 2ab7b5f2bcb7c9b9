"""Whether an input differs from its row only by values that the record lacks, which proves no edit."""

from collections.abc import Iterator

from leafwise.model.values import Value, entry
from leafwise.systems.factory.expressions import compile_value, references_of
from leafwise.systems.factory.replay.inputs import evaluated, leaves_of
from leafwise.systems.factory.rules.run_state import RunState


def may_be_unedited(written: Value, today: str, recorded: str, state: RunState) -> bool:
    """Whether the recorded text has all that today's text holds besides such values, in the same order."""
    values = sorted(_unrecorded_texts(written, state), key=len, reverse=True)
    rest = today.casefold()
    for value in values:
        rest = rest.replace(value, "")
    if rest == today.casefold() and all(values):
        return bool(values)  # A function has changed them, so their part cannot be told from the rest.
    letters = iter(recorded.casefold())
    return all(letter in letters for letter in rest)


def _unrecorded_texts(written: Value, state: RunState) -> Iterator[str]:
    """What an expression reads of parameters left at their defaults, and of what a deployment can replace."""
    given = state.record.scenario
    for reference in references_of(written):
        path = reference.folded_path
        if reference.function != "pipeline" or len(path) < 2:
            continue
        if path[0] == "parameters":
            is_unrecorded = state.scope.frame.caller is None and entry(dict(given.parameters or {}), path[1]) is None
        else:
            is_unrecorded = entry(dict(given.globals), path[1]) is None
        if is_unrecorded:
            name = path[1].replace("'", "''")
            value = evaluated(compile_value(f"@pipeline().{path[0]}['{name}']"), state)
            yield from map(str.casefold, leaves_of(value).values())
