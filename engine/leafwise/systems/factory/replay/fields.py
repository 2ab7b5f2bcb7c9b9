"""The fields of Azure's records, as REST, the command lines and the logs each spell them."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from leafwise.files.records import parse_cell
from leafwise.model.status import CANCELLED, FAILED, IN_PROGRESS, INACTIVE, SKIPPED, SUCCEEDED, TIMED_OUT
from leafwise.model.values import MASK, Unknown, Value

Fields = dict[str, Value]

SECURE, DAMAGED = "secure", "damaged"
SIGNS_OF_LOSS = (MASK, '"@{', '"System.')
"""A file that holds none of these has no masked or flattened value."""
STATUSES = {
    **{status.casefold(): status for status in (SUCCEEDED, FAILED, SKIPPED, TIMED_OUT, INACTIVE, CANCELLED)},
    **dict.fromkeys(("inprogress", "queued", "notstarted", "canceling", "cancelling"), IN_PROGRESS),
    **dict.fromkeys(("canceled", "deduped"), CANCELLED),
    "completed": SUCCEEDED,
}

_NULLS = {"", "None", "null", "NULL"}
_SYNONYMS = {
    **dict.fromkeys(("activityrunstart", "runstart", "starttimeutc"), "start"),
    **dict.fromkeys(("activityrunend", "runend", "endtimeutc"), "end"),
    "pipelineid": "pipelinename",
    "itemid": "pipelinename",
    "failurereason": "error",
}
_FLATTENED = re.compile(r"@\{[^=(){}]+=.*\}|System\.(Object\[\]|Collections\.\S+)", re.DOTALL)
_MILLISECONDS = re.compile(r"/Date\((-?[0-9]{1,15})([+-][0-9]{4})?\)/")
_LOCAL_TIME = re.compile(r"(\d{1,4})([/.-])(\d\d?)\2(\d{1,4}),?\s+(\d\d?):(\d\d):(\d\d(?:\.\d+)?)\s*([AaPp][Mm])?")
_YEAR_9000 = 221_845_392_000


def fields_of(item: dict[str, Value]) -> Fields:
    """A row's or a run's fields that have a value, under one name each."""
    fields: Fields = {
        name: value for name, value in zip(_names(tuple(item)), item.values(), strict=True) if value is not None
    }
    for holder in ("additionalproperties", "properties"):
        if holder in fields and isinstance(inner := fields[holder], dict):
            fields = {**fields_of(inner), **fields}
    return fields


@lru_cache(maxsize=256)
def _names(keys: tuple[str, ...]) -> list[str]:
    """The portal's CSV has headers such as `Start [UTC]`, and the Python SDK writes `activity_name`."""
    plain = (key.partition("[")[0].strip().replace("_", "").casefold() for key in keys)
    return [_SYNONYMS.get(name, name) for name in plain]


def text_of(fields: Fields, name: str) -> str:
    value = fields.get(name)
    if isinstance(value, str):
        return "" if value in _NULLS else value
    return str(value) if type(value) in (int, float) else ""


def data_of(fields: Fields, name: str) -> Value:
    """A field that holds an object. Logs keep it as text, which stays text if it was cut short."""
    value = fields.get(name)
    if not isinstance(value, str):
        return value
    try:
        return None if value.strip() in _NULLS else parse_cell(value)
    except ValueError:
        return value


def seconds_of(value: Value) -> float | None:
    """A time as seconds since 1970; None if it is not set. Raises ValueError, with the cause, if it cannot be read."""
    if not isinstance(value, str):
        # Windows PowerShell wraps some times.
        value = value.get("value") if isinstance(value, dict) else value
        if not isinstance(value, str | None):
            raise ValueError("is not a time")
    if value is None or value in _NULLS:
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        found = _MILLISECONDS.fullmatch(value)
        seconds = int(found[1]) / 1000 if found else _local_time(value.strip())
    else:
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    # Logs write the year 1601 for what has not ended.
    return seconds if 0 < seconds < _YEAR_9000 else None


def _local_time(text: str) -> float:
    found = _LOCAL_TIME.fullmatch(text)
    try:
        if found is None:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        first, second, third, hour, minute = (int(found[group]) for group in (1, 3, 4, 5, 6))
        half = found[8] or ""
        hour = hour % 12 + 12 * (half.upper() == "PM") if half else hour
        is_american = found[2] == "/" and first <= 12 and (second > 12 or half.isupper())
        date = (first, second, third) if first > 31 else (third, *((first, second) if is_american else (second, first)))
        seconds = datetime(*date, hour, minute, tzinfo=UTC).timestamp() + float(found[7])
    except ValueError:
        raise ValueError("is not a time") from None
    if date[0] < 100:
        raise ValueError("has no full year")
    if found[2] != "." and not is_american and max(first, second) <= 12 and first != second:
        raise ValueError("may have its day or its month first")
    return seconds


def without_losses(value: Value, origin: str, key: str, losses: set[str]) -> Value:
    """A value with an unknown for each masked or flattened part. Adds the kinds of loss to `losses`."""

    def mended(part: Value, path: str, blanks: bool) -> Value:
        if isinstance(part, dict):
            if part.keys() & {"SecureOutput", "SecureInput"}:
                return mended(MASK, path, blanks)
            return {name: mended(item, f"{path}.{name}", blanks) for name, item in part.items()}
        if isinstance(part, list):
            return [mended(item, f"{path}[{index}]", blanks) for index, item in enumerate(part)]
        if isinstance(part, str) and (part == MASK or _FLATTENED.fullmatch(part) or (blanks and not part.strip())):
            losses.add(SECURE if part == MASK else DAMAGED)
            return Unknown(origin + path, key + path)
        return part

    result = mended(value, "", False)
    # Where PowerShell has flattened objects, it has also turned lists of them into blank text.
    return mended(result, "", True) if DAMAGED in losses else result
