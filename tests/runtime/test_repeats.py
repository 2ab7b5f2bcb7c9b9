POLL = """
    variables: {done: false}
    activities:
      - name: Poll
        type: Until
        expression: "@variables('done')"
        activities:
          - {name: Look, typeProperties: {at: "@utcNow()"}}
          - {name: Finish, type: SetVariable, dependsOn: Look, variableName: done, value: true}
"""
WEEK = 7 * 86400


def passes(result):
    return sum(path.endswith("/Look") for path in result)


def test_a_failing_poll_is_folded_up_to_its_timeout(run):
    result = run(POLL, {"Look": "fail"})
    assert (result.status, result.duration, passes(result)) == ("Failed", WEEK, 3)


def test_nothing_is_folded_while_the_scenario_has_more_to_say(run):
    result = run(POLL, {"Look": "fail", "Poll[40]/Look": "succeed"})
    assert (result.status, result.duration, passes(result)) == ("Succeeded", 41, 41)


def test_nothing_is_folded_while_the_condition_reads_the_clock(run):
    result = run(POLL.replace("variables('done')", "greater(utcNow(), '2025-01-01T00:01:00')"))
    assert result.duration == 60


def test_folding_stops_where_a_parallel_branch_could_end_the_loop(run):
    other = """
      - {name: Slow, simulate: {duration: 5000}}
      - {name: Release, type: SetVariable, dependsOn: Slow, variableName: done, value: true}
    """
    result = run(POLL + other, {"Finish": "skip"})
    assert result["Poll"].end in (5000, 5001)
    assert passes(result) < 10


def test_passes_that_take_no_time_reach_the_timeout_with_an_assumption(run):
    result = run("activities: [{name: Spin, type: Until, expression: false, timeout: 600, activities: []}]")
    assert (result.status, result.duration) == ("Succeeded", 600)
    assert "assumed to succeed" in result.assumptions[0]["text"]
