"""Reading a template's pipelines and the factory around them, through nested resources and deployments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from leafwise.files.project.surroundings import Surroundings
from leafwise.files.text.documents import Document
from leafwise.model.pipeline import Pipeline
from leafwise.model.place import Place
from leafwise.model.problems import InputError, Problem
from leafwise.model.system import System
from leafwise.model.values import Unknown, Value, entry
from leafwise.systems.factory.expressions import is_expression
from leafwise.systems.factory.formats.arm import is_published, is_whole
from leafwise.systems.factory.formats.arm.companions import (
    factory_files,
    linked_file,
    linking_templates,
    parameter_file,
)
from leafwise.systems.factory.formats.arm.functions import as_name, segments
from leafwise.systems.factory.formats.arm.origins import origin
from leafwise.systems.factory.formats.arm.scope import DEPLOYMENT, Budget, Scope, resources_of
from leafwise.systems.factory.formats.azure import global_parameters, read_properties
from leafwise.systems.factory.parts import FactoryPart, Listing, PartKind, Parts
from leafwise.systems.factory.pipeline import ARM, PUBLISHED_ARM, Factory

FACTORY = "factory"

_FACTORY_TYPE = re.compile(r"microsoft\.(?:datafactory/factories|synapse/workspaces)(?:/(\w+))?|(\w+)")
# Where a name stands, by the end of the keys that lead to it.
_NAMES = (
    "activities/name",
    "dependson/activity",
    "pipeline/referencename",
    "pipelinereference/referencename",
    "cases/value",
    "/variablename",
)
_DEEPEST_LINK = 5


class _Resource(NamedTuple):
    kind: str
    """FACTORY, or the last part of its type in lower case, such as "pipelines"."""
    written: Value
    place: Place
    scope: Scope
    parent: _Resource | None

    def get(self, key: str) -> Value:
        return self.scope.resolve(entry(self.written, key))

    @property
    def name(self) -> str:
        return as_name(segments(self.get("name"))[-1])

    @property
    def factory_name(self) -> str | None:
        *owners, _ = segments(self.get("name"))
        owner = owners[0] if owners else self.parent.get("name") if self.parent else None
        return owner if isinstance(owner, str) else None

    @property
    def properties(self) -> Value:
        try:
            return self.get("properties")
        except RecursionError:
            return Unknown("properties")

    def as_part(self) -> FactoryPart:
        place = Document(self.written, self.place).member("properties").place
        return FactoryPart(self.name, _settle(self.properties), place)


class _Expansion:
    """One template, with the files that go with it."""

    def __init__(self, document: Document, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._open = [document.place.path]
        """The template that is being walked, after those that link to it."""
        self.files = [document.place.file]
        self.definitions: list[FactoryPart] = []
        scope = Scope(document.value, Budget(document.place), self._arguments(document))
        self.parts = list(self._parts(*document, scope))

    def _arguments(self, template: Document) -> Callable[[str], Value]:
        """What the template's parameter file gives."""
        path = parameter_file(template.place.path, self._surroundings)
        self.files += [str(path)] if path else []
        content, given = self._surroundings.document(path) if path else None, None
        if content and entry(content.value, "resources") is None:
            given, place = listed = content.member("parameters")
            template.place.source.origin = partial(origin, template, listed)
            self.definitions.append(FactoryPart(place.path.stem, given, place))

        def argument(name: str) -> Value:
            value = entry(entry(given, name), "value")
            has_default = entry(entry(entry(template.value, "parameters"), name), "defaultValue") is not None
            # A key vault holds this one, or the Studio has left it blank for someone to fill in.
            if entry(entry(given, name), "reference") or (value == "" and not has_default):
                return Unknown(f"parameters('{name}')")
            return value

        return argument

    def _parts(self, owner: Value, place: Place, scope: Scope, parent: _Resource | None = None) -> Iterator[_Resource]:
        """Find the parts in a template or a resource, whatever their `condition`, which rests on how one deploys."""
        for key, written in resources_of(owner):
            scope.budget.spend()
            where = Document(owner, place).member("resources").place.child(key)
            type_name = as_name(scope.resolve(entry(written, "type"))).casefold().partition("@")[0]
            found = _FACTORY_TYPE.fullmatch(type_name)
            if not (found or type_name == DEPLOYMENT):
                continue
            for inner in scope.passes(entry(written, "copy")):
                if found:
                    resource = _Resource(found[1] or found[2] or FACTORY, written, where, inner, parent)
                    if entry(written, "existing") is not True:
                        yield resource
                    yield from self._parts(written, where, inner, resource)
                elif link := entry(entry(written, "properties"), "templateLink"):
                    yield from self._linked(inner.resolve(link), written, inner)
                else:
                    nested = Document(written, where).member("properties").member("template")
                    yield from self._parts(*nested, inner.deployed(written))

    def _linked(self, link: Value, deployment: Value, scope: Scope) -> Iterator[_Resource]:
        relative = entry(link, "relativePath")
        path = linked_file(self._open[-1], as_name(relative or entry(link, "uri")), is_relative=bool(relative))
        if path is None or path in self._open or len(self._open) > _DEEPEST_LINK:
            return
        is_new = str(path) not in self.files
        self.files.append(str(path))
        if linked := self._surroundings.document(path):
            scope.budget.allow_for(linked.place.source.text if is_new else "")
            self._open.append(path)
            yield from self._parts(*linked, scope.deployed(deployment, linked.value))
            self._open.pop()


def read_template(system: System, document: Document, surroundings: Surroundings) -> list[Pipeline]:
    """A template's pipelines. A linked one's are read through the template that links to it, which holds the rest."""
    file, wholes = document.place.file, surroundings.once(_wholes, Path())

    def whole(template: Document) -> list[Pipeline]:
        if template.place.file not in wholes:
            wholes[template.place.file] = _read_whole(system, template, surroundings)
        return wholes[template.place.file]

    def outermost(path: Path, passed: tuple[Path, ...]) -> Iterator[Path]:
        for outer in linking_templates(path, surroundings) if len(passed) <= _DEEPEST_LINK else ():
            if outer not in passed:
                yield from outermost(outer, (*passed, outer))
                yield outer

    text = document.place.source.text
    may_be_linked = not is_whole(Path(file)) and re.search(r'(?i)pipelines["@]|"templateLink"', text)
    for path in islice(outermost(Path(file), (Path(file),)), _DEEPEST_LINK) if may_be_linked else ():
        with suppress(InputError):  # The outer template reports its own faults.
            outer = surroundings.document(path)
            if outer and (own := [each for each in whole(outer) if each.place.file == file]):
                return own
    return whole(document)


def _wholes(folder: Path, surroundings: Surroundings) -> dict[str, list[Pipeline]]:
    """A project's templates that have been read, by file, so that a pipeline is one object however it is reached."""
    return {}


def _read_whole(system: System, document: Document, surroundings: Surroundings) -> list[Pipeline]:
    expansion, path = _Expansion(document, surroundings), document.place.path
    parts = expansion.parts
    beside = map(surroundings.document, factory_files(path, surroundings) if is_published(path) else ())
    expansions = [*(_Expansion(each, surroundings) for each in beside if each), expansion]
    files = tuple(dict.fromkeys(file for each in expansions for file in each.files))
    factory = _factory([part for each in expansions for part in each.parts])
    factory = factory._replace(files=files, definitions=tuple(part for each in expansions for part in each.definitions))
    resources = [(part, part.get("condition") is False) for part in parts if part.kind == "pipelines"]
    # Of two versions of a pipeline under opposite conditions, the one that would be deployed counts.
    deployed = {resource.name.casefold() for resource, is_off in resources if not is_off}
    return [
        _pipeline(system, resource, factory._replace(name=resource.factory_name))
        for resource, is_off in resources
        if not (is_off and resource.name.casefold() in deployed)
    ]


def _factory(parts: list[_Resource]) -> Factory:
    declared = [
        part.scope.resolve(entry(entry(part.written, "properties"), "globalParameters"))
        for part in parts
        if part.kind == FACTORY
    ]
    declared += [part.properties for part in parts if part.kind == "globalparameters"]
    values = {name: value for each in declared for name, value in global_parameters(each).items()}
    given = [each for each in declared if each is not None]

    def listing(kind: PartKind) -> Listing | None:
        return {part.name: part.as_part for part in parts if part.kind == f"{kind.casefold()}s"} or None

    lists_globals = bool(given) and all(isinstance(each, dict) for each in given)
    return Factory(globals=values, parts=Parts(listing), lists_globals=lists_globals)


def _pipeline(system: System, resource: _Resource, factory: Factory) -> Pipeline:
    name, properties, place = resource.as_part()
    if not name:
        raise InputError.at(resource.place.position, "missing-key", "this pipeline has no 'name'", "add it")
    pipeline = read_properties(system, name, {} if properties is None else properties, place, factory)
    wanted = {"": properties, **{key: entry(properties, key) for key in ("activities", "variables")}}
    gaps = tuple(
        Problem(
            "unknown-definition",
            place.child(key).position,
            f"the {key or 'properties'} of '{name}' come from {value!r}, which is unknown before deployment",
            "give the template's parameter a defaultValue",
            "warning",
            name,
        )
        for key, value in wanted.items()
        if isinstance(value, Unknown)
    )
    return replace(pipeline, dialect=PUBLISHED_ARM if is_published(place.path) else ARM, flaws=pipeline.flaws + gaps)


def _settle(value: Value, outer_key: str = "", key: str = "") -> Value:
    """Give each partly known text the form that a pipeline needs: a name is text, and an expression is unknown."""
    if isinstance(value, dict):
        return {inner_key: _settle(item, key, inner_key) for inner_key, item in value.items()}
    if isinstance(value, list):
        return [_settle(item, outer_key, key) for item in value]
    if not isinstance(value, Unknown):
        return value
    if f"{outer_key}/{key}".casefold().endswith(_NAMES):
        return as_name(value)
    if is_expression(as_name(value)):
        return Unknown(f"an expression with {', '.join(value.sources)}", value.key)
    return value
