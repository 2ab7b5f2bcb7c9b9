"""A replay as a scenario that stands alone: no record, no secret, and only the values that the pipeline reads.

What the expressions name is the first try. It counts only if it runs as the whole data does, and otherwise each
source of data is cut down as far as that still holds.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import TYPE_CHECKING, TypeAlias

from leafwise.analysis.explore.search.evidence import choice_made
from leafwise.files.user.overrides import leaves_unknown
from leafwise.model.activity_type import Role
from leafwise.model.paths import ActivityPath, PatternTable
from leafwise.model.pipeline import Activity
from leafwise.model.place import Pointer
from leafwise.model.problems import InputError
from leafwise.model.replay import as_what_if
from leafwise.model.scenario import LEFT_UNKNOWN, NO_OVERRIDE, UNSET, ForcedError, Outcome, Override, Scenario
from leafwise.model.status import TIMED_OUT, Tone, tone_of
from leafwise.model.values import MASK, Value, as_object, holds_unknown
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.secrets.masking import hidden_parameters, input_is_secret, is_vault_secret, output_is_secret
from leafwise.runtime.secrets.recognising import may_name_secret, with_credentials_masked, with_texts
from leafwise.runtime.secrets.recorded import likely_secrets
from leafwise.runtime.simulation import simulate
from leafwise.sharing.excerpts import Excerpt, Extent, as_written

if TYPE_CHECKING:
    from leafwise.workspace import Workspace

_PARAMETERS, _TIMES = "parameters", "times"
_Source: TypeAlias = Activity | str
_Extents: TypeAlias = Mapping[_Source, Extent]

_MOST_ACTIVITY_RUNS = 50_000
"""Over all the trials of single sources."""
_MOST_PINS = 10
_READS_ERRORS = re.compile(r"(?i)\.\s*error\b|\[\s*'error'|error_message|reasonForIncompletion|input\.reason")


class Regression:
    def __init__(self, replayed: Record, workspace: Workspace) -> None:
        self._workspace, self._find, self._plans = workspace, workspace.catalog.find, Plans()
        self._pipeline, self._given = replayed.root.pipeline, as_what_if(replayed.scenario)
        self._incident = replayed if self._given == replayed.scenario else self._run(self._given)
        self._secrets = likely_secrets(replayed)
        self.left_out: dict[str, None] = {}
        """The names of the secrets that the pipeline reads."""
        pipelines = {*workspace.with_callees(self._pipeline), *(frame.pipeline for frame in self._incident.frames)}
        self._text = " ".join(str(each.properties) for one in pipelines for each in one.walk())
        self._text += " ".join(str(one.settings) for one in pipelines)
        self._reads_errors = bool(_READS_ERRORS.search(self._text))
        self._excerpts = self._what_is_read()
        self._own = PatternTable(self._given.activities, self._pipeline, self._find)
        self._entries = self._recorded_entries()
        self.record = self._smallest()
        """The run of the scenario."""

    @property
    def description(self) -> str:
        replay = self._given.replay
        assert replay is not None
        status = f", whose status was {replay.ending.status}" if replay.ending else ""
        return f"From the data of the run {replay.run_id}".strip() + f"{status}."

    def _run(self, scenario: Scenario) -> Record:
        if self._workspace.bindings(self._pipeline, scenario):
            with suppress(InputError):
                return self._workspace.run(self._pipeline, scenario).record
        return simulate(self._pipeline, scenario, self._find, plans=self._plans)

    def _what_is_read(self) -> dict[_Source, Excerpt]:
        reads = self._pipeline.system.language.reads(self._pipeline, self._find)
        paths: dict[_Source, list[Pointer]] = {_PARAMETERS: [path for path in reads.arguments if path]}
        for (_, activity), found in reads.outputs.items():
            paths.setdefault(activity, []).extend(found)
        sources: list[_Source] = [_PARAMETERS, *dict.fromkeys(run.activity for run in self._incident.runs)]
        return {source: Excerpt(paths.get(source, ()), self._pipeline.fold) for source in sources}

    def _recorded_entries(self) -> dict[ActivityRun, Override]:
        replay, entries = self._given.replay, {}
        assert replay is not None
        closed: set[ActivityRun] = set()
        for run in self._incident.runs:
            if closed and not closed.isdisjoint(run.enclosing()):
                continue
            entry = replay.entry(run.path) or NO_OVERRIDE
            if run.activity.role is Role.CALL and not run.activity.embedded and self._lacks_child(run):
                closed.add(run)
                entry = _as_one_step(run)
            elif (attempts := entry.tries) and len(attempts) == run.attempts and not self._own.candidates(run.name):
                entry = _simplified(entry)
            if run.activity.simulate and run.activity.simulate.outcome and not entry.outcome:
                entry = entry._replace(outcome=Outcome.SUCCEED)
            entries[run] = entry._replace(inputs=None)
        return entries

    def _lacks_child(self, call: ActivityRun) -> bool:
        """Whether the test will not find the pipeline that a call ran, as only a record has it."""
        child = call.children[-1].frame.pipeline if call.children else None
        is_found = (
            child and not self._workspace.catalog.carried and self._find(child.name, call.frame.pipeline) is child
        )
        return child is not None and not is_found

    def _smallest(self) -> Record:
        extents: dict[_Source, Extent] = dict.fromkeys([*self._excerpts, _TIMES], Extent.WHOLE)
        whole = self._with_choices_pinned(extents)
        wanted = _course(whole)
        for extent, times in product((Extent.LEAVES, Extent.BRANCHES), (Extent.LEAVES, Extent.WHOLE)):
            trial = {**dict.fromkeys(extents, extent), _TIMES: times}
            if _course(self._run(self._scenario(trial))) == wanted:
                extents = trial
                break
        open_sources = [source for source, extent in extents.items() if extent and self._has_data(source)]
        # Those that no expression names go first, in case the trials run out.
        open_sources.sort(key=lambda source: isinstance(source, str) or source.name in self._text)
        for source in islice(open_sources, max(_MOST_ACTIVITY_RUNS // (len(whole.runs) + 1), _MOST_PINS)):
            for extent in list(Extent)[: extents[source]]:
                if _course(self._run(self._scenario({**extents, source: extent}))) == wanted:
                    extents[source] = extent
                    break
        self.left_out.clear()
        return self._run(self._scenario(extents))

    def _has_data(self, source: _Source) -> bool:
        entries = (
            each for run, entry in self._entries.items() if run.activity is source for each in (entry, *entry.tries)
        )
        return isinstance(source, str) or any(each.output is not UNSET for each in entries)

    def _with_choices_pinned(self, extents: _Extents) -> Record:
        """Run with all the data, and a `choose` for each choice that was made by what the scenario cannot hold."""
        real = {run.path: run for run in self._entries}
        for _ in range(_MOST_PINS):
            record, is_settled = self._run(self._scenario(extents)), True
            guessed = {each.run for each in record.assumptions if each.alternatives}
            for run in record.runs:
                if (was := real.get(run.path)) and self._entries[was].choose is UNSET:
                    way = choice_made(was)
                    is_secret = isinstance(way, str) and (way in self._secrets or self._secrets.found_in(way))
                    if way is not UNSET and not is_secret and (run in guessed or way != choice_made(run)):
                        self._entries[was], is_settled = self._entries[was]._replace(choose=way), False
            if is_settled:
                break
        return record

    def _scenario(self, extents: _Extents) -> Scenario:
        given, folded = self._given, self._text.casefold()
        by_pattern: dict[str, dict[str, Override]] = {}
        for run, recorded in self._entries.items():
            entry = self._cut(run, recorded, extents)
            if self._own.candidates(run.name) and (own := self._own.best(run.scope.segments, run.name)):
                entry = own.over(entry)
            by_pattern.setdefault(str(ActivityPath.of(run).in_every_pass()), {})[run.path] = entry
        entries = dict(given.activities)
        for pattern, passes in by_pattern.items():
            entries |= _merged(pattern, passes, is_taken=bool(self._own.candidates(pattern.rpartition("/")[2])))
        return replace(
            given,
            activities=entries,
            parameters=self._parameters(extents[_PARAMETERS]),
            system={name: value for name, value in given.system.items() if name.casefold() in folded},
            now=given.now if extents[_TIMES] else None,
            replay=None,
        )

    def _parameters(self, extent: Extent) -> dict[str, Value] | None:
        if self._given.parameters is None:
            return None
        given, hidden = dict(self._given.parameters), hidden_parameters(self._incident.root)
        kept = as_object(as_written(self._excerpts[_PARAMETERS].of(given, extent)))
        values = {
            name: self._left_out(name)
            if name.casefold() in hidden
            else as_object(self._safe({name: value}, name))[name]
            for name, value in kept.items()
        }
        declared = self._pipeline.parameters if self._pipeline.system.has_typed_parameters else {}
        needed = (name for name, each in declared.items() if name in given and not each.has_default)
        return {**dict.fromkeys(needed, LEFT_UNKNOWN), **values} if kept or not holds_unknown(given) else None

    def _cut(self, run: ActivityRun, entry: Override, extents: _Extents) -> Override:
        excerpt, output, error = self._excerpts[run.activity], entry.output, entry.error
        is_partial = None
        if output is not UNSET:
            is_exact = excerpt.misses(output) or (extents[run.activity] is Extent.WHOLE and not holds_unknown(output))
            kept, name = as_written(excerpt.of(output, extents[run.activity])), f"the output of {run.name}"
            is_secure = run.activity.policy.secure_output or is_vault_secret(output)
            if is_secure or (run.activity.role is not Role.WORK and output_is_secret(run)):
                kept = kept and self._left_out(name)
            kept = self._safe(kept, name)
            is_empty = kept == LEFT_UNKNOWN or (kept == {} and not is_exact)
            output = UNSET if is_empty else kept
            is_partial = None if is_empty else (leaves_unknown(kept) or not is_exact) or None
        if error:
            is_hidden = bool(run.error and run.error.masked is not None) or run.activity.policy.secure_output
            # The record may mask a secret that the message quotes, and then its text is not known.
            is_hidden = is_hidden or input_is_secret(run, dict(run.activity.properties))
            message = self._masked(error.message or "") if self._reads_errors and not is_hidden else None
            error = error._replace(code=error.code and self._masked(error.code), message=message or None)
        is_timed = bool(extents[_TIMES])
        return entry._replace(
            output=output,
            partial=is_partial,
            error=error,
            start=entry.start if is_timed else None,
            duration=entry.duration if is_timed else None,
            tries=tuple(self._cut(run, each, extents) for each in entry.tries),
        )

    def _safe(self, value: Value, name: str) -> Value:
        def checked(text: str, key: str) -> Value:
            is_secret = MASK in text or (text and may_name_secret(key)) or self._masked(text) != text
            return self._left_out(name if key in ("", name) else f"{key} in {name}") if is_secret else text

        return with_texts(value, checked)

    def _masked(self, text: str) -> str:
        return with_credentials_masked(self._secrets.masked(text))

    def _left_out(self, name: str) -> Value:
        self.left_out[name] = None
        return LEFT_UNKNOWN


def _course(record: Record) -> object:
    """What a test of the run could check. An unknown is only compared as being one."""
    root = record.root
    runs = {run.path: (run.status, run.attempts, run.error and run.error.code) for run in record.runs}
    assumed = {each.run.path for each in record.assumptions if each.alternatives}
    return root.status, record.halted is None, runs, assumed, as_written(dict(root.variables.current()))


def _as_one_step(call: ActivityRun) -> Override:
    if call.error is None or tone_of(call.status) is Tone.GOOD:
        return Override(Outcome.SUCCEED, output=call.output)
    outcome = Outcome.TIMEOUT if call.status.replace("_", "").casefold() == TIMED_OUT.casefold() else Outcome.FAIL
    return Override(outcome, error=ForcedError(call.error.code, call.error.message), output=call.output)


def _simplified(entry: Override) -> Override:
    """The entry of an activity that ended with its only recorded attempt is that attempt's."""
    return entry.tries[0]._replace(choose=entry.choose) if len(entry.tries) == 1 else entry


def _merged(pattern: str, passes: dict[str, Override], *, is_taken: bool) -> dict[str, Override]:
    """One entry for what most passes did, and one for each of the others."""
    usual, count = Counter(map(repr, passes.values())).most_common(1)[0]
    if is_taken:
        return passes
    if count * 2 <= len(passes) or usual == repr(NO_OVERRIDE) or (count == 1 and pattern not in passes):
        return {path: each for path, each in passes.items() if each != NO_OVERRIDE}
    common = next(each for each in passes.values() if repr(each) == usual)
    return {pattern: common, **{path: each for path, each in passes.items() if repr(each) != usual}}
