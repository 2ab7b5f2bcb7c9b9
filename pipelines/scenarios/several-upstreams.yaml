pipeline: ../several-upstreams.yaml
cases:
  all succeed:
    expect: {status: Succeeded, activities: {Build report: Succeeded}}
  one fails and nobody is paged:
    activities: {Copy stock: fail}
    expect: {status: Failed, activities: {Build report: Skipped, Page on-call: Skipped}}
  all fail:
    activities: {Copy orders: fail, Copy stock: fail, Copy prices: fail}
    expect: {status: Failed, activities: {Page on-call: Succeeded}}
