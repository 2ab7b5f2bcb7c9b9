# A load that fails partway leaves its committed rows behind, so simply running it again would load them twice.
# This job keeps a flag in a status table, and takes a slower but safe path after a failure.
#
#   1. Make "Load sales" fail after 25 rows. Two batches stay, and the catch sets the flag.
#   2. Start the next run. The recovery branch completes the day with no duplicate, and clears the flag.
#   3. Start the next run. The standard branch loads the following day.
#
# Then change autoCorrect to append below and do it again, to see the duplicates.
name: Recoverable load
description: A try/catch records a failed load in a status table, so that the next run recovers with no duplicates.
variables: {recover: 0, day: 0}
data:
  warehouse: data/warehouse.sql       # a script that builds the database; runs change only a scratch copy
  shop: data/shop.sql
steps:
  - name: Read flag
    type: Sql
    database: warehouse
    sql: select recover from job_status
    into: recover

  - name: Read day
    type: Sql
    database: warehouse
    sql: select next_day from job_status
    into: day

  # Each day has 40 sales of its own, so a run after a good one adds new rows.
  - name: Extract the day
    type: Sql
    database: shop
    sql: update extract_window set day = @{variables('day')}

  - name: Recovery needed
    type: IfCondition
    expression: "@equals(variables('recover'), 1)"
    then:
      - name: Reload sales
        type: DataFlow
        source: {database: shop, table: days_sales}
        target: {database: warehouse, table: sales, key: [id]}
        rowsPerCommit: 10
        load: autoCorrect             # updates the rows that are there already

      - name: Clear flag
        type: Sql
        database: warehouse
        sql: update job_status set recover = 0, last_error = null, next_day = next_day + 1
    else:
      - name: Standard load
        type: TryCatch
        try:
          - name: Load sales
            type: DataFlow
            source: {database: shop, table: days_sales}
            target: {database: warehouse, table: sales}
            rowsPerCommit: 10

          - name: Close the day
            type: Sql
            database: warehouse
            sql: update job_status set next_day = next_day + 1
        catch:
          # An error of another group, such as execution, is not caught: it ends the job and leaves the flag unset.
          - errors: [database access, database connection]
            steps:
              - name: Set flag
                type: Sql
                database: warehouse
                sql: update job_status set recover = 1, last_error = @{error_message()}
