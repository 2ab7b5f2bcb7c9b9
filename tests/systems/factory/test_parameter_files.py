"""What `check` says of the values in a template's parameter file."""

import json
from pathlib import Path

import pytest

import leafwise

PASSWORD = "Xk29vLq7wZp4"


@pytest.fixture
def check(write, tmp_path):
    def check(settings, given, kind="string"):
        web = {
            "name": "Call",
            "type": "WebActivity",
            "typeProperties": {"url": "https://example.invalid", "method": "GET", **settings},
        }
        pipeline = {
            "name": "works/Main",
            "type": "Microsoft.DataFactory/factories/pipelines",
            "properties": {"activities": [web]},
        }
        declared = {name: {"type": kind} for name in given} | {"other": {"type": "string", "defaultValue": "FETCH"}}
        write(json.dumps({"parameters": declared, "resources": [pipeline]}, indent=1), "main.json")
        write(json.dumps({"parameters": {k: {"value": v} for k, v in given.items()}}, indent=1), "main.parameters.json")
        report = leafwise.load(tmp_path).check()
        assert PASSWORD[:6] not in json.dumps(report.to_dict())
        return [(each.code, Path(each.file).name, each.line) for each in report]

    return check


def test_a_faulty_value_is_reported_where_it_is_given(check):
    assert check({"method": "[parameters('Verb')]"}, {"verb": "FETCH"}) == [("out-of-range", "main.parameters.json", 4)]
    headers = {"a": "fine", "b": "@concat("}
    found = check({"headers": "[parameters('headers')]"}, {"headers": headers}, "object")
    assert found == [("expression-syntax", "main.parameters.json", 6)]


@pytest.mark.parametrize("method", ["[parameters('other')]", "[concat(parameters('verb'), 'S')]"])
def test_what_the_template_makes_is_reported_there(check, method):
    assert [found[:2] for found in check({"method": method}, {"verb": "GET"})] == [("out-of-range", "main.json")]


@pytest.mark.parametrize("kind", ["string", "secureString"])
@pytest.mark.parametrize("use", ["unused", "[parameters('NAME')]", "[concat('a=b;', parameters('NAME'))]"])
@pytest.mark.parametrize(
    ("name", "value"), [("Db_password", PASSWORD), ("Db_connectionString", f"Server=db;Password={PASSWORD};")]
)
def test_a_password_is_found_once(check, kind, use, name, value):
    found = check({"headers": {"Authorization": use.replace("NAME", name)}}, {name: value}, kind)
    assert found == [("written-credential", "main.parameters.json", 4)]


def test_no_other_problem_quotes_the_password(check):
    found = check({"url": "[parameters('url')]"}, {"url": f"@concat('https://me:{PASSWORD}@example.invalid"})
    assert {code for code, *_ in found} == {"expression-syntax", "written-credential"}


def test_blanks_and_names_are_no_credentials(check):
    assert (
        check({}, {"a_password": "", "b_password": "#{Password}#", "keyVaultSecret": "SqlConn01"}, "secureString") == []
    )
