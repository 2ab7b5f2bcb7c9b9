"""One pipeline on the map: what starts it, its calls, its data and its problems."""

import re
from collections.abc import Iterable, Iterator, Sequence

from leafwise.model.conversion import SECURE_STRING
from leafwise.model.pipeline import Pipeline
from leafwise.model.pipeline_map import MapNode, PipelineMap
from leafwise.model.problems import Problem
from leafwise.model.resources import Trigger
from leafwise.model.spelling import counted
from leafwise.model.values import Value, spelling
from leafwise.runtime.secrets.recognising import may_name_secret, with_credentials_masked
from leafwise.views.lines import Line, Piece, heading, line
from leafwise.views.map import wording

_MOST_ROUTES = 5
_LONGEST_DESCRIPTION = 400


def details(found: PipelineMap, node: MapNode, problems: Sequence[Problem] = ()) -> list[Line]:
    """A line's target is the trigger, the pipeline or the data that it names."""
    pipeline = node.pipeline
    about = with_credentials_masked(" ".join(pipeline.description.split()))
    sections = {
        "Started by": _starts(found, node),
        "Called by": _callers(node),
        "Writes": (line(wording.data(use), "code", 2, use) for use in node.uses if use.is_write),
        "Reads": (line(wording.data(use), "code", 2, use) for use in node.uses if not use.is_write),
        "Problems": map(problem_line, sorted(problems, key=lambda each: each.severity != "error")),
        "Calls": _calls(node),
        "About": [
            *([line(about[:_LONGEST_DESCRIPTION] + "…" * (len(about) > _LONGEST_DESCRIPTION), indent=2)] * bool(about)),
            line(wording.size(node) + f", in the folder {pipeline.folder}" * bool(pipeline.folder), "dim", 2),
            line(pipeline.place.file, "dim", 2),
        ],
    }
    return [each for title, lines in sections.items() for each in _titled(title, lines)]


def problem_line(problem: Problem) -> Line:
    lead: Piece = ("✗ ", "bad") if problem.severity == "error" else ("! ", "warning")
    where = problem.activity or (f"line {problem.line}" if problem.line else "")
    where += f" and {len(problem.others):,} more" * bool(problem.others)
    return Line(((f"{where}: " * bool(where), "name"), (problem.text, "plain")), 2, lead)


def _titled(title: str, lines: Iterable[Line]) -> list[Line]:
    return [heading(title), *listed] if (listed := list(lines)) else []


def _starts(found: PipelineMap, node: MapNode) -> Iterator[Line]:
    routes = sorted(found.routes_to(node), key=lambda route: len(route) > 1)
    if len(routes) > 1 and not node.triggers:
        triggered = sum(bool(route[0].triggers) for route in routes)
        yield line(f"{len(routes):,} entry points, {triggered or 'none'} with a trigger", "dim", 2)
    for route in routes[:_MOST_ROUTES]:
        entry, is_own = route[0], len(route) == 1
        for trigger in entry.triggers:
            words: Piece = (f"  {wording.when(trigger)}", "warning" if trigger.is_started is False else "active")
            yield Line(((trigger.name, "name"), words), 2, target=trigger if is_own else entry)
            if is_own:
                yield from _repeated_runs(trigger, node.pipeline)
        if not is_own:
            chain: Piece = (" → ".join(each.label_beside(node) for each in route), "plain")
            if entry.triggers:
                yield Line((chain,), 4, ("via ", "dim"), entry)
            else:
                yield Line((chain,), 2, ("no trigger: ", "dim"), entry)
        elif not entry.triggers:
            yield line("Nothing here: it is run by hand or from outside, or not at all.", indent=2)
    if len(routes) > _MOST_ROUTES:
        yield line(f"and {counted(len(routes) - _MOST_ROUTES, 'more entry point')}", "dim", 2)


def _repeated_runs(trigger: Trigger, pipeline: Pipeline) -> Iterator[Line]:
    """The runs of a pipeline that a trigger lists more than once, each with the arguments that set it apart."""
    runs = [start.arguments for start in trigger.starts_of(pipeline.name)]
    for number, given in enumerate(runs if len(runs) > 1 else (), 1):
        own = (name for name in given if any(other.get(name) != given[name] for other in runs))
        listed = ", ".join(f"{name}={_plain_argument(name, given[name], pipeline)}" for name in own)
        yield line(f"run {number}: {listed or 'no arguments of its own'}", "dim", 4)


def _plain_argument(name: str, value: Value, pipeline: Pipeline) -> str:
    """Only a short word or number is shown, as anything more may hold a credential."""
    declared = pipeline.parameters.get(spelling(pipeline.parameters, name))
    is_open = declared and declared.type != SECURE_STRING and not may_name_secret(name)
    return str(value) if is_open and re.fullmatch(r"[\w ./-]{1,19}", str(value)) else "…"


def _callers(node: MapNode) -> Iterator[Line]:
    for caller in sorted(node.callers, key=lambda each: each.label.casefold()):
        yield Line(((caller.label_beside(node), "plain"), _places(node.callers[caller])), 2, target=caller)
    for caller in (each for each in node.inactive_callers if each not in node.callers):
        yield Line(((caller.label, "dim"), ("  deactivated", "warning")), 2, target=caller)


def _calls(node: MapNode) -> Iterator[Line]:
    for call in node.calls:
        label, why = (call.callee.label_beside(node), "") if call.callee else wording.unresolved(call)
        pieces: tuple[Piece, ...] = ((label, "plain"), (f"  {why}" * bool(why), "warning"), _places(call.activities))
        yield Line(pieces, 2, target=call.callee)


def _places(activities: list[str]) -> Piece:
    if len(activities) == 1:
        return (f"  in the activity {activities[0]}", "dim")
    return (f"  in {len(activities):,} activities" if activities else "  after a failure", "dim")
