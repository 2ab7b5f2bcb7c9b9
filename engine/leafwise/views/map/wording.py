"""The phrases that every view of the map shares."""

from collections.abc import Iterator

from leafwise.model.pipeline_map import MapCall, MapNode, PipelineMap, missing_from
from leafwise.model.resources import DataUse, Trigger
from leafwise.model.spelling import counted

TRIGGERED, UNSTARTED, CIRCULAR = "Started by a trigger", "No trigger and no caller", "Called only in a circle"
IDLE_TRIGGERS, UNREADABLE = "Triggers that lack a pipeline", "Files that cannot be read"


def summary(found: PipelineMap) -> str:
    triggered, unstarted = len(found.triggered), len(found.unstarted)
    counts = {
        "with a trigger": triggered,
        "called": len(found.pipelines) - triggered - unstarted,
        "that nothing here starts": unstarted,
    }
    parts = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"{counted(len(found.pipelines), 'pipeline')}: {parts}."


def caveats(found: PipelineMap) -> Iterator[str]:
    """The reasons why a pipeline may have a caller that the map lacks."""
    if not found.is_whole:
        yield "Only this file and what it calls were read. Map its folder to see its callers."
    if computed := sum(not call.reference for node in found.pipelines for call in node.calls):
        yield f"In {counted(computed, 'pipeline')}, a run computes what is called, so that could be any of these."
    if found.unreadable:
        yield f"{counted(len(found.unreadable), 'file')} cannot be read, and may hold more."


def when(trigger: Trigger) -> str:
    schedule = trigger.schedule or trigger.type
    for name in {start.pipeline.casefold(): start.pipeline for start in trigger.starts}.values():
        if (count := len(trigger.starts_of(name))) > 1:
            schedule += f", starts {name} {count} times"
    return f"stopped ({schedule})" if trigger.is_started is False else schedule


def data(use: DataUse) -> str:
    return use.name if use.where in ("", use.name) else f"{use.name}: {use.where}"


def unresolved(call: MapCall) -> tuple[str, str]:
    """What to call a pipeline that is not on the map, and why it is not."""
    caller = call.activities[0] if call.activities else "a failure"
    return call.name or f"(what {caller} calls)", "not found here" if call.reference else "computed during the run"


def size(node: MapNode) -> str:
    return counted(len(node.pipeline.locations), "activity", "activities")


def idle_triggers(found: PipelineMap) -> Iterator[tuple[Trigger, str]]:
    for trigger, nodes in found.triggers:
        if missing := missing_from(trigger, nodes):
            yield trigger, f"starts {', '.join(missing)}, not found here"
        elif not nodes:
            yield trigger, "starts nothing"
