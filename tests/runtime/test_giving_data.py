"""Partial outputs, the starting scenario, the list of missing columns, and inputs in results and tests."""

import json

import pytest
import yaml

import leafwise
from leafwise.examples import examples_folder
from leafwise.files.user.overrides import write_override
from leafwise.files.user.scenarios import load_scenario
from leafwise.model.values import MASK
from tests.workflows import call, loop, once, task, workflow

UNKNOWN = "$unknown"
MAIN = """
    name: Main
    parameters: {region: emea, day: {type: Int}, key: {type: SecureString, defaultValue: zqhunter22}}
    variables: {text: '', rows: []}
    activities:
      - {name: List, type: Lookup, firstRowOnly: false}
      - name: Active
        type: Filter
        dependsOn: List
        items: "@activity('List').output.value"
        condition: "@item().active"
      - {name: Keep, type: SetVariable, dependsOn: Active, variableName: rows,
         value: "@activity('Active').output.Value"}
      - name: Each
        type: ForEach
        dependsOn: Keep
        items: "@variables('rows')"
        activities:
          - name: Load
            type: ExecutePipeline
            pipeline: Child
            parameters: {row: "@item()", label: "@concat(item().table, item()?.note)", password: plain}
          - name: Tell
            dependsOn: Load
            typeProperties: {body: "@activity('Load').output.pipelineReturnValue.last.id"}
"""
CHILD = """
    name: Child
    parameters: {row: {type: Object}, label: '', password: {type: SecureString}}
    activities:
      - {name: Read, type: Lookup, source: {query: "select * from @{pipeline().parameters.row.schema}.t"}}
      - name: Return
        type: SetVariable
        dependsOn: Read
        variableName: pipelineReturnValue
        value: {last: "@activity('Read').output.firstRow"}
"""
ROW = {"active": True, "table": "t", "schema": "dbo"}


@pytest.fixture
def main(write):
    write(CHILD, "Child.yaml")
    return write(MAIN)


def run_with(path, **entries):
    return leafwise.load(path).run(scenario={"activities": entries})


def test_the_starting_scenario_follows_reads_through_filters_variables_loops_and_calls(main):
    row = dict.fromkeys(["active", "table", "note", "schema"], UNKNOWN)
    assert leafwise.load(main).scenario() == {
        "name": "Main",
        "parameters": {"region": "emea", "day": UNKNOWN, "key": UNKNOWN},
        "activities": {
            "List": {"partial": True, "output": {"value": [row]}},
            "Load/Read": {"partial": True, "output": {"firstRow": {"id": UNKNOWN}}},
        },
    }


def test_the_starting_scenario_runs_as_printed(main, write, cli):
    for path in (main, examples_folder() / "nightly-load.yaml"):
        scenario = write(cli("scenario", path).stdout, "start.yaml")
        report = json.loads(cli("run", path, "--scenario", scenario, "--json").stdout)
        plain = leafwise.load(path).run()
        assert [(each["path"], each["status"]) for each in report["activities"]] == [
            (each.path, each.status) for each in plain.activities
        ]


def test_the_starting_scenario_does_not_give_what_an_output_cannot_have(write):
    path = write(MAIN.replace("firstRowOnly: false", "firstRowOnly: true"))
    assert "List" not in leafwise.load(path).scenario().get("activities", {})


def test_a_workflow_gets_a_starting_scenario(write):
    body = task("a"), task("b", inputs={"x": ["id ${a.output.rows[0].id}", "${a.status}", "${workflow.input.day}"]})
    tasks = loop("$.a.page['more']", *body), call("c", "child", {"row": "${a.output.row}"})
    child = workflow(
        once("d", inputs={"n": "${workflow.input.row.n}"}), name="child", outputParameters={"o": "${d.output}"}
    )
    workspace = leafwise.load(
        write(json.dumps([workflow(*tasks, outputParameters={"n": "${c.output.o.z}"}), child]), "m.json")
    )
    scenario = workspace.scenario()
    assert scenario["parameters"] == {"day": UNKNOWN}
    assert {path: entry["output"] for path, entry in scenario["activities"].items()} == {
        "a": {"rows": [{"id": UNKNOWN}], "page": {"more": UNKNOWN}, "row": {"n": UNKNOWN}},
        "c/d": {"z": UNKNOWN},
    }
    result = workspace.run(scenario=scenario)
    assert result.succeeded
    assert result["c/d"].input == {"inputParameters": {"n": {UNKNOWN: "a.output.row.n"}}}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("O.firstRow.a.b", 1),
        ("O.firstRow.nothing", None),
        ("O.firstRow.a.c", {UNKNOWN: "Get.output.firstRow.a.c"}),
        ("O.firstRow?.other", {UNKNOWN: "Get.output.firstRow.other"}),
        ("O.firstRow.list[0].x", {UNKNOWN: "Get.output.firstRow.list[0].x"}),
        ("length(O.firstRow.list)", 1),
        ("contains(O.firstRow, 'a')", True),
        ("contains(O.firstRow, 'other')", UNKNOWN),
        ("string(O.firstRow)", UNKNOWN),
        ("equals(O.firstRow.a, json('{\"b\": 1}'))", UNKNOWN),
        ("union(O.firstRow, json('{\"z\": 1}')).other", UNKNOWN),
    ],
)
def test_what_a_partial_output_does_not_give_is_unknown(run, expression, expected):
    output = {"firstRow": {"a": {"b": 1}, "nothing": None, "list": [{}]}}
    use = {
        "name": "Use",
        "dependsOn": "Get",
        "typeProperties": {"v": "@" + expression.replace("O.", "activity('Get').output.")},
    }
    get = {"name": "Get", "type": "Lookup", "simulate": {"output": output, "partial": True}}
    value = run(json.dumps({"activities": [get, use]}))["Use"].input["v"]
    assert list(value) == [UNKNOWN] if expected == UNKNOWN else value == expected


def test_the_rest_of_a_partial_output_keeps_its_type(run):
    result = run(
        """
        variables: {text: ''}
        activities:
          - {name: Copy, type: Copy}
          - {name: Set, type: SetVariable, dependsOn: Copy, variableName: text,
             value: "@activity('Copy').output.rowsCopied"}
        """,
        {"Copy": {"output": {"rowsRead": 3}, "partial": True}},
    )
    assert "Integer" in result["Set"].error["message"]


def test_a_partial_output_of_a_task_is_unknown_where_an_exact_one_is_null(write):
    path = write(json.dumps(workflow(once("a"), outputParameters={"x": "${a.output.row.x}"})), "main.json")
    assert run_with(path, a={"output": {"row": {"y": 1}}}).output == {"x": None}
    assert run_with(path, a={"output": {"row": {"y": 1}}, "partial": True}).output == {"x": {UNKNOWN: "a.output.row.x"}}


def test_partial_is_saved_and_a_value_left_unknown_implies_it():
    entry = load_scenario({"activities": {"A": {"output": {"a": UNKNOWN}}}}).activities["A"]
    assert write_override(entry) == {"partial": True, "output": {"a": UNKNOWN}}


def test_one_error_lists_every_missing_column(main):
    message = run_with(main, List={"output": {"value": [{"id": 1}]}})["Active"].error["message"]
    assert "'List' lacks what later expressions read: value[].active, value[].schema, value[].table." in message
    assert "partial: true" in message


def test_local_data_that_lacks_columns_can_be_partial(write):
    write("id\n1\n", "rows.csv")
    path = write("""
        data: {rows: rows.csv}
        activities:
          - {name: Get, type: Lookup, dataset: rows}
          - {name: A, dependsOn: Get, typeProperties: {v: "@activity('Get').output.firstRow.a"}}
          - {name: B, dependsOn: A, typeProperties: {v: "@activity('Get').output.firstRow.b"}}
    """)
    message = run_with(path)["A"].error["message"]
    assert "The local data of 'Get' lacks what later expressions read: firstRow.a, firstRow.b." in message
    assert run_with(path, Get={"partial": True}).succeeded
    assert "activities" not in leafwise.load(path).scenario()


def test_what_a_called_pipeline_returns_is_not_taken_for_local_data(write):
    write(
        """
        name: Child
        activities: [{name: Answer, type: SetVariable, variableName: pipelineReturnValue, value: {a: 1}}]
        """,
        "child.yaml",
    )
    path = write("""
        activities:
          - {name: Call, type: ExecutePipeline, pipeline: "@concat('Chi', 'ld')"}
          - {name: Use, dependsOn: Call, typeProperties: {v: "@activity('Call').output.pipelineReturnValue.b"}}
    """)
    assert "lacks" not in run_with(path)["Use"].error["message"]
    given = run_with(path, Call={"output": {"pipelineReturnValue": {"a": 1}}})
    assert "The output given for 'Call' lacks" in given["Use"].error["message"]


@pytest.mark.parametrize("entry", [{}, "succeed"])
def test_the_input_of_a_call_has_its_arguments_but_no_secret_one(main, entry):
    result = run_with(main, List={"output": {"value": [ROW]}}, Load=entry)
    assert result["Each[0]/Load"].input["parameters"] == {"row": ROW, "label": "t", "password": MASK}
    assert result["Keep"].input == {"variableName": "rows", "value": [ROW]}


def test_the_input_of_a_copy_has_the_final_path_of_its_dataset(write):
    location = {"container": "raw", "fileName": {"value": "@concat(dataset().t, '.csv')", "type": "Expression"}}
    dataset = {
        "type": "DelimitedText",
        "parameters": {"t": {"type": "string"}},
        "typeProperties": {"location": location},
    }
    write(json.dumps({"name": "Files", "properties": dataset}), "dataset/Files.json")
    reference = {"referenceName": "Files", "type": "DatasetReference", "parameters": {"t": "@toLower('A')"}}
    copy = {"name": "Copy", "type": "Copy", "typeProperties": {}, "outputs": [reference]}
    path = write(json.dumps({"name": "Main", "properties": {"activities": [copy]}}), "pipeline/Main.json")
    assert run_with(path)["Copy"].input["outputs"][0]["path"] == "raw/a.csv"


def test_expected_inputs_are_compared(main, write, cli):
    def test(query, password):
        inputs = {"Load/Read": {"source": {"query": query}}, "Load": {"parameters": {"password": password}}}
        given = {
            "pipeline": main.name,
            "activities": {"List": {"output": {"value": [ROW]}}},
            "expect": {"inputs": inputs},
        }
        return cli("test", write(yaml.safe_dump(given), "a.scenario.yaml"))

    assert test("select * from dbo.t", "plain").exit_code == 0
    failed = test("select 1", "guess")
    assert failed.exit_code == 1
    assert "the input of Each[0]/Load/Read, at source.query" in failed.output
    assert "select * from dbo.t" in failed.output
    assert MASK in failed.output
    assert "plain" not in failed.output
