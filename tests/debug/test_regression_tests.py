import json
import shutil

import pytest

from leafwise.changes import Changes
from leafwise.debug.debugger import Debugger
from leafwise.debug.saving.draft import draft_scenario
from leafwise.examples import examples_folder
from leafwise.launch import Launch, LoadedPipeline
from leafwise.testing import Verdict, run_tests
from tests import azure_records
from tests.executions import execution, row
from tests.workflows import inline, once, switch, workflow
from tools.driving import keyed, using


@pytest.fixture
def keep(tmp_path):
    """Save a replay as a test, which must pass once the record is gone. Give the text of all that was written."""

    def keep(path, record, fail=(), **options):
        launch = Launch(path, replay=(record,) if record != path else (), **options)
        debugger = Debugger(LoadedPipeline(*launch.open()), Changes.from_flags(fail, (), ()))
        debugger.settle()
        (folder := tmp_path / "tests").mkdir()
        draft_scenario(debugger, folder / "night.yaml").write()
        record.unlink()
        assert [each.verdict for each in run_tests(folder).results] == [Verdict.PASSED]
        return "".join(each.read_text(encoding="utf-8") for each in sorted(folder.iterdir()))

    return keep


@pytest.fixture
def night(tmp_path):
    names = ("lost-sales.yaml", "records/lost-sales.json")
    return [tmp_path / shutil.copy(examples_folder() / name, tmp_path) for name in names]


def test_only_what_is_read_is_kept(keep, night):
    text = keep(*night)
    assert all(each in text for each in ("code: OSL", "Each store[1]/Copy sales: Failed", "status: Succeeded"))
    assert [each for each in ("Oslo", "Nils", "4180", "locked", "duration", "logged") if each in text] == []


def test_a_what_if_is_kept_over_the_real_data(keep, night):
    text = keep(*night, fail=["Log failure"])
    assert all(each in text for each in ("code: OSL", "status: Failed", "Advance watermark: Skipped"))


def test_a_fix_is_kept(keep, night):
    fix = (
        "      - {name: Stop, type: Fail, dependsOn: Log failure, errorCode: Lost, message: lost}\n\n  - name: Advance"
    )
    night[0].write_text(night[0].read_text(encoding="utf-8").replace("\n  - name: Advance", fix), encoding="utf-8")
    assert "Each store[1]/Stop: Failed" in keep(*night, what_if=True)


def test_a_missing_property_still_fails(keep, night):
    night[1].write_text(night[1].read_text(encoding="utf-8").replace('"code": "VIE"', '"id": "VIE"'), encoding="utf-8")
    assert "Each store[2]/Copy sales: Failed" in keep(*night, what_if=True)


def test_no_secret_is_shown_or_kept(keep, write, cli):
    login = once("login", inputs={"url": "https://host/?k=${workflow.secrets.key}&v=1"}, optional=True)
    echo = inline("echo", "$.key.toUpperCase()", key="${workflow.secrets.key}")
    pick = switch("pick", "${fetch.output.accessToken}", {"none": [once("a")]}, [once("b")])
    reader = once("tell", inputs={"why": "${login.reasonForIncompletion}", "key": "${echo.output.result}"})
    definition = workflow(login, echo, once("fetch"), pick, reader, ownerEmail="ann@example.com")
    refused = {"inputData": {"url": "https://host/?k=hunter2x&v=1"}, "reasonForIncompletion": "hunter2x is refused"}
    rows = [
        row("login", "COMPLETED_WITH_ERRORS", workflowTask=login, **refused),
        row("echo", output={"result": "HUNTER2X"}),
    ]
    rows += [
        row("fetch", output={"accessToken": "t0ps3cret", "mail": "bob@example.com"}),
        row("pick"),
        row("b"),
        row("tell"),
    ]
    record = write(json.dumps(execution(definition, *rows, input={"unread": "carol"})), "run.json")
    shown = cli("run", record, "--json").output + cli("run", record, "--format", "markdown").output
    assert ("is refused" in shown, "hunter2x" in shown.lower()) == (True, False)
    text = keep(record, record).lower()
    assert "choose: default" in text
    assert [each for each in ("hunter2x", "t0ps3cret", "example.com", "carol") if each in text] == []


@pytest.mark.parametrize("is_at_hand", [True, False])
def test_a_run_with_a_failure_workflow_is_kept(keep, write, is_at_hand):
    main, cleanup = workflow(once("a"), failureWorkflow="cleanup"), workflow(once("tell"), name="cleanup")
    executions = [
        execution(main, row("a", "FAILED"), status="FAILED", output={"conductor.failure_workflow": "run-2"}),
        execution(cleanup, row("tell", "FAILED", 1, 2), status="FAILED", id="run-2", start=1),
    ]
    record = write(json.dumps(executions), "run.json")
    text = keep(write(json.dumps([main, cleanup]), "main.json") if is_at_hand else record, record)
    assert ("a: FAILED" in text, "tell: FAILED" in text) == (True, is_at_hand)


def step(name, kind, after=None, policy=None, on="Succeeded", **properties):
    edges = [{"activity": after, "dependencyConditions": [on]}] if after else []
    return {"name": name, "type": kind, "dependsOn": edges, "policy": policy or {}, "typeProperties": properties}


def expression(text):
    return {"value": text, "type": "Expression"}


VAULT = "https://kv.vault.azure.net/secrets/sql"


@pytest.mark.parametrize(
    ("url", "output", "header", "is_shown"),
    [
        ("https://host", {"value": "hunter2x", "id": f"{VAULT}/1"}, "X-Note", False),
        (VAULT, {"value": "hunter2x"}, "X-Note", True),
        ("https://host", {"value": "hunter2x"}, "Authorization", True),
    ],
)
def test_a_secret_that_nothing_marks_as_secure_is_not_kept(keep, write, cli, url, output, header, is_shown):
    headers = {header: expression("Key @{activity('Get').output.value}")}
    activities = [
        step("Get", "WebActivity", url=url, method="GET"),
        step("Send", "WebActivity", "Get", url="https://host", method="GET", headers=headers),
    ]
    path = write(json.dumps({"name": "main", "properties": {"activities": activities}}), "main.json")
    rows = [azure_records.row("Get", 0, 1, output=output), azure_records.row("Send", 1, 3, error="refused")]
    record = write(json.dumps(rows), "run.json")
    assert is_shown or "hunter2x" not in cli("run", path, "--replay", record, "--json").output
    text = keep(path, record)
    assert ("Send: Failed" in text, "hunter2x" in text) == (True, False)


@pytest.mark.parametrize("is_copy_recorded", [True, False])
def test_a_secret_that_an_error_quotes_is_not_kept(keep, write, cli, is_copy_recorded):
    secret, why = expression("@activity('Get').output.value"), expression("@activity('Send').error.message")
    activities = [
        step("Get", "WebActivity", policy={"secureOutput": True}, url=VAULT, method="GET"),
        step("Set", "SetVariable", "Get", variableName="key", value=secret),
        step("Send", "WebActivity", "Set", {"retry": 1}, url=expression("https://@{variables('key')}"), method="GET"),
        step("Tell", "SetVariable", "Send", on="Failed", variableName="why", value=why),
    ]
    properties = {"activities": activities, "variables": {"key": {"type": "String"}, "why": {"type": "String"}}}
    path = write(json.dumps({"name": "main", "properties": properties}), "main.json")
    rows = [
        azure_records.row("Get", 0, 1, output={"SecureOutput": "**********"}),
        azure_records.row("Set", 1, 1, output={"name": "key", "value": "hunter2x"} if is_copy_recorded else None),
        azure_records.row("Send", 1, 3, error="hunter2x is refused"),
        azure_records.row("Send", 33, 35, error="hunter2x is refused", retryAttempt=1),
        azure_records.row("Tell", 35, 35, output={"name": "why", "value": "hunter2x is refused"}),
    ]
    record = write(json.dumps(rows), "run.json")
    if is_copy_recorded:
        forms = ([], ["--json"], ["--format", "markdown"])
        shown = "".join(cli("run", path, "--replay", record, *form).output for form in forms)
        assert ("is refused" in shown, "hunter2x" in shown) == (True, False)
    assert "hunter2x" not in keep(path, record)


@pytest.mark.parametrize("hidden", [{"SecureOutput": "**********"}, {"value": "hunter2x"}])
def test_secure_values_of_an_azure_run_are_not_kept(keep, write, hidden):
    url = expression("@concat(pipeline().parameters.region, pipeline().parameters.pin, activity('Get').output.value)")
    send = step("Send", "WebActivity", policy={"secureInput": True}, url=url, method="GET")
    has_value = expression("@not(empty(activity('Get').output.value))")
    activities = [
        step("Get", "WebActivity", policy={"secureOutput": True}, url="https://vault", method="GET"),
        step("Has value", "IfCondition", "Get", expression=has_value, ifTrueActivities=[send]),
    ]
    parameters = {"pin": {"type": "SecureString"}, "region": {"type": "String"}}
    properties = {"activities": activities, "parameters": parameters}
    path = write(json.dumps({"name": "main", "properties": properties}), "main.json")
    given = {"pin": "t0ps3cret" if "value" in hidden else "**********", "region": "north"}
    rows = [
        azure_records.row("Get", 0, 1, output=hidden),
        azure_records.row("Has value", 1, 3, error="an inner activity failed"),
        azure_records.row("Send", 1, 3, error="refused", input={"SecureInput": "**********"}),
    ]
    pages = azure_records.pipeline_run("Failed", 3, parameters=given), {"value": rows}
    text = keep(path, write("\n".join(map(json.dumps, pages)), "run.json"))
    assert all(each in text for each in ("region: north", "Send: Failed", "choose: true", "status: Failed"))
    assert [each for each in ("hunter2x", "t0ps3cret", "****") if each in text] == []


@keyed
async def test_a_rerun_saves_the_run_that_it_follows(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with using(write("name: main\nactivities: [{name: Load}, {name: Publish, dependsOn: Load}]")) as user:
        await user.press("f d W")
        assert "the run before the rerun" in user.screen
        await user.press("enter")
        assert "Saved main-load-fail.scenario.yaml. It holds the run before the rerun" in user.screen
    saved = tmp_path / "main-load-fail.scenario.yaml"
    assert all(each in saved.read_text(encoding="utf-8") for each in ("Load: fail", "status: Failed"))
    assert [each.verdict for each in run_tests(saved).results] == [Verdict.PASSED]


@keyed
async def test_saving_says_when_the_test_expects_another_status_than_the_record_has(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = azure_records.pipeline_run("Cancelled", 5), [azure_records.row("Load", 0, 5, "Cancelled")]
    record = write("\n".join(map(json.dumps, pages)), "run.json")
    async with using(write("name: main\nactivities: [{name: Load}]"), "--replay", record) as user:
        await user.press("W enter")
        assert "It expects Succeeded" in user.screen
