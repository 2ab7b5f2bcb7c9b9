"""Which of a workspace's pipelines is meant."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from leafwise.files.project.catalog import Catalog
from leafwise.model.pipeline import Pipeline, called_by
from leafwise.model.place import Position
from leafwise.model.problems import InputError
from leafwise.model.scenario import Scenario
from leafwise.model.spelling import choices, suggest


class PipelinesByName(Mapping[str, Pipeline]):
    """Looking one up does not read the others. `everything` lists them all."""

    def __init__(self, catalog: Catalog, everything: Callable[[], list[Pipeline]]) -> None:
        self._catalog, self._everything = catalog, everything

    def __getitem__(self, name: str) -> Pipeline:
        found = self._catalog.find(name)
        if found is None and not self._catalog.is_folder:
            found = next((each for each in self._everything() if each.name.casefold() == name.casefold()), None)
        if found is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter({each.name.casefold(): each.name for each in self._everything()}.values())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


def picked(
    catalog: Catalog, pipelines: Mapping[str, Pipeline], name: str | None, scenario: Scenario | None
) -> Pipeline:
    where = Position(str(catalog.root))
    if name is None and scenario is not None and scenario.pipeline_name:
        name, where = scenario.pipeline_name, scenario.place_of("", "name").position
    if name is not None:
        if name in pipelines:
            return pipelines[name]
        raise catalog.broken(name) or InputError.at(
            where, "unknown-pipeline", f"there is no pipeline '{name}'", suggest(name, pipelines)
        )
    candidates = _named_by(scenario, catalog) or catalog.everything()
    if scenario is not None and scenario.trigger is not None:
        from leafwise.triggering import started_pipeline

        return started_pipeline(scenario, candidates, catalog)
    called = {called_by(a, caller, catalog.find) for caller in candidates[:200] for a in caller.walk()}
    entries = [pipeline for pipeline in candidates if pipeline not in called] or candidates
    if len(entries) > 1:
        fix = f"pick one with --pipeline, such as {choices([pipeline.name for pipeline in entries])}"
        raise InputError.at(where, "several-pipelines", f"there are {len(candidates)} pipelines here", fix)
    return entries[0]


def _named_by(scenario: Scenario | None, catalog: Catalog) -> list[Pipeline]:
    if scenario is None or scenario.pipeline_file is None or not catalog.is_folder:
        return []
    wanted = Path(scenario.pipeline_file).resolve()
    return [pipeline for pipeline in catalog.everything() if pipeline.place.path.resolve() == wanted]
