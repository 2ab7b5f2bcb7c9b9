"""The rows that a random run would leave replay as that run."""

import json
import random

import pytest

import leafwise
from leafwise.model.activity_type import Role
from leafwise.runtime.engine import Engine
from leafwise.runtime.simulation import simulate
from leafwise.views.report import summary_lines
from tests.azure_records import pipeline_run, rows_of, save
from tests.random_pipelines import Maker, looping_graph

BODIES = ("activities", "then", "else")


def with_passes(activities, generator, in_loop=False):
    """Give loops several items, and work an input that reads its item, and retries."""
    for each in activities:
        kind = each.get("type")
        if kind == "ForEach":
            each |= {
                "items": [f"@{{item()}}{x}" if in_loop else x for x in "xyz"],
                "isSequential": generator.random() < 0.3,
            }
        elif kind in (None, "WebActivity"):
            each["typeProperties"] = each.get("typeProperties", {}) | ({"table": "@item()"} if in_loop else {})
            each["policy"] = {"retry": generator.choice([0, 0, 2])}
        elif kind == "ExecutePipeline" and in_loop:
            each["parameters"] = each.get("parameters", {}) | {"table": "@item()"}
        for body in [each.get(key, []) for key in BODIES] + [case["activities"] for case in each.get("cases", [])]:
            with_passes(body, generator, in_loop or kind == "ForEach")


def random_run(pipelines, generator, folder):
    folder.mkdir()
    for pipeline in pipelines:
        (folder / f"{pipeline['name']}.json").write_text(json.dumps(pipeline), encoding="utf-8")
    workspace = leafwise.load(folder)
    given = {"ready": generator.random() < 0.5, "mode": generator.choice("abc"), "rows": [1, 2, 3]}
    scenario = {"parameters": {name: given[name] for name in workspace.pipelines["main"].parameters if name in given}}
    entries = {}
    for _ in range(4):  # A failure leads to activities that the run before did not reach.
        run = workspace.run("main", {**scenario, "activities": entries})
        for path, each in run.runs_by_path.items():
            if each.activity.role is Role.WORK and path not in entries:
                failure = {"error": f"{path} broke", "attempts": generator.choice([1, 9])}
                entry = {"duration": generator.randint(1, 50), **(failure if generator.random() < 0.3 else {})}
                # Work whose expression fails never starts, so it cannot fail in any other way.
                entries[path] = {} if each.has_own_error else entry
    return workspace, workspace.run("main", {**scenario, "activities": entries})


def story(run):
    return {
        each.path: (each.status, each.attempts, each.start, each.end, each.error and each.error["message"])
        for each in run.activities
    }


def assert_runs_the_same_again(run):
    """The first run may have been kept from the import, which the second cannot be."""

    def told(each):
        events = [(kind, time, it.path, it.inputs, it.notes, it.forced) for kind, time, it, _ in each.record.events]
        return repr(events), each.to_dict()

    record = run.record
    assert told(run) == told(type(run)(simulate(record.root.pipeline, record.scenario, record.find), None))


def assert_replays(pipelines, generator, tmp_path):
    workspace, real = random_run(pipelines, generator, tmp_path / "pipelines")
    save(real.record, tmp_path / "record", generator)
    for what_if in (False, True):
        replay = workspace.replay(tmp_path / "record", "main", what_if=what_if)
        assert replay.replay["differences"] == []
        assert story(replay) == story(real)
        assert (replay.status, replay.variables) == (real.status, real.variables)
        assert replay.report()["reasons"]
        assert_runs_the_same_again(replay)


def test_a_plain_record_is_run_once(tmp_path, monkeypatch):
    loop = {
        "name": "each",
        "type": "ForEach",
        "items": ["x", "y"],
        "activities": [{"name": "a", "type": "WebActivity"}],
    }
    workspace, real = random_run([{"name": "main", "activities": [loop]}], random.Random(0), tmp_path / "pipelines")
    save(real.record, tmp_path / "record", random.Random(0))
    begun, begin = [], Engine.begin
    monkeypatch.setattr(Engine, "begin", lambda *given: begun.append(given) or begin(*given))
    workspace.replay(tmp_path / "record", "main")
    assert len(begun) == 3


@pytest.mark.parametrize("seed", [*range(100), 254, 313, 470])
def test_a_random_graph(seed, tmp_path):
    generator, maker = random.Random(seed), Maker(seed, 14)
    maker.pipeline("main")
    for pipeline in maker.pipelines:
        pipeline["parameters"] = pipeline["parameters"] | {"table": ""}
        with_passes(pipeline["activities"], generator)
    assert_replays(maker.pipelines, generator, tmp_path)


@pytest.mark.parametrize("loop", ["two items", "unknown items", "until"])
@pytest.mark.parametrize("seed", range(15))
def test_passes_that_only_their_order_tells_apart(seed, loop, tmp_path):
    assert_replays([looping_graph(seed, loop)], random.Random(seed), tmp_path)


@pytest.mark.parametrize("seed", [*range(60), 313])
def test_a_record_that_breaks_the_rules_still_wins(seed, tmp_path):
    generator, maker = random.Random(seed), Maker(seed, 10)
    maker.pipeline("main")
    workspace, real = random_run(maker.pipelines, generator, tmp_path / "pipelines")
    statuses = ["Succeeded", "Failed", "TimedOut", "Cancelled", "InProgress", "Inactive", "Skipped"]
    rows = [row for rows in rows_of(real.record).values() for row in rows if generator.random() < 0.85]
    rows = [row | {"status": generator.choice(statuses)} if generator.random() < 0.2 else row for row in rows]
    own = real.record.run_id(real.record.root)
    ending = generator.choice(["Succeeded", "Failed", "Cancelled", "InProgress"])
    (tmp_path / "rows.json").write_text(json.dumps([pipeline_run(ending, 999, run=own), *rows]), encoding="utf-8")
    for what_if in (True, False):
        replay = workspace.replay(tmp_path / "rows.json", "main", run_id=own, what_if=what_if)
        assert replay.report()["reasons"] and replay.to_markdown()
        assert list(summary_lines(replay.record, workspace.catalog.find, in_full=True))
        assert all(replay.explainer.answer(run.began, run) for run in replay.record.runs)
    assert_runs_the_same_again(replay)
    top = {each.name for each in workspace.pipelines["main"].body.activities}
    ended = {row["activityName"]: row["status"] for row in rows if row["activityName"] in top}
    assert replay.status == ending
    if ending != "InProgress":
        assert all(replay[name].status == status for name, status in ended.items() if status in statuses[:4])
