"""Explore against running every combination, on random pipelines. Unknown parameters are tried with real values."""

import json
import os
from itertools import islice, product

import pytest

import leafwise
from leafwise.analysis.run_paths import path_in_any_pass
from leafwise.model.scenario import Outcome, Override, Scenario
from leafwise.model.status import Tone, tone_of
from leafwise.runtime.plans import Plans
from leafwise.runtime.simulation import simulate
from tests.random_pipelines import (
    LOOPS,
    UNKNOWNS,
    Maker,
    calling_project,
    filtering_graph,
    looping_graph,
    random_workflows,
)

SEEDS = range(int(os.environ.get("LEAFWISE_SEEDS", "30")))


def is_green(frame):
    return tone_of(frame.status) is Tone.GOOD and (frame.caller is None or is_green(frame.caller.frame))


def hidden_in(record):
    """The activities whose failure stops in their own pipeline, and the calls that do not wait to see one."""
    unawaited = [frame.caller for frame in record.frames if frame.error and frame.caller and not frame.caller.error]
    return {(run.activity, run.error is None) for run in (*record.failures, *unawaited) if is_green(run.frame)}


def every_run(workspace, pipeline, unknowns):
    """Each run with the number of its forced failures. Passes fail apart."""
    plans = Plans()
    for values in product(*unknowns.values()):
        waiting, seen = [frozenset()], set()
        for failing in waiting:
            forced = dict.fromkeys(failing, Override(Outcome.FAIL))
            scenario = Scenario(forced, dict(zip(unknowns, values, strict=True)))
            record = simulate(pipeline, scenario, workspace.catalog.find, plans=plans)
            yield record, len(failing)
            started = {run.path for run in record.runs if run.started}
            larger = {failing | {path} for path in started} - seen if failing <= started else set()
            seen |= larger
            waiting += larger


def brute_force(workspace, unknowns):
    """The fewest forced failures that hide each activity's failure, and what never runs in its own pipeline."""
    main, hidden, unreachable = workspace.pipelines["main"], {}, set()
    for pipeline in workspace.with_callees(main):
        unreachable |= set(pipeline.walk())
        for record, failures in every_run(workspace, pipeline, unknowns):
            unreachable -= {run.activity for run in record.runs if run.started and run.frame is record.root}
            for activity in hidden_in(record) if pipeline is main else ():
                hidden[activity] = min(failures, hidden.get(activity, failures))
    return hidden, unreachable


@pytest.mark.parametrize("key", ["activities", "steps"])
@pytest.mark.parametrize("seed", SEEDS)
def test_explore_equals_brute_force(tmp_path, seed, key):
    maker = Maker(seed, size=7)
    maker.pipeline("main", key)
    compare(tmp_path, maker.pipelines, UNKNOWNS, is_symbolic=key == "activities")


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("seed", SEEDS[::2])
def test_loops_of_several_passes(tmp_path, seed, loop):
    unknowns = {"ready": [True, False], "rows": [[], [1], [1, 2]] if loop == "unknown items" else [[]]}
    compare(tmp_path, [looping_graph(seed, loop)], unknowns, is_symbolic=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_follows_a_filter(tmp_path, seed):
    compare(tmp_path, [filtering_graph(seed)], {"rows": [[], [True], [False]]}, is_symbolic=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_conductor(tmp_path, seed):
    compare(tmp_path, random_workflows(seed), {"mode": ["a", "b", "c"]}, is_symbolic=False)


@pytest.mark.parametrize("key", ["activities", "steps"])
@pytest.mark.parametrize("seed", SEEDS)
def test_shared_callees_with_arguments_and_return_values(tmp_path, seed, key):
    compare(tmp_path, calling_project(seed, key), {"mode": [*"abcxy"]}, is_symbolic=False)


@pytest.mark.parametrize(
    ("seed", "key"), [(52, "activities"), *product([31, 44, 72, 79, 214, 366, 991, 1037, 1256, 2374], ["steps"])]
)
def test_a_caller_that_rules_out_the_arguments_for_which_a_finding_was_first_shown(tmp_path, seed, key):
    compare(tmp_path, calling_project(seed, key), {"mode": [*"abc"]}, is_symbolic=False)


@pytest.mark.parametrize("seed", [691, 1342])
def test_what_a_pipeline_two_calls_down_assumes_makes_nothing_unreachable(tmp_path, seed):
    for pipeline in calling_project(seed, "steps"):
        (tmp_path / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    workspace = leafwise.load(tmp_path)
    assert not brute_force(workspace, {"mode": [*"abcx"]})[1]
    assert [each.kind for each in workspace.explore("main").findings] == []


def about(finding):
    """The activity of a finding, or the call that does not wait for it, and whether it is the latter."""
    at = finding.cause.at
    return (at.activity, True) if at.pipeline is not finding.defined.pipeline else (finding.defined.activity, False)


def compare(folder, pipelines, unknowns, is_symbolic):
    for pipeline in pipelines:
        (folder / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    workspace = leafwise.load(folder)

    exploration = workspace.explore("main")
    hidden, unreachable = brute_force(workspace, unknowns)

    found = {about(finding): finding for finding in exploration.findings if finding.kind == "hidden-failure"}
    assert set(found) == set(hidden)
    for activity, finding in found.items():
        run = workspace.run("main", finding.scenario)
        assert activity in hidden_in(run.record)
        assert finding.path in {path_in_any_pass(each) for each in run.record.failures}
        is_own = finding.defined.pipeline.name == "main"
        assert len(finding.forced) == hidden[activity] or not (is_symbolic and is_own)
    claimed = {finding.defined.activity for finding in exploration.findings if finding.kind == "unreachable"}
    # Only a race leaves a search of this size incomplete, and it still claims nothing false.
    assert claimed == unreachable if exploration.complete else claimed <= unreachable
    assert exploration.complete or "race" in " ".join(exploration.left)
    folder_wide = leafwise.load(folder).explore_all()
    own = [each.to_dict() for each in folder_wide.pipelines.values() if each.pipeline == "main"]
    assert own == [exploration.to_dict()]
    brief = leafwise.load(folder).explore_all(causes_only=True)
    assert [each.to_dict() for each in brief.causes] == [each.to_dict() for each in folder_wide.causes]
    # Where the defaults fail the run, the table is for other values.
    for row in exploration.table if workspace.run("main").succeeded else ():
        if row.status is not None:
            run = workspace.run("main", {"activities": {row.path: "fail"}})
            assert row.status == run.status
            assert set(row.handlers) <= {path_in_any_pass(each) for each in run.record.runs if each.started}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_that_recalls_earlier_ones_equals_a_fresh_one(tmp_path, seed):
    maker = Maker(seed, size=7)
    maker.pipeline("main", "activities")
    for pipeline in maker.pipelines:
        (tmp_path / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
    workspace, plans = leafwise.load(tmp_path), Plans()
    main = workspace.pipelines["main"]
    plans.recall = main.system.explorer.new_recall()

    def told(record):
        return [repr((run.path, run.status, run.start, run.end, run.inputs, run.output)) for run in record.runs]

    for fresh, _ in islice(every_run(workspace, main, UNKNOWNS), 0, 600, 5):
        assert told(simulate(main, fresh.scenario, workspace.catalog.find, plans=plans)) == told(fresh)
