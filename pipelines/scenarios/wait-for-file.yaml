pipeline: ../wait-for-file.yaml
cases:
  the file is there:
    expect:
      status: Succeeded
      activities: {Report missing file: Skipped}
      variables: {first customer: Ada}

  the file never comes:
    data: {orders: ../data/inbox/tomorrow.csv}
    expect:
      status: Failed
      activities: {Wait for orders: TimedOut, Read first order: Skipped, Report missing file: Succeeded}

  the file comes after five minutes:
    activities:
      Wait for orders: {duration: 300}
    expect:
      status: Succeeded
      outputs:
        Wait for orders: {exists: true, itemName: orders.csv}
