import pytest

import leafwise
from leafwise.analysis.expectations import compare

PIPELINE = """
    name: Main
    variables: {rows: 0}
    activities:
      - {name: Get, simulate: {output: {Count: 2, value: [{id: 1, tag: a}, {id: 2}]}}}
      - {name: Key, policy: {secureOutput: true}, simulate: {output: {value: hunter2}}}
      - {name: Each, type: ForEach, items: [a, b], activities: [{name: Copy}]}
      - {name: Any, type: IfCondition, expression: "@false", then: [{name: Inside}]}
      - {name: Alert, dependsOn: {Get: Failed}}
      - {name: Count, type: SetVariable, variableName: rows, value: 1}
"""


@pytest.fixture
def mismatches(write):
    def mismatches(expect, activities=None):
        workspace = leafwise.load(write(PIPELINE))
        record = workspace.run(scenario={"activities": activities or {}, "expect": expect}).record
        return [each[:3] for each in compare(record, record.scenario.expect, workspace.catalog.find)]

    return mismatches


@pytest.mark.parametrize(
    "expect",
    [
        {"status": "SUCCEEDED"},
        {"activities": {"alert": "skipped", "Inside": "notrun", "Copy": "Succeeded", "Each[5]/Copy": "NotRun"}},
        {"variables": {"Rows": 1}},
        {"outputs": {"Get": {"count": 2, "value": [{"id": 1}, {}]}, "Key": {"value": "hunter2"}}},
        {"output": None},
    ],
)
def test_what_holds_passes(mismatches, expect):
    assert mismatches(expect) == []


@pytest.mark.parametrize(
    ("expect", "found"),
    [
        ({"status": "Failed"}, ("the run's status", "Failed", "Succeeded")),
        ({"activities": {"Alert": "NotRun"}}, ("Alert", "NotRun", "Skipped")),
        ({"activities": {"Inside": "Succeeded"}}, ("Inside", "Succeeded", "NotRun")),
        ({"variables": {"rows": True}}, ("the variable rows", "true", "1")),
        ({"outputs": {"Get": {"value": [{"id": 1}, {"id": 3}]}}}, ("the output of Get, at value[1].id", "3", "2")),
        ({"outputs": {"Get": {"gone": None}}}, ("the output of Get, at gone", "null", "no such property")),
        ({"outputs": {"Alert": {}}}, ("the output of Alert", "an output", "none, as it was skipped")),
        ({"outputs": {"Each[0]/Copy": {}}}, ("the output of Each[0]/Copy", "{}", "‹Copy.output›, which is unknown")),
        ({"output": {"a": 1}}, ("the run's output", "{a: 1}", "null")),
    ],
)
def test_what_differs_is_shown(mismatches, expect, found):
    assert mismatches(expect) == [found]


def test_a_pattern_covers_every_pass_but_those_named_more_closely(mismatches):
    failing = {"Each[1]/Copy": "fail"}
    assert mismatches({"activities": {"Copy": "Succeeded"}}, failing) == [("Each[1]/Copy", "Succeeded", "Failed")]
    assert mismatches({"activities": {"Each[1]/Copy": "Failed", "Copy": "Succeeded"}}, failing) == []


def test_a_secret_output_is_compared_but_not_shown(mismatches):
    (found,) = mismatches({"outputs": {"Key": {"value": "hunter3"}}})
    assert "hunter" not in str(found)


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({"activities": {"Alrt": "NotRun"}}, "did you mean 'Alert'"),
        ({"outputs": {"Gett": {}}}, "did you mean 'Get'"),
        ({"variables": {"row": 1}}, "did you mean 'rows'"),
        ({}, "would test nothing"),
        ({"activities": {}}, "would test nothing"),
    ],
)
def test_what_could_never_fail_is_an_error(mismatches, expect, message):
    with pytest.raises(leafwise.InputError, match=message):
        mismatches(expect)
