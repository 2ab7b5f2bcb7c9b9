"""From a dataset reference to the path or the table that it means."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from leafwise.model.conversion import convert, declared_type, written_type
from leafwise.model.expression_errors import ExpressionError, UncomputableError
from leafwise.model.spelling import suggest
from leafwise.model.values import MASK, OpenObject, Unknown, Value, as_object, entry
from leafwise.runtime.data import Dataset
from leafwise.runtime.secrets.masking import reads_secret
from leafwise.systems.factory.dataset_references import dataset_expressions, dataset_name
from leafwise.systems.factory.expressions import Context, compile_value, expression_texts, to_text
from leafwise.systems.factory.parts import FactoryPart
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.rules.run_state import RunState

DATE_FILTER = ("modifiedDatetimeStart", "modifiedDatetimeEnd")

_CONTAINERS = ("container", "fileSystem", "bucketName")
# With no definition at hand, a parameter's name tells what it is. The first match wins.
_PARAMETER_PARTS = (
    ("container", "container|file.?system|bucket"),
    ("schema", "schema"),
    ("table", "table"),
    ("folder", "folder|dir"),
    ("file", "file|path|^name$"),
)


class DatasetParts(NamedTuple):
    """A dataset's parts, any of which may be unknown or missing."""

    name: Value
    container: Value = None
    folder: Value = None
    file: Value = None
    schema: Value = None
    table: Value = None
    has_fixed_folder: bool = False
    is_json: bool = False
    delimiter: Value = None
    has_header: Value = None
    dates: tuple[Value, ...] = (None, None)
    """The date filter, which older types of dataset hold themselves."""
    unused: tuple[str, ...] = ()
    """Parameters whose meaning only the missing definition could tell."""

    @property
    def location(self) -> str:
        """The path, or else the table."""
        path = "/".join(filter(None, (_text(part).strip("/") for part in (self.container, self.folder, self.file))))
        return path or ".".join(filter(None, map(_text, (self.schema, self.table))))

    def dataset(self) -> Dataset:
        """The dataset in local data's terms. An unknown container is left out, as the bound folder stands for it."""
        container = "" if isinstance(self.container, Unknown) else _text(self.container)
        folder, file = _text(self.folder).strip("/"), _text(self.file)
        base, path = ((container, folder), (file,)) if self.has_fixed_folder else ((container,), (folder, file))
        return Dataset(
            _text(self.name),
            "/".join(filter(None, base)).strip("/"),
            "/".join(filter(None, path)),
            _text(self.schema),
            _text(self.table),
            self.is_json,
            self.delimiter if isinstance(self.delimiter, str) else "",
            self.has_header is not False,
        )


def resolve_dataset(state: RunState, reference: Value) -> DatasetParts:
    """The parts of the dataset that an evaluated reference names. Raises ExpressionError for a faulty definition."""
    name = dataset_name(reference)
    if name is None:  # Fabric writes the definition on the spot.
        return defined_parts(None, reference, lambda written: written)
    if part := factory_of(state.scope.frame.pipeline).parts.find("dataset", name):
        return defined_parts(name, part.properties, partial(evaluate_in_dataset, state, part, reference))
    return guessed_parts(name, as_object(entry(reference, "parameters")))


def evaluate_in_dataset(state: RunState, dataset: FactoryPart, reference: Value, written: Value) -> Value:
    """Evaluate a part of a dataset with an evaluated reference's arguments.

    Whether the service converts an argument to its declared type is not documented, so only what fails both ways fails.
    """
    evaluate, arguments = compile_value(written), _Arguments(dataset, entry(reference, "parameters"))
    try:
        return evaluate(_DatasetContext(state, arguments))
    except ExpressionError:
        arguments.update({name: convert(value, arguments.type_of(name)) for name, value in arguments.items()})
        with suppress(ExpressionError):
            return evaluate(_DatasetContext(state, arguments))
        raise


def describe_dataset(state: RunState, reference: Value, evaluated: Value = None) -> str | None:
    """The final path or table of a reference as it is written, or None if nothing tells.

    A secret one is masked. A caller that gives the reference `evaluated` has the secrets of its arguments already.
    """
    try:
        text = resolve_dataset(state, evaluated or compile_value(reference)(state)).location
    except ExpressionError:
        return None
    part = factory_of(state.scope.frame.pipeline).parts.find("dataset", dataset_name(reference))
    own = [each for _, each in dataset_expressions(part)] if part else []
    read: Value = [None if evaluated else reference, *own]
    return MASK if text and reads_secret(read, state.scope, state.cursor) else text or None


def defined_parts(name: Value, definition: Value, evaluate: Callable[[Value], Value]) -> DatasetParts:
    own = entry(definition, "typeProperties")
    location = entry(own, "location") or own
    folder = entry(location, "folderPath")
    return DatasetParts(
        name,
        container=evaluate(next(filter(None, (entry(location, key) for key in _CONTAINERS)), None)),
        folder=evaluate(folder),
        file=evaluate(entry(location, "fileName")),
        schema=evaluate(entry(own, "schema")),
        table=evaluate(entry(own, "table") or entry(own, "tableName")),
        has_fixed_folder=not expression_texts(folder),
        is_json=entry(definition, "type") == "Json",
        delimiter=evaluate(entry(own, "columnDelimiter")),
        has_header=evaluate(entry(own, "firstRowAsHeader")),
        dates=tuple(evaluate(entry(own, key)) for key in DATE_FILTER),
    )


def guessed_parts(name: Value, arguments: dict[str, Value]) -> DatasetParts:
    parts: dict[str, Value] = {}
    unused = []
    for key, value in arguments.items():
        part = next((part for part, words in _PARAMETER_PARTS if re.search(words, key, re.IGNORECASE)), None)
        if part == "file" and "path" in key.casefold() and len(arguments) > 1 and "folder" not in parts:
            part = "folder"
        if part is None or part in parts:
            unused.append(key)
        else:
            parts[part] = value
    container, folder, file, schema, table = map(parts.get, ("container", "folder", "file", "schema", "table"))
    return DatasetParts(name, container, folder, file, schema, table, unused=tuple(unused))


def _text(value: Value) -> str:
    return value.as_text() if isinstance(value, Unknown) else to_text(value)


class _Arguments(OpenObject):
    """What `dataset()` gives. A declared parameter with no value is unknown."""

    __slots__ = ("declared", "is_open", "name")

    def __init__(self, dataset: FactoryPart, given: Value) -> None:
        self.name, self.declared = dataset.name, entry(dataset.properties, "parameters")
        self.is_open = isinstance(self.declared, Unknown) or isinstance(given, Unknown)
        passed = {key.casefold() for key in as_object(given)}
        for key, declaration in () if self.is_open else as_object(self.declared).items():
            default = entry(declaration, "defaultValue")
            if key.casefold() not in passed and default is not None and not expression_texts(default):
                self[key] = default
        self.update(as_object(given))

    def type_of(self, name: str) -> str | None:
        return written_type(entry(self.declared, name))

    def absent(self, name: str, null_safe: bool) -> Value:
        if self.is_open or entry(self.declared, name) is not None:
            return Unknown(f"{self.name}.{name}", type=declared_type(self.type_of(name)))
        if not null_safe:
            fix = suggest(name, as_object(self.declared), "declare it under the dataset's 'parameters'")
            raise LookupError(f"the dataset has no parameter '{name}'; {fix}")
        return None


class _DatasetContext(Context):
    """What a dataset's expressions see. Old datasets read their activity's state directly, which is left unknown."""

    __slots__ = ("_arguments", "_state")

    def __init__(self, state: RunState, arguments: _Arguments) -> None:
        self._state = state
        self._arguments = arguments

    def dataset(self) -> Value:
        return self._arguments

    def pipeline(self) -> Value:
        return self._state.pipeline()

    def variable(self, name: str) -> Value:
        return Unknown(f"variables('{name}')")

    def activity(self, name: str) -> Value:
        return Unknown(f"activity('{name}')")

    def item(self) -> Value:
        return Unknown("item()")

    def on_uncomputable(self, error: UncomputableError) -> None:
        self._state.on_uncomputable(error)

    def now(self) -> datetime:
        return self._state.now()

    def random(self) -> int:
        return self._state.random()
