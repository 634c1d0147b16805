cclgen: 1
name: scatter
description: >-
  Each rank ends with its block of the root's buffer. It deals out a batch or a checkpoint that one rank
  has read.
sizes: {n: 4194304, root: 0}
inputs:
  x: {dtype: f32, shape: [n], root: root}
outputs:
  out: {dtype: f32, shape: [n], split: n}
steps:
  out: {scatter: x, split: n, in_place: true}
