# Called by shared-handler.yaml. With no edges, all three start together and all are leaves,
# so the failure of any one fails this pipeline.
name: Copy sources
description: The three copies that Shared handler calls
activities:
  - {name: Copy orders, type: Copy, simulate: {duration: 40}}
  - {name: Copy stock, type: Copy, simulate: {duration: 25}}
  - {name: Copy prices, type: Copy, simulate: {duration: 10}}
