"""The datasets that an activity refers to, directly or through its data flow, and the expressions in them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity
from leafwise.model.place import Pointer
from leafwise.model.values import Value, as_list, as_object, entry
from leafwise.systems.factory.expressions import expressions_in, unwrap
from leafwise.systems.factory.parts import FactoryPart, Parts


class DatasetReference(NamedTuple):
    written: Value
    """A dataset's name, a reference with its arguments, or Fabric's definition on the spot."""
    is_write: bool
    settings: Value = None
    """The source or sink that goes with it, which may hold a query or a wildcard."""


def dataset_name(reference: Value) -> Value:
    return entry(reference, "referenceName") if isinstance(reference, dict) else reference


def may_use_datasets(activity: Activity) -> bool:
    return activity.role is Role.WORK or activity.kind.waits_for_data


def dataset_references(
    activity: Activity, parts: Parts, evaluated: Mapping[str, Value] | None = None
) -> list[DatasetReference]:
    """The references as they are written, or as they stand in the activity's `evaluated` properties."""
    if not may_use_datasets(activity):
        return []
    own = {key.casefold(): value for key, value in (evaluated or activity.properties).items()}
    source, sink = own.get("source"), own.get("sink") or own.get("destination")
    passed = (*as_list(own.get("datasets")), *as_list(entry(own.get("referenceobjects"), "datasets")))
    read = (*as_list(own.get("inputs")), entry(source, "datasetSettings"), *passed)
    written = (*as_list(own.get("outputs")), entry(sink, "datasetSettings"))
    only = own.get("dataset") or own.get("datasetsettings")
    found = [
        *(DatasetReference(each, False, source) for each in read),
        *(DatasetReference(each, True, sink) for each in written),
        DatasetReference(only, activity.kind.name == "Delete", source or own),
    ]
    flow = own.get("dataflow")
    for stream, is_write in streams_of(parts.find("dataflow", dataset_name(flow)), own) if flow else ():
        found.append(DatasetReference(dataset_of(stream, flow), is_write))
    return [each for each in found if each.written]


def dataset_of(stream: Value, flow: Value) -> Value:
    """The reference to a source's or a sink's dataset, with the arguments that the reference to its `flow` gives."""
    if not isinstance(dataset := entry(stream, "dataset"), dict):
        return None
    given = entry(flow, "datasetParameters")
    arguments = entry(given, str(entry(stream, "name"))) if isinstance(given, dict) else given
    return {**dataset, "parameters": arguments} if arguments else dataset


def streams_of(flow: FactoryPart | None, activity: Mapping[str, Value]) -> Iterator[tuple[Value, bool]]:
    """A data flow's sources and sinks, each with whether it is a sink. Power Query's sinks are in its activity."""
    settings = entry(flow.properties, "typeProperties") if flow else None
    yield from ((each, False) for each in as_list(entry(settings, "sources")))
    yield from ((each, True) for each in as_list(entry(settings, "sinks")))
    yield from ((each, True) for each in as_object(activity.get("sinks")).values())
    for query in as_list(activity.get("queries")):
        yield from ((each, True) for each in as_list(entry(query, "dataflowSinks")))


def dataset_expressions(dataset: FactoryPart) -> list[tuple[Pointer, str]]:
    """The expressions that the service evaluates in a dataset. A column's name may start with @ and is none."""
    evaluated = {
        key: value
        for key, value in as_object(dataset.properties).items()
        if key.casefold() in ("typeproperties", "linkedservicename")
        or (key.casefold() in ("schema", "structure") and unwrap(value) is not value)
    }
    return list(expressions_in(evaluated))


@lru_cache(maxsize=4096)
def expressions_by_dataset(activity: Activity, parts: Parts) -> dict[str, list[tuple[Pointer, str]]]:
    """The expressions of those of an activity's datasets that are at hand and have any."""
    datasets = (parts.find("dataset", dataset_name(each.written)) for each in dataset_references(activity, parts))
    return {each.name: found for each in datasets if each and (found := dataset_expressions(each))}


def dataset_texts(activity: Activity, parts: Parts) -> tuple[str, ...]:
    return tuple([text for expressions in expressions_by_dataset(activity, parts).values() for _, text in expressions])
