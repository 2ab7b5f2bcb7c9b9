# Do-if-skip-else: do-if-else, with one more activity that runs when the success path is skipped.
#
# Select "Copy orders" and press f. "Publish" is skipped as before, but it is no longer a
# leaf: "Carry on" is, and it succeeds. So the run SUCCEEDS.
name: Do-if-skip-else
description: An activity on the skip turns the run green again
activities:
  - name: Copy orders
    type: Copy
    simulate: {duration: 30}

  - name: Publish
    type: SqlServerStoredProcedure
    dependsOn: Copy orders

  - name: Log the error
    type: WebActivity
    dependsOn: {Copy orders: Failed}
    typeProperties:
      body: "@activity('Copy orders').error.message"

  - name: Carry on                    # does nothing; it is here to be the leaf
    type: Wait
    waitTimeInSeconds: 1
    dependsOn: {Publish: Skipped}
