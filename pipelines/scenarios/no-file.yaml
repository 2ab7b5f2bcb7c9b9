pipeline: ../no-file.yaml
cases:
  No file ends early and completes:
    activities:
      fetch_prices: {output: {noFile: YES}}
    expect:
      status: COMPLETED
      activities: {tell_supplier: COMPLETED, import_prices: NotRun, archive_prices: NotRun}
      output: {imported: false}
  A file is imported and archived:
    activities:
      fetch_prices: {output: {noFile: NO, file: prices-0131.csv}}
    expect:
      status: COMPLETED
      activities: {tell_supplier: NotRun, import_prices: COMPLETED, archive_prices: COMPLETED}
      output: {imported: true}
  A failed email does not fail the job:
    activities:
      fetch_prices: {output: {noFile: YES}}
      tell_supplier: fail
    expect:
      status: COMPLETED
      activities: {tell_supplier: COMPLETED_WITH_ERRORS, stop_early: COMPLETED}
  A server that is down fails the job:
    activities:
      fetch_prices: {outcome: fail, error: connection refused}
    expect:
      status: FAILED
      activities: {is_file_missing: NotRun}
