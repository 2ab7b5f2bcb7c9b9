"""The map of some pipelines: what starts each, what it calls, and what it reads and writes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape
from typing import Any, NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, FindPipeline, Pipeline, active_in, is_id
from leafwise.model.problems import Problem
from leafwise.model.resources import DataUse, Trigger, fixed_parts


class MapCall(NamedTuple):
    """All the places at which one pipeline starts another."""

    reference: str
    """The name or id as written. Empty if a run computes it."""
    callee: MapNode | None
    activities: list[str]
    """Empty for the pipeline that is started after a failure."""

    @property
    def name(self) -> str:
        """Empty if it is computed, or known only by an id."""
        return self.callee.name if self.callee else "" if is_id(self.reference) else self.reference


class MapNode:
    """One pipeline on the map."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.name = pipeline, pipeline.name
        self.file = pipeline.place.path
        self.label = pipeline.name
        """Its name, with whatever tells it from its namesakes."""
        self.calls: list[MapCall] = []
        self.callers: dict[MapNode, list[str]] = {}
        """Each with the activities that make the call."""
        self.inactive_callers: list[MapNode] = []
        self.triggers: list[Trigger] = []

    @property
    def callees(self) -> list[MapNode]:
        return list(dict.fromkeys(call.callee for call in self.calls if call.callee))

    def label_beside(self, other: MapNode) -> str:
        """Its label, or only its name where `other` has told which of several factories is meant."""
        is_neighbour = self.file.parent == other.file.parent and self.pipeline.version is None
        return self.name if is_neighbour and other.label != other.name else self.label

    @cached_property
    def uses(self) -> list[DataUse]:
        """What its own activities read and write."""
        active = (each for each in _activities(self.pipeline) if each.is_active)
        found = (use for each in active for use in each.owner.system.data_uses(each.activity, each.owner))
        return list(dict.fromkeys(found))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "file": self.pipeline.place.file,
            "calls": _distinct(call.name for call in self.calls),
            "calledBy": _distinct(caller.name for caller in self.callers),
            "triggers": _distinct(trigger.name for trigger in self.triggers),
            "reads": _distinct(use.name for use in self.uses if not use.is_write),
            "writes": _distinct(use.name for use in self.uses if use.is_write),
            "data": [{"name": use.name, "where": use.where, "written": use.is_write} for use in self.uses],
            "unresolved": [
                {"reference": call.reference or None, "activities": call.activities}
                for call in self.calls
                if not call.callee
            ],
        }

    def __repr__(self) -> str:
        return f"<Node {self.label!r}>"


class Matches(NamedTuple):
    """The pipelines, and the writers and readers of data, that a search of the map finds."""

    pipelines: list[MapNode]
    """Best first: by name, and then by folder, description, trigger or the name of a missing callee."""
    writers: dict[MapNode, list[DataUse]]
    readers: dict[MapNode, list[DataUse]]
    possible_writers: dict[MapNode, list[DataUse]]
    """Those whose table or path a run could fill in to give the text, as `staging.{name}` for `staging.orders`."""
    possible_readers: dict[MapNode, list[DataUse]]

    @property
    def everything(self) -> list[MapNode]:
        return list(dict.fromkeys(node for part in self for node in part))


class PipelineMap:
    """Some pipelines and all that they call. A deactivated activity calls, reads and writes nothing."""

    def __init__(
        self, opened: Sequence[Pipeline], find: FindPipeline, problems: Callable[[], list[Problem]], *, is_whole: bool
    ) -> None:
        """`problems` tells which files could not be read so far."""
        self.is_whole = is_whole
        """Whether a whole folder or template was opened, so that a pipeline's callers would be among them."""
        self.nodes = {pipeline: MapNode(pipeline) for pipeline in opened}
        waiting = list(self.nodes.values())
        for node in waiting:
            waiting += self._link(node, find)
        self.pipelines = sorted(waiting, key=lambda node: node.name.casefold())
        self.triggers: list[tuple[Trigger, list[MapNode]]] = list(self._triggers())
        """Each with those of its pipelines that are at hand."""
        self.unreadable = list({problem.file: problem for problem in reversed(problems())}.values())[::-1]
        """The first problem of each broken file."""
        _label_namesakes(self.pipelines)

    @cached_property
    def triggered(self) -> list[MapNode]:
        """The pipelines that have a trigger. Those whose triggers are all stopped come last."""
        found = (node for node in self.pipelines if node.triggers)
        return sorted(found, key=lambda node: all(each.is_started is False for each in node.triggers))

    @cached_property
    def unstarted(self) -> list[MapNode]:
        """The pipelines that have no trigger, and that no other calls."""
        return [node for node in self.pipelines if not node.triggers and set(node.callers) <= {node}]

    @cached_property
    def circular(self) -> list[MapNode]:
        """One pipeline from each circle of calls that nothing leads into."""
        reached = set(reach([*self.triggered, *self.unstarted]))
        found: list[MapNode] = []
        for node in (each for each in self.pipelines if each not in reached):
            below = reach([node])
            found = [*(each for each in found if each not in below), node]
            reached.update(below)
        return found

    @property
    def entries(self) -> list[MapNode]:
        return [*self.triggered, *self.unstarted, *self.circular]

    def routes_to(self, node: MapNode) -> list[list[MapNode]]:
        """The shortest chain of calls from each entry point that leads to a pipeline, in the order of `entries`."""
        onward: dict[MapNode, MapNode | None] = {node: None}
        waiting = [node]
        for each in waiting:
            callers = [caller for caller in each.callers if caller not in onward]
            onward |= dict.fromkeys(callers, each)
            waiting += callers
        routes = [[entry] for entry in self.entries if entry in onward]
        for route in routes:
            while following := onward[route[-1]]:
                route.append(following)
        return routes

    def node_like(self, pipeline: Pipeline) -> MapNode | None:
        """The node of a pipeline that was read at another time, perhaps by another path."""
        file, key = pipeline.place.path.resolve(), (pipeline.name, pipeline.version)
        namesakes = (node for node in self.pipelines if (node.name, node.pipeline.version) == key)
        return next((node for node in namesakes if node.file.resolve() == file), None)

    def search(self, text: str) -> Matches:
        """Find the pipelines, and the users of the data, that hold every word of a text in any letter case."""
        words = text.casefold().split()
        whole, found = " ".join(words), Matches([], {}, {}, {}, {})

        def holding(texts: Iterable[str]) -> Iterable[str]:
            for word in words:
                texts = [folded for folded in texts if word in folded]
            return texts

        def rank(node: MapNode) -> tuple[bool, ...]:
            name = node.name.casefold()
            return (name != whole, not name.startswith(whole), whole not in name, not holding([name]))

        pipelines, uses = self._index
        matching = set(holding(folded for folded, _ in pipelines))
        found.pipelines.extend(sorted((node for folded, node in pipelines if folded in matching), key=rank))
        for use, node in (user for folded in holding(uses) for user in uses[folded]):
            (found.writers if use.is_write else found.readers).setdefault(node, []).append(use)
        for use, node in (user for shape, users in self._shapes.items() if fnmatchcase(whole, shape) for user in users):
            if node not in (found.writers if use.is_write else found.readers):
                (found.possible_writers if use.is_write else found.possible_readers).setdefault(node, []).append(use)
        return found

    def to_dict(self, only: Sequence[MapNode] | None = None) -> dict[str, Any]:
        """What `leafwise map --json` prints, for all pipelines or for some."""
        return {
            "pipelines": [node.to_dict() for node in (self.pipelines if only is None else only)],
            "triggers": [
                {
                    "name": trigger.name,
                    "type": trigger.type,
                    "pipelines": _distinct([*(node.name for node in nodes), *missing_from(trigger, nodes)]),
                    "schedule": trigger.schedule,
                    "started": trigger.is_started,
                }
                for trigger, nodes in self.triggers
                if only is None or any(node in only for node in nodes)
            ],
            "unreadable": [problem.to_dict() for problem in self.unreadable],
        }

    @cached_property
    def _index(self) -> tuple[list[tuple[str, MapNode]], dict[str, list[tuple[DataUse, MapNode]]]]:
        pipelines, uses = [], defaultdict(list)
        for node in self.pipelines:
            texts = [node.label, node.pipeline.folder, node.pipeline.description]
            texts += [f"{trigger.name} {trigger.schedule}" for trigger in node.triggers]
            texts += [call.name for call in node.calls if not call.callee]
            pipelines.append((" ".join(texts).casefold(), node))
            for use in node.uses:
                uses[f"{use.name} {use.where}".casefold()].append((use, node))
        return pipelines, uses

    @cached_property
    def _shapes(self) -> dict[str, list[tuple[DataUse, MapNode]]]:
        """The users of data whose name is partly computed, by its wildcard. One with no fixed word would fit any."""
        shapes = defaultdict(list)
        for node in self.pipelines:
            for use in node.uses:
                fixed = fixed_parts(use.where.casefold())
                if len(fixed) > 1 and any(map(str.isalnum, "".join(fixed))):
                    shapes["*".join(map(escape, fixed))].append((use, node))
        return shapes

    def _link(self, node: MapNode, find: FindPipeline) -> Iterator[MapNode]:
        """Join a pipeline to those that it calls, and give the ones that are new to the map."""
        calls: dict[tuple[MapNode | str, bool], MapCall] = {}
        for activity, reference, is_active in _references(node.pipeline):
            child = find(reference, node.pipeline) if reference else None
            if child and is_active and child not in self.nodes:
                yield self.nodes.setdefault(child, MapNode(child))
            callee = self.nodes.get(child) if child else None
            if is_active:
                names = [activity.name] if activity else []
                call = calls.setdefault((callee or reference, not names), MapCall(reference, callee, []))
                call.activities.extend(names)
                if callee:
                    callee.callers.setdefault(node, []).extend(names)
            elif callee and node not in callee.inactive_callers:
                callee.inactive_callers.append(node)
        node.calls = list(calls.values())

    def _triggers(self) -> Iterator[tuple[Trigger, list[MapNode]]]:
        for family, system in {each.system.family: each.system for each in self.nodes}.items():
            named = _by_name(node for node in self.pipelines if node.pipeline.system.family == family)
            for trigger in system.triggers(self.nodes):
                namesakes = filter(None, (named.get(start.pipeline.casefold()) for start in trigger.starts))
                nodes = list(dict.fromkeys(_nearest(each, trigger) for each in namesakes))
                for node in nodes:
                    node.triggers.append(trigger)
                    node.triggers.sort(key=lambda each: each.is_started is False)
                if nodes or self.is_whole:
                    yield trigger, nodes


def reach(starts: Iterable[MapNode]) -> dict[MapNode, None]:
    """Some pipelines and all that they call, nearest first."""
    found = dict.fromkeys(starts)
    waiting = list(found)
    for node in waiting:
        callees = [callee for callee in node.callees if callee not in found]
        found |= dict.fromkeys(callees)
        waiting += callees
    return found


def missing_from(trigger: Trigger, nodes: Iterable[MapNode]) -> list[str]:
    """The names of a trigger's pipelines that are not at hand."""
    known = {node.name.casefold() for node in nodes}
    return _distinct(start.pipeline for start in trigger.starts if start.pipeline.casefold() not in known)


class _Owned(NamedTuple):
    activity: Activity
    owner: Pipeline
    is_active: bool


def _activities(pipeline: Pipeline) -> Iterator[_Owned]:
    """A pipeline's activities, with those of the pipelines that it defines on the spot."""
    active = {location.activity for location in active_in(pipeline.body)}
    for activity in pipeline.walk():
        yield _Owned(activity, pipeline, activity in active)
        if activity.embedded and activity in active:
            yield from _activities(activity.embedded)


def _references(pipeline: Pipeline) -> Iterator[tuple[Activity | None, str, bool]]:
    owners = [pipeline]
    for activity, _, is_active in _activities(pipeline):
        if activity.embedded:
            owners.append(activity.embedded)
        elif activity.role is Role.CALL:
            yield activity, activity.calls or "", is_active
    for owner in owners:
        yield from ((starter, reference, True) for starter, reference in owner.system.other_starts(owner))


def _by_name(nodes: Iterable[MapNode]) -> dict[str, list[MapNode]]:
    named = defaultdict(list)
    for node in nodes:
        named[node.name.casefold()].append(node)
    return named


def _nearest(namesakes: list[MapNode], trigger: Trigger) -> MapNode:
    """The namesake in the trigger's own factory, or else the one whose file is closest."""

    def is_own(node: MapNode) -> bool:
        around = node.pipeline.system.triggers([node.pipeline], trigger.name)
        return any(each.place == trigger.place for each in around)

    if len(namesakes) == 1:
        return namesakes[0]
    file, own = trigger.place.path, list(filter(is_own, namesakes))
    folders = set(file.parents)
    # A template may hold both the trigger and its pipeline, beside another template with the same names.
    return max(own or namesakes, key=lambda node: (node.file == file, len(folders.intersection(node.file.parents))))


def _label_namesakes(nodes: list[MapNode]) -> None:
    """Tell namesakes apart by version, or else by the first part of their paths that no other has."""
    for namesakes in (each for each in _by_name(nodes).values() if len(each) > 1):
        versions = Counter(node.pipeline.version for node in namesakes)
        paths = [node.file.parts for node in namesakes]
        beginnings = Counter(path[:end] for path in paths for end in range(1, len(path) + 1))
        for node, path in zip(namesakes, paths, strict=True):
            own = next((part for end, part in enumerate(path, 1) if beginnings[path[:end]] == 1), path[-1])
            version = node.pipeline.version
            node.label += f" (version {version})" if version and versions[version] == 1 else f" ({own})"


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))
