"""What an activity reads and writes, as far as the definitions tell without a run."""

import re
from collections.abc import Iterator
from contextlib import suppress

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity, Pipeline, is_id
from leafwise.model.resources import DataUse, fixed_parts
from leafwise.model.values import Value, as_list, as_object, as_text, entry
from leafwise.runtime.secrets.recognising import with_credentials_masked
from leafwise.systems.factory.addresses import bare_address
from leafwise.systems.factory.dataset_references import (
    DatasetReference,
    dataset_name,
    dataset_of,
    dataset_references,
    streams_of,
)
from leafwise.systems.factory.expressions import is_expression, parse, to_text, unwrap
from leafwise.systems.factory.expressions.syntax import Chain, FunctionCall, Literal, Node, Reference, references_in
from leafwise.systems.factory.flow_script import options_of, steps_of
from leafwise.systems.factory.parts import Parts
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.rules.datasets import DatasetParts, defined_parts, guessed_parts
from leafwise.systems.factory.sql_tables import tables_in

_COMPUTED = "{…}"
_DATE_FORMAT_AT = {"formatDateTime": 1, "utcNow": 0, "addDays": 2, "addHours": 2, "convertFromUtc": 2}
# What the connectors that have neither files nor tables call their data.
_OTHER_KEYS = ("collection", "collectionName", "entityName", "objectApiName", "objectName", "path", "relativeUrl")


def data_uses(activity: Activity, pipeline: Pipeline) -> Iterator[DataUse]:
    for use in _as_written(activity, pipeline):
        yield DataUse(use.is_write, bare_address(use.name), with_credentials_masked(bare_address(use.where)))


def _as_written(activity: Activity, pipeline: Pipeline) -> Iterator[DataUse]:
    parts, own = factory_of(pipeline).parts, dict(activity.properties)
    for reference in dataset_references(activity, parts, {**own, "dataflow": None}):
        yield from _of_dataset(reference, parts)
    if flow := entry(own, "dataflow"):
        yield from _of_flow(flow, own, parts, set())
    if activity.kind.uses_database:
        yield from _of_database(own)
    for script in as_list(entry(own, "scripts")):
        yield from _in_sql(_store(own) or activity.name, entry(script, "text"))


def _of_dataset(reference: DatasetReference, parts: Parts, wildcard: str = "") -> Iterator[DataUse]:
    written, is_write, settings = reference
    name = dataset_name(written)
    part = parts.find("dataset", name)
    definition = written if name is None else part.properties if part else None
    defaults = {key: entry(each, "defaultValue") for key, each in as_object(entry(definition, "parameters")).items()}
    given = {} if name is None else as_object(entry(written, "parameters"))
    arguments = {key.casefold(): _sketch(value) for key, value in (defaults | given).items() if value is not None}
    if definition is None:
        found = guessed_parts(name, dict(arguments))
    else:
        found = defined_parts(name, definition, lambda value: _sketch(value, arguments))
    store = entry(settings, "storeSettings")
    found = found._replace(
        folder=_sketch(entry(store, "wildcardFolderPath")) or found.folder,
        file=_sketch(entry(store, "wildcardFileName")) or found.file,
        table=_sketch(entry(settings, "table")) or found.table,
    )
    if wildcard:  # A data flow's starts at the container.
        found = found._replace(folder=None, file=wildcard)
    own = entry(definition, "typeProperties")
    others = (_sketch(entry(own, key), arguments) for key in _OTHER_KEYS)
    where = found.location or next(filter(None, others), "")
    if entry(own, "relativeUrl"):
        where = bare_address(where, is_url=True)
    label = part.name if part else _sketch(name) or _store(written)
    statements = (value for key, value in as_object(settings).items() if key.casefold().endswith("query"))
    queried = [use for statement in statements for use in _in_sql(label, statement)]
    is_procedure = entry(settings, "sqlReaderStoredProcedureName")  # Its tables are not the dataset's.
    for use in queried or [DataUse(is_write, label, "" if is_procedure else where)]:
        known = with_credentials_masked(use.where) if re.search(r"[\w*]", use.where) else ""
        has_fixed_part = re.search(r"\w", "".join(fixed_parts(known)))
        if shown := label or (known if has_fixed_part else as_text(entry(written, "type")) or known):
            yield use._replace(name=shown, where=known)


def _of_database(own: dict[str, Value]) -> Iterator[DataUse]:
    """The tables that one of our own Sql and DataFlow activities reads and writes."""
    if database := _sketch(own.get("database")):
        yield from _in_sql(database, own.get("sql")) or [DataUse(False, database)]
    for key in ("source", "target"):
        end = own.get(key)
        if name := _sketch(entry(end, "database") or (end if isinstance(end, str) else None)):
            yield DataUse(key == "target", name, _sketch(entry(end, "table")))
    yield from _in_sql(_sketch(entry(own.get("target"), "database")), own.get("preloadSql"))


def _of_flow(reference: Value, activity: dict[str, Value], parts: Parts, seen: set[str]) -> Iterator[DataUse]:
    """The sources and sinks of a data flow and of its flowlets."""
    flow = parts.find("dataflow", dataset_name(reference))
    settings = entry(flow.properties, "typeProperties") if flow else None
    steps = steps_of(settings)
    for stream, is_write in streams_of(flow, activity):
        name = as_text(entry(stream, "name"))
        options = options_of(steps.get(name, ""))
        one = {key: texts[0] for key, texts in options.items()}
        query = one.get("query") if one.get("format", "query") == "query" else None
        is_joint = entry(stream, "flowlet") or re.search(r"\A[\w\s,@]*\b(?:in|out)put\(", steps.get(name, ""))
        for path in options.get("wildcardPaths") or [""]:
            if dataset := dataset_of(stream, reference):
                yield from _of_dataset(DatasetReference(dataset, is_write, {"query": query}), parts, path)
            elif flow and not is_joint and one.get("store") != "cache":
                label = _store(stream) or f"{flow.name}.{name}"
                yield from _in_sql(label, query) or [DataUse(is_write, label, _inline_location(one, path))]
    for step in (each for key in ("sources", "transformations", "sinks") for each in as_list(entry(settings, key))):
        if (flowlet := entry(step, "flowlet")) and (key := repr(flowlet)) not in seen:
            seen.add(key)
            yield from _of_flow(flowlet, {}, parts, seen)


def _inline_location(options: dict[str, str], wildcard: str) -> str:
    folder, file = (None, wildcard) if wildcard else (options.get("folderPath"), options.get("fileName"))
    container, table = options.get("container", options.get("fileSystem")), options.get("tableName")
    where = DatasetParts(None, container, folder, file, table and options.get("schemaName"), table).location
    return where if re.search(r"[\w*]", where) else ""


def _store(owner: Value) -> str:
    """The name of the linked service, or of Fabric's item, that holds some data. A generated id is none."""
    links = (entry(owner, key) for key in ("linkedServiceName", "linkedService", "connectionSettings"))
    names = (as_text(entry(each, "referenceName") or entry(each, "name")) for each in links)
    return next((name for name in names if name and not is_id(name.replace("_", "-"))), "")


def _in_sql(name: str, statement: Value) -> list[DataUse]:
    return [DataUse(is_write, name, table) for is_write, table in tables_in(_sketch(statement))]


def _sketch(written: Value, arguments: dict[str, str] | None = None) -> str:
    """A value as text, with `{name}`, `{function(name)}` or a date's format for each part that a run computes."""
    value = unwrap(written)
    if isinstance(value, str) and is_expression(value):
        with suppress(ExpressionError):
            return _sketch_of(parse(value).tree, arguments or {})
    elif isinstance(value, str | int | float | None):
        return to_text(value)
    return _COMPUTED


def _sketch_of(node: Node, arguments: dict[str, str]) -> str:
    if isinstance(node, Literal):
        return to_text(node.value)
    if isinstance(node, FunctionCall) and node.function.name in ("concat", "string"):
        return "".join(_sketch_of(each, arguments) for each in node.arguments)
    if isinstance(node, FunctionCall) and _DATE_FORMAT_AT.get(node.function.name) == len(node.arguments) - 1:
        return f"{{{_sketch_of(node.arguments[-1], arguments).strip('{}')}}}"
    reads = references_in(node)
    if reads and reads[0].span == node.span:
        return _filler(reads[0], arguments)
    if isinstance(node, Chain) and isinstance(key := node.steps[-1].key, Literal) and isinstance(key.value, str):
        return f"{{{key.value}}}"
    # Only what it reads is shown, as a literal may be long or secret.
    fillers = list(dict.fromkeys(re.sub("[{}]", "", _filler(each, arguments)) for each in reads))
    call = node.call if isinstance(node, Chain) else node
    if reads and reads[0].function == call.function.name:
        return _filler(reads[0], arguments)
    return f"{{{call.function.name}({', '.join([*fillers[:2], '…'][: len(fillers)])})}}"


def _filler(read: Reference, arguments: dict[str, str]) -> str:
    """The dataset's argument that a reference stands for, or else its last name in braces."""
    name = next((step for step in reversed(read.path) if isinstance(step, str)), read.name or read.function)
    is_argument = read.function == "dataset" and len(read.path) == 1 and name.casefold() in arguments
    return arguments[name.casefold()] if is_argument else f"{{{name}}}"
