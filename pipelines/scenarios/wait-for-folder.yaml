pipeline: ../wait-for-folder.yaml
cases:
  two files are there:
    expect:
      status: Succeeded
      variables:
        counts: ["orders.csv: 3", "returns.csv: 2"]

  the folder never appears:
    data: {inbox: ../data/elsewhere}
    expect:
      status: Failed
      activities: {Wait for inbox: TimedOut, Each file: Skipped, Report empty inbox: Succeeded}

  the second file cannot be read:
    activities:
      Each file[1]/Read rows: fail
    expect:
      status: Failed
      variables:
        counts: ["orders.csv: 3"]
