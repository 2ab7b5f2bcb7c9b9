"""Seeded random pipelines of every system."""

import random

from tests.workflows import call, once, switch, task, terminate, workflow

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

        def calling():
            child = self.pipeline(f"child{self.left}")
            waits = self.random.random() < 0.8
            return {"type": "ExecutePipeline", "pipeline": child, "parameters": ARGUMENTS, "waitOnCompletion": waits}

        def choice():
            return {"type": "IfCondition", "expression": f"@{self.condition(parents)}", "then": body(), "else": body()}

        def switching():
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
            kinds += [
                calling,
                choice,
                choice,
                switching,
                lambda: {"type": "ForEach", "items": [1], "activities": body()},
            ]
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


LOOPS = {
    "two items": {"type": "ForEach", "items": [1, 2], "isSequential": True},
    "unknown items": {"type": "ForEach", "items": "@pipeline().parameters.rows", "isSequential": True},
    "until": {
        "type": "Until",
        "expression": "@or(greater(length(variables('passes')), 1), equals(activity('count').Status, 'Failed'))",
    },
}


def looping_graph(seed, loop):
    """A loop whose passes can affect each other and what follows, through variables."""
    choose = random.Random(seed).choice
    tests = ["@variables('flag')", "@not(variables('flag'))", "@pipeline().parameters.ready"]
    tests += ["@greater(length(variables('passes')), 1)", "@empty(variables('passes'))"]

    def follower(name, parent):
        inner = {"name": f"in {name}", **choose([{}, {"type": "Fail"}])}
        kinds = [{}, {"type": "SetVariable", "variableName": "flag", "value": True}]
        kinds += [{"type": "IfCondition", "expression": choose(tests), "then": [inner]}] * 2
        return {"name": name, "dependsOn": {parent: choose(EDGES)}, **choose(kinds)}

    count = {"name": "count", "type": "AppendVariable", "variableName": "passes", "value": 1}
    body = [count, {"name": "work", "dependsOn": {"count": "Completed"}}, follower("next", "work")]
    return {
        "name": "main",
        "parameters": {"ready": {"type": "Bool"}, "rows": {"type": "Array"}},
        "variables": {"flag": False, "passes": []},
        "activities": [{"name": "loop", **LOOPS[loop], "activities": body}, follower("after", "loop")],
    }


def filtering_graph(seed):
    """A Filter on unknown items, and activities that go by how it ended or by what it kept."""
    choose = random.Random(seed).choice
    tests = [f"@equals(activity('keep').Status, '{status}')" for status in ("Succeeded", "Failed", "Skipped")]
    tests += ["@empty(activity('keep')?.error?.message)"]

    def follower(name, parents):
        inner = [{"name": f"in {name}", **choose([{}, {"type": "Fail"}])}]
        edges = {parent: choose(EDGES) for parent in parents}
        kinds = [{"type": "IfCondition", "expression": choose(tests), choose(["then", "else"]): inner}] * 2
        if edges["keep"] == ["Succeeded"]:
            kinds += [{"type": "ForEach", "items": "@activity('keep').output.Value", "activities": inner}]
        return {"name": name, "dependsOn": edges, **choose(kinds)}

    keep = {"name": "keep", "type": "Filter", "items": "@pipeline().parameters.rows", "condition": "@item()"}
    activities = [{"name": "first"}, keep | {"dependsOn": {"first": "Succeeded"}}, follower("next", ["keep"])]
    activities += [follower("last", choose([["keep"], ["keep", "next"]]))]
    return {"name": "main", "parameters": {"rows": {"type": "Array"}}, "activities": activities}


def calling_project(seed, key):
    """Three levels of pipelines that pass on or fix an argument, and go by what the level below returns."""
    choose, mode = random.Random(seed).choice, ARGUMENTS["mode"]

    def after(parent, edges):
        return {"dependsOn": {parent: choose(edges)}} if key == "activities" else {}

    def ending(name):
        answer = {
            "type": "SetVariable",
            "variableName": "pipelineReturnValue",
            "value": {"is": choose(["x", "y", mode])},
        }
        return {"name": name, **choose([{}, {"type": "Fail"}, answer, answer])}

    def guarded(work):
        handler = ending(f"{work['name']} handler")
        if choose([True, False]):
            return [work]
        if key == "steps":
            return [{"name": f"{work['name']} try", "type": "TryCatch", "try": [work], "catch": [{"steps": [handler]}]}]
        return [work, handler | after(work["name"], [["Failed"], ["Completed"]])]

    def choice(name, test, inner):
        return {"name": name, "type": "IfCondition", "expression": f"@{test}", choose(["then", "else"]): inner}

    def pipeline(name, callees):
        asks = f"equals(pipeline().parameters.mode, '{choose('ab')}')"
        first = {"name": "first"}
        if callees:
            first |= {
                "type": "ExecutePipeline",
                "pipeline": choose(callees),
                "waitOnCompletion": choose([True] * 5 + [False]),
            }
            first |= choose([{"parameters": {"mode": mode}}] * 3 + [{"parameters": {"mode": choose("ab")}}, {}])
        body = guarded(first)
        if choose([True, False, False]):
            body = [choice("gate", asks, body)]
        else:
            returned = f"equals(activity('first').output?.pipelineReturnValue?.is, '{choose('xya')}')"
            test = choose([asks, returned, returned]) if callees and first["waitOnCompletion"] else asks
            if len(body) == 1 or not callees:
                body += [choice("judge", test, [ending("verdict")]) | after("first", [["Succeeded"]])]
        return {"name": name, "parameters": {"mode": {"type": "String", "defaultValue": choose("abc")}}, key: body}

    return [pipeline("main", ["middle", "middle", "leaf"]), pipeline("middle", ["leaf"]), pipeline("leaf", [])]


def random_workflows(seed, size=6):
    """The workflow `main` and those that it calls."""
    generator, names, workflows = random.Random(seed), [f"t{number}" for number in range(size)], []

    def tasks(most, depth):
        found = []
        while names and len(found) < most:
            found += one(names.pop(), depth)
        return found

    def one(name, depth):
        def body():
            return tasks(generator.randint(1, 2), depth + 1)

        kind = generator.choice(
            ["work"] * 4 + ["stop"] + ["switch", "fork", "loop", "call"] * (bool(names) and depth < 2)
        )
        optional = generator.random() < 0.4
        if kind == "stop":
            return [terminate(generator.choice(["COMPLETED", "FAILED"]), name)]
        if kind == "switch":
            return [switch(name, "${workflow.input.mode}", {"a": body()}, body(), optional=optional)]
        if kind == "fork":
            branches = [branch for branch in (body(), body()) if branch]
            last = [branch[-1]["taskReferenceName"] for branch in branches if branch[-1]["type"] == "SIMPLE"]
            joined = last[: generator.randint(0, 2)]
            return [task(name, "FORK_JOIN", forkTasks=branches), task(f"{name}j", "JOIN", joinOn=joined)]
        if kind == "loop":
            inner = [once(names.pop(), optional=generator.random() < 0.5)]
            return [task(name, "DO_WHILE", items=[1, 2], loopOver=inner, optional=optional)]
        if kind == "call":
            workflows.append(workflow(*body(), name=f"{name}w"))
            return [call(name, f"{name}w", {"mode": "${workflow.input.mode}"}, optional=optional, retryCount=0)]
        return [once(name, optional=optional)]

    return [workflow(*tasks(4, 0), inputParameters=["mode"]), *workflows]
