"""Finding pipelines in a file or a folder, reading no more of it than is asked for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from leafwise.files import filesystem as files
from leafwise.files.project.format import ItemLayout
from leafwise.files.project.recognition import Formats, PipelineFile
from leafwise.files.project.surroundings import Surroundings, documents_in
from leafwise.files.text.documents import Document
from leafwise.model.pipeline import Pipeline
from leafwise.model.place import Position
from leafwise.model.problems import InputError, Problem
from leafwise.model.spelling import suggest


class _Tier(list[PipelineFile]):
    """A group of files in which a name is looked up. It remembers what it has found."""

    def __init__(self, found: Iterable[PipelineFile]) -> None:
        super().__init__(found)
        self.matches: dict[tuple[str, str | None], list[Pipeline]] = {}
        """By name, and by the family of the caller's system."""
        self._holders: dict[str, list[PipelineFile]] = {}

    def holders(self, name: str) -> list[PipelineFile]:
        if name not in self._holders:
            self._holders[name] = [file for file in self if file.may_define(name)]
        return self._holders[name]

    @cached_property
    def by_stem(self) -> dict[str, list[PipelineFile]]:
        found: dict[str, list[PipelineFile]] = {}
        for file in self:
            found.setdefault(file.stem, []).append(file)
        return found


class Catalog:
    """The pipelines of one file or folder, and those around it that they call."""

    def __init__(self, path: str | os.PathLike[str], formats: Formats) -> None:
        path = Path(os.path.normpath(path))
        if not files.exists(path):
            raise _missing(path)
        self.formats = formats
        self.surroundings = Surroundings(formats.skipped_folders)
        self._files: dict[str, PipelineFile] = {}
        self._listings: dict[tuple[Path, bool], _Tier] = {}
        self._found: dict[tuple[str, Pipeline | None], Pipeline | None] = {}
        self._alone = cache(lambda path: _Tier([self._file(path)]))
        self._items = cache(
            lambda folder, layout: _Tier(file for file in self._listing(folder, deep=True) if file.layout is layout)
        )
        for layout in formats.item_layouts.values():
            if self._is_one_item(path, layout):
                path /= layout.file_name
        self.root = path
        self.is_folder = files.is_folder(path)
        self.opened = _Tier(
            self._without_repeats(self._listing(path, deep=True)) if self.is_folder else [self._file(path, insist=True)]
        )
        if not any(file.pipelines for file in self.opened):
            raise self._nothing_to_open()

    def everything(self) -> list[Pipeline]:
        """Every pipeline that was opened, namesakes included, but not the published copy of one."""
        return list(self._everything)

    @cached_property
    def _everything(self) -> list[Pipeline]:
        pipelines = list(dict.fromkeys(pipeline for file in self.opened for pipeline in file.pipelines))
        broken = [file.path for file in self.opened if file.is_broken]
        copies = {copy for each in self.formats for copy in each.copies(pipelines, broken)}
        if not (pipelines := [pipeline for pipeline in pipelines if pipeline not in copies]):
            raise self._nothing_to_open()
        return pipelines

    @property
    def folder(self) -> Path:
        """The opened folder, or the one in which the opened file stands among its like."""
        if self.is_folder:
            return self.root
        return files.parent_of(self.root.parent) if self.opened[0].layout else self.root.parent

    @cached_property
    def carried(self) -> Document | None:
        """If the opened file is the record of a run, the definition that it carries."""
        if self.is_folder or (document := self.opened[0].document) is None:
            return None
        return next(filter(None, (each.carried_definition(document) for each in self.formats)), None)

    @property
    def listed(self) -> Iterable[PipelineFile]:
        """Every file that has been come across so far, read or not."""
        return self._files.values()

    def find(self, name: str, caller: Pipeline | None = None) -> Pipeline | None:
        """By name, id or `name@version`. The opened file wins, and after it the nearest to the caller."""
        if (key := (name, caller)) not in self._found:
            self._found[key] = next(self._candidates(name.casefold(), caller), None)
        return self._found[key]

    def with_namesakes(self, pipelines: list[Pipeline]) -> list[Pipeline]:
        """Add whatever stands beside a called pipeline under the same name, and so could have been meant."""
        called = (each for each in pipelines if self.is_folder or self._file(each.place.path) not in self.opened)
        found = list(pipelines)
        for pipeline in (each for each in called if each.dialect.has_own_file):
            name, beside = pipeline.name.casefold(), self._listing(pipeline.place.folder, deep=False)
            found += _matching(name, pipeline, beside.holders(name))
        return list(dict.fromkeys(found))

    def broken(self, name: str, caller: Pipeline | None = None) -> InputError | None:
        """Why a pipeline was not found, if that is because its file cannot be read."""
        name = name.casefold()
        likely = (file for tier in self._tiers(name, caller) for file in tier.holders(name))
        return next((file.error for file in likely if file.is_broken and file.seems_to_define(name)), None)

    def problems(self) -> list[Problem]:
        """The problems of the opened files that cannot be read, and of the files that pipelines share."""
        errors = [file.error for file in self.opened if file.is_broken and file.error]
        return [*(problem for error in errors for problem in error.problems), *self.surroundings.problems]

    def pipelines_in(self, path: str) -> list[Pipeline]:
        return self._file(Path(path)).pipelines

    def error_in(self, path: str) -> InputError | None:
        file = self._file(Path(path))
        return None if file.pipelines else file.error

    def _is_one_item(self, folder: Path, layout: ItemLayout) -> bool:
        """Whether a folder is one item, rather than many pipelines with a stray item's file among them."""
        own = folder / layout.file_name
        if not files.is_file(own):
            return False
        others = [path for path in self.surroundings.documents_under(folder) if path != own]
        if layout.is_item(folder):
            return all(path.name != own.name for path in others)
        return not any(file.pipelines or file.is_broken for file in map(self._file, others))

    def _without_repeats(self, found: list[PipelineFile]) -> list[PipelineFile]:
        paths, repeated = [file.path for file in found], set[Path]()
        for each in self.formats:
            repeated.update(each.repeated_files(paths, lambda path: self._file(path).folded_text))
        return [file for file in found if file.path not in repeated] if repeated else found

    def _candidates(self, name: str, caller: Pipeline | None) -> Iterator[Pipeline]:
        plain = re.sub(r"@[0-9]+$", "", name) if "@" in name else name
        for tier in self._tiers(name, caller):
            key = (name, caller.system.family if caller else None)
            if (found := tier.matches.get(key)) is None:
                # A file is nearly always named after its pipeline, which spares reading the rest. Versions may not be.
                found = _matching(name, caller, tier.by_stem.get(plain, ()))
                if not found or found[0].version is not None:
                    found = _matching(name, caller, tier.holders(plain))
                tier.matches[key] = found
            if tier is self.opened and any(each.dialect.is_generated for each in found):
                listed = set(self._everything)
                found = [pipeline for pipeline in found if pipeline in listed]
            yield from sorted(found, key=lambda pipeline: pipeline.version or 0, reverse=True)

    def _tiers(self, name: str, caller: Pipeline | None) -> Iterator[_Tier]:
        """The groups of files in which a call is looked up, nearest first."""
        if not self.is_folder:
            yield self.opened
        if caller is not None:
            if not caller.dialect.has_own_file or name == caller.name.casefold():
                yield self._alone(caller.place.path)
            if layout := self.formats.item_layouts.get(caller.place.path.name):
                for folder in layout.enclosing_folders(caller.place.path):
                    yield self._items(folder, layout)
            else:
                yield self._listing(caller.place.folder, deep=False)
        if self.is_folder:
            yield self.opened

    def _listing(self, folder: Path, *, deep: bool) -> _Tier:
        if (folder, deep) not in self._listings:
            paths = self.surroundings.documents_under(folder) if deep else documents_in(folder)
            self._listings[folder, deep] = _Tier(map(self._file, paths))
        return self._listings[folder, deep]

    def _file(self, path: Path, *, insist: bool = False) -> PipelineFile:
        key = os.path.normcase(os.path.abspath(path))  # noqa: PTH100 (resolving links would cost a call for each file)
        if key not in self._files:
            self._files[key] = PipelineFile(path, self.formats, self.surroundings, insist=insist)
        return self._files[key]

    def _nothing_to_open(self) -> InputError:
        if not self.is_folder and self.opened[0].error:
            return self.opened[0].error
        if problems := self.problems():
            return InputError(*problems)
        for each in self.formats:
            if sources := list(self.formats.documents_under(self.root, each.source_suffixes)):
                return each.conversion_error(str(next((path for path in sources if path.stem == "main"), sources[0])))
        fix = f"open a folder with pipeline YAML, or with {self.formats.products} files"
        if archive := next(documents_in(self.root, suffixes=(files.ZIP,)), None):
            fix = f"a zip is read only when it is named, so open {archive}"
        return InputError.at(Position(str(self.root)), "not-a-pipeline", "there is no pipeline in here", fix)


def _matching(name: str, caller: Pipeline | None, among: Iterable[PipelineFile]) -> list[Pipeline]:
    def answers(pipeline: Pipeline) -> bool:
        if caller and caller.system.family != pipeline.system.family:
            return False
        versioned = None if pipeline.version is None else f"{pipeline.name}@{pipeline.version}"
        return name in (each.casefold() for each in (pipeline.name, pipeline.logical_id, versioned) if each)

    return [pipeline for file in among for pipeline in file.pipelines if answers(pipeline)]


def _missing(path: Path) -> InputError:
    fix = suggest(path.name, sorted(files.names_in(path.parent)), "check the path")
    return InputError.at(Position(str(path)), "unreadable", "there is no such file or folder", fix)
