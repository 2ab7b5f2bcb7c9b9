pipeline: ../recoverable-load.yaml
cases:
  a good day:
    expect:
      status: Succeeded
      activities: {Set flag: NotRun, Reload sales: NotRun}
      outputs:
        Load sales: {rowsCommitted: 40}

  the load fails partway:
    activities:
      Load sales: {outcome: fail, afterRows: 25}
    expect:
      status: Succeeded                 # a caught error does not fail the job
      activities: {Load sales: Failed, Close the day: NotRun, Set flag: Succeeded}
      outputs:
        Load sales: {rowsRead: 25, rowsCommitted: 20}

  the next run recovers:
    data: {warehouse: ../data/warehouse-after-failure.sql}
    expect:
      status: Succeeded
      activities: {Load sales: NotRun, Clear flag: Succeeded}
      outputs:
        Reload sales: {rowsUpdated: 3, rowsInserted: 37}

  no catch selects the error:
    activities:
      Load sales: {outcome: fail, afterRows: 25, error: {group: system resource}}
    expect:
      status: Failed
      activities: {Set flag: NotRun}
