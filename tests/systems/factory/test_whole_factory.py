"""Triggers, datasets and the other files around a pipeline."""

import json
import zipfile

import pytest

import leafwise
from leafwise.files.text import documents

NOW = {"now": "2025-03-04T05:20:00Z"}


def computed(text):
    return {"value": text, "type": "Expression"}


def reference(name, **arguments):
    return {"referenceName": name, "type": "DatasetReference", "parameters": arguments}


def copy(source, sink="Plain", **more):
    source, sink = (reference(each) if isinstance(each, str) else each for each in (source, sink))
    return {"name": "Move", "type": "Copy", "inputs": [source], "outputs": [sink], **more}


def note(text, name="Note", **more):
    properties = {"variableName": "s", "value": computed(text)}
    return {"name": name, "type": "SetVariable", "typeProperties": properties, **more}


def pipeline(*activities, **parameters):
    declared = {name: {"type": "string", "defaultValue": value} for name, value in parameters.items()}
    return {"activities": list(activities), "parameters": declared, "variables": {"s": {"type": "String"}}}


def dataset(file, **parameters):
    location = {"container": "box", "fileName": computed(file)}
    return {"parameters": {k: {"type": v} for k, v in parameters.items()}, "typeProperties": {"location": location}}


def trigger(kind="ScheduleTrigger", settings=None, starts=("Main",), **arguments):
    listed = [{"pipelineReference": {"referenceName": name}, "parameters": arguments} for name in starts]
    started = {"pipeline": listed[0]} if kind == "TumblingWindowTrigger" else {"pipelines": listed}
    return {"type": kind, "runtimeState": "Started", "typeProperties": settings or {}, **started}


@pytest.fixture
def factory(write, tmp_path):
    def factory(**parts):
        for key, properties in {"dataset_Plain": dataset("a.csv"), **parts}.items():
            folder, name = key.split("_")
            text = json.dumps({"name": name, "properties": properties}, indent=1)
            write(properties if isinstance(properties, str) else text, f"{folder}/{name}.json")
        return leafwise.load(tmp_path)

    return factory


def triggers_of(workspace):
    return workspace.all_pipelines[0].system.triggers(workspace.all_pipelines)


def uses_of(workspace):
    main = workspace.pick()
    return [tuple(use) for activity in main.walk() for use in main.system.data_uses(activity, main)]


def variable(run):
    return run.record.root.variables.get("s")


def message(run):
    return run.record.failures[0].error.message


def recurrence(frequency, interval=1, **schedule):
    start = "2025-01-01T02:30:00Z"
    return {"recurrence": {"frequency": frequency, "interval": interval, "startTime": start, "schedule": schedule}}


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("Schedule", recurrence("Day"), "every day at 02:30 UTC"),
        ("Schedule", recurrence("Minute", 15), "every 15 minutes"),
        (
            "Schedule",
            recurrence("Week", weekDays=["Monday"], hours=[18, 6], minutes=[0]),
            "every week on Monday at 06:00 and 18:00 UTC",
        ),
        ("Schedule", recurrence("Month", monthDays=[-1]), "every month on the last day at 02:30 UTC"),
        ("Schedule", {"recurrence": "daily"}, ""),
        (
            "Schedule",
            {"recurrence": {"frequency": "Hour", "endTime": "2021-06-30T00:00:00Z"}},
            "every hour, until 2021-06-30",
        ),
        ("Schedule", {"recurrence": {"frequency": "Hour", "endTime": "9999-12-31T00:00:00Z"}}, "every hour"),
        (
            "TumblingWindow",
            {"frequency": "Hour", "endTime": "2021-06-30T00:00:00Z"},
            "for a window every hour, until 2021-06-30",
        ),
        ("TumblingWindow", {"frequency": "Hour", "interval": 4}, "for a window every 4 hours"),
        (
            "BlobEvents",
            {"blobPathBeginsWith": "/in/blobs/a", "blobPathEndsWith": ".csv", "events": ["M.Storage.BlobDeleted"]},
            "when in/a*.csv is deleted",
        ),
        ("CustomEvents", {"events": ["Done"], "subjectBeginsWith": "hr"}, "on the event Done about hr*"),
    ],
)
def test_a_trigger_tells_its_schedule_in_words(factory, kind, settings, words):
    [found] = triggers_of(factory(pipeline_Main=pipeline(), trigger_T=trigger(f"{kind}Trigger", settings)))
    assert (found.schedule, found.is_started, [each.pipeline for each in found.starts]) == (words, True, ["Main"])


def test_a_fabric_schedule_is_a_trigger_named_after_its_pipeline(write, tmp_path):
    write(
        json.dumps({"properties": pipeline(note("@pipeline().parameters.p"), p="x")}),
        "A.DataPipeline/pipeline-content.json",
    )
    daily = {"type": "Daily", "times": ["10:00"], "localTimeZoneId": "UTC"}
    schedules = [
        {"enabled": False, "configuration": daily, "parameters": [{"name": "p", "value": "y"}]},
        {"enabled": True, "configuration": {"type": "Cron", "interval": 10}},
    ]
    write(json.dumps({"schedules": schedules}), "A.DataPipeline/.schedules")
    workspace = leafwise.load(tmp_path)
    assert [(each.name, each.schedule, each.is_started) for each in triggers_of(workspace)] == [
        ("A schedule", "every day at 10:00 UTC", False),
        ("A schedule 2", "every 10 minutes", True),
    ]
    assert variable(workspace.run(trigger="A schedule")) == "y"


@pytest.fixture
def staged(write, tmp_path):
    """A Fabric workspace in which only the library's `stage` differs between value sets."""

    def staged(*schedules, production="prod", folder="ws"):
        values = {"stage": "dev", "root": "Files", "isOn": False}
        variables = [{"name": k, "type": "String" if v else "Boolean", "value": v} for k, v in values.items()]
        overrides = [{"name": "stage", "value": production}, {"name": "root", "value": "Files"}]
        declared = {name: {"libraryName": "Env", "variableName": name} for name in values}
        echo = note("@concat(pipeline().libraryVariables.root, '/', pipeline().libraryVariables.stage)")
        files = {
            "Env.VariableLibrary/variables.json": {"variables": variables},
            "Env.VariableLibrary/valueSets/Test.json": {"name": "Test"},
            "Env.VariableLibrary/valueSets/Prod.json": {"name": "Prod", "variableOverrides": overrides},
            "A.DataPipeline/pipeline-content.json": {
                "properties": pipeline(echo, p="x") | {"libraryVariables": declared}
            },
            "A.DataPipeline/.schedules": {"schedules": schedules},
        }
        for name, value in files.items():
            write(json.dumps(value), f"{folder}/{name}")
        return leafwise.load(tmp_path / folder)

    return staged


def test_a_library_variable_has_its_default_unless_the_scenario_gives_another(staged):
    assert variable(staged().run()) == "Files/dev"
    assert variable(staged().run("A", {"globals": {"stage": "test"}})) == "Files/test"


def test_a_change_to_a_value_set_is_a_difference(staged, cli, tmp_path):
    staged(folder="old"), staged(production="live", folder="new")
    assert "the library variable 'stage'" in cli("diff", tmp_path / "old", tmp_path / "new").output


@pytest.mark.parametrize("is_inside", [False, True])
@pytest.mark.parametrize(
    ("written", "value"),
    [("$(/**/Env/root)", "Files"), ("$(/**/Env/stage)", "dev"), ({"id": "1"}, "‹A schedule.p›")],
)
def test_a_fabric_schedule_takes_values_from_a_library(staged, is_inside, written, value):
    given = {"parameters": [{"name": "p", "type": "VariableReference", "value": written}]}
    occurrence = {"occurrenceType": "OrdinalWeekday", "weekIndex": "Second", "WeekDay": "Monday"}
    monthly = {"type": "Monthly", "recurrence": 1, "occurrence": occurrence, "endDateTime": "2026-03-04T00:00:00"}
    settings = {"configuration": monthly | given} if is_inside else {"configuration": monthly, **given}
    workspace = staged({"enabledVariableReference": "$(/**/Env/isOn)", **settings})
    [found] = triggers_of(workspace)
    assert (found.schedule, found.is_started) == ("every month on the second Monday, until 2026-03-04", False)
    assert str(workspace.run(trigger="A schedule").record.root.parameters["p"]) == value
    assert workspace.check() == []


ECHO = pipeline(note("@pipeline().parameters.p"), p="todo")
HOURLY = {"frequency": "Hour", "interval": 2, "startTime": "2025-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("kind", "argument", "value"),
    [
        ("Schedule", "north", "north"),
        ("Schedule", 7, "7"),
        ("Schedule", "@formatDateTime(trigger().scheduledTime, 'yyyy-MM-dd')", "2025-03-04"),
        ("TumblingWindow", computed("@trigger().outputs.windowStartTime"), "2025-03-04T02:00:00.0000000Z"),
        ("TumblingWindow", "@triggerOutputs().windowEndTime", "2025-03-04T04:00:00.0000000Z"),
        ("BlobEvents", "@trigger().outputs.body.fileName", "‹triggerBody().fileName›"),
        ("CustomEvents", "@triggerBody().event.data.id", "‹triggerBody().event.data.id›"),
        ("Schedule", {"type": "SecureString", "value": "hunter2"}, "‹T.p›"),
    ],
)
def test_a_trigger_gives_its_pipeline_and_arguments(factory, kind, argument, value):
    started = trigger(f"{kind}Trigger", HOURLY, p=argument, stale="ignored")
    workspace = factory(pipeline_Main=ECHO, pipeline_Other=ECHO, trigger_T=started)
    run = workspace.run(scenario=NOW, trigger="t")
    assert (run.record.root.pipeline.name, str(variable(run))) == ("Main", value)


def test_a_run_knows_its_trigger_and_a_flag_wins_over_an_argument(factory, cli, tmp_path):
    text = "@{pipeline().TriggerName} @{pipeline().TriggerType} @{pipeline().parameters.p}"
    factory(pipeline_Main=pipeline(note(text), p="todo"), trigger_T=trigger(p="north"))
    result = cli("run", tmp_path, "--trigger", "T", "--param", "P=south", "--json")
    assert json.loads(result.stdout)["variables"] == {"s": "T ScheduleTrigger south"}


@pytest.mark.parametrize(
    ("started", "name", "text"),
    [
        (trigger(), "Nihgtly", "did you mean 'Nightly'"),
        (trigger(starts=("Main", "Other")), "Nightly", "starts 2 pipelines; pick one with --pipeline"),
        (trigger(starts=("Mian",)), "Nightly", r"Nightly.json:\d+:\d+: .* starts 'Mian', which is not here; .*'Main'"),
        (trigger(starts=()), "Nightly", "starts no pipeline"),
        (trigger(p="@trigger().outputs.windowEndTime"), "Nightly", "a ScheduleTrigger has no 'windowEndTime'"),
        ('{"name": ', "Nightly", r"Nightly.json:1:\d+"),
    ],
)
def test_a_trigger_that_cannot_start_a_run_says_why(factory, started, name, text):
    workspace = factory(pipeline_Main=ECHO, pipeline_Other=ECHO, trigger_Nightly=started)
    with pytest.raises(leafwise.InputError, match=text):
        workspace.run(trigger=name)
    assert workspace.run("Main").succeeded


def test_one_of_a_triggers_pipelines_is_picked_by_name_or_by_its_file(factory, tmp_path):
    started = trigger(starts=("Main", "Other"), p="north")
    workspace = factory(pipeline_Main=ECHO, pipeline_Other=ECHO, pipeline_Third=ECHO, trigger_T=started)
    assert variable(workspace.run("Other", trigger="T")) == "north"
    assert variable(leafwise.load(tmp_path / "pipeline/Other.json").run(trigger="T")) == "north"
    with pytest.raises(leafwise.InputError, match="starts 'Main' and 'Other', not 'Third'"):
        workspace.run("Third", trigger="T")


def test_a_failure_from_a_placeholder_names_the_trigger_that_replaces_it(factory):
    main = pipeline(note("@{int(pipeline().parameters.p)}"), p="todo")
    workspace = factory(pipeline_Main=main, trigger_A=trigger(), trigger_B=trigger(P="1"))
    assert "The trigger 'B' sets it" in workspace.run().record.failures[0].error.advice
    assert workspace.run(trigger="B").succeeded


def test_a_findings_scenario_keeps_the_trigger_and_not_its_arguments(factory, cli, tmp_path):
    handler = note("@pipeline().parameters.p", dependsOn=[{"activity": "Move", "dependencyConditions": ["Failed"]}])
    started = trigger("BlobEventsTrigger", p="@triggerBody().fileName")
    workspace = factory(pipeline_Main=pipeline(copy("Plain"), handler, p="todo"), trigger_T=started)
    [finding] = json.loads(cli("explore", tmp_path, "--trigger", "T", "--json").stdout)["findings"]
    assert finding["scenario"] == {"trigger": "T", "activities": {"Move": "fail"}}
    assert str(variable(workspace.run(scenario=finding["scenario"]))) == "‹triggerBody().fileName›"


def test_one_pipeline_reads_only_its_own_files(factory, tmp_path, monkeypatch):
    others = {"dataset_Unused": "{", "trigger_U": "{", "linkedService_L": "{", "dataflow_F": "{", "pipeline_B": ECHO}
    factory(pipeline_Main=pipeline(copy("Plain")), trigger_T=trigger(), **others)
    read, read_bytes = set(), documents.read_bytes
    monkeypatch.setattr(documents, "read_bytes", lambda path, most: read.add(path.stem) or read_bytes(path, most))
    workspace = leafwise.load(tmp_path / "pipeline/Main.json")
    assert (workspace.run().succeeded, read) == (True, {"Main", "Plain"})
    assert (workspace.run(trigger="T").succeeded, read) == (True, {"Main", "Plain", "T"})


@pytest.mark.parametrize("text", ['{"name": "Bad", "properties": {', '{"name": "Bad"}'])
def test_a_broken_dataset_is_reported_and_fails_nothing(factory, cli, tmp_path, text):
    factory(pipeline_Main=pipeline(copy("Bad")), dataset_Bad=text)
    result = cli("run", tmp_path)
    assert result.exit_code == 0
    assert "Bad.json:1:" in result.stderr


def test_a_zip_of_support_files_holds_the_whole_factory(factory, tmp_path):
    factory(pipeline_Main=pipeline(copy("Plain")), trigger_T=trigger())
    with zipfile.ZipFile(tmp_path / "support.zip", "w") as archive:
        for path in tmp_path.glob("*/*.json"):
            archive.write(path, path.relative_to(tmp_path))
    workspace = leafwise.load(tmp_path / "support.zip")
    assert ([each.name for each in triggers_of(workspace)], uses_of(workspace)[0]) == (
        ["T"],
        (False, "Plain", "box/a.csv"),
    )


FLOW = {
    "typeProperties": {
        "sources": [{"name": "In", "dataset": reference("D")}],
        "sinks": [{"name": "Out", "linkedService": {"referenceName": "Lake"}}],
        "scriptLines": ["source() ~> In", "In sink(fileSystem: 'gold',", "folderPath: 'sales') ~> Out"],
    }
}


def flow(**arguments):
    given = {"referenceName": "F", "datasetParameters": {"In": arguments}}
    return {"name": "Flow", "type": "ExecuteDataFlow", "typeProperties": {"dataflow": given}}


@pytest.mark.parametrize(
    "activity",
    [
        copy(reference("D", n="x")),
        copy("Plain", reference("D", n="x")),
        flow(n="x"),
        *(
            {"name": "A", "type": kind, "typeProperties": {"dataset": reference("D", n="x")}}
            for kind in ("Lookup", "GetMetadata", "Delete", "Validation")
        ),
    ],
)
def test_a_datasets_expression_fails_any_activity_that_uses_it(factory, activity):
    run = factory(
        pipeline_Main=pipeline(activity), dataset_D=dataset("@{int(dataset().n)}", n="string"), dataflow_F=FLOW
    ).run()
    assert message(run).startswith("The expression in 'fileName' of the dataset 'D' (D.json:13) cannot be evaluated")


@pytest.mark.parametrize(
    ("definition", "arguments", "fails"),
    [
        (dataset("@dataset().f", f="string"), {}, False),
        (dataset("@dataset().g", f="string"), {"f": "a"}, True),
        (dataset("@dataset()?.g", f="string"), {}, False),
        (dataset("@{add(dataset().f, 1)}", f="string"), {}, True),
        (dataset("@{add(dataset().f, 1)}", f="int"), {"f": "5"}, False),
        (dataset("@{int(dataset().f)}", f="string"), {"f": "@pipeline().DataFactory"}, False),
        (dataset("@concat(item().name, variables('s'), activity('A').output.x)"), {}, False),
        (dataset("@concat('a'"), {}, True),
        ({"schema": [{"name": "@timestamp"}], "description": "@ann wrote it"}, {}, False),
        ({"linkedServiceName": {"referenceName": "L", "parameters": {"db": "@div(1, 0)"}}}, {}, True),
    ],
)
def test_a_dataset_fails_only_where_it_must(factory, definition, arguments, fails):
    workspace = factory(pipeline_Main=pipeline(copy(reference("D", **arguments), "Absent")), dataset_D=definition)
    assert workspace.run().succeeded is not fails


def test_a_datasets_error_blames_a_placeholder_and_keeps_a_secret(factory):
    main = pipeline(copy(reference("D", n="@pipeline().parameters.p")), p="todo")
    definition = dataset("@{int(dataset().n)}", n="string")
    assert "--param p=" in factory(pipeline_Main=main, dataset_D=definition).run().record.failures[0].error.advice
    main["parameters"]["p"] = {"type": "securestring", "defaultValue": "hunter2"}
    run = factory(pipeline_Main=main, dataset_D=definition).run()
    assert not run.succeeded
    assert "hunter2" not in json.dumps(run.report())


@pytest.mark.parametrize(("argument", "hidden"), [("5", ["Move"]), ("five", [])])
def test_explore_knows_that_a_dataset_fails_for_an_argument(factory, argument, hidden):
    def after(name, condition):
        return [{"activity": name, "dependencyConditions": [condition]}]

    load = copy(reference("D", n="@variables('s')"), name="Load", dependsOn=after("Move", "Completed"))
    activities = (note(argument), copy("Plain", dependsOn=after("Note", "Succeeded")), load)
    workspace = factory(pipeline_Main=pipeline(*activities), dataset_D=dataset("@{int(dataset().n)}", n="string"))
    findings = workspace.explore().to_dict()["findings"]
    assert [path for each in findings for path in each["scenario"]["activities"]] == hidden


def test_a_delete_writes_in_any_letter_case(factory):
    drop = {"name": "Drop", "type": "delete", "typeProperties": {"dataset": reference("Plain")}}
    assert uses_of(factory(pipeline_Main=pipeline(drop))) == [(True, "Plain", "box/a.csv")]


def test_what_activities_read_and_write(factory):
    query = {"sqlReaderQuery": "with t as (select 1) select * from [dbo].[A] join t on 1=1 -- from B"}
    inline = {"linkedService": {"name": "Lakehouse"}, "typeProperties": {"schema": "s", "table": "@item().name"}}
    activities = (
        copy(reference("D", f="@pipeline().parameters.p"), "Absent"),
        flow(f="x"),
        {"name": "Ask", "type": "Lookup", "typeProperties": {"dataset": reference("Absent"), "source": query}},
        {"name": "Drop", "type": "Delete", "typeProperties": {"dataset": reference("Plain")}},
        {"name": "Inline", "type": "Copy", "typeProperties": {"sink": {"datasetSettings": inline}}},
    )
    definition = dataset("@concat(dataset().f, '-', utcnow(), '.csv')", f="string")
    assert uses_of(factory(pipeline_Main=pipeline(*activities), dataset_D=definition, dataflow_F=FLOW)) == [
        (False, "D", "box/{p}-{utcNow()}.csv"),
        (True, "Absent", ""),
        (False, "D", "box/x-{utcNow()}.csv"),
        (True, "Lake", "gold/sales"),
        (False, "Absent", "dbo.A"),
        (True, "Plain", "box/a.csv"),
        (True, "Lakehouse", "s.{name}"),
    ]


@pytest.mark.parametrize(
    ("argument", "where"),
    [
        ("@formatDateTime(utcNow(), 'yyyy/MM')", "box/{yyyy/MM}"),
        ("@utcNow('yyyy')", "box/{yyyy}"),
        ("@split(toLower(item().table), '.')[0]", "box/{split(table)}"),
        ("@if(equals(variables('s'), 'a'), pipeline().parameters.p, variables('s'))", "box/{if(s, p)}"),
        ("@activity('List').output.value[item()].path", "box/{path}"),
        ("@base64('user:hunter2')", "box/{base64()}"),
    ],
)
def test_a_computed_path_says_what_fills_it(factory, argument, where):
    moving = pipeline(copy(reference("D", f=argument)))
    assert uses_of(factory(pipeline_Main=moving, dataset_D=dataset("@dataset().f", f="string")))[0][2] == where


def test_a_path_of_which_nothing_is_known_is_left_out(factory):
    found = uses_of(factory(pipeline_Main=pipeline(copy(reference("Absent", fileName="@broken(")))))
    assert found[0] == (False, "Absent", "")


def test_what_steps_read_and_write(write):
    path = write("""
steps:
  - {name: A, type: Sql, database: db, sql: "insert into log (a) select 'from x' from jobs; delete from old"}
  - {name: B, type: DataFlow, source: orders, target: {database: db, table: sales}}
""")
    assert uses_of(leafwise.load(path)) == [
        (True, "db", "log"),
        (False, "db", "jobs"),
        (True, "db", "old"),
        (False, "orders", ""),
        (True, "db", "sales"),
    ]


def resource(kind, name, properties):
    return {"type": f"Microsoft.DataFactory/factories/{kind}", "name": f"f/{name}", "properties": properties}


def template(*resources, **parameters):
    return json.dumps({"parameters": {k: {"type": v} for k, v in parameters.items()}, "resources": resources})


def values(**given):
    return json.dumps({"parameters": {name: {"value": value} for name, value in given.items()}})


def deployment(link, **given):
    properties = {"templateLink": link, **json.loads(values(**given))}
    return {"type": "Microsoft.Resources/deployments", "name": "d", "properties": properties}


MAIN = resource("pipelines", "Main", pipeline(note("@pipeline().parameters.p"), p="[parameters('p')]"))


@pytest.mark.parametrize(
    ("name", "beside", "kind", "value"),
    [
        ("ARMTemplateForFactory", "ARMTemplateParametersForFactory", "string", "given"),
        ("TemplateForWorkspace", "TemplateParametersForWorkspace", "string", "given"),
        ("azuredeploy", "azuredeploy.parameters", "string", "given"),
        ("template", "parameters", "string", "given"),
        ("azuredeploy", "azuredeploy.parameters.prod", "string", "‹parameters('p')›"),
        ("azuredeploy", "azuredeploy.parameters", "secureString", "‹parameters('p')›"),
    ],
)
def test_a_template_takes_its_parameter_file_but_no_secret_from_it(write, name, beside, kind, value):
    write(values(p="given"), f"{beside}.json")
    assert str(variable(leafwise.load(write(template(MAIN, p=kind), f"{name}.json")).run())) == value


@pytest.mark.parametrize("opened", [".", "main.json", "parts/one.json"])
@pytest.mark.parametrize("key", ["relativePath", "uri"])
def test_linked_templates_are_one_factory_however_they_are_opened(write, tmp_path, opened, key):
    def link(file):
        return {key: file if key == "relativePath" else f"[concat(parameters('u'), '/{file}', parameters('sas'))]"}

    links = (
        deployment(link(each), p="passed") for each in ("parts/one.json", "parts/two.json", "main.json", "no.json")
    )
    write(template(*links, u="string", sas="securestring"), "main.json")
    write(template(MAIN, p="string"), "parts/one.json")
    write(template(resource("triggers", "T", trigger())), "parts/two.json")
    workspace = leafwise.load(tmp_path / opened)
    assert [each.name for each in workspace.all_pipelines] == ["Main"]
    assert variable(workspace.run(trigger="T")) == "passed"


def test_an_exports_global_parameters_come_from_its_factory_folder(write, tmp_path):
    main = resource("pipelines", "Main", pipeline(note("@pipeline().globalParameters.g")))
    properties = {"globalParameters": {"g": {"type": "string", "value": "[parameters('g')]"}}}
    itself = {"type": "Microsoft.DataFactory/factories", "name": "f", "properties": properties}
    write(template(main), "ARMTemplateForFactory.json")
    write(template(main), "linkedTemplates/ArmTemplate_0.json")
    write(template(deployment({"relativePath": "ArmTemplate_0.json"})), "linkedTemplates/ArmTemplate_master.json")
    write(template(itself, g="string"), "factory/f_ARMTemplateForFactory.json")
    write(values(g="north"), "factory/f_ARMTemplateParametersForFactory.json")
    for opened in (tmp_path, tmp_path / "linkedTemplates"):
        assert variable(leafwise.load(opened).run()) == "north"
