"""Masking the sentences of a finished Conductor run that could quote a secret."""

import re

from leafwise.model.activity_type import Role
from leafwise.model.values import MASK
from leafwise.runtime.record import ActivityRun, Assumption, Attempt, EventKind, Failure, Record
from leafwise.runtime.secrets.masking import input_is_secret
from leafwise.runtime.secrets.scenarios import SecretTexts
from leafwise.runtime.secrets.tracing import Secrecy, has_secret
from leafwise.systems.conductor.rules.flow import flow_of
from leafwise.systems.conductor.secrets.sources import NEVER_QUOTING, ending, error, globals_read, names_in_section

_HIDDEN = "The message is hidden, as it may hold a secret."
_CALLEE = re.compile(r"(?<=^The workflow ').*(?=' is not at hand)", re.DOTALL)
_MATCHING = ", which matches "


def mask_messages(record: Record) -> None:
    """Mask a finished run's messages. Which globals are secrets depends on every definition that the run used."""
    if not (record.scenario.globals or record.scenario.replay):
        return
    given, workflows = frozenset(record.scenario.globals), [frame.pipeline for frame in record.frames]
    secret = frozenset(globals_read(record.scenario, workflows, "secrets"))
    if record.scenario.replay:
        # A real run had every secret, so its results may come from any of them.
        secret |= names_in_section(record.scenario, workflows, "secrets", {"*"})
        given |= secret
    for frame in record.frames:
        frame.secrecy, flow_of(frame).given_globals = Secrecy(secret), given
    if not secret:
        return
    for run in record.failures:
        if run.error and has_secret(error(run)):
            run.error = _masked(run.error)
    for frame in record.frames:
        if has_secret(ending(frame)):
            frame.error = frame.error and _masked(frame.error)
            if end := flow_of(frame).ending:
                flow_of(frame).ending = end._replace(reason=_HIDDEN)
    _mask_events(record, SecretTexts(record))


def _mask_events(record: Record, texts: SecretTexts) -> None:
    for index, (kind, time, run, detail) in enumerate(record.events):
        if kind is EventKind.NOTE:
            text = _masked_note(run, detail)
            run.notes = tuple(note._replace(text=text) if note.text is detail else note for note in run.notes)
            record.events[index] = (kind, time, run, text)
        elif kind is EventKind.RETRY:
            record.replace_retry(index, _masked_attempt(run, detail))
        elif kind is EventKind.ASSUME:
            record.events[index] = (kind, time, run, _masked_assumption(detail, texts))
    record.assumptions[:] = [_masked_assumption(each, texts) for each in record.assumptions]


def _masked_note(run: ActivityRun, text: str) -> str:
    if run.activity.role is Role.CHOICE and _MATCHING in text and input_is_secret(run, dict(run.activity.properties)):
        return f"Its value is a secret{_MATCHING}{text.rpartition(_MATCHING)[2]}"
    return text


def _masked_assumption(assumption: Assumption, texts: SecretTexts) -> Assumption:
    run, text = assumption.run, texts.masked(assumption.text)
    if input_is_secret(run, run.activity.properties.get("subWorkflowParam")):
        text = _CALLEE.sub(MASK, text)
    return assumption._replace(text=text)


def _masked_attempt(run: ActivityRun, attempt: Attempt) -> Attempt:
    failure = attempt.error
    if failure.forced or failure.code in NEVER_QUOTING:
        return attempt
    children = (child.frame for child in run.children if child.frame is not run.frame)
    is_secret = input_is_secret(run, dict(run.activity.properties)) or any(has_secret(ending(f)) for f in children)
    return attempt._replace(error=_masked(failure)) if is_secret else attempt


def _masked(failure: Failure) -> Failure:
    return failure if failure.masked else failure._replace(masked=_HIDDEN)
