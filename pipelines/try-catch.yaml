# Try-catch: the work has a failure path and no success path.
#
# Select "Copy orders" and press f. The handler runs and is the only leaf, so the run
# SUCCEEDS although nothing was copied. Compare do-if-else.yaml.
name: Try-catch
description: A handler on failure, and the run ends green
activities:
  - name: Copy orders
    type: Copy
    simulate: {duration: 30}

  - name: Log the error
    type: WebActivity
    dependsOn: {Copy orders: Failed}
    typeProperties:
      body: "@activity('Copy orders').error.message"
