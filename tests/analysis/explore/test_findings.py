import json

import pytest

import leafwise
from leafwise.analysis.explore.search import budget, replays


@pytest.fixture
def explore(write):
    """Every finding's scenario is replayed, so each test also shows that its findings are real."""

    def explore(text, scenario=None, **options):
        workspace = leafwise.load(write(text))
        exploration = workspace.explore(None, scenario, **options)
        for finding in exploration.findings:
            if finding.kind == "hidden-failure":
                run = workspace.run(None, finding.scenario)
                assert run.succeeded
                assert any(finding.path.endswith(each.name) for each in run.record.failures)
        return exploration

    return explore


def paths(exploration, kind="hidden-failure"):
    return {finding.path: finding.scenario for finding in exploration.findings if finding.kind == kind}


def failing(*names):
    return {"activities": dict.fromkeys(names, "fail")}


TRY_CATCH = """
    activities:
      - {name: Copy}
      - {name: Alert, type: WebActivity, dependsOn: {Copy: Failed}}
"""


def test_a_handled_failure_is_hidden_until_a_fail_rethrows_it(explore):
    exploration = explore(TRY_CATCH)
    assert paths(exploration) == {"Copy": failing("Copy")}
    assert "Add a Fail activity that depends on 'Alert'" in exploration.findings[0].fix
    assert exploration.table == [("Copy", "Succeeded", ("Alert",)), ("Alert", None, ())]
    assert explore(TRY_CATCH + "      - {name: Stop, type: Fail, dependsOn: Alert}").findings == []


def test_a_fail_that_something_follows_is_one_cause_with_the_work(explore):
    (group,) = explore("""
        activities:
          - {name: Copy}
          - {name: Stop, type: Fail, dependsOn: {Copy: Failed}}
          - {name: Log, dependsOn: {Stop: Completed}}
    """).causes
    assert [finding.path for finding in group.findings] == ["Copy", "Stop"]
    assert "the Fail activity 'Stop' is reached, but it does not count, as 'Log' runs after it" in group.title


def test_work_that_moves_data_comes_first_and_one_cause_is_one_group(explore):
    exploration = explore("""
        activities:
          - {name: Ping, type: WebActivity}
          - {name: Load, type: Copy, dependsOn: Ping}
          - {name: Audit, dependsOn: {Load: [Completed, Skipped]}}
    """)
    assert [[finding.path for finding in group.findings] for group in exploration.causes] == [["Load", "Ping"]]


def test_a_condition_on_statuses_follows_the_failures(explore):
    exploration = explore("""
        activities:
          - {name: A}
          - {name: B}
          - name: Any
            type: IfCondition
            dependsOn: {A: Completed, B: Completed}
            expression: "@equals(activity('A').Status, 'Failed')"
            then: [{name: Stop, type: Fail}]
    """)
    assert (paths(exploration), paths(exploration, "unreachable")) == ({"B": failing("B")}, {})


def test_one_question_has_one_answer_and_a_needed_argument_is_written(explore):
    exploration = explore("""
        parameters: {full: {type: Bool}}
        activities:
          - name: First
            type: IfCondition
            expression: "@pipeline().parameters.full"
            else:
              - {name: Delta}
              - {name: Note, dependsOn: {Delta: Failed}}
              - {name: Again, type: IfCondition, expression: "@pipeline().parameters.full", then: [{name: Never}]}
    """)
    assert paths(exploration) == {"Delta": {"parameters": {"full": False}, **failing("Delta")}}
    assert paths(exploration, "unreachable") == {"Never": None}


def test_a_shared_handler_and_a_handler_that_breaks(explore):
    exploration = explore("""
        activities:
          - {name: A}
          - {name: B}
          - {name: Page, dependsOn: {A: Failed, B: Failed}}
          - name: Log
            type: WebActivity
            dependsOn: {B: Completed}
            typeProperties: {body: "@activity('B').error.message"}
    """)
    assert paths(exploration, "shared-handler") == {"Page": failing("A")}
    assert paths(exploration, "broken-handler") == {"Log": failing()}


def test_a_handler_that_takes_the_message_apart_gets_a_lifelike_one(explore):
    exploration = explore("""
        activities:
          - {name: Copy}
          - name: Alert
            dependsOn: {Copy: Failed}
            typeProperties: {body: "@split(activity('Copy').error.message, ',')[2]"}
    """)
    assert (list(paths(exploration)), exploration.complete) == (["Copy"], True)


def test_errors_that_are_collected_and_rethrown_are_not_hidden(explore):
    work = [{"name": f"a{n}"} for n in range(30)]
    note = {"type": "AppendVariable", "variableName": "errors"}
    notes = [{"name": f"n{n}", "value": n, "dependsOn": {f"a{n}": "Failed"}, **note} for n in range(30)]
    check = {"name": "Any", "type": "IfCondition", "expression": "@not(empty(variables('errors')))"}
    check |= {
        "dependsOn": {f"n{n}": ["Succeeded", "Skipped"] for n in range(30)},
        "then": [{"name": "F", "type": "Fail"}],
    }
    exploration = explore(json.dumps({"variables": {"errors": []}, "activities": [*work, *notes, check]}))
    assert (exploration.findings, exploration.complete) == ([], True)


def test_a_later_pass_can_wipe_out_the_trace_of_a_failure(explore):
    exploration = explore("""
        variables: {ok: true}
        activities:
          - name: Each
            type: ForEach
            items: [a, b]
            isSequential: true
            activities:
              - {name: Copy}
              - name: Note
                type: SetVariable
                dependsOn: {Copy: Completed}
                variableName: ok
                value: "@equals(activity('Copy').Status, 'Succeeded')"
          - name: Check
            type: IfCondition
            dependsOn: Each
            expression: "@variables('ok')"
            else: [{name: Stop, type: Fail}]
    """)
    assert paths(exploration) == {"Each/Copy": failing("Each[0]/Copy")}


@pytest.mark.parametrize(
    ("condition", "is_settled"),
    [
        ("equals(dayOfWeek(utcNow()), 1)", True),
        ("equals(dayOfMonth(utcNow()), 31)", True),
        ("equals(formatDateTime(utcNow(), 'HH'), '22')", True),
        ("equals(formatDateTime(utcNow(), 'MM-dd'), '07-01')", True),
        ("equals(formatDateTime(utcNow(), 'yyyy'), '1999')", False),
    ],
)
def test_what_hangs_on_the_clock_is_tried_on_other_days_and_never_called_unreachable(explore, condition, is_settled):
    exploration = explore(f"""
        activities:
          - {{name: Due, type: IfCondition, expression: "@{condition}", then: [{{name: Rare}}]}}
    """)
    assert (exploration.findings, exploration.complete) == ([], is_settled)
    assert is_settled or "'Rare'" in exploration.left[0]


MONDAY = "equals(dayOfWeek(utcNow()), 1)"


@pytest.mark.parametrize(
    "inner",
    [
        f'{{name: Due, type: IfCondition, expression: "@{MONDAY}", then: [{{name: Rare}}]}}',
        f'{{name: Day, type: SetVariable, variableName: due, value: "@{MONDAY}"}}, '
        "{name: Due, type: IfCondition, dependsOn: [Day], expression: \"@variables('due')\", then: [{name: Rare}]}",
    ],
)
def test_the_clock_is_followed_through_a_variable_and_into_an_assumed_branch(explore, inner):
    exploration = explore(f"""
        variables: {{due: false}}
        activities:
          - {{name: Look, type: Lookup}}
          - name: Any
            type: IfCondition
            dependsOn: [Look]
            expression: "@activity('Look').output.isEmpty"
            then: [{{name: Usual}}]
            else: [{inner}]
    """)
    assert (exploration.findings, exploration.complete) == ([], True)


def test_the_scenario_is_held_fixed_and_repeated_without_its_secrets(explore):
    text = "    parameters: {key: {type: SecureString}, region: emea}" + TRY_CATCH
    given = {"parameters": {"key": "hunter2", "region": "apac"}, "activities": {"Copy": {"duration": 5}}}
    expected = {"parameters": {"region": "apac"}, "activities": {"Copy": {"outcome": "fail", "duration": 5}}}
    assert paths(explore(text, given)) == {"Copy": expected}
    assert paths(explore(text, {"activities": {"Copy": "succeed"}})) == {}
    with pytest.raises(leafwise.InputError, match="did you mean 'Copy'"):
        explore(text, failing("Cpy"))


def test_a_sequence_is_tried_with_each_group_that_a_catch_selects(explore):
    exploration = explore("""
        steps:
          - name: Guard
            type: TryCatch
            try: [{name: Load}]
            catch:
              - {errors: [file access], steps: [{name: Shrug}]}
              - {errors: all, steps: [{name: Stop, type: Fail}, {name: After}]}
    """)
    assert paths(exploration) == {
        "Load": {"activities": {"Load": {"outcome": "fail", "error": {"group": "file access"}}}}
    }
    assert (list(paths(exploration, "unreachable")), exploration.complete) == (["After"], True)


def test_an_optional_task_hides_its_failure(explore):
    tasks = [{"name": "w", "taskReferenceName": name, "type": "SIMPLE", "optional": name == "b"} for name in "ab"]
    exploration = explore(json.dumps({"name": "flow", "tasks": tasks}))
    assert paths(exploration) == {"b": failing("b")}
    assert exploration.findings[0].fix == "Remove 'optional' from 'b'."


def test_an_assumption_does_not_dodge_the_branch_that_is_tried(explore):
    def switch(name, cases):
        given = {
            "evaluatorType": "value-param",
            "expression": "v",
            "inputParameters": {"v": f"${{workflow.input.{name}}}"},
        }
        return {"name": name, "taskReferenceName": name, "type": "SWITCH", "decisionCases": cases, **given}

    work = {"name": "w", "taskReferenceName": "work", "type": "SIMPLE"}
    stop = {"name": "t", "taskReferenceName": "stop", "type": "TERMINATE"}
    stop["inputParameters"] = {"terminationStatus": "FAILED"}
    tasks = [switch("outer", {"on": [switch("inner", {"good": [work], "bad": [stop]})]})]
    exploration = explore(json.dumps({"name": "flow", "tasks": tasks}))
    assert (exploration.findings, exploration.complete) == ([], True)


def test_diagrams_that_grow_too_large_leave_what_single_runs_find(explore, monkeypatch):
    monkeypatch.setattr(budget, "DIAGRAM_NODES", 1)
    exploration = explore(TRY_CATCH)
    assert (list(paths(exploration)), exploration.complete) == (["Copy"], False)


def test_a_search_stops_when_told(explore):
    assert explore(TRY_CATCH, should_stop=lambda: True).left == ["The search was cut short: it was interrupted."]


def test_a_pipeline_that_calls_itself_has_its_findings_once(explore):
    exploration = explore("""
        name: main
        activities:
          - {name: Copy}
          - {name: Retry, type: ExecutePipeline, pipeline: main, dependsOn: {Copy: Failed}}
    """)
    assert (list(paths(exploration)), exploration.complete) == (["Copy"], True)


def test_the_known_bug_is_found_and_its_fix_is_clean(corpus):
    item, calls = "PL_FMD_LOAD_ALL.DataPipeline", {"PL_FMD_LOAD_LANDINGZONE", "PL_FMD_LOAD_BRONZE"}
    assert set(paths(leafwise.load(corpus / "known-bugs" / item).explore())) == calls
    assert not calls & set(paths(leafwise.load(corpus / "edkreuk+FMD_FRAMEWORK" / "src" / item).explore()))


def test_a_failure_is_hidden_by_a_flag_that_an_earlier_pass_left_set(write):
    text = """
        variables: {more: false}
        activities:
          - name: Pages
            type: Until
            expression: "@not(variables('more'))"
            activities:
              - {name: Fetch, type: Copy}
              - name: Note
                type: SetVariable
                dependsOn: Fetch
                variableName: more
                value: "@greater(activity('Fetch').output.rowsCopied, 0)"
    """
    workspace = leafwise.load(write(text))
    found = {finding.path: finding.scenario for finding in workspace.explore().findings}
    assert set(found) == {"Pages/Fetch", "Pages/Note"}
    assert all(workspace.run(None, scenario).succeeded for scenario in found.values())


def test_writes_in_different_passes_of_an_until_do_not_race(write):
    more = "@greater(activity('Fetch').output.rowsCopied, 0)"
    text = f"""
        variables: {{more: false}}
        activities:
          - name: Pages
            type: Until
            expression: "@not(variables('more'))"
            activities:
              - {{name: Fetch, type: Copy}}
              - {{name: Note, type: SetVariable, dependsOn: Fetch, variableName: more, value: "{more}"}}
              - {{name: Cancel, type: SetVariable, dependsOn: {{Fetch: Failed}}, variableName: more, value: false}}
    """
    found = {finding.path: finding.forced for finding in leafwise.load(write(text)).explore().findings}
    assert found["Pages/Fetch"] == ("Pages[1]/Fetch", "Pages[1]/Cancel")


def test_the_runs_of_the_table_wait_until_it_is_read(write, monkeypatch):
    path = write("""
        activities:
          - {name: Each, type: Until, expression: "@activity('Copy')?.output?.done", activities: [{name: Copy}]}
          - {name: Alert, dependsOn: {Each: Failed}}
    """)
    at_once, put_off = leafwise.load(path).explore(should_stop=lambda: False), leafwise.load(path).explore()
    runs, simulate = [], replays.simulate
    monkeypatch.setattr(replays, "simulate", lambda *given: runs.append(given) or simulate(*given))
    assert ("Each/Copy", "Succeeded", ("Alert",)) in at_once.table
    assert not runs
    assert put_off.table == at_once.table
    assert len(runs) == 1
