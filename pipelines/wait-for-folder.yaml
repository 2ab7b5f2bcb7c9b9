# childItems: true waits until the folder holds something, and false until it is empty.
# Try it: put another CSV file into the folder, and the loop makes one more pass.
name: Wait for folder
description: Waits until a real folder holds files, then counts the rows of each.
variables: {counts: []}
data:
  inbox: data/inbox                   # relative to this file
activities:
  - name: Wait for inbox
    type: Validation
    dataset: inbox
    childItems: true
    timeout: 0.01:00:00

  - name: Each file
    type: ForEach
    dependsOn: Wait for inbox
    items: "@activity('Wait for inbox').output.childItems"
    isSequential: true
    activities:
      - name: Read rows
        type: Lookup
        # The parameter picks a file within the bound folder.
        dataset: {referenceName: inbox, parameters: {fileName: "@item().name"}}
        firstRowOnly: false

      - name: Note count
        type: AppendVariable
        dependsOn: Read rows
        variableName: counts
        value: "@{item().name}: @{activity('Read rows').output.count}"

  - name: Report empty inbox
    type: WebActivity
    dependsOn: {Wait for inbox: Failed}
