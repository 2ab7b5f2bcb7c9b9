"""Which problems a diff counts as new."""

import shutil

import pytest

import leafwise
from tests.factories import small_factory

HIDING = """
name: Main
activities:
  - {name: Sales, type: Copy}
  - {name: Build, dependsOn: {Sales: Completed}}
"""


@pytest.mark.parametrize("edit", ["delete", "rename", "mistype"])
def test_a_trigger_that_loses_its_pipeline_is_a_new_error(tmp_path, edit):
    old = small_factory(tmp_path / "old")
    new = shutil.copytree(old, tmp_path / "new")
    file = new / ("trigger/Daily.json" if edit == "mistype" else "pipeline/Nightly.json")
    file.unlink() if edit == "delete" else file.write_text(file.read_text().replace('"Nightly"', '"Weekly"'))

    diff = leafwise.load(new).diff(old)

    assert [(each.code, each.file.endswith("Daily.json")) for each in diff.problems] == [("unknown-pipeline", True)]


def test_a_new_warning_is_reported_and_does_not_fail(diff):
    child = "{name: Child, parameters: {stage: 1}, activities: [{name: Work}]}"
    main = "{name: Main, activities: [{name: Run, type: ExecutePipeline, pipeline: Child, parameters: {'stage': 2}}]}"
    result = diff({"Child.yaml": child, "Main.yaml": main}, ("{stage: 1}", "{step: 1}"))
    assert ([each.code for each in result.warnings], result.passed) == (["undeclared-argument"], True)
    assert result.summary.startswith("1 new warning")
    assert "### New warnings" in result.to_markdown()


def test_added_work_that_joins_an_old_cause_is_a_new_one(diff):
    joined = ("{Sales: Completed}}", "{Sales: Completed, Rates: Completed}}\n  - {name: Rates, type: Copy}")
    result = diff({"Main.yaml": HIDING}, joined)
    assert [[each.path for each in cause.findings] for cause in result.causes] == [["Rates"]]


def test_work_that_replaces_other_work_of_an_old_cause_is_not_new(diff):
    pipeline = HIDING.replace("Completed}}", "Completed, Rates: Completed}}\n  - {name: Rates, type: Copy}")
    result = diff({"Main.yaml": pipeline}, ("Rates, type: Copy", "Rates, type: Script"), ("Rates", "Prices"))
    assert ([each.path for each in result.changes if each.kind == "added"], result.passed) == (["Prices"], True)


def test_problems_that_move_into_a_child_pipeline_are_old(diff):
    body = HIDING + "  - {name: Tell, type: ExecutePipeline, pipeline: Gone}\n"
    caller = "{name: Main, activities: [{name: Run, type: ExecutePipeline, pipeline: Core}]}"
    result = diff({"Main.yaml": body}, (body, caller), Core=body.replace("Main", "Core"))
    assert (result.causes, result.problems, result.warnings) == ([], [], [])


def test_a_rename_that_leaves_its_accept_entry_behind_fails(diff):
    accepted = "accept: [{pipeline: Main, kind: hidden-failure, path: Sales, reason: known}]"
    files = {"Main.yaml": HIDING, "leafwise-accept.yaml": accepted}
    result = diff(files, ("name: Sales", "name: Orders"), ("{Sales:", "{Orders:"))
    assert [cause.findings[0].path for cause in result.causes] == ["Orders"]


def test_the_first_line_tells_of_a_run_that_turns_by_itself(diff):
    pipeline = "{name: Main, activities: [{name: Load}, {name: Stop, type: Fail, dependsOn: Load}]}"
    result = diff({"Main.yaml": pipeline}, (", {name: Stop, type: Fail, dependsOn: Load}", ""))
    assert result.summary.endswith("In 'Main', a run that used to fail now succeeds.")


def test_a_reference_that_a_rename_missed_is_said_to_be_so(diff):
    pipeline = """
        name: Main
        activities:
          - {name: Ask, type: WebActivity, typeProperties: {url: "https://example.invalid"}}
          - {name: Use, dependsOn: Ask, typeProperties: {body: "@activity('Ask').output.id"}}
    """
    result = diff({"Main.yaml": pipeline}, (": Ask", ": Poll"))
    assert result.changes[-1].text == "'Use': the setting body still reads a renamed activity by its old name."
