"""Explaining a Conductor workflow: what ended it, what that cancelled, and which case each decision took."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

from leafwise.explain.reasons import Reason, Topic, Why, ended, listed, named, plain, quoted_error, tense
from leafwise.explain.system_explainer import SystemExplainer
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity
from leafwise.model.spelling import counted
from leafwise.model.status import NOT_RUN, Tone, tone_of
from leafwise.model.values import Unknown, as_object, shorten
from leafwise.runtime.record import LATEST, ActivityRun, PipelineRun
from leafwise.systems.conductor import statuses
from leafwise.systems.conductor.rules.endings import failure_workflow_name
from leafwise.systems.conductor.rules.flow import EndReason, WorkflowEnd, flow_of, recorded_inputs
from leafwise.systems.conductor.task_types import LETTER_CASE, as_count, is_optional, is_permissive, written_inputs

TASKS_RULE = "Tasks run top to bottom. One that fails ends the whole workflow, unless it is optional or permissive."

_MOST_LINES = 20
_ENDS = {
    statuses.COMPLETED: ("completed", "will complete"),
    statuses.FAILED: ("failed", "will fail"),
    statuses.TIMED_OUT: ("timed out", "will time out"),
    statuses.TERMINATED: ("was terminated", "will be terminated"),
    statuses.RUNNING: ("never ends", "never ends"),
}


class ConductorExplainer(SystemExplainer):
    def verdict(self, cursor: int) -> Reason:
        frame = self.record.root
        ending = _ending(frame)
        text = f"The workflow {_ends(frame, cursor)}: {self._summary(ending, cursor)}."
        return Reason(Topic.VERDICT, text, tone_of(frame.status), ending.run, pattern=ending.rejected or None)

    def deciding(self, cursor: int) -> Iterator[Reason]:
        frame = self.record.root
        ending = _ending(frame)
        if ending.cause is not EndReason.LAST_TASK:
            yield _ending_reason(frame, cursor)
            yield from self.causes(ending.run, cursor) if ending.run and ending.run.error else ()
            yield from _decisions_leading_to(ending.run, cursor) if ending.run else ()
        yield from _consequences(frame, cursor)
        yield from self._miscased

    def consequences(self, cursor: int) -> Iterator[Reason]:
        frame = self.record.root
        # Other permissive failures are stories of their own.
        rest = (reason for reason in _consequences(frame, cursor) if reason.topic is not Topic.CAUSE)
        return (reason._replace(depth=0) for reason in (*self._grounds(cursor), *rest, *self._miscased))

    def _grounds(self, cursor: int) -> Iterator[Reason]:
        """What the verdict leaves unsaid about the ending."""
        ending = _ending(self.record.root)
        run = ending.run
        if ending.cause is EndReason.REJECTION or (ending.cause is EndReason.RECORD and ending.reason):
            yield Reason(Topic.CAUSE, plain(ending.reason), pattern=ending.rejected or None)
        elif run and ending.cause is EndReason.TERMINATE:
            yield from _given_reason(run, ending)
            yield from _decisions_leading_to(run, cursor)
        elif run and run.error and ending.cause is not EndReason.LAST_TASK:
            text = _why_it_counts(run, ending.cause)
            if run.error.cause:
                text = text.replace("It is ", f"{named(run.name)} is ", 1)
            origin = run.causes()[-1]
            if origin is run:
                yield from self.causes(run, cursor)
            elif origin.error is None:
                yield from _given_reason(origin, _ending(origin.frame))
            yield Reason(Topic.CAUSE, text, None, run)

    def summary(self, cursor: int) -> str:
        ending = _ending(self.record.root)
        if ending.cause is EndReason.TIMEOUT and ending.run is None:
            return _ending_reason(self.record.root, cursor).marked.replace("The workflow", "it").rstrip(".")
        return "no task fails" if ending.cause is EndReason.LAST_TASK else self._summary(ending, cursor)

    def counts(self, run: ActivityRun) -> bool:
        frame = self.record.root
        if (ending := flow_of(frame).ending) is None:
            return False
        return frame.status != statuses.COMPLETED and (run is ending.run or run in flow_of(frame).permitted)

    def raised_again(self, run: ActivityRun) -> ActivityRun | None:
        ending = flow_of(run.frame).ending
        if not (ending and ending.run and ending.cause is EndReason.TERMINATE) or ending.status == statuses.COMPLETED:
            return None
        choices = (each for each in ending.run.enclosing() if each.frame is run.frame and each.began >= run.ended)
        tests = (written_inputs(each.activity) for each in choices if each.activity.role is Role.CHOICE)
        return ending.run if any(f"${{{run.name}." in str(test) for test in tests) else None

    def entries(self) -> list[Why]:
        frame = self.record.root
        ending, reasons = _ending(frame), (self.verdict(LATEST), *self.deciding(LATEST))
        text, is_ok = " ".join(reason.text for reason in reasons), frame.status == statuses.COMPLETED
        for failed in self.record.failures[:_MOST_LINES] if is_ok else ():
            if tell := self.absorption(failed):
                text += plain(f" {failed.name} {ended(failed, LATEST)}, but {tell(LATEST)}.")
        run = ending.run or next((each for each in reversed(ending.cancelled) if each.activity.role is Role.WORK), None)
        run = run or next(iter(ending.cancelled), None)
        if ending.rejected or run is None:
            return [Why(ending.rejected, NOT_RUN, [], is_ok, text)] if ending.rejected or not is_ok else []
        return [Why(run.path, run.status, [run.causes()[-1].path], is_ok, text)]

    def absorption(self, run: ActivityRun) -> Callable[[int], str] | None:
        frame, call = run.frame, run.frame.caller
        if run.status == statuses.COMPLETED_WITH_ERRORS:
            return lambda cursor: f"it is optional, so the workflow {tense(run, cursor, 'went', 'will go')} on"
        ending = flow_of(frame).ending
        if ending is None or ending.run is not run:
            return None
        if call is None and frame is not self.record.root:
            return lambda cursor: "it is in the failure workflow, whose result changes nothing for the one that failed"
        if call and call.children[-1] is not frame.body and not call.error:
            name = named(call.name)
            return lambda cursor: f"{name} {tense(run, cursor, 'ran', 'will run')} its workflow again from the top"
        return None

    def causes(self, run: ActivityRun, cursor: int, depth: int = 1) -> Iterator[Reason]:
        for outer in run.causes():
            inner = outer.error and outer.error.cause
            if outer.activity.role is Role.CALL and outer.children and outer.error and not outer.error.forced:
                yield from _inside_call(outer, cursor, depth)
            elif inner:
                text = f"{named(inner.name)}, which is permissive, {ended(inner, cursor)}"
                text += f", and {named(outer.name)} fails along with it."
                yield Reason(Topic.CAUSE, text + quoted_error(inner), Tone.BAD, inner, depth)

    def background(self, cursor: int) -> Iterator[Reason]:
        ending = _ending(self.record.root)
        told = set(ending.run.enclosing()) if ending.run and ending.cause is not EndReason.LAST_TASK else set()
        for runs in self._decisions[:_MOST_LINES]:
            index = bisect_right(runs, cursor, key=lambda each: each.began)
            run = runs[index - 1] if index else None
            if run and run not in told and (note := next((n for n in run.notes if n.since <= cursor), None)):
                yield Reason(Topic.NOTE, f"{named(run.name)}: {note.text}", None, run)
        yield Reason(Topic.NOTE, TASKS_RULE)

    def about(self, run: ActivityRun, cursor: int) -> Iterator[Reason]:
        ending, name = flow_of(run.frame).ending, named(run.name)
        if run.status == statuses.SKIPPED:
            goes = tense(run, cursor, "went", "will go")
            text = f"{name} {ended(run, cursor)}, and the workflow {goes} on without it."
            yield Reason(Topic.SKIP, text, Tone.SKIPPED, run)
        elif run.status == statuses.CANCELED and not run.error and ending:
            text = f"{name} {ended(run, cursor)}, as its workflow ends before it does: {self._summary(ending, cursor)}."
            yield Reason(Topic.SKIP, text, Tone.SKIPPED, run)
        elif run.activity.role in (Role.CHOICE, Role.GROUP) and run.status == statuses.COMPLETED and not run.forced:
            when = "it has chosen" if run.activity.role is Role.CHOICE else "its branches start"
            text = f"{name} counts as completed as soon as {when}, whatever then happens inside it."
            yield Reason(Topic.NOTE, text, None, run)
        elif run.activity.role is Role.LOOP and run.ended <= cursor and not run.forced:
            passes = counted(as_count(as_object(run.output).get("iteration")), "pass", "passes")
            yield Reason(Topic.NOTE, f"{name} made {passes}.", None, run)
        owner = run.scope.owner
        if owner and owner.activity.role is Role.CHOICE:
            yield _choice_reason(owner, cursor, 0)

    @cached_property
    def _miscased(self) -> list[Reason]:
        """Keys and types that did not have the effect that a reader of the file would expect."""
        pipelines = dict.fromkeys(frame.pipeline for frame in self.record.frames)
        flaws = {flaw.position: flaw for each in pipelines for flaw in each.flaws if flaw.code == LETTER_CASE}
        texts = (f"At line {at.line} of {flaw.pipeline}, {flaw.message}; {flaw.fix}." for at, flaw in flaws.items())
        return [Reason(Topic.NOTE, plain(text)) for text in texts][:_MOST_LINES]

    @cached_property
    def _decisions(self) -> list[list[ActivityRun]]:
        groups: dict[Activity, list[ActivityRun]] = {}
        for run in self.record.runs:
            if run.activity.role is Role.CHOICE and run.notes:
                groups.setdefault(run.activity, []).append(run)
        return list(groups.values())

    def _summary(self, ending: WorkflowEnd, cursor: int) -> str:
        """What ends a workflow, in a few words."""
        run = ending.run
        if ending.cause is EndReason.LAST_TASK:
            is_clean = not any(each.status == statuses.COMPLETED_WITH_ERRORS for each in self.record.failures[:1000])
            return "no task ends it early" if is_clean else "only optional tasks fail, and that does not count"
        if ending.cause is EndReason.REJECTION:
            return f"{named(ending.rejected)} cannot start"
        if ending.cause is EndReason.TIMEOUT:
            return "it runs out of time"
        if ending.cause is EndReason.RECORD:
            return "the record says so"
        if run is None:
            return "the workflow that called it stops it"
        if ending.cause is EndReason.TERMINATE:
            return f"the TERMINATE task {named(run.name)} {tense(run, cursor, 'ended', 'will end')} it that way"
        return f"{named(run.name)} {ended(run, cursor)}"


def _ending(frame: PipelineRun) -> WorkflowEnd:
    ending = flow_of(frame).ending
    assert ending is not None
    return ending


def _ends(frame: PipelineRun, cursor: int) -> str:
    ending = flow_of(frame).ending
    return _ENDS[frame.status][0 if ending and ending.since <= cursor else 1]


def _ending_reason(frame: PipelineRun, cursor: int) -> Reason:
    ending = _ending(frame)
    if ending.cause is EndReason.REJECTION:
        text = f"{named(ending.rejected)} cannot start. {plain(ending.reason)} That fails the workflow before the task"
        text += " has a status, so making it optional would not help."
    elif ending.cause is EndReason.RECORD:
        text = f"The record gives the workflow the status {ending.status}. {plain(ending.reason)}".strip()
    elif ending.run is None:
        verb = "ran" if ending.since <= cursor else "will run"
        text = ending.reason.replace(" ran ", f" {verb} ")
    elif ending.cause is EndReason.TERMINATE:
        text = _terminate_text(ending.run, ending, cursor)
    else:
        text = f"{named(ending.run.name)} {ended(ending.run, cursor)}.{quoted_error(ending.run)}"
        text += f" {_why_it_counts(ending.run, ending.cause)}"
    return Reason(Topic.LEAF, text, tone_of(frame.status), ending.run, pattern=ending.rejected or None)


def _terminate_text(run: ActivityRun, ending: WorkflowEnd, cursor: int) -> str:
    text = f"{named(run.name)} {tense(run, cursor, 'ended', 'will end')} the workflow on purpose, as {ending.status}."
    text += _terminate_reason(run, ending)
    return (
        text if ending.status == statuses.COMPLETED else f"{text} The task itself counts as completed: it does its job."
    )


def _terminate_reason(run: ActivityRun, ending: WorkflowEnd) -> str:
    reason = recorded_inputs(run).get("terminationReason")
    if reason and isinstance(reason, str | Unknown):
        return f" Its reason: “{shorten(' '.join(plain(ending.reason).split()), 400)}”"
    return ""


def _given_reason(run: ActivityRun, ending: WorkflowEnd) -> Iterator[Reason]:
    if quoted := _terminate_reason(run, ending):
        yield Reason(Topic.CAUSE, quoted.replace(" Its", f"{named(run.name)} gives the", 1), None, run)


def _why_it_counts(run: ActivityRun, cause: EndReason) -> str:
    if cause is EndReason.PERMISSIVE:
        terminate = flow_of(run.frame).terminate
        despite = f", whatever {named(terminate.name)} asks for" if terminate else ""
        return f"It is permissive: the tasks after it still run, but the workflow fails at the end{despite}."
    if cause is EndReason.DEADLINE:
        flag = "optional" if is_optional(run.activity) else "permissive" if is_permissive(run.activity) else ""
        rule = "Its totalTimeoutSeconds is used up" if run.notes else "Its timeoutPolicy is TIME_OUT_WF, the default"
        return f"{rule}, so that ends the workflow at once, with no retry{f', although it is {flag}' if flag else ''}."
    retries = "A terminal error is never retried" if run.status == statuses.TERMINAL_ERROR else "It has no retry left"
    start = f"{retries}, and it" if run.retries or run.status == statuses.TERMINAL_ERROR else "It"
    shield = next((each for each in run.enclosing() if each.frame is run.frame and is_optional(each.activity)), None)
    beside = f" {named(shield.name)} is optional, but that does not cover the tasks inside it." if shield else ""
    return f"{start} is not optional, so it ends the whole workflow.{beside}"


def _inside_call(call: ActivityRun, cursor: int, depth: int) -> Iterator[Reason]:
    frame = call.children[-1].frame
    if _ending(frame).cause is EndReason.PARENT:
        return
    inner = _ending_reason(frame, cursor)
    passed_on = ", which cancels the task" if frame.status == statuses.TERMINATED else ""
    start = f"{named(call.name)} runs the workflow {named(frame.pipeline.name)}, which {_ends(frame, cursor)}"
    yield inner._replace(topic=Topic.CAUSE, marked=f"{start}{passed_on}. In there: {inner.marked}", depth=depth)


def _decisions_leading_to(run: ActivityRun, cursor: int) -> Iterator[Reason]:
    """The decisions that lead to a task, outermost first."""
    choices = [each for each in run.enclosing() if each.activity.role is Role.CHOICE]
    return (_choice_reason(choice, cursor, 1) for choice in reversed(choices))


def _choice_reason(choice: ActivityRun, cursor: int, depth: int) -> Reason:
    label = choice.children[0].branch.label
    taken = f"{named(choice.name)} {tense(choice, cursor, 'took', 'will take')} {'its ' * (label == 'default')}{label}"
    why = " ".join(note.text for note in choice.notes)
    return Reason(Topic.NOTE, f"{taken}. {why}" if why else f"{taken}, on an assumption.", None, choice, depth)


def _consequences(frame: PipelineRun, cursor: int) -> Iterator[Reason]:
    """What else the ending means: other failures, cancelled tasks, tasks never reached, and the failure workflow."""
    ending = _ending(frame)
    is_over, chain = ending.since <= cursor, ending.run.causes() if ending.run else []
    for run in [each for each in flow_of(frame).permitted[:_MOST_LINES] if each not in chain]:
        text = f"{named(run.name)} also {ended(run, cursor)}. It is permissive, so it too would fail the workflow."
        yield Reason(Topic.CAUSE, text + quoted_error(run), Tone.BAD, run, 1)
    if cancelled := [run.name for run in ending.cancelled]:
        verb = ("was" if len(cancelled) == 1 else "were") if is_over else "will be"
        text = f"{listed(cancelled)} {verb} cancelled: a workflow that ends does not wait for what is still running."
        yield Reason(Topic.SKIP, text, Tone.SKIPPED, ending.cancelled[0], 1)
    if abandoned := _abandoned(frame, ending):
        text = f"{listed(abandoned)} {'never ran' if is_over else 'will never run'}."
        yield Reason(Topic.SKIP, text, Tone.SKIPPED, ending.run, 1)
    if frame.error and (name := failure_workflow_name(frame)):
        yield _failure_workflow(frame, name, cursor)


def _abandoned(frame: PipelineRun, ending: WorkflowEnd) -> list[str]:
    scopes = (*reversed(flow_of(frame).open_scopes), frame.body)
    tasks = (task for scope in scopes for task, run in zip(scope.branch.activities, scope.runs, strict=True) if not run)
    return [task.name for task in tasks if task.name != ending.rejected.rpartition("/")[2]]


def _failure_workflow(frame: PipelineRun, name: object, cursor: int) -> Reason:
    sequel, title = frame.sequel, f"Its failure workflow, {named(str(name))},"
    if sequel is None:
        why = "is unknown" if isinstance(name, Unknown) else "is not at hand"
        return Reason(Topic.NOTE, f"{title} would start then, but it {why}. It could not change the status.")
    start = "started" if _ending(frame).since <= cursor else "will start"
    text = f"{title} {start} as a separate run and {_ends(sequel, cursor)}. That does not change the status."
    return Reason(Topic.NOTE, text, None, next(filter(None, sequel.body.runs), None))
