"""The problems of `check` that only the new side has."""

from collections import Counter
from collections.abc import Hashable

from leafwise.analysis.check import check
from leafwise.analysis.diff.definitions import Edits
from leafwise.analysis.diff.matching import NEW, OLD, Pair, Side
from leafwise.analysis.diff.projects import Projects
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import Problem, by_cause


def new_problems(projects: Projects, edits: list[Edits]) -> list[Problem]:
    """Check what has changed and what calls it. A problem is old if its activity had as many of that code before."""
    is_renamed = any(each.pair.old.name != each.pair.new.name for each in edits)
    # Only a check of everything finds a trigger or a dataset that has lost what it names.
    is_whole = projects.is_whole or is_renamed or bool(projects.removed)
    changed = [*(each.pair.new for each in edits), *projects.added]
    news = projects.new.opened() if is_whole else [*changed, *(c for each in changed for c in projects.callers(each))]
    found = _checked(projects, NEW, news, is_whole)
    if not found or projects.old is None:
        return by_cause(found)
    faulty = {problem.pipeline for problem in found}
    suspects = [new for new in news if is_whole or new.name in faulty or None in faulty]
    pairs = list(filter(None, map(projects.pair_of, [*suspects, *(each.pair.new for each in edits)])))
    olds = projects.old.opened() if is_whole else [pair.old for pair in pairs]
    before = _checked(projects, OLD, olds, is_whole)
    by_name = {pair.old.name: pair for pair in pairs}
    known = Counter(_identity(projects, OLD, each, by_name.get(each.pipeline or "")) for each in before)
    messages, fresh = {each.message for each in before}, set[Problem]()
    for problem in sorted(found, key=lambda each: each.message not in messages):
        known[key := _identity(projects, NEW, problem, None)] -= 1
        if known[key] < 0:
            fresh.add(problem)
    # A problem that one pipeline has lost and another has gained has only moved with its activity.
    lost = (each for each in before if known[_identity(projects, OLD, each, by_name.get(each.pipeline or ""))] > 0)
    moved = {(each.activity, each.message) for each in lost if each.activity}
    return by_cause(each for each in found if each in fresh and (each.activity, each.message) not in moved)


def _checked(projects: Projects, side: Side, pipelines: list[Pipeline], is_whole: bool) -> list[Problem]:
    """Each place of each problem."""
    project = projects.of(side)
    unreadable = [problem for file in projects.broken[side] if file.error for problem in file.error.problems]
    found = check(project.catalog, list(dict.fromkeys(pipelines)), project.accept_files, with_unreadable=is_whole)
    return list(dict.fromkeys(place for problem in (*found, *unreadable) for place in problem.places))


def _identity(projects: Projects, side: Side, problem: Problem, pair: Pair | None) -> Hashable:
    """What a problem is known by on both sides. `pair` gives an old one the new names."""
    kind, activity = (problem.code, problem.severity), problem.activity or ""
    if problem.pipeline is None:
        return kind, projects.relative(side, problem.file) if projects.of(side).catalog.is_folder else ""
    return (kind, pair.new.name, pair.new_name(activity)) if pair else (kind, problem.pipeline, activity)
