"""The secrets that a real run's record holds in plain text, and masking the messages that quote them."""

from collections.abc import Iterator

from leafwise.model.values import Value, as_object, entry
from leafwise.runtime.record import EventKind, Failure, Record
from leafwise.runtime.secrets.masking import output_is_secret
from leafwise.runtime.secrets.recognising import (
    credential_in,
    is_vault_address,
    may_name_secret,
    with_credentials_masked,
    with_texts,
)
from leafwise.runtime.secrets.scenarios import SecretTexts


def likely_secrets(record: Record) -> SecretTexts:
    """The run's secrets, with all that it fetched from a vault or used as a credential."""
    found = list(_assigned_secrets(record))

    def note(text: str, name: str) -> str:
        if credential := credential_in(text, name):
            found.append(credential[1])
        if may_name_secret(name):
            found.extend((text, text.rpartition(" ")[2]))  # A header puts its scheme first.
        return text

    for run in record.runs:
        with_texts(run.inputs, note)
        if is_vault_address(entry(run.inputs, "url")):
            found.append(entry(run.output, "value"))
    return SecretTexts(record, found)


def mask_quotations(record: Record) -> None:
    """Mask the secrets in a replay's errors. The service quotes what an activity was given."""
    if not (record.failures or any(run.retries for run in record.runs)):
        return
    secrets = SecretTexts(record, _assigned_secrets(record))

    def masked(failure: Failure) -> Failure:
        text = with_credentials_masked(secrets.masked(failure.shown))
        return failure if text == failure.shown else failure._replace(masked=text)

    for run in record.failures:
        run.error = run.error and masked(run.error)
    for index, (kind, _, _, attempt) in enumerate(record.events):
        if kind is EventKind.RETRY and (error := masked(attempt.error)) is not attempt.error:
            record.replace_retry(index, attempt._replace(error=error))
    for frame in record.frames:
        frame.error = frame.error and masked(frame.error)
        frame.secrecy = None  # What has read one of these messages is secret now.


def _assigned_secrets(record: Record) -> Iterator[Value]:
    """A record masks a secure output, but not the variable that it is copied to."""
    assignments = (run for run in record.runs if run.activity.kind.is_assignment and run.output)
    return (as_object(run.output).get("value") for run in assignments if output_is_secret(run))
