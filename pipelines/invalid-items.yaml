# Every task here can complete and the job still fail, because a TERMINATE says so.
# Leafwise assumes that the items are valid: flip that assumption to walk the other way.
key: invalid-items
description: A decision on invalid items shows a message and ends the job in error
userInputs:
  - {key: catalogue, title: The spreadsheet to publish}
tasks:
  - name: check-items
    taskReferenceName: check_items
    type: SUB_WORKFLOW
    inputParameters: {file: "${workflow.input.catalogue}"}

  - name: switch
    taskReferenceName: are_items_valid
    type: SWITCH
    evaluatorType: value-param
    expression: valid
    inputParameters: {valid: "${check_items.output.allValid}"}
    decisionCases:
      YES:
        - name: show-message
          taskReferenceName: say_accepted
          type: SUB_WORKFLOW
          inputParameters: {text: Every item passed its checks.}
    # Cases match exactly. NO comes here, and so do "yes" and a missing value.
    defaultCase:
      - name: show-message
        taskReferenceName: say_rejected
        type: SUB_WORKFLOW
        inputParameters: {text: "${check_items.output.invalidCount} items need correcting."}
      - name: terminate
        taskReferenceName: stop_in_error
        type: TERMINATE
        inputParameters:
          terminationStatus: FAILED
          terminationReason: The catalogue has invalid items.
          outputParameters: {invalid: "${check_items.output.invalidCount}"}

  - name: publish-items
    taskReferenceName: publish_items
    type: SUB_WORKFLOW
    inputParameters: {file: "${workflow.input.catalogue}"}
