"""`leafwise diff`: its reports, the debugger, git and the manual's recipes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import leafwise
from leafwise.files.text.documents import parse

RAISING = """
name: Load
parameters: {strict: true}
activities:
  - {name: Copy sales, type: Copy}
  - {name: Alert, dependsOn: {Copy sales: Failed}}
  - {name: Raise, type: Fail, dependsOn: {Alert: Completed}, message: x, errorCode: "1"}
"""
HIDING = RAISING.replace("message: x", "state: Inactive, message: x")
SOMETIMES = RAISING.replace(
    '{name: Raise, type: Fail, dependsOn: {Alert: Completed}, message: x, errorCode: "1"}',
    "{name: Check, type: IfCondition, dependsOn: {Alert: Completed}, expression: '@pipeline().parameters.strict',"
    " then: [{name: Raise, type: Fail, message: x, errorCode: '1'}]}",
)
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(*words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout


def commit():
    git("add", "-A")
    git("commit", "-m", "Change", "--allow-empty")


@pytest.fixture
def repository(write, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(write(RAISING, "repo/etl/load.yaml").parents[1])
    git("init")
    commit()
    return tmp_path / "repo"


@pytest.fixture
def opened(cli, monkeypatch):
    """Follow a report's commands, and give the status of the run that each opens."""
    statuses = []

    class App:
        def open(self, debugger, message=""):
            debugger.settle()
            statuses.append(debugger.record.root.status)

    monkeypatch.setattr("leafwise_tui.cli.commands.debug.show", lambda start, pace: start(App()))

    def follow(report):
        for command in re.findall(r"(?:Now|Before): +leafwise (.*)", report):
            cli(*shlex.split(command))
        return statuses

    return follow


@pytest.mark.parametrize("new", [HIDING, SOMETIMES])
def test_the_printed_commands_open_both_sides(cli, write, tmp_path, opened, new):
    result = cli("diff", write(RAISING, "old/load.yaml").parent, write(new, "new/load.yaml").parent)
    assert result.exit_code == 1
    assert result.output.startswith("1 newly hidden failure")
    assert opened(result.output) == ["Succeeded", "Failed"]


def test_markdown_and_sarif(cli, write):
    sides = write(RAISING, "old/load.yaml"), write(HIDING, "new/load.yaml")
    assert "A failure of `Copy sales` used to fail the run" in cli("diff", *sides, "--format", "markdown").output
    results = json.loads(cli("diff", *sides, "--format", "sarif").output)["runs"][0]["results"]
    assert [(each["ruleId"], each["level"]) for each in results] == [("now-hidden", "error")]


@pytest.mark.parametrize("words", [["a"], ["a", "b", "--base", "x"], ["a", "b", "--old"]])
def test_arguments_that_do_not_fit(cli, words):
    assert cli("diff", *words).exit_code == 2


@needs_git
@pytest.mark.parametrize("path", [".", "etl", "etl/load.yaml"])
def test_base_leaves_the_repository_alone_and_runs_no_filter(cli, repository, opened, path):
    (repository / ".gitattributes").write_text("*.yaml filter=spy\n")
    commit()
    for key in ("filter.spy.smudge", "filter.spy.clean", "core.fsmonitor"):
        git("config", key, "touch ran")
    (repository / "etl/load.yaml").write_text(HIDING)
    before = {each: each.read_bytes() for each in repository.rglob("*") if each.is_file()}
    result = cli("diff", "--base", "HEAD", path)
    assert result.exit_code == 1
    assert opened(result.output) == ["Succeeded", "Failed"]
    assert {each: each.read_bytes() for each in repository.rglob("*") if each.is_file()} == before


@needs_git
@pytest.mark.parametrize("path", ["data/factory", "data/factory/load.yaml"])
@pytest.mark.parametrize("source", ["etl", "."])
def test_base_follows_a_folder_that_has_moved(cli, repository, write, source, path):
    (repository / "etl/load.yaml").rename(repository / source / "load.yaml")
    commit()
    (repository / source / "load.yaml").unlink()
    write(RAISING, "repo/data/factory/load.yaml")
    write("{}", "repo/data/factory/node_modules/tool/package.json")
    assert leafwise.load(path).diff(base="HEAD").changes == []
    write(HIDING, "repo/data/factory/load.yaml")
    assert cli("diff", "--base", "HEAD", path).output.startswith("1 newly hidden failure")


@needs_git
def test_a_copy_of_a_folder_is_added(repository, write):
    write(RAISING, "repo/copy/load.yaml")
    assert [each.kind for each in leafwise.load("copy").diff(base="HEAD").changes] == ["added"]


@needs_git
def test_what_only_one_side_has(repository, write):
    write("name: Other\nactivities: [{name: Wait, type: Wait, waitTimeInSeconds: 1}]", "repo/more/other.yaml")
    assert [(each.kind, each.pipeline) for each in leafwise.load("more").diff(base="HEAD").changes] == [
        ("added", "Other")
    ]
    (repository / "etl/load.yaml").unlink()
    diff = leafwise.load(".").diff(base="HEAD")
    assert diff.changes[-1].to_dict()["file"] == "HEAD:etl/load.yaml"


@needs_git
@pytest.mark.parametrize(
    ("base", "said"),
    [("nowhere", "has no revision 'nowhere'"), ("--output=x", "is not a revision"), ("^HEAD", "no revision")],
)
def test_a_bad_revision(cli, repository, base, said):
    result = cli("diff", f"--base={base}")
    assert (result.exit_code, said in result.stderr) == (2, True)


@needs_git
def test_a_shallow_clone_no_repository_and_no_git(cli, repository, write, tmp_path, monkeypatch):
    commit()
    git("clone", "--depth", "1", repository.as_uri(), str(tmp_path / "shallow"))
    assert "this clone is shallow" in cli("diff", "--base", "HEAD~1", tmp_path / "shallow").stderr
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    assert "not in a git repository" in cli("diff", "--base", "HEAD", write(RAISING, "loose/load.yaml")).stderr
    monkeypatch.setenv("PATH", "")
    assert "needs git" in cli("diff", "--base", "HEAD").stderr


@needs_git
@pytest.mark.skipif(os.name == "nt", reason="the recipes are for bash")
@pytest.mark.parametrize(("key", "shell"), [("run", ["bash", "-e", "-c"]), ("bash", ["bash", "-c"])])
@pytest.mark.parametrize(
    ("old", "new", "fails"), [(RAISING, HIDING, True), (HIDING, HIDING.replace("x,", "y,"), False)]
)
def test_the_recipes_fail_only_on_new_problems(repository, tmp_path, key, shell, old, new, fails):
    manual = (Path(__file__).parents[2] / "docs" / "diff.md").read_text(encoding="utf-8")
    recipes = re.findall(r"(?ms)^    steps:\n(.*?)^```", manual)
    steps = next(parse("ci.yaml", each).value for each in recipes if f"- {key}:" in each)
    for text in (old, new):
        (repository / "etl/load.yaml").write_text(text)
        commit()
    depth = steps[0].get("fetchDepth") or steps[0]["with"]["fetch-depth"]
    git("clone", "--depth", str(depth), repository.as_uri(), str(checkout := tmp_path / "checkout"))
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "leafwise.md"),
        "AGENT_TEMPDIRECTORY": str(tmp_path),
    }
    codes = [
        subprocess.run([*shell, step[key]], cwd=checkout, env=environment).returncode for step in steps if key in step
    ]
    assert codes == [fails, *[0] * (len(codes) - 1)]
    assert ("Newly hidden failures" in (tmp_path / "leafwise.md").read_text(encoding="utf-8")) == fails
    if key == "run":
        assert len(json.loads((checkout / "leafwise.sarif").read_text())["runs"][0]["results"]) == fails
