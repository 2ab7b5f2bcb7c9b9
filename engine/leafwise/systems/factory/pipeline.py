"""What a graph or a list of steps has beyond any pipeline: its system's and dialect's traits, and its factory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from leafwise.model.pipeline import Dialect, Pipeline
from leafwise.model.system import System
from leafwise.model.values import Value
from leafwise.systems.factory.parts import FactoryPart, Parts


class FactoryTraits(System):
    """Where Data Factory's graphs and Data Services' steps differ in how an activity behaves."""

    raises_errors: bool
    """An error is an exception: it ends a loop at once, and goes outward with its own code and message."""
    is_strictly_typed: bool
    """A variable takes only values of its declared type, and a condition only a Boolean."""
    has_sql_nulls: bool
    """A condition or an ordering that meets null is false, and no error."""
    has_parallel_loops: bool
    """A ForEach runs its passes side by side unless it says otherwise."""
    default_timeout: float | None
    """The seconds that an attempt may take if its policy does not say."""


def traits_of(system: System) -> FactoryTraits:
    assert isinstance(system, FactoryTraits)
    return system


@dataclass(frozen=True, eq=False, repr=False)
class FactoryDialect(Dialect):
    """How our YAML, Azure's JSON, Fabric's items and ARM templates differ."""

    is_services_file: bool = True
    """Whether the service's own defaults and types apply, rather than the kinder ones of our YAML."""
    is_deployed: bool = False
    """Whether it goes into a factory that may hold more, and without passing through the editor."""
    limits_pipeline_names: bool = True
    """Whether Data Factory's rules for a pipeline's name apply."""
    declares_library_variables: bool = False
    """Whether a pipeline can read only the library variables that it declares."""
    identifies_by_id: bool = False
    """Whether `pipeline().Pipeline` is an id, and not the name."""
    has_own_schedules: bool = False
    """Whether each pipeline's schedules are kept with it, in place of the factory's triggers."""


NATIVE = FactoryDialect(has_own_file=True, is_services_file=False)
AZURE = FactoryDialect(has_own_file=True, is_unique_in_folder=True)
FABRIC = FactoryDialect(
    limits_pipeline_names=False, declares_library_variables=True, identifies_by_id=True, has_own_schedules=True
)
ARM = FactoryDialect(is_deployed=True)
PUBLISHED_ARM = replace(ARM, is_generated=True)


class Factory(NamedTuple):
    """The other parts of a pipeline's factory or workspace. Each format fills in what its files hold."""

    name: str | None = None
    """The name in its files, which tells factories apart. It may be deployed under any other."""
    globals: Mapping[str, Value] = {}
    library: Mapping[str, Value] = {}
    parts: Parts = Parts()
    """One object for all pipelines of a git folder or a template. Each of Fabric's items has its own."""
    lists_globals: bool = False
    """Whether the factory's own definition is at hand, so that `globals` names them all."""
    files: tuple[str, ...] = ()
    definitions: tuple[FactoryPart, ...] = ()
    """The factory's own files, or a template's parameter files, as written."""
    library_sources: Mapping[str, Value] = {}
    """The library and the variable that each name in `library` stands for, as written."""
    value_sets: Mapping[str, Value] = {}
    """For each name in `library` whose value depends on the deployment, its values by the name of their set."""


def library_alias(variable: str, aliases: Iterable[str]) -> str | None:
    """A pipeline's own name for a library's variable, which Fabric's editor makes as `Library_variable`."""
    return next((alias for alias in aliases if alias.casefold().endswith(f"_{variable.casefold()}")), None)


@dataclass(frozen=True, eq=False, repr=False)
class FactoryPipeline(Pipeline):
    """A pipeline with the factory around it."""

    dialect: FactoryDialect = NATIVE
    factory: Factory = field(default=Factory())


def dialect_of(pipeline: Pipeline) -> FactoryDialect:
    assert isinstance(pipeline, FactoryPipeline)
    return pipeline.dialect


def factory_of(pipeline: Pipeline) -> Factory:
    assert isinstance(pipeline, FactoryPipeline)
    return pipeline.factory
