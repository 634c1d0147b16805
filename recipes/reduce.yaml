cclgen: 1
name: reduce
description: >-
  The root ends with the sum of all ranks' buffers, in place. It brings gradients to a parameter server,
  or metrics to the rank that logs them.
sizes: {n: 4194304, root: 0}
inputs:
  x: {dtype: f32, shape: [n], partial: sum}
outputs:
  out: {dtype: f32, shape: [n], root: root}
steps:
  out: {reduce: x, root: root, in_place: true}
