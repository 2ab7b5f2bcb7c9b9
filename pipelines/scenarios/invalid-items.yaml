pipeline: ../invalid-items.yaml
parameters: {catalogue: autumn.xlsx}
cases:
  Valid items are published:
    activities:
      check_items: {output: {allValid: YES, invalidCount: 0}}
    expect:
      status: COMPLETED
      activities: {say_accepted: COMPLETED, publish_items: COMPLETED}
  Invalid items end the job in error:
    activities:
      check_items: {output: {allValid: NO, invalidCount: 3}}
    expect:
      status: FAILED
      activities: {say_rejected: COMPLETED, stop_in_error: COMPLETED, publish_items: NotRun}
      output: {invalid: 3}
  A lower-case yes matches no case:
    activities:
      check_items: {output: {allValid: yes, invalidCount: 0}}
    expect:
      status: FAILED
      outputs: {are_items_valid: {selectedCase: yes}}
