# A day without a file is not an error. This job tells the supplier, then stops early and still completes.
# Nobody knows yet whether the file is there, so Leafwise assumes a case: flip it to see the other one.
# Then force `tell_supplier` to fail: it is optional, so the job completes all the same.
key: no-file
description: A decision on a missing file sends an email and ends the job successfully
tasks:
  # In a Product-Live job, a SUB_WORKFLOW with only a name is one of the platform's own operations.
  - name: protocol-ftp-get
    taskReferenceName: fetch_prices
    type: SUB_WORKFLOW
    inputParameters: {remoteFolder: /outbox, fileName: "prices-*.csv"}

  - name: switch
    taskReferenceName: is_file_missing
    type: SWITCH
    evaluatorType: value-param
    expression: missing
    inputParameters: {missing: "${fetch_prices.output.noFile}"}
    decisionCases:
      YES:
        - name: send-email
          taskReferenceName: tell_supplier
          type: SUB_WORKFLOW
          optional: true
          inputParameters: {to: supplier@example.com, subject: No price list arrived today}
        # TERMINATE ends the whole job, so `archive_prices` is never reached.
        - name: terminate
          taskReferenceName: stop_early
          type: TERMINATE
          inputParameters:
            terminationStatus: COMPLETED
            outputParameters: {imported: false}
      NO:
        - name: import-prices
          taskReferenceName: import_prices
          type: SUB_WORKFLOW
          inputParameters: {file: "${fetch_prices.output.file}"}

  - name: archive-file
    taskReferenceName: archive_prices
    type: SUB_WORKFLOW
    inputParameters: {file: "${fetch_prices.output.file}"}
outputParameters: {imported: true}
