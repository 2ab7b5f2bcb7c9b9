# A nightly warehouse load: wait for the export, copy each table, rebuild, and report.
#
# Things to try:
#   - force "Copy table" to fail in one pass (f) or in all (F), and watch it retry (3: Timeline);
#   - force "Refresh cache" to fail: the run stays green, as nothing waits for its success;
#   - flip the assumption on "Any new rows" with a.
name: Nightly load
description: A realistic load, with a loop, retries, a branch and an alert
parameters:
  region: emea
  tables: [orders, customers, returns]
variables:
  loaded: []
activities:
  - name: Wait for export
    type: Validation
    dataset: export
    timeout: "02:00:00"
    sleep: 60
    simulate: {duration: 100}         # the export appears after 100 s, so the third poll finds it

  - name: Each table
    type: ForEach
    dependsOn: Wait for export
    items: "@pipeline().parameters.tables"
    batchCount: 2                     # two queues: the third table waits for the first
    activities:
      - name: Copy table
        type: Copy
        policy: {retry: 2, retryIntervalInSeconds: 30}
        simulate: {duration: 90}
        typeProperties:
          source: "export/@{pipeline().parameters.region}/@{formatDateTime(utcNow(), 'yyyy-MM-dd')}/@{item()}.csv"
          sink: "@concat('staging.', item())"
      - name: Note table
        type: AppendVariable
        dependsOn: Copy table
        variableName: loaded
        value: "@item()"

  - name: Count changes
    type: Lookup                      # its output is unknown, as only the warehouse could tell
    dependsOn: Each table
    query: select count(*) as changed from staging.changes

  - name: Any new rows
    type: IfCondition
    dependsOn: Count changes
    expression: "@greater(activity('Count changes').output.firstRow.changed, 0)"
    then:
      - {name: Rebuild marts, type: SqlServerStoredProcedure, simulate: {duration: 240}}

  - name: Refresh cache
    type: WebActivity
    dependsOn: Any new rows

  - name: Send summary                # best effort: it runs however the refresh ends
    type: WebActivity
    dependsOn: {Refresh cache: Completed}
    typeProperties:
      body: "Loaded @{join(variables('loaded'), ', ')}"

  - name: Alert                       # a skip cascades, so this fires for a failure anywhere above
    type: WebActivity
    dependsOn: {Any new rows: [Failed, Skipped]}

  - name: Fail the run                # says plainly why the run is red
    type: Fail
    dependsOn: Alert
    errorCode: NightlyLoadFailed
    message: "The load of @{pipeline().parameters.region} did not finish"
