"""The references from activities and parts to other parts, and the parts that a check comes to through them."""

from typing import NamedTuple

from leafwise.analysis.check.rules import Callees, Violation
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.place import Place, Pointer
from leafwise.model.problems import Severity
from leafwise.model.values import Value, as_text
from leafwise.systems.factory.parts import FactoryPart, PartKind
from leafwise.systems.factory.pipeline import dialect_of, factory_of

NOUNS: dict[PartKind, str] = {
    "dataset": "dataset",
    "linkedService": "linked service",
    "dataflow": "data flow",
    "trigger": "trigger",
    "library": "variable library",
}
_REFERRED: dict[str, PartKind] = {f"{kind.casefold()}reference": kind for kind in NOUNS}
"""By a reference's type, or by its key if it has none."""
_REFERRED |= {"inputs": "dataset", "outputs": "dataset", "dataset": "dataset", "linkedservicename": "linkedService"}
COLUMN_LISTS = ("translator", "schema", "structure")
"""These can be most of a file, and hold only the names of columns."""
_WITHOUT_LINKS = {*COLUMN_LISTS, "parameters", "body"}


class PartLink(NamedTuple):
    """A reference to a part."""

    owner: Activity | FactoryPart
    kind: PartKind
    written: dict[str, Value]
    place: Place

    @property
    def name(self) -> Value:
        return self.written["referenceName"]


class Surveyed(NamedTuple):
    """What a pipeline brings into a check. Each part comes with only the first pipeline that leads to it."""

    parts: list[tuple[PartKind, FactoryPart]]
    links: list[PartLink]
    factories: list[FactoryPart]
    """The factory's own definitions, which hold its global parameters or its template's arguments."""


class _Seen(set[object]):
    """The factories and the places of the parts that a check has come to."""


def survey(pipeline: Pipeline, activities: list[Activity], callees: Callees) -> Surveyed:
    """Follow a pipeline's references. A check of a whole folder or template also takes the parts that none uses."""
    parts, seen, found = factory_of(pipeline).parts, callees.shared(_Seen), Surveyed([], [], [])

    def add(kind: PartKind, part: FactoryPart | None) -> None:
        if part and part.place not in seen:
            seen.add(part.place)
            found.parts.append((kind, part))
            _gather(part, part.properties, (), found.links)

    for activity in activities:
        for key, value in activity.properties.items():
            if isinstance(value, (dict, list)) and key not in _WITHOUT_LINKS:
                _gather(activity, value, (key,), found.links)
    if callees.is_whole and (callees.catalog.is_folder or dialect_of(pipeline).is_deployed) and parts not in seen:
        seen.add(parts)
        found.factories.extend(factory_of(pipeline).definitions)
        for kind in NOUNS:
            for part in parts.all(kind):
                add(kind, part)
    for link in found.links:
        add(link.kind, parts.find(link.kind, link.name))
    return found


def _gather(owner: Activity | FactoryPart, value: Value, pointer: Pointer, links: list[PartLink]) -> None:
    if isinstance(value, dict) and "referenceName" in value:
        place = owner.place_at(pointer) if isinstance(owner, Activity) else owner.place.child(*pointer)
        said = as_text(value.get("type")) or next((key for key in place.pointer[::-1] if isinstance(key, str)), "")
        if kind := _REFERRED.get(said.casefold()):
            links.append(PartLink(owner, kind, value, place))
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, (dict, list)) and key not in _WITHOUT_LINKS:
                _gather(owner, item, (*pointer, key), links)


def fault_in(
    owner: Activity | FactoryPart | None,
    place: Place,
    message: str,
    fix: str,
    severity: Severity | None = None,
    cause: str = "",
) -> Violation:
    """A violation in an activity, in a part, or else in the pipeline itself."""
    activity, is_outside = owner if isinstance(owner, Activity) else None, isinstance(owner, FactoryPart)
    return Violation(activity, place, message, fix, severity, (cause,) if cause else (), is_outside)
