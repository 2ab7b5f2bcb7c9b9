"""Explore against running every combination, on random pipelines. Unknown parameters are tried with real values."""

import json
import os
import random
from itertools import combinations, product

import pytest

import leafwise
from leafwise.analysis.spots import path_in_any_pass, spots_in
from leafwise.model.scenario import Outcome, Override, Scenario
from leafwise.runtime.simulation import simulate

SEEDS = range(int(os.environ.get("LEAFWISE_SEEDS", "30")))
EDGES = [["Succeeded"]] * 4 + [["Failed"], ["Completed"]] * 2
EDGES += [["Skipped"], ["Failed", "Skipped"], ["Completed", "Skipped"], ["Succeeded", "Skipped"]]
UNKNOWNS = {"ready": [True, False], "mode": ["a", "b", "c"]}
ARGUMENTS = {name: f"@pipeline().parameters.{name}" for name in UNKNOWNS}
DECLARED = {"parameters": {"ready": {"type": "Bool"}, "mode": {"type": "String"}}, "variables": {"flag": False}}


class Maker:
    def __init__(self, seed, size=8):
        self.random = random.Random(seed)
        self.left = size
        self.pipelines = []

    def pipeline(self, name, key="activities"):
        body = self.graph(4 if self.pipelines or name != "main" else 6, 0) if key == "activities" else self.steps(4, 0)
        self.pipelines.append({"name": name, **DECLARED, key: body})
        return name

    def named(self):
        self.left -= 1
        return {"name": f"a{self.left}"}

    def graph(self, most, depth):
        found = []
        while self.left and len(found) < most:
            activity = self.named()
            parents = self.random.sample(found, min(len(found), self.random.choice([0, 1, 1, 1, 2, 2, 3])))
            activity["dependsOn"] = {parent["name"]: self.random.choice(EDGES) for parent in parents}
            found.append(activity | self.kind(list(activity["dependsOn"]), depth))
        return found

    def condition(self, parents):
        choices = ["pipeline().parameters.ready", "equals(pipeline().parameters.mode, 'a')", "variables('flag')"]
        choices += ["equals(1, 2)", *(f"equals(activity('{name}').Status, 'Failed')" for name in parents * 2)]
        choices += [f"empty(activity('{name}')?.error?.message)" for name in parents]
        if self.random.random() < 0.3:
            first, second = self.random.sample(list(dict.fromkeys(choices)), 2)
            return f"{self.random.choice(['and', 'or'])}({first}, not({second}))"
        return self.random.choice(choices)

    def kind(self, parents, depth):
        def body():
            return self.graph(self.random.randint(1, 2), depth + 1)

        def call():
            child = self.pipeline(f"child{self.left}")
            waits = self.random.random() < 0.8
            return {"type": "ExecutePipeline", "pipeline": child, "parameters": ARGUMENTS, "waitOnCompletion": waits}

        def choice():
            return {"type": "IfCondition", "expression": f"@{self.condition(parents)}", "then": body(), "else": body()}

        def switch():
            cases = [{"value": value, "activities": body()} for value in "ab"]
            return {"type": "Switch", "on": ARGUMENTS["mode"], "cases": cases}

        kinds = [dict] * 5 + [
            lambda: {"type": "Fail"},
            lambda: {"type": "SetVariable", "variableName": "flag", "value": True},
            lambda: {"type": "ExecutePipeline", "pipeline": "elsewhere"},
        ]
        if parents:
            message = f"@activity('{parents[0]}').error.message"
            kinds += [lambda: {"type": "WebActivity", "typeProperties": {"body": message}}]
        if depth < 2 and self.left:
            kinds += [call, choice, choice, switch, lambda: {"type": "ForEach", "items": [1], "activities": body()}]
            kinds += [lambda: {"type": "Until", "expression": "@true", "activities": body()}]
        return self.random.choice(kinds)()

    def steps(self, most, depth):
        def body():
            return self.steps(self.random.randint(1, 2), depth + 1)

        kinds = [dict, dict, dict, lambda: {"type": "Fail"}]
        if depth < 2:
            kinds += [lambda: {"type": "TryCatch", "try": body(), "catch": [{"steps": body()}]}] * 3
            kinds += [lambda: {"type": "IfCondition", "expression": ARGUMENTS["ready"], "then": body(), "else": body()}]
        found = []
        while self.left and len(found) < most:
            found.append(self.named() | self.random.choice(kinds)())
        return found


def brute_force(workspace):
    """The fewest forced failures that hide each path's failure, and the paths that never run."""
    pipeline, find, plans = workspace.pipelines["main"], workspace.catalog.find, {}
    paths = [spot.path for spot in spots_in(pipeline, find)]
    hidden, reached = {}, set()
    for size, values in product(range(len(paths) + 1), product(*UNKNOWNS.values())):
        for failing in combinations(paths, size):
            scenario = Scenario(
                dict.fromkeys(failing, Override(Outcome.FAIL)), dict(zip(UNKNOWNS, values, strict=True))
            )
            record = simulate(pipeline, scenario, find, plans=plans)
            reached.update(path_in_any_pass(run) for run in record.runs if run.started)
            for run in record.failures if record.root.status == "Succeeded" else ():
                hidden.setdefault(path_in_any_pass(run), size)
    return hidden, set(paths) - reached


@pytest.mark.parametrize("key", ["activities", "steps"])
@pytest.mark.parametrize("seed", SEEDS)
def test_explore_equals_brute_force(tmp_path, seed, key):
    maker = Maker(seed, size=7)
    maker.pipeline("main", key)
    for pipeline in maker.pipelines:
        (tmp_path / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    workspace = leafwise.load(tmp_path)

    exploration = workspace.explore("main")
    hidden, unreachable = brute_force(workspace)

    found = {finding.path: finding for finding in exploration.findings if finding.kind == "hidden-failure"}
    assert set(found) == set(hidden)
    for path, finding in found.items():
        run = workspace.run("main", finding.scenario)
        assert run.succeeded
        assert path in {path_in_any_pass(each) for each in run.record.failures}
        assert len(finding.forced) == hidden[path] or key == "steps"
    claimed = {finding.path for finding in exploration.findings if finding.kind == "unreachable"}
    # Only a race leaves a search of this size incomplete, and it still claims nothing false.
    assert claimed == unreachable if exploration.complete else claimed <= unreachable
    assert exploration.complete or "race" in " ".join(exploration.left)
    for row in exploration.table:
        if row.status is not None:
            run = workspace.run("main", {"activities": {row.path: "fail"}})
            assert row.status == run.status
            assert set(row.handlers) <= {path_in_any_pass(each) for each in run.record.runs if each.started}
