"""How a system declares its checks, and how they find called pipelines."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from types import ModuleType
from typing import Generic, NamedTuple, TypeAlias, TypeVar, cast

from leafwise.files.project.catalog import Catalog
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline, active_in, called_by
from leafwise.model.place import Place, Position
from leafwise.model.problems import Problem, Severity
from leafwise.model.spelling import nearest

T = TypeVar("T")
Context = TypeVar("Context")
"""What a system gathers about a pipeline once, for all of its rules."""


class Callees:
    """Finds called pipelines, and notes the ones that are there but cannot be read."""

    def __init__(self, catalog: Catalog, *, is_whole: bool = False) -> None:
        self.catalog = catalog
        self.is_whole = is_whole
        """Whether all that was opened is checked, and not only one pipeline of it."""
        self.unreadable: list[Problem] = []
        self._missing: dict[tuple[str, Pipeline], bool] = {}
        self._called: dict[Pipeline, set[Pipeline]] = {}
        self._suggestions: dict[str, str] = {}
        self._shared: dict[type, object] = {}

    def shared(self, kind: type[T]) -> T:
        """This check's one instance of a class, in which a system keeps what holds across pipelines."""
        if kind not in self._shared:
            self._shared[kind] = kind()
        return cast(T, self._shared[kind])

    def of(self, call: Activity, caller: Pipeline) -> Pipeline | None:
        return called_by(call, caller, self.catalog.find)

    def is_missing(self, name: str, caller: Pipeline) -> bool:
        if self.catalog.find(name, caller):
            return False
        if (name, caller) not in self._missing:
            error = self.catalog.broken(name, caller)
            self.unreadable += error.problems if error else ()
            self._missing[name, caller] = error is None
        return self._missing[name, caller]

    def suggestion(self, name: str) -> str:
        """The fix for a missing pipeline. A file is nearly always named after its pipeline, so none is read."""
        if name not in self._suggestions:
            # Only names of about the same length can be typing mistakes.
            stems = (file.path.stem for file in self.catalog.listed if abs(len(file.stem) - len(name)) <= 3)
            meant = nearest(name, (stem for stem in stems if stem.casefold() != name.casefold()), cutoff=0.8)
            self._suggestions[name] = f"did you mean '{meant}'?" if meant else "add its file, or correct the name"
        return self._suggestions[name]

    def reached_from(self, start: Pipeline) -> set[Pipeline]:
        """A pipeline and all that it calls, however indirectly."""
        reached, waiting = {start}, [start]
        for caller in waiting:
            if caller not in self._called:
                children = (self.of(each, caller) for each, *_ in active_in(caller.body) if each.role is Role.CALL)
                self._called[caller] = set(filter(None, children))
            waiting += self._called[caller] - reached
            reached |= self._called[caller]
        return reached


class Violation(NamedTuple):
    activity: Activity | None
    place: Place
    message: str
    fix: str
    severity: Severity | None = None
    """Where it differs from the rule's."""
    cause: tuple[Pipeline | str, ...] = ()
    """What one fix would mend, such as `(name,)` or `(pipeline, name)`. Violations that share it are one problem."""
    is_outside: bool = False
    """Whether it lies in something that pipelines share, such as a dataset."""


Find: TypeAlias = Callable[[Context], Iterable[Violation]]


class Rule(NamedTuple, Generic[Context]):
    code: str
    severity: Severity
    only_if: Callable[[Pipeline], bool] | None
    find: Find[Context]


def rule(
    code: str, severity: Severity, only_if: Callable[[Pipeline], bool] | None = None
) -> Callable[[Find[Context]], Rule[Context]]:
    """Make a function a rule. The manual lists the codes, which never change."""
    return lambda find: Rule(code, severity, only_if, find)


class Checks(Generic[Context]):
    """A system's checks: every rule in some modules. Problems at one position keep the order of their rules."""

    def __init__(self, new_context: Callable[[Pipeline, Callees], Context], *modules: ModuleType) -> None:
        self._new_context = new_context
        self.rules = [each for module in modules for each in vars(module).values() if isinstance(each, Rule)]
        self._tests = {each.only_if for each in self.rules if each.only_if}

    def problems(self, pipeline: Pipeline, callees: Callees) -> Iterator[Problem]:
        context = self._new_context(pipeline, callees)
        failed = {test for test in self._tests if not test(pipeline)}
        for each in self.rules:
            if each.only_if not in failed:
                for activity, place, message, fix, severity, cause, is_outside in each.find(context):
                    name, severity = activity.name if activity else None, severity or each.severity
                    owner = None if is_outside else pipeline.name
                    yield Problem(each.code, place.position, message, fix, severity, owner, name, _key(cause))


def _key(cause: tuple[Pipeline | str, ...]) -> tuple[Hashable, ...]:
    """Name a cause's pipelines by file and name, which stay the same when another path loads them again."""
    parts = ((part,) if isinstance(part, str) else (Position(part.place.file), part.name) for part in cause)
    return tuple(chain.from_iterable(parts))
