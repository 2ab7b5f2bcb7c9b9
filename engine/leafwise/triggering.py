"""Running as a trigger would: finding the pipeline that it starts, and giving a scenario its arguments."""

from dataclasses import replace
from pathlib import Path

from leafwise.files.project.catalog import Catalog
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import InputError
from leafwise.model.resources import Start, Trigger
from leafwise.model.scenario import Scenario
from leafwise.model.spelling import choices, suggest
from leafwise.model.timestamps.moment import EPOCH
from leafwise.model.timestamps.reading import parse_timestamp


def started_pipeline(scenario: Scenario, pipelines: list[Pipeline], catalog: Catalog) -> Pipeline:
    """The one among some pipelines that a scenario's trigger starts."""
    triggers = _named(scenario, pipelines, catalog)
    name, where = triggers[0].name, scenario.place_of("", "trigger").position
    # Two factories in a folder may share the names of both a trigger and a pipeline.
    likely = (each for each in pipelines if _start_of(each, triggers))
    started = [each for each in likely if _start_of(each, each.system.triggers([each], name))]
    names = list(dict.fromkeys(start.pipeline for trigger in triggers for start in trigger.starts))
    if len(started) == 1:
        return started[0]
    if len({each.name for each in started}) > 1:
        fix = f"pick one with --pipeline: {choices([each.name for each in started])}"
        raise InputError.at(where, "several-pipelines", f"the trigger '{name}' starts {len(names)} pipelines", fix)
    if started:
        fix = f"open only one, such as {started[0].place.file}"
        raise InputError.at(where, "several-pipelines", f"several factories here have a trigger '{name}'", fix)
    if not names:
        message = f"the trigger '{name}' starts no pipeline"
        raise InputError.at(triggers[0].place.position, "bad-trigger", message, "attach one to it, or run without it")
    if broken := next(filter(None, (catalog.broken(each, pipelines[0]) for each in names)), None):
        raise broken
    listed = " and ".join(f"'{each}'" for each in names)
    if any(catalog.find(each, pipelines[0]) for each in names):
        message = f"the trigger '{name}' starts {listed}, not '{pipelines[0].name}'"
        raise InputError.at(where, "bad-trigger", message, "open the pipeline that it starts, or name another trigger")
    position = next(start.place.position for trigger in triggers for start in trigger.starts)
    fix = suggest(names[0], (each.name for each in pipelines))
    raise InputError.at(position, "unknown-pipeline", f"the trigger '{name}' starts {listed}, which is not here", fix)


def with_arguments(scenario: Scenario, pipeline: Pipeline, catalog: Catalog) -> Scenario:
    """The scenario with its trigger's arguments under its own parameters."""
    started_pipeline(scenario, [pipeline], catalog)
    scenario, trigger = scenario.as_given(), _named(scenario, [pipeline], catalog)[0]
    start = _start_of(pipeline, [trigger])
    assert start is not None
    own = {pipeline.fold(name) for name in scenario.parameters or {}}
    start = start._replace(arguments={k: v for k, v in start.arguments.items() if pipeline.fold(k) not in own})
    firing = pipeline.system.fire(trigger, start, pipeline, parse_timestamp(scenario.now) if scenario.now else EPOCH)
    if (count := len(trigger.starts_of(start.pipeline))) > 1:
        message = f"the trigger '{trigger.name}' starts '{pipeline.name}' {count} times, and this run is the first"
        firing = firing._replace(warning=f"{start.place.position}: {message}; give another's arguments with --param")
    places = {("parameters", name): start.arguments_place.child(name) for name in firing.arguments}
    parameters = {**firing.arguments, **(scenario.parameters or {})}
    return replace(
        scenario, trigger=trigger.name, firing=firing, parameters=parameters, places={**scenario.places, **places}
    )


def _named(scenario: Scenario, pipelines: list[Pipeline], catalog: Catalog) -> list[Trigger]:
    name, systems = scenario.trigger or "", {each.system.family: each.system for each in pipelines}.values()
    if found := [trigger for system in systems for trigger in system.triggers(pipelines, name)]:
        return found
    if broken := [each for each in catalog.surroundings.problems if Path(each.file).stem.casefold() == name.casefold()]:
        raise InputError(*broken)
    names = [trigger.name for system in systems for trigger in system.triggers(pipelines)]
    fix = suggest(name, names) if names else "no trigger is defined with these pipelines, so give values with --param"
    raise InputError.at(
        scenario.place_of("", "trigger").position, "unknown-trigger", f"there is no trigger '{name}'", fix
    )


def _start_of(pipeline: Pipeline, triggers: list[Trigger]) -> Start | None:
    starts = (start for trigger in triggers for start in trigger.starts)
    return next((start for start in starts if pipeline.fold(start.pipeline) == pipeline.fold(pipeline.name)), None)
