"""Holding a run to one of the model-labelled cases in tests/cases."""

import json
from pathlib import Path

import pytest

import leafwise
from leafwise.model.values import same


def cases(name):
    listed = json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_bytes())
    return pytest.mark.parametrize("case", listed, ids=[case["id"] for case in listed])


def assert_case_holds(case, folder):
    for number, pipeline in enumerate(case["pipelines"]):
        (folder / f"{number}.json").write_text(json.dumps(pipeline), encoding="utf-8")
    expect, first = case["expect"], case["pipelines"][0]
    workspace = leafwise.load(folder)
    errors = [problem for problem in workspace.check() if problem.severity == "error"]
    if expect.get("invalid"):
        assert errors
        return
    assert errors == []
    run = workspace.run(first.get("name") or first["key"], case.get("scenario"))
    assert run.status == expect.get("status", run.status)
    assert {path: run[path].status for path in expect.get("activities", {})} == expect.get("activities", {})
    assert [path for path in expect.get("not_run", []) if path in run] == []
    assert_includes(run.variables, expect.get("variables", {}))
    assert_includes(run.output, expect.get("output", {}))
    for path, output in expect.get("outputs", {}).items():
        assert_includes(run[path].output, output)


def assert_includes(actual, wanted):
    for key, value in wanted.items():
        assert same(value, actual[key]), f"{key} is {actual[key]!r}, not {value!r}"
