"""A search does not evaluate an expression that cannot fail, so one that is taken for such must never fail."""

import json
import random
from itertools import product

import pytest

import leafwise
from leafwise.systems.factory.symbolic.risks import risks_of
from tests.random_pipelines import EDGES

READS = [
    "?.error?.message",
    "?.Error?.ErrorCode",
    ".error?.message",
    ".error.message",
    ".Status",
    "?.status",
    "?.error",
]
FUNCTIONS = {"concat": 2, "coalesce": 2, "equals": 2, "if": 3, "or": 2, "and": 2, "startsWith": 2, "split": 2}
FUNCTIONS |= dict.fromkeys(["string", "empty", "not", "trim", "length", "toLower"], 1)


def expression(choose, depth):
    if depth and choose([True, True, False]):
        name = choose(list(FUNCTIONS))
        return f"{name}({', '.join(expression(choose, depth - 1) for _ in range(FUNCTIONS[name]))})"
    reads = [f"activity('{choose('abc')}'){choose(READS)}" for _ in range(5)]
    return choose([*reads, "''", "true", "null", "1", "pipeline().parameters.given", "variables('missing')"])


def load(folder, activities):
    file = folder / "main.json"
    file.write_text(json.dumps({"name": "main", "parameters": {"given": None}, "activities": activities}))
    return leafwise.load(file)


def reader(name, text, parents):
    return {"name": name, "dependsOn": parents, "typeProperties": {"text": f"@{text}"}}


@pytest.mark.parametrize("seed", range(12))
def test_an_expression_without_risks_never_fails(tmp_path, seed):
    choose = random.Random(seed).choice
    work = [
        {"name": "a", "state": choose(["Active"] * 3 + ["Inactive"])},
        {"name": "b", "dependsOn": {"a": choose(EDGES)}},
        {"name": "c", "simulate": {"duration": 500}},
    ]
    readers = [reader(f"r{n}", expression(choose, 3), {choose("abb"): choose(EDGES)}) for n in range(110)]
    workspace = load(tmp_path, work + readers)
    pipeline = workspace.pick()
    safe = {each.name for each in pipeline.activities[3:] if not risks_of(pipeline)[each]}
    failed = set()
    for a, b, given in product(["fail", "succeed"], ["fail", "succeed", "skip"], ["x", 3, None]):
        run = workspace.run(scenario={"activities": {"a": a, "b": b}, "parameters": {"given": given}})
        failed |= {each.name for each in run.record.failures if each.has_own_error}
    assert len(safe) > 15 < len(failed)
    assert not safe & failed


@pytest.mark.parametrize(
    ("text", "edge", "is_risky"),
    [
        ("if(empty(trim(coalesce(activity('a')?.Error?.Message, ''))), 'ok', 'bad')", "Skipped", False),
        ("trim(activity('a')?.Error?.Message)", "Completed", True),
        ("equals(activity('a').Status, 'Failed')", "Completed", False),
        ("equals(activity('a').Status, 'Failed')", "Skipped", True),
        ("activity('beside')?.Status", "Completed", True),
    ],
)
def test_a_read_is_risky_only_where_its_result_may_not_be_there(tmp_path, text, edge, is_risky):
    pipeline = load(tmp_path, [{"name": "a"}, {"name": "beside"}, reader("log", text, {"a": edge})]).pick()
    assert bool(risks_of(pipeline)[pipeline.activities[-1]]) is is_risky
