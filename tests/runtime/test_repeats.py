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


def test_passes_are_not_folded_while_another_branch_may_read_what_they_write(run):
    result = run("""
        variables: {state: idle, seen: ''}
        activities:
          - {name: Poll, type: Until, timeout: 1h, expression: false, activities: [
              {name: Begin, type: SetVariable, variableName: state, value: busy},
              {name: Work, dependsOn: Begin, type: Wait, waitTimeInSeconds: 10},
              {name: End, dependsOn: Work, type: SetVariable, variableName: state, value: idle}]}
          - {name: Later, type: Wait, waitTimeInSeconds: 1005}
          - {name: Read, dependsOn: Later, type: SetVariable, variableName: seen, value: "@variables('state')"}
    """)
    assert (result.variables["seen"], result.duration) == ("busy", 3600)


def test_a_failure_that_comes_from_the_clock_is_not_taken_to_repeat(run):
    work = "{name: Look, dependsOn: Nap, typeProperties: {at: \"@div(1, int(formatDateTime(utcNow(), 'HH')))\"}}"
    nap = "{name: Nap, type: Wait, waitTimeInSeconds: 600}"
    finish = "{name: Finish, dependsOn: Look, type: SetVariable, variableName: done, value: true}"
    result = run(POLL.partition("          - ")[0] + f"          [{nap}, {work}, {finish}]")
    assert result.variables == {"done": True}


def test_a_loop_sees_what_another_pipeline_writes_to_a_table(run, write):
    write("create table t (a);", "db.sql")
    late = "{name: Add, dependsOn: Nap, type: Sql, database: db, sql: insert into t values (1)}"
    write(f"{{name: Child, activities: [{{name: Nap, type: Wait, waitTimeInSeconds: 1000}}, {late}]}}", "child.yaml")
    result = run("""
        data: {db: db.sql}
        variables: {n: 0}
        activities:
          - {name: Start, type: ExecutePipeline, pipeline: Child, waitOnCompletion: false}
          - {name: Poll, dependsOn: Start, type: Until, expression: "@equals(variables('n'), 1)", activities: [
              {name: Count, type: Sql, database: db, sql: select count(*) from t, into: n, simulate: {duration: 100}}]}
    """)
    assert (result.variables, result.duration) == ({"n": 1}, 1100)
