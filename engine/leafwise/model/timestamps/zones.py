"""Time zones by their Windows or IANA names. The rules come from the tzdata package, never from the host."""

from datetime import UTC, timedelta, tzinfo
from functools import cache, lru_cache
from io import BytesIO

from leafwise.model.expression_errors import refusal
from leafwise.model.importing import import_alone
from leafwise.model.spelling import nearest
from leafwise.model.timestamps.moment import ZULU, Moment


def find(name: str) -> tzinfo:
    if name.lower() in ("utc", "etc/utc"):
        return UTC
    if known := _names().get(name.lower()):
        return _load(known[1])
    alike = (spelling for spelling, _ in _names().values() if ("/" in spelling) == ("/" in name))
    match = nearest(name, alike)
    hint = f"did you mean '{match}'?" if match else "use a Windows name such as 'W. Europe Standard Time'"
    raise refusal("there is no time zone {}", name, hint=hint)


@lru_cache(maxsize=256)
def windows_name(name: str) -> str | None:
    """What Windows calls a zone, empty text if it has no name for it, or None if there is no such zone."""
    win_tz, tz_win = _windows_tables()
    written = {each.lower(): each for each in win_tz}.get(name.lower())
    known = None if written else _names().get(name.lower())
    return written or (tz_win.get(known[1], "") if known else None)


def _windows_tables() -> tuple[dict[str, str], dict[str, str]]:
    """Tzlocal's tables from Windows' names and to them. Its package would first import logging and more."""
    module = import_alone("tzlocal", "windows_tz")
    return module.win_tz, module.tz_win


@cache
def _names() -> dict[str, tuple[str, str]]:
    """Each name in lower case, to its spelling and its IANA key."""
    win_tz, _ = _windows_tables()
    keys = {key: key for key in _packaged("zones").decode().split()}
    return {name.lower(): (name, key) for name, key in (keys | win_tz).items() if key in keys}


@cache
def _load(key: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo.from_file(BytesIO(_packaged(f"zoneinfo/{key}")), key)


def _packaged(name: str) -> bytes:
    from pkgutil import get_data  # Far quicker to import than importlib.resources.

    return get_data("tzdata", name) or b""


def from_utc(moment: Moment, zone: tzinfo) -> Moment:
    local = moment.clock.replace(tzinfo=UTC).astimezone(zone)
    return Moment(local.replace(tzinfo=None), moment.fraction, ZULU if zone is UTC else "")


def to_utc(moment: Moment, zone: tzinfo) -> Moment:
    """A local time in UTC. One that happens twice is taken as the second, which is standard time."""
    before, after = _offsets(moment, zone)
    if before < after:
        template = "{} never happens in {}, because the clocks go forward; give the time in UTC"
        raise refusal(template, moment.clock.isoformat(), str(zone))
    return Moment(moment.clock - after, moment.fraction, ZULU)


def is_repeated(moment: Moment, zone: tzinfo) -> bool:
    before, after = _offsets(moment, zone)
    return before > after


def _offsets(moment: Moment, zone: tzinfo) -> list[timedelta]:
    """The zone's offset before and after a clock change. They differ only for a time that it skips or repeats."""
    return [zone.utcoffset(moment.clock.replace(fold=fold)) or timedelta() for fold in (0, 1)]
