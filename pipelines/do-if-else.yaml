# Do-if-else: the work has both a success path and a failure path.
#
# Select "Copy orders" and press f. The handler runs, as in try-catch.yaml, but "Publish" is
# a leaf too. It is skipped, so its parent counts in its place, and the run FAILS.
name: Do-if-else
description: A success path beside the handler, and the run ends red
activities:
  - name: Copy orders
    type: Copy
    simulate: {duration: 30}

  - name: Publish
    type: SqlServerStoredProcedure
    dependsOn: Copy orders            # a bare name means on success

  - name: Log the error
    type: WebActivity
    dependsOn: {Copy orders: Failed}
    typeProperties:
      body: "@activity('Copy orders').error.message"
