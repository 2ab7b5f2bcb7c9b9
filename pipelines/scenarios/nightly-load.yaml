pipeline: ../nightly-load.yaml
cases:
  a quiet night:
    activities:
      Count changes: {output: {firstRow: {changed: 0}}}
    expect:
      status: Succeeded
      activities: {Rebuild marts: NotRun, Alert: Skipped}
      variables: {loaded: [orders, customers, returns]}
  a retry saves one table:
    activities:
      Each table[0]/Copy table: {outcome: fail, attempts: 2, error: {code: "2200", message: no route to host}}
      Count changes: {output: {firstRow: {changed: 12}}}
    expect:
      status: Succeeded
      activities: {Rebuild marts: Succeeded}
      variables: {loaded: [customers, orders, returns]}
  the export never comes:
    activities: {Wait for export: timeout}
    expect: {status: Failed, activities: {Each table: Skipped, Alert: Succeeded, Fail the run: Failed}}
  a stale cache is tolerated:
    activities: {Refresh cache: fail, Any new rows: {choose: true}}
    expect: {status: Succeeded, activities: {Send summary: Succeeded}}
