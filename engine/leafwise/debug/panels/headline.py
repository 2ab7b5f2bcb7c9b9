"""The debugger's first line: where the cursor is, and how the run ends."""

from typing import NamedTuple

from leafwise.debug.debugger import Debugger
from leafwise.model.spelling import counted
from leafwise.model.status import Tone, tone_of
from leafwise.model.timespan import clock


class Headline(NamedTuple):
    pipeline: str
    state: str
    activity: str
    time: str
    tone: Tone
    status: str
    is_final: bool
    earlier_status: str
    """The status of the run before, if it was another."""
    assumptions: int
    despite: str
    """What a good status hides, in words to follow it."""


def headline(debugger: Debugger) -> Headline:
    computed, record, run = debugger.computed, debugger.record, debugger.current
    if run is None:
        state = "starting" if computed.is_blank else "stopped" if record.halted else "finished"
    else:
        state = "paused before" if run is debugger.stops.next_run(debugger.cursor) else "paused at"
    tone, status = tone_of(record.root.status), record.root.status
    if not computed.explainer.has_verdict:
        tone, status = Tone.TOLERATED, "no status" if record.halted else "no end"
    start = f" · run {debugger.run_number}" if debugger.run_number > 1 else " · saved state" * bool(record.saved_state)
    if replay := record.scenario.replay:
        start += " · what-if" if replay.is_what_if else " · replay"
    start += " · rerun" * bool(record.scenario.rerun)
    earlier = computed.earlier.root.status if computed.earlier else ""
    hidden = computed.explainer.hidden_failures
    return Headline(
        pipeline=computed.loaded.pipeline.name + start,
        state=state,
        activity=run.path if run else "",
        time=clock(record.time_at(debugger.cursor)),
        tone=tone,
        status=status,
        is_final=debugger.is_finished,
        earlier_status=earlier if earlier != record.root.status else "",
        assumptions=computed.explainer.assumption_count,
        despite=f" despite {counted(hidden, 'failure')}" * bool(hidden),
    )
