# Waiting for several upstreams through ExecutePipeline, with one shared handler.
#
# The copies live in copy-sources.yaml. That pipeline fails if any of them does, and the
# call takes its status, so one failure edge covers all three. Press s to step inside.
name: Shared handler
description: The copies move to a called pipeline, so one handler covers them all
activities:
  - name: Copy all
    type: ExecutePipeline
    pipeline: Copy sources            # found by name, in the files beside this one

  - name: Build report
    type: SqlServerStoredProcedure
    dependsOn: Copy all

  - name: Page on-call
    type: WebActivity
    dependsOn: {Copy all: Failed}
    typeProperties:
      body: "@activity('Copy all').error.message"
