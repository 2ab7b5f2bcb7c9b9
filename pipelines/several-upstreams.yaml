# Waiting for several upstreams, inline. The three copies start together, and
# "Build report" waits for all of them.
#
# Edges are joined by AND, on failure too. Force one copy to fail: "Page on-call" does NOT
# run, as it needs all three to fail. shared-handler.yaml mends that.
name: Several upstreams
description: Three copies in parallel, and a handler that almost never fires
activities:
  - {name: Copy orders, type: Copy, simulate: {duration: 40}}
  - {name: Copy stock, type: Copy, simulate: {duration: 25}}
  - {name: Copy prices, type: Copy, simulate: {duration: 10}}

  - name: Build report
    type: SqlServerStoredProcedure
    dependsOn: [Copy orders, Copy stock, Copy prices]

  - name: Page on-call
    type: WebActivity
    dependsOn: {Copy orders: Failed, Copy stock: Failed, Copy prices: Failed}
