"""Diff claims nothing by choices that no real run could make together."""

import json

import pytest

import leafwise
from leafwise.analysis.diff.choices import can_happen
from leafwise.analysis.diff.projects import Project, Projects
from leafwise.analysis.diff.trials import Given, TrialChoice, Trials

CHILD = """
name: Child
parameters: {strict: true}
activities:
  - {name: Check}
  - name: Bad
    type: IfCondition
    dependsOn: Check
    expression: "@and(pipeline().parameters.strict, activity('Check').output.hasErrors)"
    then: [{name: Refuse, type: SetVariable, variableName: pipelineReturnValue, value: {ok: false}}]
    else: [{name: Accept, type: SetVariable, variableName: pipelineReturnValue, value: {ok: true}}]
"""
MAIN = """
name: Main
variables: {ok: false}
activities:
  - {name: Look}
  - name: Found
    type: IfCondition
    dependsOn: Look
    expression: "@activity('Look').output.exists"
    then:
      - {name: Run, type: ExecutePipeline, pipeline: Child}
      - {name: Lax, type: ExecutePipeline, pipeline: Child, parameters: {strict: false}}
      - name: Note
        type: SetVariable
        dependsOn: Run
        variableName: ok
        value: "@activity('Run').output.pipelineReturnValue.ok"
  - name: Judge
    type: IfCondition
    dependsOn: Found
    expression: "@and(activity('Look').output.exists, not(variables('ok')))"
    then: [{name: Stop, type: Fail}]
"""


@pytest.mark.parametrize(
    ("choices", "is_possible"),
    [
        ({"Run/Bad": True}, True),
        ({"Run/Bad": True, "Judge": True}, True),
        ({"Run/Bad": False, "Judge": False}, True),
        ({"Run/Bad": True, "Judge": False}, False),
        ({"Run/Bad": False, "Judge": True}, False),
        ({"Lax/Bad": False}, True),
        ({"Lax/Bad": True}, False),
    ],
)
def test_a_choice_must_be_open_in_the_very_run_that_makes_it(write, tmp_path, choices, is_possible):
    for side, first in (("old", "{name: Look}"), ("new", "{name: Look, type: Lookup}")):
        write(CHILD, f"{side}/child.yaml")
        write(MAIN.replace("{name: Look}", first), f"{side}/main.yaml")
    old, new = (leafwise.load(tmp_path / side) for side in ("old", "new"))
    projects = (Project(each.catalog, each.accept_files, None, each.catalog.everything) for each in (old, new))
    pair = Projects(*projects, ()).pair_of(new.pipelines["Main"])
    trial = frozenset(TrialChoice(Given.CHOICE, (path, path), (), json.dumps(each)) for path, each in choices.items())
    assert can_happen(Trials(pair), trial) is is_possible
