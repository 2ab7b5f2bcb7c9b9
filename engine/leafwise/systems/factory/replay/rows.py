"""Gathering runs and their activities' rows from whatever Azure's tools saved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from leafwise.files.text.documents import Document
from leafwise.model.place import Place
from leafwise.model.problems import InputError
from leafwise.model.scenario import ForcedError
from leafwise.model.status import CANCELLED, FAILED, IN_PROGRESS, INACTIVE, SUCCEEDED, TIMED_OUT
from leafwise.model.values import Value, as_list, as_object, as_text, entry, preview, spelling
from leafwise.systems.factory.replay.fields import (
    DAMAGED,
    SIGNS_OF_LOSS,
    STATUSES,
    Fields,
    data_of,
    fields_of,
    seconds_of,
    text_of,
    without_losses,
)
from leafwise.systems.factory.rules.running import INVALID_TEMPLATE

_DEEPEST_WRAPPER = 5
_FAILURES = {FAILED, TIMED_OUT, CANCELLED}
_GRID = {"activity name", "pipeline name"}
"""Only what is made for people has spaces in its headers."""


@dataclass(slots=True, eq=False)
class ActivityRow:
    """One attempt of an activity. Times are seconds since 1970."""

    name: str
    id: str
    status: str
    start: float
    end: float
    attempt: int | None
    """Its `retryAttempt`, or 0 for null. None where the form has no such field."""
    pass_hash: str
    input: Value
    output: Value
    error: ForcedError | None
    losses: tuple[str, ...]
    """Whether its output is in part secure or damaged."""

    @property
    def has_failed(self) -> bool:
        return self.status in _FAILURES

    @property
    def has_invalid_expression(self) -> bool:
        """Whether the pipeline's own expression failed it, and not its work."""
        return self.error is not None and self.error.code == INVALID_TEMPLATE


@dataclass(eq=False)
class RecordedRun:
    """One run of one pipeline. Only its rows may be at hand, or only the rest."""

    id: str
    place: Place
    name: str = ""
    status: str | None = None
    start: float | None = None
    end: float | None = None
    error: ForcedError | None = None
    fields: Fields = field(default_factory=dict)
    rows: dict[str, list[ActivityRow]] = field(default_factory=dict)
    """By the `row_key` of the activity's name, the earliest first."""
    is_paged: bool = False
    has_last_page: bool = False

    @property
    def lacks_rows(self) -> bool:
        return not self.rows or (self.is_paged and not self.has_last_page)

    @property
    def began(self) -> float:
        """Its start. Without the run itself, that of its first row."""
        return self.start or min((rows[0].start for rows in self.rows.values()), default=0)

    @property
    def ends_in_failure(self) -> bool:
        """Whether a row has failed after which nothing started, so that nothing can have handled it."""
        last_start = max((row.start for row in self.all_rows()), default=0)
        return any(row.status == FAILED and row.end > last_start for row in self.all_rows())

    def all_rows(self) -> Iterator[ActivityRow]:
        return (row for rows in self.rows.values() for row in rows)


def row_key(name: str) -> str:
    """What a row and its activity have in common. A table that was copied from a web page has no-break spaces."""
    return name.replace("\N{NO-BREAK SPACE}", " ").strip().casefold()


def items_in(document: Document) -> Iterator[tuple[str, Fields, Place]]:
    """The rows, runs and pages in a file, however they are wrapped. A page follows its rows."""
    return _items(*document, 0)


def _items(value: Value, place: Place, depth: int) -> Iterator[tuple[str, Fields, Place]]:
    if isinstance(value, list) and depth < _DEEPEST_WRAPPER:
        for index, item in enumerate(value):
            yield from _items(item, place.child(index), depth + 1)
    if not isinstance(value, dict):
        return
    fields = fields_of(value)
    has_status = "status" in fields or "operationname" in fields
    if "activityname" in fields and has_status:
        yield "row", fields, place
    elif has_status and "pipelinename" in fields and ("runid" in fields or "jobtype" in fields):
        yield "run", fields, place
    elif fields.keys() & _GRID:
        yield "grid", fields, place
    elif isinstance(columns := fields.get("columns"), list) and isinstance(rows := fields.get("rows"), list):
        names = [as_text(entry(each, "name") or entry(each, "ColumnName")) for each in columns]
        table: Value = [dict(zip(names, as_list(cells), strict=False)) for cells in rows]
        yield from _items(table, place.child(spelling(value, "rows")), 0)
    elif depth < _DEEPEST_WRAPPER and not {"activities", "tasks", "workflowid"} & fields.keys():
        is_page = isinstance(fields.get("value"), list) and (not depth or "continuationtoken" in fields)
        is_page = is_page or (fields.keys() == {"value"} and isinstance(fields["value"], list))
        yield from [("page start", fields, place)] if is_page else ()
        for key, item in value.items():
            yield from _items(item, place.child(key), depth + 1)
        yield from [("page", fields, place)] if is_page else ()


def gather(documents: Iterable[Document]) -> dict[str, RecordedRun]:
    """The runs by their folded ids."""
    runs: dict[str, RecordedRun] = {}
    on_page: set[RecordedRun] = set()
    empty_last_pages, grid, source, has_losses = 0, None, None, False

    def run_of(run_id: str, fields: Fields, place: Place) -> RecordedRun:
        run = runs.get(key := run_id.strip().casefold()) or runs.setdefault(key, RecordedRun(run_id.strip(), place))
        run.name = run.name or text_of(fields, "pipelinename").strip()
        return run

    for kind, fields, place in chain.from_iterable(map(items_in, documents)):
        if kind == "row":
            if place.source is not source:
                source, has_losses = place.source, any(sign in place.source.text for sign in SIGNS_OF_LOSS)
            run_id = text_of(fields, "pipelinerunid") or text_of(fields, "correlationid")
            if not (run := runs.get(run_id)) or not run.name:
                run = run_of(run_id, fields, place)
            row = _row(fields, place, has_losses)
            run.rows.setdefault(row_key(row.name), []).append(row)
            on_page.add(run)
        elif kind == "run":
            _describe(run_of(text_of(fields, "runid") or text_of(fields, "id"), fields, place), fields, place)
        elif kind == "page":
            goes_on = bool(text_of(fields, "continuationtoken"))
            empty_last_pages += not goes_on and not fields["value"]
            for run in on_page:
                run.is_paged, run.has_last_page = run.is_paged or goes_on, run.has_last_page or not goes_on
        elif kind == "grid":
            grid = place
        else:
            on_page.clear()
    if grid and not any(run.rows for run in runs.values()):
        message = "this looks like an export of the monitor's grid, which has no inputs or outputs"
        fix = "save the reply of queryActivityruns, or the run's rows of ADFActivityRun; see Replay in the manual"
        raise InputError.at(grid.position, "not-a-record", message, fix)
    # An empty page does not say whose it is.
    unended = [run for run in runs.values() if run.is_paged and not run.has_last_page]
    for run in unended if empty_last_pages >= len(unended) else ():
        run.has_last_page = True
    for run in runs.values():
        run.rows = {name: _latest(rows) for name, rows in run.rows.items()}
        if untimed := [row for row in run.all_rows() if not row.start]:  # Such as one that is still queued.
            last = max(row.end for row in run.all_rows()) or run.start or 0
            for row in untimed:
                row.start = row.end = last
    return runs


def _latest(rows: list[ActivityRow]) -> list[ActivityRow]:
    """Each attempt once. Pages may overlap, and a log also has rows for Queued and InProgress."""
    ended = {(row.id or id(row), row.attempt, round(row.end * 100)): row for row in rows if row.status != IN_PROGRESS}
    unended = [row for row in rows if row.status == IN_PROGRESS]
    last_end = {row.id: row.end for row in sorted(ended.values(), key=lambda row: row.end)} if unended else {}
    going = {row.id: row for row in unended if row.id not in last_end or row.start > last_end[row.id]}
    return sorted([*ended.values(), *going.values()], key=lambda row: (row.start, row.end, row.attempt or 0, row.id))


def _row(fields: Fields, place: Place, has_losses: bool) -> ActivityRow:
    name, row_id = text_of(fields, "activityname").strip(), text_of(fields, "activityrunid")
    if not name:
        raise InputError.at(place.position, "bad-record", "this row names no activity", "save it with its ActivityName")
    status = _status(fields, place)
    start, end = _time(fields, "start", place), _time(fields, "end", place)
    start = start or end or _time(fields, "timegenerated", place)
    if start is None and status in (FAILED, SUCCEEDED):
        message = f"the row of '{name}' has no time"
        raise InputError.at(place.position, "bad-record", message, "save it with its start and its end")
    if end is None and start and (length := text_of(fields, "durationinms")).isdecimal() and len(length) < 12:
        end = start + int(length) / 1000
    given, output = data_of(fields, "input"), data_of(fields, "output")
    losses: set[str] = set()
    if has_losses:
        given = without_losses(given, f"{name}.input", f"{row_id}:{start}.input", set())
        output = without_losses(output, f"{name}.output", f"{row_id}:{start}", losses)
    if output is not None and not isinstance(output, dict):
        output, losses = None, losses or {DAMAGED}
    elif output and output.get("state") == INACTIVE and output.keys() <= {"state", "message"}:
        status = INACTIVE
    number = text_of(fields, "retryattempt") if "retryattempt" in fields else ""
    is_numbered = number.isdecimal() and len(number) < 9
    attempt = int(number) if is_numbered else 0 if "recoverystatus" in fields or "iterationhash" in fields else None
    error = _error(fields) if status in _FAILURES else None
    start, pass_hash = start or 0, text_of(fields, "iterationhash")
    return ActivityRow(
        name, row_id, status, start, max(end or 0, start), attempt, pass_hash, given, output, error, (*losses,)
    )


def _describe(run: RecordedRun, fields: Fields, place: Place) -> None:
    status = _status(fields, place)
    run.fields = {**fields, **run.fields} if status == IN_PROGRESS else {**run.fields, **fields}
    if run.status is None or status != IN_PROGRESS:
        run.status, run.place, run.error = status, place, _error(fields)
        run.start, run.end = _time(fields, "start", place), _time(fields, "end", place)


def _status(fields: Fields, place: Place) -> str:
    written = text_of(fields, "status") or text_of(fields, "operationname").rpartition(" - ")[2]
    status = _status_named(written)
    if status is None:
        message = f"{preview(written, 40)} is not a status that Azure gives"
        raise InputError.at(place.position, "bad-record", message, "save the record again, without editing it")
    return status


@lru_cache(maxsize=64)
def _status_named(written: str) -> str | None:
    return STATUSES.get(written.replace(" ", "").strip().casefold())


def _time(fields: Fields, name: str, place: Place) -> float | None:
    try:
        return seconds_of(fields.get(name))
    except ValueError as error:
        message = f"the {name} {preview(fields[name], 40)} {error}"
        raise InputError.at(place.position, "bad-record", message, "save times like 2025-01-31T02:00:00Z") from None


def _error(fields: Fields) -> ForcedError:
    error = data_of(fields, "error")
    inner = fields_of(as_object(error))
    code = text_of(inner, "errorcode") or text_of(fields, "errorcode")
    message = text_of(inner, "message") or text_of(fields, "errormessage") or text_of(fields, "message")
    return ForcedError(code or None, message or as_text(error) or None)
