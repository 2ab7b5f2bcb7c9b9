"""For each code, factories that earn it and nothing else, and near misses that earn nothing."""

import json

import pytest

import leafwise

TOKEN = "zq81Lm04vTr7Hs92Kd55Xw"


def reference(name, kind="Dataset", **arguments):
    return {"referenceName": name, "type": f"{kind}Reference", "parameters": arguments}


def activity(kind, outer=None, **settings):
    return {"name": "A", "type": kind, "typeProperties": settings, **(outer or {})}


def part(path, **properties):
    return {f"{path}.json": {"name": path.partition("/")[2], "properties": properties}}


def main(*activities, **more):
    return part("pipeline/Main", activities=activities, **more)


def item(*activities, **more):
    return {"Main.DataPipeline/pipeline-content.json": {"properties": {"activities": activities, **more}}}


def web(outer=None, **settings):
    return activity("WebActivity", outer, **{"url": "https://example.invalid", "method": "GET", **settings})


def post(body, **settings):
    return main(web(method="POST", body=body, **settings))


def reads(name, **arguments):
    return main(activity("Delete", dataset=reference(name, **arguments)))


def shelf(file="a.csv", **more):
    return part("dataset/shelf", type="Binary", typeProperties={"location": {"fileName": file}}, **more)


def store(**settings):
    return main() | part("linkedService/store", type="AzureSqlDatabase", typeProperties=settings)


def trigger(name="Main", settings=None, **arguments):
    starts = [{"pipelineReference": reference(name, "Pipeline"), "parameters": arguments}]
    return part("trigger/Nightly", type="ScheduleTrigger", pipelines=starts, typeProperties=settings)


def flow(**passed):
    runs = activity("ExecuteDataFlow", dataflow=reference("flow", "DataFlow") | {"datasetParameters": passed})
    sources = [{"name": "in", "dataset": reference("shelf")}]
    return main(runs) | part("dataflow/flow", type="MappingDataFlow", typeProperties={"sources": sources})


def alias(library="Env", variable="root"):
    return {"libraryVariables": {"Env_root": {"libraryName": library, "variableName": variable}}}


N = {"parameters": {"n": {"type": "int"}}}
NEEDS_N = main(web(headers={"n": "@add(pipeline().parameters.n, 1)"}), **N)
CALLER = part("pipeline/Top", activities=[activity("ExecutePipeline", pipeline=reference("Main", "Pipeline"))])
FACTORY = part("factory/works", globalParameters={"region": {"type": "string", "value": "north"}})
LIBRARY = {"Env.VariableLibrary/variables.json": {"variables": [{"name": "root", "type": "String", "value": "x"}]}}
VAULT = {"type": "AzureKeyVaultSecret", "store": reference("store", "LinkedService"), "secretName": "Sql2Pass9x"}

P = {"parameters": {"p": {"type": "string"}}}
RETURNED = "activity('A').output.pipelineReturnValue.r"


def daily(**recurrence):
    return main() | trigger(settings={"recurrence": {"frequency": "Day", "interval": 1, **recurrence}})


def stores(value, first, *conditions):
    """A String variable is set after another activity."""
    edges = [{"activity": "A", "dependencyConditions": conditions or ["Succeeded"]}]
    sets = activity("SetVariable", {"name": "B", "dependsOn": edges}, variableName="s", value=value)
    return main(first, sets, variables={"s": {"type": "String"}})


def returning(expression):
    pairs = [{"key": "r", "value": {"type": "Expression", "content": expression}}]
    sets = activity("SetVariable", variableName="pipelineReturnValue", setSystemVariable=True, value=pairs)
    call = activity(
        "ExecutePipeline", pipeline=reference("Child", "Pipeline"), parameters={"p": "1"}, waitOnCompletion=True
    )
    return stores(f"@{RETURNED}", call) | part("pipeline/Child", activities=[sets], **P)


REFUSED = {
    "variable-type": [
        returning("@length(pipeline().parameters.p)"),
        stores("@activity('A').error", web(), "Failed"),
    ],
    "unknown-reference": [
        reads("shelff") | shelf(),
        main(activity("Delete", dataset={"referenceName": "gone"})) | shelf(),
        store() | shelf(linkedServiceName=reference("gone", "LinkedService")),
        flow() | part("dataset/other", type="Binary"),
        item(**alias(library="Gone")) | LIBRARY,
    ],
    "computed-reference": [reads("@concat('a', 'b')"), reads({"value": "@guid()", "type": "Expression"})],
    "unknown-pipeline": [main() | trigger("Mian"), main() | trigger("@guid()")],
    "undeclared-argument": [reads("shelf", x=1) | shelf(), main() | trigger(x=1)],
    "missing-argument": [reads("shelf") | shelf(**N), flow() | shelf(**N), NEEDS_N | trigger(), NEEDS_N | CALLER],
    "argument-type": [reads("shelf", n="@createArray(1)") | shelf(**N), NEEDS_N | trigger(n="many")],
    "undeclared-parameter": [main() | shelf("@dataset().f"), store(server="db-@{linkedService().stage}")],
    "expression-syntax": [main() | shelf("@concat('a'"), main(**P) | trigger(p="@concat('a'")],
    "always-fails": [
        main() | shelf("@convertFromUtc(utcNow(), 'Nowhere Time')"),
        main(**P) | trigger(p="@triggerBody().fileName"),
        main(**P) | trigger(p="@trigger().outputs.windowEndTime"),
        main(web(url="Stop here.")),
    ],
    "undeclared-global": [main(web(headers={"a": "@pipeline().globalParameters.stage"})) | FACTORY],
    "undeclared-library-variable": [
        item(web(headers={"a": "@pipeline().libraryVariables.root"}), **alias()) | LIBRARY,
        item(**alias(variable="gone")) | LIBRARY,
    ],
    "missing-property": [
        main() | trigger(settings={}),
        main() | part("dataset/shelf", type="Parquet", typeProperties={"compressionCodec": "snappy"}),
        store(server="a") | shelf(),
        main() | part("linkedService/vault", type="AzureKeyVault", typeProperties={}),
        main(activity("Lookup")),
        main(activity("Fail", message="no")),
        post(None),
        main(activity("Copy", source={})),
    ],
    "out-of-range": [
        main(web(method="FETCH")),
        main(activity("GetMetadata", dataset=reference("shelf"), fieldList=["exists", "childItem"])),
        daily(frequency="Daily"),
        daily(schedule={"hours": [6, 24]}),
        main(web({"policy": {"retry": 1, "retryIntervalInSeconds": 10}})),
        main(web({"policy": {"timeout": "5m"}})),
        main() | trigger(settings={"recurrence": {}, "maxConcurrency": 51}),
    ],
    "computed-default": [main(parameters={"day": {"type": "string", "defaultValue": "@utcNow()"}})],
    "invalid-body": [post('{"a": "@{guid()}" "b": 1}'), post("@concat('{\"a\": ', guid(), '}}')"), post('{"a": 1')],
    "unknown-type": [
        item(activity("SynapseNotebook", notebook="n")),
        main(activity("TridentNotebook")) | shelf(),
        main(activity("RunNotebook")),
    ],
    "written-credential": [
        main(web(headers={"Authorization": f"Bearer {TOKEN}"})),
        main(web({"state": "Inactive"}, url=f"https://example.invalid/a?sv=1&sig={TOKEN}")),
        main(parameters={"apiKey": {"type": "string", "defaultValue": TOKEN}}),
        store(connectionString=f"Server=db;User ID=me;Password={TOKEN};"),
        store(key={"type": "SecureString", "value": TOKEN}),
        store(password="SqlConn01"),
        store(clientSecret=TOKEN),
        store(clientSecret="Summer2024"),
        store(keyVaultSecret=f"{TOKEN}~="),
        store(secretName=f"Server=db;Password={TOKEN};"),
        main(parameters={"login": {"type": "securestring", "defaultValue": "SqlConn01"}}),
        main() | part("factory/works", globalParameters={"dbPassword": {"type": "string", "value": TOKEN}}),
    ],
}
ACCEPTED = [
    returning("@concat(pipeline().parameters.p, 'x')"),
    returning("@json(pipeline().parameters.p)"),
    stores("@activity('A').error.message", web(), "Failed"),
    stores("@activity('A').error", web(), "Completed"),
    daily(frequency="week", schedule={"hours": [0, 23], "minutes": [59]}),
    main(**P) | trigger(p="@formatDateTime(trigger().scheduledTime, 'yyyy')"),
    main(web(method="delete")),
    main(web(url="api.example.invalid/runs")),
    main(web(url="@concat('api-', pipeline().parameters.p, '.example.invalid')"), **P),
    reads("elsewhere"),
    main(activity("Copy")),
    reads("SHELF", N="3") | shelf("@{dataset().n}.csv", **N),
    flow(**{"in": {"n": 1}}) | shelf(**N),
    main(web(headers={"n": "n is @{pipeline().parameters.n}"}), **N) | CALLER,
    NEEDS_N | trigger(n="@triggerBody().count"),
    main(web(headers={"a": "@pipeline().globalParameters?.stage", "b": "@pipeline().globalParameters.Region"}))
    | FACTORY,
    main(web({"policy": {"retry": 0, "retryIntervalInSeconds": 0, "timeout": "7.00:00:00"}})),
    main(activity("AzureMLExecutePipeline")),
    main(activity("TridentNotebook")),
    item(activity("Lookup", source={}, datasetSettings={})),
    post('{"a": @{guid()}, "b": "@{guid()}", @{guid()}}'),
    post("{'a': 1, b: [2,],}"),
    post("{a b}", headers={"content-type": "text/plain"}),
    main(web(headers={"Authorization": "Bearer @{guid()}", "x-api-key": "<your key 1234>", "secret": "sql-admin-1"})),
    store(connectionString="Server=db;Password=**********;", password=VAULT),
    store(connectionString="Server=db;Password=#{SqlPassword}#;", key={"type": "SecureString", "value": "**********"}),
    *(
        main(parameters={name: {"type": kind, "defaultValue": value}})
        for name, value in (("keyVaultSecret", "SqlConn01"), ("kv_secret", "Db2Conn9x"), ("secret", "SQLConnProd01"))
        for kind in ("string", "securestring")
    ),
    main(parameters={"passwordSecretName": {"type": "securestring", "defaultValue": "Sql2Pass9x"}}),
    main(web(body={"keyVaultSecret": "SqlConn01", "secretName": "SqlConn01", "sourceSecret": "SqlConn01"})),
    store(keyVaultSecret={"type": "SecureString", "value": "SqlConn01"}),
    {"sketch.yaml": {"activities": [activity("Lookup"), {"name": "B", "type": "Anything"}]}},
]


@pytest.fixture
def load(write, tmp_path):
    def load(files):
        for name, content in files.items():
            write(json.dumps(content, indent=1), name)
        return leafwise.load(tmp_path)

    return load


@pytest.mark.parametrize(("code", "files"), [(code, files) for code, cases in REFUSED.items() for files in cases])
def test_reports_once(load, code, files):
    report = load(files).check()
    assert [problem.code for problem in report] == [code]
    assert report[0].fix and report[0].line > 1
    assert TOKEN[:6] not in json.dumps(report.to_dict())


@pytest.mark.parametrize("files", ACCEPTED)
def test_keeps_quiet(load, files):
    assert load(files).check() == []


def test_no_other_problem_quotes_a_credential(load):
    report = load(main(web(headers={"Authorization": f"@concat('Bearer {TOKEN}"}))).check()
    assert {problem.code for problem in report} == {"expression-syntax", "written-credential"}
    assert TOKEN[:6] not in json.dumps(report.to_dict())


def test_a_missing_dataset_is_one_problem_with_its_places(load):
    other = part("pipeline/Other", activities=[activity("Delete", dataset=reference("Gone"))])
    (problem,) = load(reads("gone") | other | shelf()).check()
    assert [place.pipeline for place in problem.places] == ["Main", "Other"]


def test_one_pipeline_answers_only_for_the_parts_that_it_uses(load):
    broken = shelf("@dataset().f") | trigger("Gone")
    assert load(main() | broken).check("Main") == []
    (problem,) = load(reads("shelf") | broken).check("Main")
    assert (problem.code, problem.pipeline) == ("undeclared-parameter", None)


def test_a_call_among_exports_without_ids_is_a_warning(load):
    call = activity("ExecutePipeline", pipeline=reference("11111111-2222-3333-4444-555555555555", "Pipeline"))
    assert [(problem.code, problem.severity) for problem in load(item(call)).check()] == [
        ("unknown-pipeline", "warning")
    ]


@pytest.mark.parametrize(("kind", "status"), [("string", "Succeeded"), ("int", "Succeeded"), ("array", "Failed")])
def test_an_unknown_condition_may_be_text_or_a_number(load, kind, status):
    asks = activity("IfCondition", expression="@pipeline().parameters.p")
    workspace = load(main(asks, parameters={"p": {"type": kind}}))
    assert (workspace.run("Main").status, bool(workspace.check())) == (status, status == "Failed")


def test_an_activity_reads_the_trigger_that_was_named(load):
    workspace = load(stores("@trigger().scheduledTime", web()) | trigger())
    assert (
        workspace.run("Main", {"trigger": "Nightly", "now": "2030-01-02T03:00:00Z"}).variables["s"].startswith("2030")
    )
    assert "$unknown" in workspace.run("Main").variables["s"]


def test_the_report_advises_on_a_placeholder(load):
    default = {"p": {"type": "string", "defaultValue": ""}}
    report = load(main(web(url="@pipeline().parameters.p"), parameters=default)).run("Main").report()
    assert "--param p=VALUE" in report["error"]["advice"]
    assert report["activities"][0]["error"]["advice"] == report["error"]["advice"]


@pytest.mark.parametrize(
    "files",
    [
        main(web(headers={"x-api-key": TOKEN})),
        main(web(url=f"https://example.invalid/?sig={TOKEN}")),
        main(
            web(headers={"a": "@pipeline().parameters.password"}),
            parameters={"password": {"type": "string", "defaultValue": TOKEN}},
        ),
        main(web(headers={"a": "@variables('token')"}), variables={"token": {"type": "String", "defaultValue": TOKEN}}),
        stores(f"Bearer {TOKEN}", web()),
    ],
)
def test_a_run_does_not_show_a_written_credential(load, files):
    report = load(files).run("Main").report()
    assert report["status"] == "Succeeded"
    assert TOKEN not in json.dumps(report)
