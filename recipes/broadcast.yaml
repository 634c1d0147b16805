cclgen: 1
name: broadcast
description: >-
  The root's buffer goes to every rank, in place. It gives all replicas the same weights when training
  starts.
sizes: {n: 4194304, root: 0}
inputs:
  x: {dtype: f32, shape: [n], root: root}
outputs:
  out: {dtype: f32, shape: [n]}
steps:
  out: {broadcast: x, in_place: true}
