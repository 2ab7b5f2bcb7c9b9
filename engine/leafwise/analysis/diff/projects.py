"""Which pipeline of the old project is which of the new. A file that has not changed is read only if it is needed."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Pair, Side, contents, likeness, other
from leafwise.files import filesystem as files
from leafwise.files.project.catalog import Catalog
from leafwise.files.project.recognition import PipelineFile
from leafwise.files.user.acceptances import ACCEPT_FILE, AcceptFiles
from leafwise.model import limits
from leafwise.model.acceptance import Acceptance
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Pipeline, reached_from
from leafwise.model.problems import InputError

if TYPE_CHECKING:
    from leafwise.analysis.explore import Exploration, Inherits, Summaries

_ALIKE = 0.6


class Project(NamedTuple):
    catalog: Catalog
    accept_files: AcceptFiles
    explore: Callable[[Pipeline, Inherits, Summaries], Exploration]
    opened: Callable[[], list[Pipeline]]
    """All its pipelines. Those of a file include what they call."""

    def acceptances(self, pipeline: Pipeline) -> list[Acceptance]:
        return self.accept_files.nearest(pipeline.place.folder)


class Projects:
    """Both versions of a project. The old one is None if there was nothing to open."""

    def __init__(self, old: Project | None, new: Project, supporting_folders: frozenset[str]) -> None:
        self.old, self.new = old, new
        self.pair = cache(lambda old, new: Pair(old, new, self))
        self.broken: tuple[list[PipelineFile], list[PipelineFile]] = ([], [])
        """The files that differ and cannot be read."""
        self.is_whole = True
        """Whether every pipeline is compared, since something that they may rely on has changed."""
        self._supporting_folders = supporting_folders
        self._new_of: dict[Pipeline, Pipeline] = {}
        self._unchanged: set[str] = set()
        """The files that both folders have alike."""
        self.compared = self._to_compare()
        self._old_sources = {each.place.source for each in self.compared[OLD]}
        self._changed_names = {name for side in SIDES for each in self.compared[side] for name in _names(each)}
        self._shared, self._is_alike = cache(self._shared_version), cache(self._has_same_file_and_calls)
        self._folded_text = cache(lambda file: file.text.casefold())
        self.removed, self.added = self._pair_off(*self.compared)
        self.pairs: list[Pair] = [self.pair(old, new) for old, new in self._new_of.items()]

    def of(self, side: Side) -> Project:
        project = self.new if side else self.old
        assert project is not None
        return project

    def find(self, name: str, caller: Pipeline) -> Pipeline | None:
        """What a pipeline of either side calls. Both sides get the new one of a call tree that has not changed."""
        if caller.place.source not in self._old_sources:
            return self.new.catalog.find(name, caller)
        old = self.of(OLD).catalog.find(name, caller)
        return old and self._shared(old)

    @cached_property
    def summaries(self) -> Summaries:
        """Those of both sides."""
        from leafwise.analysis.explore import Summaries

        return Summaries(self.find)

    def is_same(self, old: Pipeline, new: Pipeline) -> bool:
        if old in self._new_of:
            return self._new_of[old] is new
        return (old.name, old.version) == (new.name, new.version)

    def pair_of(self, new: Pipeline) -> Pair | None:
        """A pipeline of the new side with its old version, whether or not it has changed."""
        olds = [old for old, each in self._new_of.items() if each is new]
        if not olds and self.old and new not in self.compared[NEW]:
            olds = [old for old in self._in_same_file(NEW, new) if self.is_same(old, new)]
            self._old_sources.update(each.place.source for each in olds)
        return self.pair(olds[0], new) if olds else None

    def callers(self, callee: Pipeline) -> list[Pipeline]:
        """The new side's pipelines that call one of either side."""
        catalog = self.new.catalog
        names = _names(callee)
        candidates = self.new.opened() if self.is_whole else _published_once(catalog, self._naming(names))
        return [
            caller
            for caller in candidates
            for calls in [[each for each in _called_names(caller) if each.casefold().partition("@")[0] in names]]
            if any(catalog.find(each, caller) in (callee, None) for each in calls)
        ]

    def relative(self, side: Side, file: str | Path) -> str:
        return _below(self.of(side).catalog.folder, file)

    def _in_same_file(self, side: Side, pipeline: Pipeline) -> list[Pipeline]:
        """The other side's pipelines in the file of the same name."""
        catalog = self.of(other(side)).catalog
        return catalog.pipelines_in(str(catalog.folder / self.relative(side, pipeline.place.file)))

    def _shared_version(self, old: Pipeline) -> Pipeline:
        self._old_sources.add(old.place.source)
        if self.is_whole or any(self.broken) or self.relative(OLD, old.place.file) not in self._unchanged:
            return old
        new = next((each for each in self._in_same_file(OLD, old) if self.is_same(old, each)), None)
        return new if new and all(map(self._is_alike, reached_from([new], self.new.catalog.find))) else old

    def _has_same_file_and_calls(self, new: Pipeline) -> bool:
        """Whether a pipeline's file has not changed, and it is sure to call nothing whose file has."""
        is_computed = any(
            each.kind.generates_tasks or (each.role is Role.CALL and not each.calls) for each in new.walk()
        )
        names = (name.casefold().partition("@")[0] for name in new.called_names)
        is_unchanged = self.relative(NEW, new.place.file) in self._unchanged
        return is_unchanged and not is_computed and self._changed_names.isdisjoint(names)

    def _naming(self, names: list[str]) -> Iterator[Pipeline]:
        for file in self.new.catalog.opened:
            text = self._folded_text(file)
            # A name with other characters may be written with escapes.
            if any(name in text or not name.isascii() for name in names):
                yield from file.pipelines

    def _to_compare(self) -> tuple[list[Pipeline], list[Pipeline]]:
        if self.old is None:
            self.broken[NEW].extend(file for file in self.new.catalog.opened if file.is_broken)
            return [], self.new.opened()
        catalogs = (self.old.catalog, self.new.catalog)
        changed = [list(catalog.opened) for catalog in catalogs]
        if catalogs[OLD].is_folder and catalogs[NEW].is_folder:
            before, after = (dict(self._contents(catalog)) for catalog in catalogs)
            paths = {path for path in {**before, **after} if before.get(path) != after.get(path)}
            self._unchanged = before.keys() - paths
            changed = [[file for file in each.opened if _below(each.root, file.path) in paths] for each in catalogs]
            own = {
                _below(catalogs[side].root, f.path)
                for side in SIDES
                for f in changed[side]
                if f.pipelines or f.is_broken
            }
            self.is_whole = bool(paths - own)
        for side in SIDES:
            self.broken[side].extend(file for file in changed[side] if file.is_broken)
        if self.is_whole:
            return self.old.opened(), self.new.opened()
        old, new = (
            _published_once(catalogs[side], (p for file in changed[side] for p in file.pipelines)) for side in SIDES
        )
        return old, new

    def _contents(self, catalog: Catalog) -> Iterator[tuple[str, bytes]]:
        """The files that a folder's pipelines come from or may rely on, without regard to line ends."""
        root, above = catalog.root, files.parent_of(catalog.root)
        paths = list(catalog.surroundings.documents_under(root))
        for folder in dict.fromkeys(path.parent for path in paths):
            paths += [folder / name for name in files.names_in(folder) if name in files.HIDDEN_NAMES]
            beside = above if folder == root else folder.parent
            for name in files.names_in(beside):
                if name.casefold() in self._supporting_folders:
                    paths += catalog.surroundings.documents_under(beside / name)
        for path in dict.fromkeys(paths):
            if path.name != ACCEPT_FILE:
                try:
                    yield _below(root, path), files.read_bytes(path, limits.FILE_BYTES).replace(b"\r\n", b"\n")
                except (OSError, InputError):
                    yield _below(root, path), b""

    def _pair_off(self, olds: list[Pipeline], news: list[Pipeline]) -> tuple[list[Pipeline], list[Pipeline]]:
        """Pair pipelines by ever weaker signs. Give those that are removed, and those that are added."""
        if self.old is None:
            return [], news
        opened = [
            [p for file in self.of(side).catalog.opened[:1] for p in file.pipelines]
            for side in SIDES
            if not self.of(side).catalog.is_folder
        ]
        if [len(each) for each in opened] == [1, 1]:
            self._new_of[opened[OLD][0]] = opened[NEW][0]
        signs: list[Callable[[Side, Pipeline], Hashable]] = [
            lambda side, each: (self.relative(side, each.place.file), each.name, each.version),
            lambda side, each: each.logical_id and each.logical_id.strip("0-"),
            lambda side, each: (each.system.family, each.fold(each.name), each.version),
            lambda side, each: (each.system.family, each.fold(each.name)),
            lambda side, each: self.relative(side, each.place.file) if each.dialect.has_own_file else None,
        ]
        for sign in signs:
            olds, news = self._unpaired(olds, news)
            waiting: dict[Hashable, list[Pipeline]] = {}
            for new in news:
                waiting.setdefault(sign(NEW, new), []).append(new)
            for old in olds:
                if (key := sign(OLD, old)) and waiting.get(key):
                    self._new_of[old] = waiting[key].pop(0)
        olds, news = self._unpaired(olds, news)
        if olds and news:
            marks = {each: _marks(each) for each in (*olds, *news)}
            scored = [
                (likeness(marks[old], marks[new]), old, new) for old in olds for new in news if old.system is new.system
            ]
            for score, old, new in sorted(scored, key=lambda each: -each[0]):
                if score >= _ALIKE and old not in self._new_of and new not in self._new_of.values():
                    self._new_of[old] = new
            olds, news = self._unpaired(olds, news)
        return self._really_alone(OLD, olds), self._really_alone(NEW, news)

    def _unpaired(self, olds: list[Pipeline], news: list[Pipeline]) -> tuple[list[Pipeline], list[Pipeline]]:
        taken = set(self._new_of.values())
        return [each for each in olds if each not in self._new_of], [each for each in news if each not in taken]

    def _really_alone(self, side: Side, pipelines: list[Pipeline]) -> list[Pipeline]:
        """Leave out what a file only calls, which may stand around one side alone, and what is broken on the other."""
        catalog, broken = self.of(side).catalog, self.broken[other(side)]
        opened = {file.path for file in catalog.opened}
        own = (each for each in pipelines if each.place.path in opened)
        return [each for each in own if side or not any(file.seems_to_define(each.name.casefold()) for file in broken)]


def _names(pipeline: Pipeline) -> list[str]:
    """What a pipeline can be called by, folded."""
    return [name.casefold() for name in (pipeline.name, pipeline.logical_id) if name]


def _below(root: Path, path: str | Path) -> str:
    """A path from a folder. This is several times quicker than `relpath`, for the many that lie below it."""
    text, start = str(path), f"{root}{os.sep}"
    return text.removeprefix(start) if text.startswith(start) else os.path.relpath(path, root)


def _published_once(catalog: Catalog, pipelines: Iterator[Pipeline]) -> list[Pipeline]:
    """Leave out the published copies of pipelines that are at hand themselves."""
    return [each for each in pipelines if not each.dialect.is_generated or each in catalog.everything()]


def _called_names(pipeline: Pipeline) -> Iterator[str]:
    for activity in pipeline.walk():
        yield from _called_names(activity.embedded) if activity.embedded else filter(None, [activity.calls])


def _marks(pipeline: Pipeline) -> set[Hashable]:
    """What a pipeline is known by once its name has changed: its activities' names, and what each does."""
    return {mark for each in pipeline.walk() for mark in (each.name, (each.type, frozenset(contents(each, pipeline))))}
