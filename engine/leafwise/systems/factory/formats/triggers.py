"""Data Factory's and Synapse's triggers and Fabric's schedules, each with its schedule in words."""

import re
from collections.abc import Iterable

from leafwise.files.text.documents import Document
from leafwise.model.pipeline import Pipeline
from leafwise.model.resources import Start, Trigger
from leafwise.model.spelling import joined
from leafwise.model.values import Value, as_list, as_object, as_text, entry
from leafwise.systems.factory.expressions import to_text
from leafwise.systems.factory.parts import FactoryPart, Parts
from leafwise.systems.factory.pipeline import dialect_of, factory_of

_MOST_TIMES = 4
_ORDINALS = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth", "-1": "last"}


def triggers_around(pipelines: Iterable[Pipeline], name: str | None = None) -> list[Trigger]:
    """The triggers of some pipelines' factories. A published copy gives way to the one in the git folder."""
    factories: dict[Parts, list[Pipeline]] = {}
    for pipeline in sorted(pipelines, key=_is_copy):
        factories.setdefault(factory_of(pipeline).parts, []).append(pipeline)
    found: dict[Parts, list[Trigger]] = {}
    for parts, own in factories.items():
        originals = [each for each in found if _is_rest_of(own, factories[each])] if _is_copy(own[0]) else []
        known = {trigger.name.casefold() for each in originals for trigger in found[each]}
        found[parts] = [read_trigger(part, own[-1]) for part in _read(parts, name) if part.name.casefold() not in known]
    return [trigger for triggers in found.values() for trigger in triggers]


def read_trigger(part: FactoryPart, pipeline: Pipeline) -> Trigger:
    """One of the triggers around a pipeline."""
    return _schedule(part, pipeline) if dialect_of(pipeline).has_own_schedules else _trigger(part)


def _read(parts: Parts, name: str | None) -> list[FactoryPart]:
    if found := parts.find("trigger", name):
        return [found]
    return [part for part in parts.all("trigger") if name is None or part.name.casefold() == name.casefold()]


def _is_copy(pipeline: Pipeline) -> bool:
    return pipeline.dialect.is_generated


def _is_rest_of(published: list[Pipeline], others: list[Pipeline]) -> bool:
    """Whether some published pipelines are what is left of a copy. An export that keeps a namesake stands alone."""
    names = {each.name.casefold() for each in others}
    factories = {name.casefold() for each in (published, others) if (name := factory_of(each[0]).name)}
    return len(factories) < 2 and not any(each.name.casefold() in names for each in published)


def _trigger(part: FactoryPart) -> Trigger:
    properties = Document(part.properties, part.place)
    starts = []
    for each in (*properties.member("pipelines").one_or_many(), *properties.member("pipeline").one_or_many()):
        name, arguments = each.member("pipelineReference").member("referenceName"), each.member("parameters")
        if isinstance(name.value, str):
            starts.append(Start(name.value, as_object(arguments.value), name.place, arguments.place))
    kind, settings = as_text(entry(part.properties, "type")), entry(part.properties, "typeProperties")
    words = _WORDS[kind.casefold()](settings) if kind.casefold() in _WORDS else ""
    is_started = {"started": True, "stopped": False}.get(as_text(entry(part.properties, "runtimeState")).casefold())
    return Trigger(part.name, kind or "Trigger", words, is_started, tuple(starts), part.place, settings)


def _recurrence(settings: Value) -> str:
    recurrence = entry(settings, "recurrence")
    schedule, unit = entry(recurrence, "schedule"), _text(recurrence, "frequency").casefold()
    days = [*_texts(schedule, "weekDays"), *(_day(day) for day in _texts(schedule, "monthDays"))]
    for each in as_list(entry(schedule, "monthlyOccurrences")):
        days.append(_weekday(_text(each, "occurrence"), _text(each, "day")))
    start = re.search(r"T(\d\d):(\d\d)", _text(recurrence, "startTime"))
    interval = _text(recurrence, "interval")
    if (interval, unit) == ("24", "hour"):
        interval, unit = "1", "day"
    is_daily = unit not in ("minute", "hour")
    hours = _texts(schedule, "hours") or ([start[1]] if start and is_daily else [])
    minutes = _texts(schedule, "minutes") or [start[2] if start else "0"]
    if not entry(schedule, "hours") and entry(schedule, "minutes"):
        hours = ["**"]
    times = sorted(f"{hour:0>2}:{minute:0>2}" for hour in hours for minute in minutes)
    return _until(_in_words(interval, unit, days, times, _text(recurrence, "timeZone")), _text(recurrence, "endTime"))


def _window(settings: Value) -> str:
    every = _in_words(_text(settings, "interval"), _text(settings, "frequency").casefold())
    others = [_text(entry(each, "referenceTrigger"), "referenceName") for each in as_list(entry(settings, "dependsOn"))]
    after = f", after {joined([name or 'its own earlier window' for name in others])}" if others else ""
    return _until(f"for a window {every}{after}", _text(settings, "endTime")) if every else ""


def _storage_event(settings: Value) -> str:
    events = [event.rpartition(".Blob")[2].casefold() for event in _texts(settings, "events")] or ["created"]
    start = _text(settings, "blobPathBeginsWith").replace("/blobs/", "/", 1).lstrip("/")
    pattern = f"{start}*{_text(settings, 'blobPathEndsWith')}"
    return f"when {'a file' if pattern == '*' else pattern} is {' or '.join(events)}"


def _custom_event(settings: Value) -> str:
    subject = f"{_text(settings, 'subjectBeginsWith')}*{_text(settings, 'subjectEndsWith')}"
    events = " or ".join(_texts(settings, "events"))
    return f"on {f'the event {events}' if events else 'an event'}{'' if subject == '*' else f' about {subject}'}"


_WORDS = {
    "scheduletrigger": _recurrence,
    "tumblingwindowtrigger": _window,
    "blobeventstrigger": _storage_event,
    "customeventstrigger": _custom_event,
}


def _schedule(part: FactoryPart, pipeline: Pipeline) -> Trigger:
    """One of the schedules in a Fabric item's folder."""
    settings = entry(part.properties, "configuration")
    enabled = entry(part.properties, "enabledVariableReference")
    enabled = entry(part.properties, "enabled") if enabled is None else enabled
    units = {"cron": "minute", "daily": "day", "weekly": "week", "monthly": "month"}
    days, occurrence = _texts(settings, "weekdays"), entry(settings, "occurrence")
    if day := _text(occurrence, "dayOfMonth"):
        days.append(_day(day))
    elif day := _text(occurrence, "weekday"):
        days.append(_weekday(_text(occurrence, "weekIndex").casefold(), day))
    interval = _text(settings, "interval") or _text(settings, "recurrence")
    unit = units.get(_text(settings, "type").casefold(), "")
    words = _in_words(interval, unit, days, _texts(settings, "times"), _text(settings, "localTimeZoneId"))
    words = _until(words, _text(settings, "endDateTime"))
    # The portal writes the parameters beside the configuration, and the published schema has them inside it.
    whole = Document(part.properties, part.place)
    given = (whole if entry(part.properties, "parameters") else whole.member("configuration")).member("parameters")
    arguments = {_text(each, "name"): entry(each, "value") for each in as_list(given.value)}
    start = Start(pipeline.name, arguments, part.place, given.place)
    is_started = enabled if isinstance(enabled, bool) else None
    return Trigger(part.name, "ScheduleTrigger", words, is_started, (start,), part.place, settings)


def _in_words(interval: str, unit: str, days: Iterable[str] = (), times: Iterable[str] = (), zone: str = "") -> str:
    if not unit:
        return ""
    words = f"every {unit}" if interval in ("", "1") else f"every {interval} {unit}s"
    if len(days := list(days)) == 7 and words == "every week":
        words = "every day"
    elif days:
        words += f" on {joined(days)}"
    if len(times := list(times)) > _MOST_TIMES:
        return f"{words}, {len(times)} times from {times[0]} to {times[-1]} {zone or 'UTC'}"
    return f"{words} at {joined(times)} {zone or 'UTC'}" if times else words


def _until(words: str, end: str) -> str:
    # People give a far end for none, as Fabric demands one.
    return f"{words}, until {end[:10]}" if words and "2" <= end < "2099" else words


def _day(number: str) -> str:
    return "the last day" if number == "-1" else f"day {number}"


def _weekday(occurrence: str, day: str) -> str:
    return f"the {_ORDINALS.get(occurrence, occurrence)} {day}" if occurrence else f"each {day}"


def _text(owner: Value, key: str) -> str:
    return "".join(_texts(owner, key))


def _texts(owner: Value, key: str) -> list[str]:
    value = entry(owner, key)
    items = value if isinstance(value, list) else [value]
    return [to_text(item) if isinstance(item, str | int | float) else "?" for item in items if item is not None]
