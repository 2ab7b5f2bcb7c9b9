"""Telling the systems' file formats apart, and reading a file in the one that it has."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from leafwise.files.filesystem import SUFFIXES, YAML_SUFFIXES, read_bytes
from leafwise.files.project.format import Format, is_templated_yaml
from leafwise.files.project.surroundings import Surroundings, documents_under
from leafwise.files.text.documents import Document, parse, read_text
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import InputError, Problem
from leafwise.model.spelling import joined
from leafwise.model.system import System
from leafwise.model.values import Value, entry

_SCENARIO_KEYS = ("pipeline", "expect", "cases")
_HEAD_BYTES = 256
_SAMPLE_BYTES = 2**20


class Formats:
    """The formats of some systems, in the order in which they are tried."""

    def __init__(self, systems: Sequence[System]) -> None:
        self._formats = sorted((each for system in systems for each in system.formats()), key=lambda f: f.is_strict)
        self._list_keys = [system.name for system in systems]
        self.item_layouts = {each.items.file_name: each.items for each in self if each.items}
        """By the name of an item's file."""

    def __iter__(self) -> Iterator[Format]:
        return iter(self._formats)

    @property
    def products(self) -> str:
        return joined([product for each in self for product in each.products], "or")

    def skipped_folders(self, parent: Path, names: list[str]) -> list[str]:
        return [name for each in self for name in each.skipped_folders(parent, names)]

    def documents_under(self, folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> Iterator[Path]:
        return documents_under(folder, self.skipped_folders, suffixes)

    def is_scenario(self, value: Value) -> bool:
        """A scenario has `activities` too, but never as a list."""
        if isinstance(entry(value, "activities"), list):
            return False
        if any(entry(value, key) is not None for key in self._list_keys if key != "activities"):
            return False
        return any(entry(value, key) is not None for key in _SCENARIO_KEYS)

    def parse(self, path: Path, text: str, repeats: list[Problem] | None = None) -> Document:
        """Parse a file that may be a pipeline, or say how to convert it to one."""
        for each in self:
            if path.name.lower().endswith(each.source_suffixes):
                raise each.conversion_error(str(path))
        return parse(str(path), text, repeats)

    def read(
        self, document: Document, surroundings: Surroundings, repeats: Sequence[Problem] = (), *, insist: bool
    ) -> list[Pipeline]:
        """Read a document's pipelines. With `insist`, a document that holds none is an error that says why.

        `repeats` are its repeated keys, which a service takes and a strict format does not.
        """
        found = self._format_of(document) or (self._intended_format(document) if insist else None)
        if found is None:
            return []
        if found.is_strict and repeats:
            raise InputError(*repeats)
        pipelines = found.read(document, surroundings)
        if insist and not pipelines:
            raise _not_a_pipeline(document, "there is no pipeline in this file", "open a file that defines one")
        return _with_warnings(pipelines, repeats) if pipelines and repeats else pipelines

    def _format_of(self, document: Document) -> Format | None:
        value, path = document.value, document.place.path
        likely = (each for each in self if not (each.is_strict and self.is_scenario(value)))
        return next((each for each in likely if each.recognises(value, path)), None)

    def _intended_format(self, document: Document) -> Format:
        """The format that can best say what is wrong with a document that none recognises."""
        value = document.value
        if value is None:
            fix = f"write a pipeline: a 'name' and a list of '{self._list_keys[0]}'"
            raise _not_a_pipeline(document, "the file is empty", fix)
        if carrier := next((each for each in self if each.carried_definition(document)), None):
            return carrier
        if self.is_scenario(value):
            fix = "give it to `leafwise test`, or to --scenario"
            raise _not_a_pipeline(document, "this is a scenario, not a pipeline", fix)
        if found := next((each for each in self if isinstance(value, dict) and each.resembles(value)), None):
            return found
        fix = f"a pipeline has a list of {joined([repr(key) for key in self._list_keys], 'or')}"
        raise _not_a_pipeline(document, "this is not a pipeline", fix)


def _with_warnings(pipelines: list[Pipeline], repeats: Sequence[Problem]) -> list[Pipeline]:
    """Each repeated key becomes a flaw of the last pipeline that starts before it."""
    starts = [pipeline.place.position for pipeline in pipelines]
    for repeat in repeats:
        index = max((i for i, start in enumerate(starts) if start <= repeat.position), default=0)
        owner, message = pipelines[index], f"{repeat.message}, and only its last value counts"
        warning = replace(repeat, message=message, severity="warning", pipeline=owner.name)
        pipelines[index] = replace(owner, flaws=(*owner.flaws, warning))
    return pipelines


def _not_a_pipeline(document: Document, message: str, fix: str) -> InputError:
    return InputError.at(document.place.position, "not-a-pipeline", message, fix)


class PipelineFile:
    """A file that may hold pipelines. Its text, its data and its pipelines each cost more, and each come on demand."""

    def __init__(self, path: Path, formats: Formats, surroundings: Surroundings, *, insist: bool = False) -> None:
        self.path = path
        self.stem = path.stem.casefold()
        self.layout = formats.item_layouts.get(path.name)
        """Set if it is an item's file."""
        self.error: InputError | None = None
        self._formats = formats
        self._surroundings = surroundings
        self._insist = insist
        self._repeats: list[Problem] = []

    @cached_property
    def text(self) -> str:
        try:
            return read_text(self.path)
        except InputError as error:
            self.error = error
            return ""

    @cached_property
    def document(self) -> Document | None:
        text = self.text
        try:
            return None if self.error else self._formats.parse(self.path, text, self._repeats)
        except InputError as error:
            self.error = error
            return None

    @cached_property
    def pipelines(self) -> list[Pipeline]:
        if self.document is None:
            return []
        try:
            return self._formats.read(self.document, self._surroundings, self._repeats, insist=self._insist)
        except InputError as error:
            self.error = error
            return []

    @cached_property
    def folded_text(self) -> str:
        """All the text in which its pipelines' names may stand."""
        return "\n".join(self.layout.names(self.path) if self.layout else (self.path.stem, self.text)).casefold()

    @cached_property
    def _names(self) -> set[str]:
        return {name.casefold() for each in self.pipelines for name in (each.name, each.logical_id or "")}

    @cached_property
    def _leading_name(self) -> str | None:
        with suppress(OSError, InputError):
            head = read_bytes(self.path, _HEAD_BYTES)
            return next(filter(None, (each.leading_name(head) for each in self._formats)), None)
        return None

    @cached_property
    def is_broken(self) -> bool:
        """Whether it was meant to hold a pipeline and cannot be read. Other broken files are not our business."""
        if self.pipelines or self.error is None:
            return False
        if self.document or self.layout or any(each.owns_broken_file(self.path) for each in self._formats):
            return True
        try:
            # The start of a file that is too large, or in another encoding, still tells whose it is.
            text = self.text or read_bytes(self.path, _SAMPLE_BYTES).decode("latin-1").replace("\0", "")
        except (OSError, InputError):
            return True
        is_yaml = self.path.name.lower().endswith(YAML_SUFFIXES)
        if is_yaml and is_templated_yaml(text):
            return False
        return any(each.owns_broken_text(text, is_yaml=is_yaml) for each in self._formats)

    def may_define(self, name: str) -> bool:
        """A quick test that never says no wrongly. `name` is folded."""
        if self.__dict__.get("pipelines"):
            return name in self._names
        if not self.layout and self._leading_name:
            return self._leading_name.casefold() == name
        if any(each.may_compute_names(self.folded_text) for each in self._formats):
            return True
        if name not in self.folded_text and re.fullmatch(r"[\w .-]+", name, re.ASCII):
            return False
        if self.layout or self.document is None:
            return True
        declared = entry(self.document.value, "name")
        return not isinstance(declared, str) or declared.casefold() == name

    def seems_to_define(self, name: str) -> bool:
        """Whether a broken file, whose name cannot be read properly, looks like that of a pipeline."""
        if self.layout:
            return name in self.folded_text.split("\n")
        declaration = rf"""\bname["']?\s*:\s*["']?{re.escape(name)}\s*(["',#]|$)"""
        return self.stem == name or bool(re.search(declaration, self.folded_text, re.MULTILINE))
