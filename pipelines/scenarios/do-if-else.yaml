pipeline: ../do-if-else.yaml
cases:
  the copy succeeds:
    expect: {status: Succeeded, activities: {Log the error: Skipped}}
  the copy fails:
    activities: {Copy orders: fail}
    expect: {status: Failed, activities: {Log the error: Succeeded}}
  the handler fails too:
    activities: {Copy orders: fail, Log the error: fail}
    expect: {status: Failed}
