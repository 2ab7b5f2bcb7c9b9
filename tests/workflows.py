"""Short ways to write Conductor workflows in tests."""

import json

import pytest

import leafwise


def task(name, kind="SIMPLE", inputs=None, **keys):
    return {"name": name, "taskReferenceName": name, "type": kind, "inputParameters": inputs or {}, **keys}


def once(name, **keys):
    """A worker task that is not retried."""
    return task(name, retryCount=0, **keys)


def inline(name, expression, **inputs):
    return task(name, "INLINE", {"expression": expression, **inputs})


def switch(name, value, cases, default=(), **keys):
    keys = {"evaluatorType": "value-param", "expression": "value", **keys}
    return task(name, "SWITCH", {"value": value}, decisionCases=cases, defaultCase=list(default), **keys)


def terminate(status, name="stop", **inputs):
    return task(name, "TERMINATE", {"terminationStatus": status, **inputs})


def loop(condition, *body, inputs=None, **keys):
    return task("loop", "DO_WHILE", inputs, loopCondition=condition, loopOver=list(body), **keys)


def fork(*branches, on=None):
    """A fork and its JOIN."""
    last = [branch[-1]["taskReferenceName"] for branch in branches]
    return task("fork", "FORK_JOIN", forkTasks=list(branches)), task("join", "JOIN", joinOn=last if on is None else on)


def call(name, child, inputs=None, **keys):
    return task(name, "SUB_WORKFLOW", inputs, subWorkflowParam={"name": child}, **keys)


def workflow(*tasks, name="main", **keys):
    return {"name": name, "tasks": list(tasks), **keys}


def statuses(run):
    return {activity.path: activity.status for activity in run.activities}


@pytest.fixture
def load(write):
    return lambda *workflows: leafwise.load(write(json.dumps(workflows, indent=1), "main.json"))


@pytest.fixture
def play(load):
    """Run tasks, or whole workflows of which the first is `main`. Keyword arguments are scenario entries."""

    def play(*given, parameters=None, at=None, **activities):
        workflows = given if "tasks" in given[0] else [workflow(*given)]
        scenario = {"activities": {**activities, **(at or {})}}
        return load(*workflows).run("main", scenario if parameters is None else {**scenario, "parameters": parameters})

    return play
