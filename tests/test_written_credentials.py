"""A credential that `check` finds in a file is repeated by no command."""

import pytest

from tests.factories import copy, save


def factory(folder, version):
    def token(place):
        return f"ghp_{place}{version}".ljust(40, "7")

    handler = {"name": "Log", "type": "Wait", "dependsOn": [{"activity": "Copy", "dependencyConditions": ["Failed"]}]}
    inside = [copy("Api", "Api"), *[{**handler, "typeProperties": {"waitTimeInSeconds": 1}}] * (version == "new")]
    test = {"type": "Expression", "value": f"@equals(pipeline().parameters.caller, '{token('condition')}')"}
    choice = {"name": "If", "type": "IfCondition", "typeProperties": {"expression": test, "ifTrueActivities": inside}}
    parameters = {"caller": {"type": "string", "defaultValue": token("default")}}
    save(folder, "pipeline", "Main", activities=[choice], parameters=parameters, description=f"Use {token('note')}")
    save(folder, "dataset", "Api", type="RestResource", typeProperties={"relativeUrl": f"rows?sig={token('path')}"})
    starts = [{"pipelineReference": {"referenceName": "Main"}, "parameters": {"caller": token("argument")}}]
    daily = {"recurrence": {"frequency": "Day", "interval": 1, "startTime": "2024-01-01T02:00:00Z"}}
    save(folder, "trigger", "Daily", type="ScheduleTrigger", pipelines=starts, typeProperties=daily)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("check new", "written-credential"),
        ("map new --pipeline Main", "Api: rows"),
        ("map new --format markdown", "Api"),
        ("explore new --json", "hidden-failure"),
        ("diff old new --json", "hidden-failure"),
        ("run new --trigger Daily --json", "caller"),
        ("scenario new", "caller"),
    ],
)
def test_no_command_repeats_a_credential(cli, tmp_path, command, shown):
    for version in ("old", "new"):
        factory(tmp_path / version, version)
    result = cli(*(tmp_path / word if word in ("old", "new") else word for word in command.split()))
    assert shown in result.stdout
    assert "ghp" not in result.output
