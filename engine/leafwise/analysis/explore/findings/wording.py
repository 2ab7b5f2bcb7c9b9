"""Wording a finding's cause and fix, from the run that shows it."""

from collections.abc import Iterator, Mapping, Sequence

from leafwise.analysis.explore.findings.causes import CIRCUMSTANCES, WHO, Intent, RootCause, names, quoted, that
from leafwise.analysis.explore.handlers import failure_links, open_check
from leafwise.analysis.run_paths import definition_of, path_in_any_pass
from leafwise.explain import Explainer
from leafwise.explain.stories import Stories
from leafwise.model.acceptance import FindingKind
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Branch, Pipeline
from leafwise.model.scenario import LEFT_UNKNOWN
from leafwise.model.spelling import counted
from leafwise.model.status import SKIPPED, Tone, tone_of
from leafwise.model.values import Value, preview, shorten
from leafwise.runtime.edges import holds_on
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.secrets.recognising import with_credentials_masked

_MOST_CONDITIONS = 3
_LONGEST_CONDITION = 120


def describe(
    kind: FindingKind,
    run: ActivityRun,
    record: Record,
    forced: Sequence[str],
    chosen: Sequence[str],
    parameters: Mapping[str, Value],
) -> tuple[str, RootCause]:
    """The text and the cause of what `record` shows about `run`, in which some paths were forced and some chosen."""
    subject = quoted(path_in_any_pass(run))
    if kind is not FindingKind.HIDDEN_FAILURE:
        is_broken = kind is FindingKind.BROKEN_HANDLER
        cause = run.frame.pipeline.system.explorer.broken_handler(run) if is_broken else _shared(run)
        assert cause is not None
        return cause.sentence(kind, subject) + _circumstances(record, forced, chosen, parameters, cause), cause
    last = _last_failure(run, record)
    cause = _absorption(last, record)
    text = cause.sentence(kind, subject, between=": " if last is run else f". That fails {quoted(last.name)}, but ")
    is_plainly_forced = run.forced and len(forced) == 1 and not (chosen or parameters)
    return text + ("" if is_plainly_forced else _circumstances(record, forced, chosen, parameters, cause)), cause


def condition_of(container: Activity, pipeline: Pipeline) -> str:
    """What a choice or a loop goes by, on one line."""
    text = with_credentials_masked(pipeline.system.explorer.deciding_text(container))
    return shorten(" ".join(text.split()), _LONGEST_CONDITION)


def branch_name(branch: Branch) -> str:
    return f"its {branch.label} branch" if branch.label in ("true", "false", "default") else branch.label


def _circumstances(
    record: Record, forced: Sequence[str], chosen: Sequence[str], parameters: Mapping[str, Value], cause: RootCause
) -> str:
    parts = [that(forced, "fail")] if forced else []
    for name, value in parameters.items():
        shown = "not its default" if value == LEFT_UNKNOWN else preview(value)
        parts.append(f"the parameter {quoted(name)} is {shown}")
    parts += _conditions(record, chosen[:_MOST_CONDITIONS], cause.why)
    parts += [f"{len(chosen) - _MOST_CONDITIONS} more go another way"] if len(chosen) > _MOST_CONDITIONS else []
    return CIRCUMSTANCES + (f"when {' and '.join(parts)}." if parts else "with no failure forced.")


def _conditions(record: Record, chosen: Sequence[str], said: str) -> Iterator[str]:
    for path in chosen:
        namesakes = [run for run in record.runs if path.endswith(run.name) and run.started]
        run = next((run for run in namesakes if path in (run.path, path_in_any_pass(run))), None)
        if run is None and len({each.activity for each in namesakes}) != 1:
            yield f"{quoted(path)} goes another way than is assumed"
            continue
        run = run or namesakes[0]
        if run.activity.role is Role.LOOP:
            yield f"{quoted(run.name)} makes {counted(len(run.children), 'pass', 'passes')}"
        elif run.activity.kind.filters:
            is_empty = isinstance(run.output, dict) and run.output.get("Value") == []
            yield f"the result of {quoted(run.name)} is {'empty' if is_empty else 'not empty'}"
        else:
            taken = branch_name(run.children[0].branch) if run.children else "no branch"
            condition = condition_of(run.activity, run.frame.pipeline)
            yield f"{quoted(run.name)} takes {taken}" + (f" (going by {condition})" if condition not in said else "")


def _last_failure(run: ActivityRun, record: Record) -> ActivityRun:
    """Where a failure finally stops, however often it is raised again."""
    stories = Stories(record, Explainer(record).of)
    while True:
        run = stories.of(run).last
        # Where a handler fails too, that failure goes on in its place.
        if not ((owner := run.scope.owner) and owner.error and run.scope.failure):
            return run
        run = owner


def _absorption(last: ActivityRun, record: Record) -> RootCause:
    """Why a failure goes no further than this activity."""
    scope, owner = last.scope, last.scope.owner
    if tone_of(last.status) is Tone.TOLERATED:
        return _optional(last, record)
    if scope.failure is None or owner is None:
        return last.frame.pipeline.system.explorer.absorption(last, record)
    name, explorer, at = quoted(owner.name), owner.frame.pipeline.system.explorer, definition_of(last)
    if owner.activity.kind.catches:
        why = f"{name} catches the error and does not raise it again"
        fix = "End that catch with a Fail step, so that the job still fails."
        return RootCause(owner.children[-1].branch, at, why, fix)
    if owner.activity.role is Role.LOOP:
        why = f"{name} goes on after a failed pass, and only its last pass decides its status"
        fix = f"Unless this is a retry, note the failure in a variable that ends {name}, and add a Fail after the loop."
        return RootCause((Role.LOOP, owner.activity), at, why, fix, Intent.STATED, owner.activity)
    if tone_of(owner.status) is Tone.TOLERATED:
        return _optional(owner, record)
    if owner.activity.role is Role.CALL:
        callee = last.frame.pipeline
        why, subject = f"it is started by {WHO} and not waited for", f"The pipeline {quoted(callee.name)}"
        fix = explorer.fix_unawaited_call(WHO)
        return RootCause(callee, definition_of(owner), why, fix, Intent.STATED, subject=subject)
    why = f"{name} does not wait for it"
    return RootCause((Role.GROUP, owner.activity), at, why, explorer.fix_unawaited(WHO), Intent.STATED)


def _optional(run: ActivityRun, record: Record) -> RootCause:
    why, intent = "it is optional", Intent.STATED
    if check := open_check(run, record):
        why += f", and only a real run can tell whether {quoted(check.name)} then ends the workflow"
        intent = Intent.HARMLESS
    return RootCause(run.activity, definition_of(run), why, f"Remove 'optional' from {WHO}.", intent)


def _shared(run: ActivityRun) -> RootCause:
    defined, activities = definition_of(run), run.scope.branch.activities
    links = failure_links(run.scope.branch.graph, defined.index_in_branch)
    or_skip = " or are skipped" if any(holds_on(link, SKIPPED) for link in links) else ""
    needs = f"{names(activities[link.other].name for link in links)} {'both' if len(links) == 2 else 'all'} fail"
    why = f"it runs only if {needs}{or_skip}, as every one of its edges must hold"
    fix = (
        "Give each its own handler. Or add a step that depends on the success of them all, and hang the handler on"
        " that step's Skipped edge, with a Fail activity after it."
    )
    return RootCause((FindingKind.SHARED_HANDLER, run.activity), defined, why, fix)
