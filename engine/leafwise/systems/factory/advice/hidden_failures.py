"""Why a graph hides a failure, and what to change."""

import re
from collections.abc import Iterator, Sequence

from leafwise.analysis.explore.findings.causes import WHO, Intent, RootCause, names, quoted, that
from leafwise.analysis.explore.findings.ranking import is_messenger
from leafwise.analysis.explore.findings.wording import branch_name, condition_of
from leafwise.analysis.explore.handlers import is_open, untaken_fails
from leafwise.analysis.run_paths import definition_of
from leafwise.model.activity_type import Role
from leafwise.model.paths import DefinedActivity
from leafwise.model.pipeline import Activity, Pipeline, called_by
from leafwise.model.status import FAILED, INACTIVE, SKIPPED, SUCCEEDED
from leafwise.model.values import Value, same
from leafwise.runtime.edges import endings_if, scope_fails, taking_over
from leafwise.runtime.record import ActivityRun, Record
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.explain.patterns import if_nothing_fails
from leafwise.systems.factory.explain.rethrows import Aftermath, index_of, tested
from leafwise.systems.factory.expressions import unwrap
from leafwise.systems.factory.written import names_read_by

_RAISES = re.compile(r"""['"]\s*(RAISERROR\s*\(|THROW\s+\d)""", re.IGNORECASE)
"""SQL that begins by raising an error."""
_CONSTANTS: dict[str, Value] = {"@true": True, "@false": False, "@bool(1)": True, "@bool(0)": False}
_CONSTANTS |= {"@bool('true')": True, "@bool('false')": False}


def absorption(failed: ActivityRun, record: Record) -> RootCause:
    """The cause, where what runs after a failure speaks for it to the leaves."""
    at, aftermath = definition_of(failed), Aftermath(failed)
    choices = [run for run in _after(failed) if run.activity.role is Role.CHOICE and run.status != SKIPPED]
    judges = [run for run in choices if aftermath.is_tested_by(run) or run in aftermath.handlers]
    dormant = [run for run in _followers(failed) if run.status == INACTIVE and run.activity.kind.fails_on_purpose]
    cause = (
        _covered_fail(failed, at)
        or _switched_off([*aftermath.handlers, *judges, *dormant], at)
        or _unset_flag(aftermath, choices, at)
        or _judged(aftermath, judges, record, at)
        or _handled(aftermath, record, at)
    )
    if raiser := next((run for run in _within([*aftermath.handlers, *judges]) if _raises_outside(run)), None):
        why = f"{cause.why}, unless {quoted(raiser.name)} fails on purpose, as its code suggests"
        return cause._replace(key=(raiser.activity, cause.key), why=why, intent=Intent.HARMLESS)
    readers = _readers(aftermath) if cause.intent is Intent.UNSTATED else []
    if any(sets_return_value(run.activity, run.frame.pipeline) for run in readers):
        why = f"{cause.why}, though a caller can read it in the return value"
        return cause._replace(why=why, intent=Intent.RETURNED)
    # Work that is handed a flag may well allow for the failure.
    if aftermath.writers and any(run.activity.role is Role.WORK and run not in aftermath.handlers for run in readers):
        return cause._replace(intent=Intent.STATED)
    return cause


def _after(failed: ActivityRun) -> list[ActivityRun]:
    return [run for run in failed.frame.body.walk() if run.frame is failed.frame and run.began >= failed.ended]


def _within(runs: list[ActivityRun]) -> Iterator[ActivityRun]:
    for run in runs:
        yield run
        yield from (inner for scope in run.children for inner in scope.walk())


def _raises_outside(run: ActivityRun) -> bool:
    """Whether work raises an error in its own code, as pipelines did before there was a Fail activity."""
    return (
        run.activity.role is Role.WORK
        and run.status == SUCCEEDED
        and bool(_RAISES.search(str(run.activity.properties)))
    )


def _readers(aftermath: Aftermath) -> list[ActivityRun]:
    """What learns of a failure: the handlers that write a variable, and whatever reads such a trace in turn."""
    failed = aftermath.failed
    inner = [Aftermath(run) for run in failed.causes()[1:] if run.frame is failed.frame]
    later = _after([aftermath, *inner][-1].failed)
    readers = [run for each in (aftermath, *inner) for run in each.writers]
    traces = {
        ("activity", failed.name.casefold()),
        *(("variables", run.activity.variable.casefold()) for run in readers),
    }
    for run in sorted(later, key=lambda run: run.began):
        if run.started and not traces.isdisjoint(names_read_by(run.activity)):
            readers.append(run)
            if run.activity.variable:
                traces.add(("variables", run.activity.variable.casefold()))
    return readers


def _covered_fail(failed: ActivityRun, at: DefinedActivity) -> RootCause | None:
    if not failed.activity.kind.fails_on_purpose:
        return None
    name, later = quoted(failed.name), _followers(failed)
    why = f"the Fail activity {name} is reached, but it does not count, as {_presence(later, 'after it')}"
    fix = f"Make a Fail the last thing on its path: add one that depends on the failure of {name}."
    in_general = (
        "a Fail activity is reached each time, but it does not count, as something comes after it",
        "Make a Fail the last thing on each path: move what follows it to before it.",
    )
    return RootCause((Intent.DEFEATED, failed.scope.branch), at, why, fix, Intent.DEFEATED, in_general=in_general)


def _switched_off(reactions: list[ActivityRun], at: DefinedActivity) -> RootCause | None:
    """A Fail that the failure leads to, and that is inactive or inside something that is."""
    for run in _within(reactions):
        if run.status == INACTIVE and (fail := next(_fails_in(run.activity), None)):
            what = f"the Fail activity {quoted(fail.name)}"
            what = what if fail is run.activity else f"{quoted(run.name)}, which holds {what},"
            what += "" if run.frame.pipeline is at.pipeline else f" of {quoted(run.frame.pipeline.name)}"
            why, fix = f"{what} is inactive, so nothing raises the failure", f"Activate {quoted(run.name)}."
            if hiders := _hiders(run):
                fix += f" Then make it the last thing on its path, as {names(hiders)} would hide its failure."
            return RootCause((INACTIVE, run.activity), at, why, fix, Intent.DEFEATED, run.activity)
    return None


def _unset_flag(aftermath: Aftermath, choices: list[ActivityRun], at: DefinedActivity) -> RootCause | None:
    """A later choice that would raise the failure, if its flag were ever set."""
    for choice in choices:
        if any(untaken_fails(choice)) and (cause := stuck_flag(choice.activity, at)):
            is_set_here = any(run.activity is cause.to_change for run in aftermath.writers)
            if is_set_here or (cause.to_change is choice.activity and aftermath.writers):
                return cause
    return None


def stuck_flag(choice: Activity, at: DefinedActivity) -> RootCause | None:
    """The cause, if a choice reads only one variable, and that always keeps its first value."""
    pipeline, read = at.pipeline, tested(choice)
    variables = {name.casefold(): each for name, each in pipeline.variables.items()}
    flag = next((variables.get(name) for function, name in read if function == "variables"), None)
    if flag is None or len(read) > 1 or "pipeline(" in condition_of(choice, pipeline):
        return None
    first = False if flag.default is None and (flag.type or "").casefold().startswith("bool") else flag.default
    writers = [each for each in pipeline.walk() if each.variable.casefold() == flag.name.casefold()]
    active = [each for each in writers if each.inactive_as is None]
    if not all(not each.kind.appends and same(_constant(each), first) for each in active):
        return None
    name, other = quoted(flag.name), str(not first).lower() if isinstance(first, bool) else "another value"
    culprit = next((each for each in writers if each.inactive_as is not None), None)
    if culprit is not None:
        how, fix = f"{quoted(culprit.name)} is inactive", f"Activate {quoted(culprit.name)}."
    elif active:
        # Where one writer resets the flag and another is a handler, the handler is the one that was meant to set it.
        culprit = max(active, key=lambda each: any(SUCCEEDED not in edge.conditions for edge in each.edges))
        how = f"{quoted(culprit.name)} writes the value that it already has"
        fix = f"Make {quoted(culprit.name)} set {name} to {other}."
    else:
        how, fix = "no activity writes it", f"Set {name} to {other} where {quoted(choice.name)} should notice."
    fails = list(_fails_in(choice))
    fix += "".join(f" Then activate {quoted(each.name)}." for each in fails if each.inactive_as is not None)
    why = f"{quoted(choice.name)} goes by the variable {name}, which never changes, as {how}"
    intent = Intent.DEFEATED if fails and writers else Intent.UNSTATED
    return RootCause((pipeline, flag.name), at, why, fix, intent, culprit or choice)


def _constant(writer: Activity) -> Value:
    value = unwrap(writer.properties.get("value"))
    return _CONSTANTS.get(value.strip().casefold(), value) if isinstance(value, str) else value


def _judged(aftermath: Aftermath, judges: list[ActivityRun], record: Record, at: DefinedActivity) -> RootCause | None:
    """A later choice that looks at the failure, and takes a branch without a Fail."""
    for judge in judges:
        name, condition = quoted(judge.name), condition_of(judge.activity, at.pipeline)
        if raising := next(untaken_fails(judge), None):
            why = f"{name} raises it only in {branch_name(raising)}, and {condition} can lead elsewhere"
            fix = f"Make {name} take {branch_name(raising)} after every failure, such as by testing a Boolean variable."
            intent = Intent.HARMLESS if is_open(judge, record) or judge in aftermath.handlers else Intent.UNSTATED
            return RootCause((Role.CHOICE, judge.activity), at, why, fix, intent, judge.activity)
    for judge in judges:
        taken = judge.children[0].branch if judge.children else None
        if taken and taken.activities and judge not in aftermath.handlers and _is_flag_of(judge, aftermath):
            name = quoted(judge.name)
            why = f"{name} notices the failure and takes {branch_name(taken)}, but nothing there fails"
            fix = f"In {name}, end {branch_name(taken)} with a Fail activity."
            return RootCause(taken, at, why, fix, Intent.UNSTATED, judge.activity)
    return None


def _is_flag_of(judge: ActivityRun, aftermath: Aftermath) -> bool:
    """Whether a choice reads nothing but a variable that the failure's handlers set to a Boolean."""
    flags = (run.activity for run in aftermath.writers if isinstance(_constant(run.activity), bool))
    return any(tested(judge.activity) == {("variables", each.variable.casefold())} for each in flags)


def _handled(aftermath: Aftermath, record: Record, at: DefinedActivity) -> RootCause:
    failed, followers = aftermath.failed, _followers(aftermath.failed)
    calm = if_nothing_fails(failed.scope.branch)
    handlers = [run for run in followers if calm[index_of(run)].skipped]
    carriers = [run for run in followers if run not in handlers]
    active = [run.name for run in handlers if run.status != INACTIVE]
    inactive = [run for run in handlers if run.status == INACTIVE]
    parts = [_presence(carriers, "regardless")] if carriers else []
    parts += [f"{that(active, 'handle')} the failure"] if active else []
    parts += [_presence(inactive, "")] if inactive else []
    key: object = (failed.scope.branch, tuple(run.activity for run in followers))
    if active:
        fix = f"Add a Fail activity that depends on {quoted(active[0])}, so that the run fails once it is handled."
    elif handlers:
        fix = f"Add a Fail activity on the failure of {WHO}. An inactive handler still hides the failure."
    elif hiders := _hiders(failed, carriers):
        fix = f"Add a Fail activity on the failure of {WHO}. If {names(run.name for run in carriers)} depended on"
        fix += f" success only, {names(hiders)} would still hide it."
    else:
        fix = f"Make {names(run.name for run in carriers)} depend on success only, or add a Fail activity on the"
        fix += f" failure of {WHO}."
    why = f"{', '.join(parts)}, and nothing after that fails"
    if not handlers and (callee := _messenger_called(failed, record)):
        subject = f"The pipeline {quoted(callee.name)}"
        why, fix = f"what follows {WHO} does not need its success", f"Add a Fail activity on the failure of {WHO}."
        return RootCause((Role.CALL, callee), at, why, fix, subject=subject)
    is_retried = any(_is_same_work(run.activity, failed.activity) for run in aftermath.handlers)
    if is_retried:
        why = f"{that(active, 'lead')} to another try, and that succeeds" if active else why
    return RootCause(key, at, why, fix, Intent.HARMLESS if is_retried else Intent.UNSTATED)


def _hiders(failing: ActivityRun, skipped: Sequence[ActivityRun] = ()) -> list[str]:
    """What would keep an activity's failure from failing its scope, if some others were skipped."""
    branch = failing.scope.branch
    endings = endings_if(failing.scope, {failing: FAILED} | dict.fromkeys(skipped, SKIPPED))
    if scope_fails(branch.graph, endings, False):
        return []
    links = branch.graph.past_skips([index_of(failing)], lambda index: endings[index].skipped)
    return [branch.activities[index].name for index in sorted({link.other for link in links})]


def _messenger_called(call: ActivityRun, record: Record) -> Pipeline | None:
    """The logger or the like that a call runs. Passing over its failures is one decision, however many call it."""
    callee = called_by(call.activity, call.frame.pipeline, record.find) if call.activity.role is Role.CALL else None
    return callee if callee and is_messenger(callee.name) else None


def _is_same_work(one: Activity, other: Activity) -> bool:
    is_alike = one.type == other.type and one.calls == other.calls and one.properties == other.properties
    return is_alike and one.inactive_as is None and bool(one.properties) and not one.branches


def _followers(failed: ActivityRun) -> list[ActivityRun]:
    runs = {run for run, _ in taking_over(failed.scope, index_of(failed))}
    return sorted(runs, key=lambda run: run.activity.order)


def _presence(runs: list[ActivityRun], how: str) -> str:
    """Say that some followers run, or for inactive ones, that they stand in the way without running."""
    active = [run.name for run in runs if run.status != INACTIVE]
    inactive = [run.name for run in runs if run.status == INACTIVE]
    parts = [f"{that(active, 'run')} {how}"] if active else []
    parts += [f"the inactive {that(inactive, 'count')} as having succeeded after it"] if inactive else []
    return " and ".join(parts)


def _fails_in(activity: Activity) -> Iterator[Activity]:
    return (each for each in activity.walk() if each.kind.fails_on_purpose)
