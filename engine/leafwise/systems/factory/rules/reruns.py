"""Data Factory's rerun and Data Services' recovery: which results stand, and what is done again."""

from __future__ import annotations

from leafwise.model.activity_type import Effect, Role
from leafwise.model.pipeline import Activity
from leafwise.model.scenario import Override
from leafwise.model.spelling import counted
from leafwise.model.status import CANCELLED, Tone, tone_of
from leafwise.model.values import Value, as_object, as_text, entry, same
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import ActivityRun, Record, ScopeRun
from leafwise.runtime.rerunning import Rerun, has_succeeded

_REPLACING = ("upsert", "overwrite", "overwriteschema")

_PASSED_OVER = "Assumed that work which succeeded is passed over, unless it follows something that starts again."
_IN_CHILD = "Its pipeline starts again, and was assumed to pass over the work that had succeeded there."
_EVERY_PASS = "It had failed, so every pass was assumed to run again, those that succeeded too."
_SAME_PASSES = "Assumed that a pass is passed over where it has the same number and item as in the first run."
_HANDLED = "Its failure was handled in the first run, and it was assumed to start again all the same."
_AFTER_RESTART = "It had succeeded, but was assumed to run again, as {}."
_RECOVERY = "Assumed that recovery was enabled on the run that failed, and that no work flow recovers as a unit."


class FactoryRerun(Rerun):
    def __init__(self, first: Record, start: str | None) -> None:
        is_graph = first.root.pipeline.system.has_edges
        self.start = start
        if start is not None and not is_graph:
            raise self.refusal("Data Services cannot start a job at a step", "rerun from failed, which is its recovery")
        super().__init__(first, start)
        if (target := self.target) and (around := list(target.enclosing())):
            message = f"'{target.name}' is inside '{around[-1].name}', and a rerun starts only at the top level"
            raise self.refusal(message, f"rerun from '{around[-1].name}'")
        self.title = "A rerun" if is_graph else "A recovery run"
        self._guesses: dict[ActivityRun, str] = {}
        scopes = [(first.root.body, "")]
        for scope, cause in scopes:  # The list grows.
            for run, own in self._restarts_in(scope, cause).items():
                inner = self._settle(run, own, is_inside_restart=bool(cause))
                scopes += [(child, inner) for child in run.children]

    def _restarts_in(self, scope: ScopeRun, cause: str) -> dict[ActivityRun, str]:
        """A scope's runs, each with why it starts over even if it succeeded. Empty text says that it need not."""
        graph, found, passed_on = scope.branch.graph, {}, dict[int, str]()
        for index in graph.order:
            if (run := scope.runs[index]) is None:
                continue
            upstream = (passed_on.get(link.other) for link in graph.parents[index])
            found[run] = own = cause or next(filter(None, upstream), "")
            if run is self.target:
                found[run], own = "the rerun starts there", f"it follows '{run.name}'"
            elif not own and (tone_of(run.status) is Tone.BAD or (run.forced and not run.started)):
                own = f"it follows '{run.name}'"
            passed_on[index] = own if scope.frame.pipeline.system.has_edges else ""
        return found

    def _settle(self, run: ActivityRun, cause: str, *, is_inside_restart: bool) -> str:
        """Settle whether a result stands, and what is guessed of it. Return why its insides start over, if they do."""
        activity, is_graph = run.activity, run.frame.pipeline.system.has_edges
        if not has_succeeded(run):
            if loaded := _partly_loaded(run):
                self.causes[run] = f"it had {loaded} when it {'was cancelled' if run.status == CANCELLED else 'failed'}"
            if is_graph and run.error and not cause and activity.role is Role.LOOP:
                self._guesses[run] = _EVERY_PASS
                return f"every pass of the failed '{run.name}' starts over"
            if is_graph and run.error and not cause and not run.scope.failure:
                self._guesses[run] = _HANDLED
        elif cause:
            self.causes[run] = cause
            if activity.role is Role.WORK and self.start is None and not is_inside_restart:
                self._guesses[run] = _AFTER_RESTART.format(cause)
        elif activity.role is Role.CALL and not run.children and not is_graph:
            self.kept.add(run)
        elif activity.role is Role.CALL and not run.children:
            self._guesses[run] = _IN_CHILD
        elif activity.role is Role.WORK or (activity.role is Role.CONTROL and not is_graph):
            self.kept.add(run)
        if is_graph and run.children and not cause and activity.role in (Role.CALL, Role.LOOP):
            self._guesses[run] = _IN_CHILD if activity.role is Role.CALL else _SAME_PASSES
        return f"the rerun starts at '{run.name}'" if run is self.target else cause

    def entry(self, scope: ScopeRun, activity: Activity) -> Override:
        given, earlier = super().entry(scope, activity), self.by_path.get(scope.prefix + activity.name)
        if earlier is None or earlier in self.causes or scope.frame.pipeline.system.has_edges:
            return given
        # Data Services stores what each step computed, so a recovery run takes the same path with the same values.
        if earlier in self.kept and activity.kind.sets_variables and isinstance(earlier.output, dict):
            return given._replace(inputs={"value": earlier.output.get("value")})
        key, inputs = activity.kind.deciding_key, earlier.inputs or {}
        return given._replace(inputs={key: inputs[key]}) if key in inputs and not activity.kind.repeats else given

    def has_ended(self, engine: Engine, run: ActivityRun, override: Override) -> bool:
        """Pass over an activity that has just begun, if its result stands. Return whether that has ended it."""
        earlier, activity = self.by_path.get(run.path), run.activity
        if run is engine.record.runs[0] and not run.frame.pipeline.system.has_edges:
            engine.assume(run, _RECOVERY)
        if earlier is None or override.outcome:
            return False
        if earlier not in self.kept or not _has_same_items(run, earlier):
            if guess := self._guesses.get(earlier):
                engine.assume(run, guess)
            self.assume_same_output(engine, run, override)
            return False
        if activity.kind.sets_variables:
            run.reused = earlier
            return False  # Its entry holds the stored value, which it assigns.
        if run.frame.pipeline.system.has_edges and not (said := engine.state(_Said)).has_rule:
            said.has_rule = True
            engine.assume(run, _PASSED_OVER)
        variables = earlier.frame.variables
        if (name := variables.spelling(activity.variable)) and (write := variables.as_of(name, earlier.ended)):
            run.frame.variables.set(name, write.value, run, engine.next_cursor)
        self.pass_over(engine, run, earlier)
        return True

    def repeats_writes(self, earlier: ActivityRun) -> bool:
        activity = earlier.activity
        settings: Value = {**activity.properties, **(earlier.inputs or {})}
        sink = entry(settings, "sink")
        if activity.kind.effect is Effect.NONE or _word(settings, "method") == "get":
            return False
        if activity.kind.can_fail_partway:
            return _word(settings, "load") in ("", "append") and not entry(settings, "preloadSql")
        if activity.kind.uses_database:
            uses = earlier.frame.pipeline.system.data_uses(activity, earlier.frame.pipeline)
            return any(use.is_write for use in uses) and as_object(earlier.output).get("rowsAffected") != 0
        is_replacing = any(_word(sink, key) in _REPLACING for key in ("writeBehavior", "tableActionOption"))
        return not (is_replacing or entry(sink, "preCopyScript"))


class _Said:
    has_rule = False


def _word(settings: Value, key: str) -> str:
    return as_text(entry(settings, key)).strip().casefold()


def _partly_loaded(run: ActivityRun) -> str:
    """Say what work had written before it stopped, as "copied 2 rows". A file is written anew, and a table is not."""
    activity, output = run.activity, as_object(run.output)
    if activity.kind.can_fail_partway:
        verb, rows = "committed", output.get("rowsCommitted")
    else:
        is_file = entry(activity.properties.get("sink"), "storeSettings") is not None or "filesWritten" in output
        verb, rows = "copied", None if is_file else output.get("rowsCopied")
    if not isinstance(rows, int) or rows <= 0 or activity.policy.secure_output:
        return ""
    return f"{verb} {counted(rows, 'row')}"


def _has_same_items(run: ActivityRun, earlier: ActivityRun) -> bool:
    items = ([each.scope.item for each in (one, *one.enclosing())] for one in (run, earlier))
    return all(same(now, then) or repr(now) == repr(then) for now, then in zip(*items, strict=False))
