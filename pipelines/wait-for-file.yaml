# A Validation polls a real file on the virtual clock, so ten minutes of waiting take no time.
# Try it: raise minimumSize above the file's size, or bind orders to a file that is not there yet and then create it.
name: Wait for file
description: Waits for a real file, reads its first row, and alerts if the file never comes.
variables: {first customer: ""}
data:
  orders: data/inbox/orders.csv       # relative to this file
activities:
  - name: Wait for orders
    type: Validation
    dataset: orders
    minimumSize: 20                   # bytes; a file that is still empty does not count
    sleep: 30
    timeout: 0.00:10:00

  - name: Read first order
    type: Lookup
    dataset: orders
    dependsOn: Wait for orders

  - name: Remember customer
    type: SetVariable
    dependsOn: Read first order
    variableName: first customer
    value: "@activity('Read first order').output.firstRow.customer"

  # A timeout takes the Failed edge. The run still fails, as the skipped success path counts too.
  - name: Report missing file
    type: WebActivity
    dependsOn: {Wait for orders: Failed}
