"""The plain run is a good night, and a what-if gets there."""

import random
from itertools import product

import pytest
import yaml

import leafwise
from leafwise.analysis.explore.search.evidence import assumed_choices
from leafwise.model.paths import ActivityPath
from leafwise.model.scenario import Scenario
from leafwise.runtime import simulation
from leafwise.runtime.plans import Plans
from leafwise.runtime.unknowns.decisions import Decisions

STOP = {"name": "Stop", "type": "Fail", "message": "no", "errorCode": "1"}
ASKED = "activity('Ask').output"


def work(name, **keys):
    return {"name": name, **keys}


def choice(name, condition, then=(), otherwise=()):
    return work(name, type="IfCondition", expression=f"@{condition}", then=list(then), **{"else": list(otherwise)})


def switch(name, on, **cases):
    listed = [{"value": value, "activities": inside} for value, inside in cases.items()]
    return work(name, type="Switch", on=f"@{on}", cases=listed)


def each(name, *inside, items=f"@{ASKED}.rows"):
    return work(name, type="ForEach", items=items, isSequential=True, activities=list(inside))


def setting(name, variable="flag", value=True):
    return work(name, type="SetVariable", variableName=variable, value=value)


def pipeline(*activities, **keys):
    """Each activity follows the one before it, and the first one asks."""
    chain = [work("Ask")]
    for activity in activities:
        chain.append({"dependsOn": chain[-1]["name"], **activity})
    return yaml.safe_dump({"variables": {"flag": False, "other": False}, "activities": chain, **keys})


def turns(result):
    return {turn.path: turn.entry.choose for turn in result.record.turned}


def statuses(result):
    return [(each.path, each.status) for each in result.record.runs]


def obstacle(result):
    [blocked] = result.record.blocked
    return blocked.text


@pytest.mark.parametrize(
    ("condition", "answer"),
    [
        (f"equals({ASKED}.status, 'Failed')", False),
        (f"not(equals({ASKED}.status, 'Succeeded'))", False),
        (f"greater({ASKED}.errorCount, 0)", False),
        (f"{ASKED}.hasErrors", False),
        (f"equals({ASKED}.errorCount, 0)", True),
        (f"empty({ASKED}.errors)", True),
        (f"equals({ASKED}.status, 'NoErrors')", True),
        (f"{ASKED}.failover", True),
    ],
)
def test_a_condition_that_sounds_like_a_failure_is_not_the_first_guess(run, condition, answer):
    assert ("Yes" in run(pipeline(choice("I", condition, [work("Yes")])))) is answer


def test_a_case_named_like_a_failure_is_not_the_first_guess(run):
    assert "C" in run(
        pipeline(switch("S", f"{ASKED}.s", TimedOut=[work("A")], CANCELLED=[work("B")], Done=[work("C")]))
    )


def test_polling_ends_on_the_case_that_ends_it(run):
    body = [work("Poll"), switch("S", "activity('Poll').output.s", Busy=[work("Nap")], Ready=[setting("Done")])]
    body[1]["dependsOn"] = "Poll"
    result = run(pipeline(work("Wait", type="Until", expression="@variables('flag')", activities=body)))
    assert "Wait[0]/Done" in result
    assert "Wait[1]/Poll" not in result


def test_a_filter_keeps_nothing_where_its_items_would_be_raised(run):
    bad = work("Bad", type="Filter", items=f"@{ASKED}.rows", condition="@item().late")
    assert run(pipeline(bad, choice("I", "greater(activity('Bad').output.FilteredItemsCount, 0)", [STOP]))).succeeded


def test_a_loop_is_not_emptied_to_hide_what_a_known_value_does(run):
    assert not run(pipeline(each("Each", choice("I", "not(variables('flag'))", [STOP])))).succeeded


@pytest.mark.parametrize("entry", [{"Bad": {"choose": True}}, {"Check": {"output": {"failed": True}}}])
def test_what_the_scenario_says_of_an_item_is_not_evaded_by_having_no_items(run, entry):
    keep = work("Keep", type="Filter", items=f"@{ASKED}.rows", condition="@item().due")
    bad = {**choice("Bad", "activity('Check').output.failed", [setting("Note")]), "dependsOn": "Check"}
    loop = each("Each", work("Check"), bad, items="@activity('Keep').output.value")
    text = pipeline(keep, loop, choice("Raise", "variables('flag')", [STOP]))
    assert run(text).succeeded
    assert run(text, entry)["Stop"].status == "Failed"


def test_a_choice_that_has_no_part_in_a_fail_does_not_keep_it_from_being_avoided(run):
    inside = [choice("Quiet", f"{ASKED}.y", [work("Log")]), setting("Note")]
    text = pipeline(choice("I", f"{ASKED}.x", inside), choice("Raise", "variables('flag')", [STOP]))
    assert run(text, {"Quiet": {"choose": True}}).succeeded


def test_a_loop_around_a_choice_still_makes_the_passes_that_a_later_count_needs(run):
    add = work("Add", type="AppendVariable", variableName="done", value=1)
    few = choice("Few", "less(length(variables('done')), 3)", [STOP])
    text = pipeline(each("Each", choice("Good", "item().ok", [add])), few, variables={"done": []})
    assert run(text, {"Good": {"choose": True}}).succeeded


def test_only_the_operands_that_decide_a_condition_are_searched(run, monkeypatch):
    runs, play = [], simulation._play
    monkeypatch.setattr(simulation, "_play", lambda engine: (runs.append(engine), play(engine)))
    others = [choice(f"I{n}", f"{ASKED}.n{n}", [], [setting(f"Set{n}", "other")]) for n in range(6)]
    chosen = choice("Bad", f"{ASKED}.x", [setting("Note")])
    text = pipeline(*others, chosen, choice("Raise", "or(variables('other'), variables('flag'))", [STOP]))
    assert (run(text, {"Bad": {"choose": True}}).status, len(runs)) == ("Failed", 1)


def test_only_the_operand_that_is_in_the_way_is_named(run):
    guard = choice("I", "and(pipeline().parameters.on, not(pipeline().parameters.dry))", [work("T")])
    text = obstacle(run(pipeline(guard, parameters={"on": True, "dry": True}), {"T": "fail"}))
    assert text.endswith("because of the parameter dry, which is true (its default).")


def test_reruns_do_not_grow_with_the_passes(run, monkeypatch):
    counts, play = [], simulation._play
    monkeypatch.setattr(simulation, "_play", lambda engine: (counts.append(counts.pop() + 1), play(engine)))
    for passes in (2, 3000):
        counts.append(0)
        loop = each("Each", choice("I", f"{ASKED}.rows[item()]", [setting("Note")]), items=f"@range(0, {passes})")
        assert run(pipeline(loop, choice("Raise", "variables('flag')", [STOP]))).succeeded
    assert counts == [2, 2]


def test_local_data_is_written_once_however_often_the_run_is_tried(write, tmp_path):
    write("create table log (n);", "db.sql")
    insert = work("Log", type="Sql", database="db", sql="insert into log values (1)")
    count = work("Count", type="Lookup", dataset="db", query="select count(*) as n from log")
    raising = choice("I", f"{ASKED}.x", [setting("Note")]), choice("Raise", "variables('flag')", [STOP])
    workspace = leafwise.load(write(pipeline(insert, *raising, count, data={"db": "db.sql"})))
    found = [workspace.run(state=tmp_path / "state")["Count"].output["firstRow"]["n"] for _ in range(2)]
    assert found == [1, 2]


def test_the_earlier_assumption_that_settled_the_question_is_turned(run):
    result = run(pipeline(choice("I", f"{ASKED}.x"), choice("J", f"{ASKED}.x", [], [work("T")])), {"T": "fail"})
    assert (result["T"].status, turns(result)) == ("Failed", {"I": False})


def test_a_loop_makes_the_passes_that_a_path_or_a_later_condition_needs(run):
    text = pipeline(each("Each", work("In")), choice("Many", f"greater(length({ASKED}.rows), 5)", [work("T")]))
    assert turns(run(text, {"Each[2]/In": "fail"})) == {"Each": 3}
    assert turns(run(text, {"T": "fail"})) == {"Each": 6}


def test_an_until_makes_the_pass_that_is_forced(run):
    loop = work("Wait", type="Until", expression="@activity('Poll').output.done", activities=[work("Poll"), work("In")])
    assert run(pipeline(loop), {"Wait[7]/In": "skip"})["Wait[7]/In"].status == "Skipped"


def test_two_cases_are_reached_in_two_passes(run):
    text = pipeline(each("Each", switch("S", "item().kind", a=[work("A")], b=[work("B")])))
    result = run(text, {"A": "fail", "B": "fail"})
    assert [result[path].status for path in ("Each[0]/A", "Each[1]/B")] == ["Failed", "Failed"]


def test_a_childs_return_value_is_traced_to_its_assumption(run, write):
    answer = [setting(name, "pipelineReturnValue", {"ok": value}) for name, value in (("Yes", True), ("No", False))]
    write(pipeline(choice("I", f"{ASKED}.x", answer[:1], answer[1:]), name="Child"), "child.yaml")
    judge = choice("J", "activity('Call').output.pipelineReturnValue.ok", [], [work("T")])
    text = pipeline(work("Call", type="ExecutePipeline", pipeline="Child"), judge)
    assert turns(run(text, {"T": "fail"})) == {"Call/I": False}


def test_a_name_stands_for_every_path_that_it_ends_unless_the_top_has_it(run, write):
    write(pipeline(choice("I", f"{ASKED}.x", [], [work("T")]), name="Child"), "child.yaml")
    calls = [work(name, type="ExecutePipeline", pipeline="Child", dependsOn="Ask") for name in "AB"]
    result = run(pipeline(*calls), {"T": "fail"})
    assert [result[path].status for path in ("A/T", "B/T")] == ["Failed", "Failed"]
    assert [each.path for each in run(pipeline(*calls, work("T")), {"T": "fail"}).record.failures] == ["T"]


def test_what_is_in_the_way_is_named(run, write):
    write(
        pipeline(choice("I", "pipeline().parameters.full", [work("T")]), name="Child", parameters={"full": True}),
        "c.yaml",
    )
    call = work("Call", type="ExecutePipeline", pipeline="Child", parameters={"full": "@pipeline().parameters.all"})
    handler = work("Alert", dependsOn={"Call": "Failed"})
    text = pipeline(choice("J", f"{ASKED}.x", [], [work("U")]), call, handler, parameters={"all": False})
    known = obstacle(run(text, {"T": "fail"}))
    assert "parameter full, which is false (an argument of Call)" in known
    assert "parameter all, which is false (its default)" in known
    assert obstacle(run(text, {"Alert": "fail"})) == "Alert needs Call to be Failed, but it is Succeeded."
    assert "scenario chooses" in obstacle(run(text, {"U": "fail", "J": {"choose": True}}))


def test_a_conductor_task_is_reached_through_a_variable(run):
    def task(name, kind="SIMPLE", **keys):
        return {"name": name, "taskReferenceName": name, "type": kind, **keys}

    def decide(name, on, **cases):
        keys = {"evaluatorType": "value-param", "expression": "v", "inputParameters": {"v": on}}
        return task(name, "SWITCH", decisionCases=cases, **keys)

    note = task("note", "SET_VARIABLE", inputParameters={"mode": "full"})
    first = decide("first", "${ask.output.kind}", a=[task("a")], b=[note])
    tasks = [task("ask"), first, decide("second", "${workflow.variables.mode}", full=[task("t")])]
    text = yaml.safe_dump({"name": "main", "schemaVersion": 2, "variables": {"mode": "quick"}, "tasks": tasks})
    assert turns(run(text, {"t": "fail"})) == {"first": "b"}


def random_pipeline(rng):
    """A pipeline of a few choices that share their questions and flags, and the names of its work."""
    names, numbers = [], iter(range(1000))
    questions = [f"{ASKED}.a", f"{ASKED}.b", f"{ASKED}.c", f"not({ASKED}.a)", f"equals({ASKED}.s, 'x')"]
    questions += [f"or({ASKED}.a, {ASKED}.b)", "variables('flag')", "variables('other')", "not(variables('flag'))"]
    left = [5]

    def branch(depth):
        found = []
        for _ in range(rng.randint(1, 2) if depth else 4):
            name, roll = f"N{next(numbers)}", rng.random()
            if left[0] and depth < 2 and roll < (0.3 if depth else 0.9):
                left[0] -= 1
                if rng.random() < 0.2:
                    found.append(switch(name, f"{ASKED}.s", x=branch(depth + 1), y=branch(depth + 1)))
                else:
                    found.append(choice(name, rng.choice(questions), branch(depth + 1), branch(depth + 1)))
            elif roll < 0.55:
                found.append(setting(name, rng.choice(["flag", "other"]), rng.random() < 0.8))
            elif roll > 0.92 and depth:
                found.append({**STOP, "name": name})
            else:
                found.append(work(name))
                names.append(name)
            if found[1:]:
                found[-1]["dependsOn"] = found[-2]["name"]
        return found

    return pipeline(*branch(0)), names


def every_way(main, find, plans):
    """The run for each way to turn the choices of the plain run, with the number of turns."""
    choices, plain = [each for each in main.walk() if each.branches], next(iter(plans.good_nights.values()), {})
    for picked in product(*([None, *each.branches] for each in choices)):
        what_if = {ActivityPath((), each.name): way for each, way in zip(choices, picked, strict=True) if way}
        yield len(what_if), simulation._run(main, find, None, plans, None, Scenario(), Decisions(plain, what_if))


@pytest.mark.parametrize("seed", range(30, 55))
def test_steering_agrees_with_brute_force_and_with_choosing_by_hand(write, seed):
    text, names = random_pipeline(random.Random(seed))
    workspace = leafwise.load(write(text))
    main, plans, fewest, can_be_green = workspace.pick(), Plans(), {}, False
    plain = simulation.simulate(main, Scenario(), workspace.catalog.find, plans=plans)
    for count, engine in every_way(main, workspace.catalog.find, plans):
        can_be_green |= engine.record.root.status == "Succeeded"
        for name in (each.name for each in engine.record.runs if each.started):
            fewest[name] = min(count, fewest.get(name, count))
    assert (plain.root.status == "Succeeded") is can_be_green
    for name in names:
        steered = workspace.run(scenario={"activities": {name: "fail"}})
        assert (len(turns(steered)) if not steered.record.blocked else None) == fewest.get(name), name
        assert (name in steered.record.applied) is (name in fewest)
        by_hand = {each.path: {"choose": entry.choose} for each, entry in assumed_choices(steered.record)}
        assert all(by_hand[path] == {"choose": option} for path, option in turns(steered).items())
        assert statuses(workspace.run(scenario={"activities": {**by_hand, name: "fail"}})) == statuses(steered)
        warm = simulation.simulate(main, steered.record.scenario, workspace.catalog.find, plans=plans)
        assert [(each.path, each.status) for each in warm.runs] == statuses(steered)


def test_a_default_is_not_blamed_for_a_fail_that_a_choice_leads_to(run):
    keep = work("Keep", type="Filter", items=f"@{ASKED}.rows", condition="@empty(pipeline().parameters.only)")
    add = work("Add", type="AppendVariable", variableName="bad", value="@item().name")
    loop = each("Each", choice("Bad", "item().failed", [add]), items="@activity('Keep').output.value")
    judge = choice("Raise", "not(empty(variables('bad')))", [STOP])
    result = run(pipeline(keep, loop, judge, variables={"bad": []}, parameters={"only": []}), {"Bad": {"choose": True}})
    assert [each.error.advice for each in result.record.failures if each.name == "Stop"] == [None]
