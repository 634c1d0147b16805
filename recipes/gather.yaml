cclgen: 1
name: gather
description: >-
  The root ends with all ranks' blocks. It collects a sharded tensor on the rank that writes the
  checkpoint.
sizes: {n: 4194304, root: 0}
inputs:
  x: {dtype: f32, shape: [n], split: n}
outputs:
  out: {dtype: f32, shape: [n], root: root}
steps:
  out: {gather: x, root: root, in_place: true}
