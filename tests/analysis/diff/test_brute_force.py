"""Diff against running every combination on both sides, for random projects and changes to them."""

import json
import os
import random
from copy import deepcopy
from functools import cache
from itertools import product

import pytest

import leafwise
from leafwise.analysis.run_paths import path_in_any_pass
from leafwise.model.scenario import Outcome, Override, Scenario
from leafwise.model.status import Tone, tone_of
from leafwise.runtime.plans import Plans
from leafwise.runtime.simulation import simulate
from tests.random_pipelines import EDGES, LOOPS, UNKNOWNS, Maker, calling_project, looping_graph, random_workflows

SEEDS = range(int(os.environ.get("LEAFWISE_SEEDS", "12")))
KINDS = {(Tone.BAD, Tone.GOOD): "now-hidden", (Tone.GOOD, Tone.BAD): "now-fails"}


def objects(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(item)


def mutated(pipelines, seed, edits_of):
    """A copy with two edits."""
    pipelines, generator = deepcopy(pipelines), random.Random(seed)
    for number in range(2):
        edits = [edit for each in objects(pipelines) for edit in edits_of(each, generator, f"new{number}")]
        target, change = generator.choice(edits)
        target.update(change)
    return pipelines


def edits_of(each, generator, name):
    if "taskReferenceName" in each:
        yield each, {"optional": not each.get("optional")}
        if each.get("joinOn"):
            yield each, {"joinOn": each["joinOn"][1:]}
    if "terminationStatus" in each:
        yield each, {"terminationStatus": "FAILED" if each["terminationStatus"] == "COMPLETED" else "COMPLETED"}
    for parent in each.get("dependsOn", ()):
        yield each, {"dependsOn": {**each["dependsOn"], parent: generator.choice(EDGES)}}
    if each.get("type") == "Fail":
        yield each, {"state": "Inactive"}
    if each.get("type") == "SetVariable":
        yield each, {"value": {"is": "y"} if isinstance(each["value"], dict) else not each["value"]}
    if each.get("type") == "ExecutePipeline":
        yield each, {"waitOnCompletion": not each.get("waitOnCompletion", True)}
    if each.get("type") == "IfCondition":
        yield each, {"expression": f"@not({each['expression'][1:]})"}
        yield each, {"expression": f"@and({each['expression'][1:]}, pipeline().parameters.ready)"}
    if each.get("type") == "ExecutePipeline" and "mode" in each.get("parameters", ()):
        yield each, {"parameters": {**each["parameters"], "mode": "b"}}
    added = {"name": name, **generator.choice([{}, {"type": "Fail"}])}
    if each.get("activities"):
        edge = {generator.choice(each["activities"])["name"]: generator.choice(EDGES)}
        yield each, {"activities": [*each["activities"], {**added, "dependsOn": edge}]}
    if "steps" in each:
        yield each, {"steps": [*each["steps"], added]}
    if each.get("steps"):
        caught = {"name": name, "type": "TryCatch", "try": each["steps"][:1], "catch": [{"steps": []}]}
        yield each, {"steps": [caught, *each["steps"][1:]]}


def deactivations(each, generator, name):
    if "dependsOn" in each:
        yield (
            each,
            {"state": "Inactive", "onInactiveMarkAs": generator.choice(["Succeeded"] * 3 + ["Failed", "Skipped"])},
        )


def brute_force(workspaces, name, unknowns):
    """Each activity that is to blame in some set of failures that turns the status, with the kind of change."""
    found, plans = set(), Plans()
    for values in product(*unknowns.values()):

        @cache
        def play(failing, mended=None, values=values):
            """Each side's tone, its failures by path, and what could be failed next."""
            entries = dict.fromkeys(failing, Override(Outcome.FAIL))
            entries |= {mended: Override(Outcome.SUCCEED)} if mended else {}
            scenario = Scenario(entries, dict(zip(unknowns, values, strict=True)))
            records = [simulate(each.pipelines[name], scenario, each.catalog.find, plans=plans) for each in workspaces]
            failed = [{run.path: run for run in each.failures} for each in records]
            runs = [run for each in records for run in each.runs]
            started = {run.path for run in runs if run.started and not run.activity.kind.fails_on_purpose}
            started -= {run.path for run in runs if run.activity.inactive_as is not None}
            return tuple(tone_of(each.root.status) for each in records), failed, started

        waiting, seen = [frozenset()], set()
        for failing in waiting:
            tones, failed, started = play(failing)
            if not failing <= failed[0].keys() | failed[1].keys():
                continue
            larger = {failing | {path} for path in started} - seen - {failing}
            seen |= larger
            waiting += larger
            if tones not in KINDS or not all(failing <= each.keys() for each in failed):
                continue
            red = tones.index(Tone.BAD)
            without = {path: play(failing - {path}) for path in failing}
            blamed = [p for p, (t, f, _) in without.items() if t[red] is Tone.GOOD and failing - {p} <= f[red].keys()]
            if not failing:
                own = (path for path, run in failed[1].items() if run.has_own_error and path in failed[0])
                blamed = [path for path in own if play(failing, path_in_any_pass(failed[1][path]))[0] != tones][:1]
            elif not blamed and all(each[0] != tones for each in without.values()):
                blamed = [min(failing, key=lambda path: failed[red][path].began)]
            found |= {(KINDS[tones], path_in_any_pass(failed[1][path])) for path in blamed}
    return found


def compare(folder, pipelines, seed, unknowns, edits=edits_of, sides=("old", "new")):
    for side, own in zip(sides, (pipelines, mutated(pipelines, seed, edits)), strict=True):
        (folder / side).mkdir()
        for pipeline in own:
            (folder / side / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    workspaces = old, new = leafwise.load(folder / "old"), leafwise.load(folder / "new")

    diff = new.diff(old)
    flips = {name: brute_force(workspaces, name, unknowns) for name in new.pipelines}

    def is_implied(kind, path, name):
        """Whether a call on the way has the same change, or the pipeline that it calls."""
        steps, pipeline = path.split("/"), new.pipelines[name]
        for at, step in enumerate(steps[:-1], 1):
            if callee := pipeline.locate(step).activity.calls:
                if (kind, "/".join(steps[:at])) in flips[name] or (kind, "/".join(steps[at:])) in flips[callee]:
                    return True
                pipeline = new.pipelines[callee]
        return False

    assert diff.left == [] or "fails on both sides" in diff.left[0] or "a race" in diff.left[0]
    outcomes = [change for change in diff.changes if change.kind in KINDS.values()]
    wanted = {(name, *flip) for name, own in flips.items() for flip in own if not is_implied(*flip, name)}
    assert {(change.pipeline, change.kind.value, change.path) for change in outcomes} == wanted
    for change in outcomes:
        runs = old.run(change.pipeline, change.old_scenario), new.run(change.pipeline, change.scenario)
        assert KINDS[tuple(tone_of(run.status) for run in runs)] == change.kind
        assert all(change.path in map(path_in_any_pass, run.record.failures) for run in runs)


@pytest.mark.parametrize("key", ["activities", "steps"])
@pytest.mark.parametrize("seed", SEEDS)
def test_diff_equals_brute_force(tmp_path, seed, key):
    maker = Maker(seed, size=6)
    maker.pipeline("main", key)
    compare(tmp_path, maker.pipelines, seed, UNKNOWNS)


@pytest.mark.parametrize("sides", [("old", "new"), ("new", "old")], ids=["off", "on"])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_activity_is_switched_off_or_on(tmp_path, seed, sides):
    maker = Maker(seed, size=6)
    maker.pipeline("main")
    compare(tmp_path, maker.pipelines, seed, UNKNOWNS, deactivations, sides)


@pytest.mark.parametrize("key", ["activities", "steps"])
@pytest.mark.parametrize("seed", SEEDS[1::3])
def test_arguments_and_return_values(tmp_path, seed, key):
    pipelines = calling_project(seed, key)
    for pipeline in pipelines:
        pipeline["parameters"]["ready"] = {"type": "Bool", "defaultValue": True}
    compare(tmp_path, pipelines, seed, {"mode": UNKNOWNS["mode"]})


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("seed", SEEDS[1::12])
def test_loops_of_several_passes(tmp_path, seed, loop):
    unknowns = {"ready": [True, False], "rows": [[], [1], [1, 2]] if loop == "unknown items" else [[]]}
    compare(tmp_path, [looping_graph(seed, loop)], seed, unknowns)


@pytest.mark.parametrize("seed", SEEDS)
def test_conductor(tmp_path, seed):
    compare(tmp_path, random_workflows(seed), seed, {"mode": ["a", "b", "c"]})


def test_a_flip_that_takes_one_failure_to_start_another(tmp_path):
    maker = Maker(254, size=6)
    maker.pipeline("main", "activities")
    compare(tmp_path, maker.pipelines, 254, UNKNOWNS)


def test_a_fail_that_is_reached_only_through_two_choices_is_compared_completely(tmp_path):
    def stage(number, after):
        flag = {"name": f"flag{number}", "type": "SetVariable", "variableName": "flag", "value": "@item().result"}
        cases = [
            {"value": "success", "activities": [{"name": f"log{number}"}]},
            {"value": "failed", "activities": [flag]},
        ]
        switch = {"name": f"switch{number}", "type": "Switch", "on": "@item().result", "cases": cases}
        items, test = f"@activity('load{number}').output.tables", "@equals(trim(variables('flag')), 'failed')"
        loop = {"type": "ForEach", "items": items, "isSequential": True, "activities": [switch]}
        judge = {"type": "IfCondition", "expression": test, "then": [{"name": f"fail{number}", "type": "Fail"}]}
        return [
            {"name": f"load{number}", "dependsOn": after},
            {"name": f"loop{number}", "dependsOn": f"load{number}", **loop},
            {"name": f"judge{number}", "dependsOn": f"loop{number}", **judge},
        ]

    pipeline = {"name": "main", "variables": {"flag": ""}, "activities": [*stage(1, []), *stage(2, "judge1")]}
    (tmp_path / "old.json").write_text(json.dumps(pipeline))
    pipeline["activities"][2]["then"][0]["state"] = "Inactive"
    (tmp_path / "new.json").write_text(json.dumps(pipeline))
    old, new = (leafwise.load(tmp_path / f"{side}.json") for side in ("old", "new"))

    diff = new.diff(old)

    turn = next(each for each in diff.changes if "used to fail" in each.text)
    assert (old.run(None, turn.old_scenario).status, new.run(None, turn.scenario).status) == ("Failed", "Succeeded")
    assert diff.left == []
