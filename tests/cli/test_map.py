import json
import re

import pytest

import leafwise
from leafwise.examples import example_factory
from leafwise.views.mermaid import MOST_CHARACTERS, MOST_EDGES
from tests.factories import call, save, small_factory


@pytest.fixture
def factory(tmp_path):
    return small_factory(tmp_path)


def mapped(path):
    return {each["name"]: each for each in leafwise.load(path).map().to_dict()["pipelines"]}


def test_the_json_names_calls_triggers_and_data(cli, factory):
    found = json.loads(cli("map", factory, "--json").stdout)
    assert found == leafwise.load(factory).map().to_dict()
    keys = ("calls", "calledBy", "triggers", "reads", "writes")
    assert {each["name"]: [each[key] for key in keys] for each in found["pipelines"]} == {
        "Nightly": [["Ingest"], [], ["Daily"], [], []],
        "Ingest": [[], ["Nightly"], [], ["Raw"], ["Sales"]],
        "Report": [["Gone"], [], [], ["Sales"], ["Summary"]],
        "Old": [[], [], [], [], []],
    }
    assert [(each["name"], each["pipelines"], each["started"]) for each in found["triggers"]] == [
        ("Daily", ["Nightly"], False),
        ("Lost", ["Removed"], True),
    ]


def test_the_text_answers_first_and_says_what_is_stopped_or_missing(cli, factory):
    text = re.sub(" +", " ", cli("map", factory).stdout)
    assert text.startswith("4 pipelines: 1 with a trigger, 1 called, 2 that nothing here starts.\n")
    for said in (
        "Nightly stopped (every day at 02:00 UTC)",
        "Old its calls are deactivated",
        "Gone not found here",
        "Lost starts Removed, not found here",
    ):
        assert said in text


def test_a_pipeline_with_a_trigger_says_if_it_is_also_called(cli, factory):
    save(factory, "pipeline", "Backfill", activities=[call("Nightly")])
    assert re.search(r"Started by a trigger \(1\)\s+Nightly +also called; stopped", cli("map", factory).stdout)


def test_one_pipeline_tells_what_leads_to_it(cli, factory):
    text = cli("map", factory, "--pipeline", "ingest").stdout
    assert re.search(r"Started by\s+Daily .*\s+via Nightly → Ingest", text)
    assert "did you mean 'Ingest'" in cli("map", factory, "--pipeline", "Injest").stderr


@pytest.mark.parametrize(
    ("text", "writers"), [("Staging.Orders", ["Load sales"]), ("archive.orders", []), ("staging", [])]
)
def test_a_search_finds_a_table_whose_name_a_run_completes(cli, text, writers):
    shop = example_factory()
    assert [node.name for node in leafwise.load(shop).map().search(text).possible_writers] == writers
    assert ("May be written by (1)" in cli("map", shop, "--search", text).stdout) == bool(writers)


def test_a_search_finds_who_writes_and_who_reads(cli, factory):
    assert re.search(
        r"Written by \(1\)\s+Ingest .*\s+Read by \(1\)\s+Report", cli("map", factory, "--search", "SALES").stdout
    )
    found = json.loads(cli("map", factory, "--search", "sales", "--json").stdout)
    assert [each["name"] for each in found["pipelines"]] == ["Ingest", "Report"]


def test_one_file_says_that_its_callers_were_not_looked_for(cli, factory):
    assert "Map its folder" in cli("map", factory / "pipeline" / "Ingest.json").stdout


def test_each_trigger_starts_the_namesake_in_its_own_factory(tmp_path):
    small_factory(tmp_path / "east"), small_factory(tmp_path / "west")
    triggered = leafwise.load(tmp_path).map().triggered
    assert [(node.label, len(node.triggers)) for node in triggered] == [("Nightly (east)", 1), ("Nightly (west)", 1)]


def test_shared_callees_and_circles_do_not_blow_up_the_text_or_the_diagram(cli, tmp_path):
    for number in range(200):
        save(tmp_path, "pipeline", f"P{number}", activities=[call(f"P{(number + step) % 200}") for step in range(1, 7)])
    text = cli("map", tmp_path).stdout
    assert "Called only in a circle (1)" in text
    assert 1200 < len(text.splitlines()) < 1220
    document = cli("map", tmp_path, "--format", "markdown").stdout
    diagram = document.split("```")[1]
    assert 0 < diagram.count("-->") <= MOST_EDGES
    assert len(diagram) <= MOST_CHARACTERS
    drawn = len(re.findall(r'n\d+\("', diagram))
    assert f"leaves out {200 - drawn} pipelines" in document


def test_conductor_starts_workflows_in_several_ways(cli, write, tmp_path):
    def task(kind, name, **more):
        return {"name": name, "taskReferenceName": name, "type": kind, **more}

    inner = {"name": "inner", "tasks": [task("SUB_WORKFLOW", "deep", subWorkflowParam={"name": "nested"})]}
    tasks = [
        task("SUB_WORKFLOW", "a", subWorkflowParam={"name": "child"}),
        task("SUB_WORKFLOW", "b", subWorkflowParam={"name": "${workflow.input.next}"}),
        task("SUB_WORKFLOW", "c", subWorkflowParam={"name": "inner", "workflowDefinition": inner}),
        task("START_WORKFLOW", "d", inputParameters={"startWorkflow": {"name": "started"}}),
        task("FORK_JOIN_DYNAMIC", "e", inputParameters={"forkTaskWorkflow": "forked", "forkTaskInputs": [1]}),
        task("JOIN", "f"),
    ]
    write(json.dumps({"name": "main", "tasks": tasks, "failureWorkflow": "undo"}), "main.json")
    others = ["child", "nested", "started", "forked", "undo"]
    for name in others:
        write(json.dumps({"name": name, "tasks": [task("SIMPLE", "work")]}), f"{name}.json")
    assert mapped(tmp_path)["main"]["calls"] == others
    text = cli("map", tmp_path).stdout
    assert re.search(r"undo +after a failure", text)
    assert re.search(r"\(what b calls\) +computed", text)


def test_fabric_is_told_by_names_and_never_by_ids(cli, write, tmp_path):
    ids = {
        name: f"{digit * 8}-1111-2222-3333-444444444444" for name, digit in (("Top", "a"), ("Leaf", "b"), ("Gone", "c"))
    }
    for name, called in (("Top", ["Leaf", "Gone"]), ("Leaf", [])):
        activities = [call(ids[each]) | {"name": f"Run {each}"} for each in called]
        write(json.dumps({"properties": {"activities": activities}}), f"{name}.DataPipeline/pipeline-content.json")
        platform = {"metadata": {"displayName": name}, "config": {"logicalId": ids[name]}}
        write(json.dumps(platform), f"{name}.DataPipeline/.platform")
    assert mapped(tmp_path)["Top"]["calls"] == ["Leaf"]
    for kind in ("text", "markdown"):
        text = cli("map", tmp_path, "--format", kind).stdout
        assert "what Run Gone calls" in text
        assert "1111" not in text


def test_a_broken_file_is_named_because_it_may_hold_a_caller(cli, factory, write):
    write('{"name": "Torn", "properties": {', "pipeline/Torn.json")
    text = cli("map", factory).stdout
    assert "1 file cannot be read" in text
    assert "Torn.json:1:" in text


def export(folder, factory_name):
    """Publish the git folder's pipelines and triggers."""
    resources = [
        json.loads(path.read_text(encoding="utf-8"))
        | {
            "name": f"[concat(parameters('factoryName'), '/{path.stem}')]",
            "type": f"Microsoft.DataFactory/factories/{kind}s",
        }
        for kind in ("pipeline", "trigger")
        for path in (folder / kind).iterdir()
    ]
    return json.dumps({"parameters": {"factoryName": {"defaultValue": factory_name}}, "resources": resources})


@pytest.mark.parametrize("folder", ["", "adf_publish/prod/", "z/"])
@pytest.mark.parametrize(("name", "expected"), [("dev", ["Nightly"]), ("prod", ["ARMTemplateForFactory", "Nightly"])])
def test_git_pipelines_keep_their_triggers_beside_an_export(factory, write, folder, name, expected):
    save(factory, "factory", "dev")
    write(export(factory, name), f"{folder}ARMTemplateForFactory.json")
    found = leafwise.load(factory).map()
    assert sorted(node.file.stem for node in found.triggered) == expected
    for node in found.triggered:
        [trigger] = node.triggers
        assert trigger.place.path in (node.file, node.file.parent.parent / "trigger" / "Daily.json")
        assert [callee.file.parent for callee in node.callees] == [node.file.parent]


def test_two_exports_each_keep_their_triggers(factory, write):
    for name in ("test", "prod"):
        write(export(factory, name), f"out/{name}/ARMTemplateForFactory.json")
    assert [len(node.triggers) for node in leafwise.load(factory / "out").map().triggered] == [1, 1]


def test_a_trigger_that_lists_a_pipeline_twice_says_so(cli, factory):
    parameters = {"region": {"type": "string"}, "pin": {"type": "securestring"}, "url": {"type": "string"}}
    save(factory, "pipeline", "Load", activities=[call("Old")], parameters=parameters)
    starts = [
        {
            "pipelineReference": {"referenceName": "Load"},
            "parameters": {"region": region, "pin": f"hunter{at}", "url": f"a?key=hunter{at}"},
        }
        for at, region in enumerate(["north", "south"])
    ]
    save(factory, "trigger", "Both", type="ScheduleTrigger", pipelines=starts)
    run = cli("run", factory, "--trigger", "Both", "--json")
    assert run.exit_code == 0
    assert re.search(r"Both.json:1:\d+: .*starts 'Load' 2 times, and this run is the first; .*--param", run.stderr)
    assert cli("run", factory, "--trigger", "Daily").stderr.count("times") == 0
    for kind in ("text", "markdown"):
        assert "starts Load 2 times" in cli("map", factory, "--format", kind).stdout
    text = cli("map", factory, "--pipeline", "Load").stdout
    assert re.search(r"run 1: region=north, pin=…, url=…\s+run 2: region=south", text)
    assert json.loads(cli("map", factory, "--json").stdout)["triggers"][0]["pipelines"] == ["Load"]
