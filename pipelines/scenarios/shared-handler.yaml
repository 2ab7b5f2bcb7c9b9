pipeline: ../shared-handler.yaml
cases:
  all succeed:
    expect: {status: Succeeded, activities: {Page on-call: Skipped}}
  one failure is enough to page:
    activities: {Copy all/Copy stock: fail}
    expect: {status: Failed, activities: {Copy all: Failed, Page on-call: Succeeded}}
