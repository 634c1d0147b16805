cclgen: 1
name: sendrecv
description: >-
  Every rank sends n elements to the next one round a ring. It is one step of ring attention, or of a
  pipeline's handover between stages.
sizes: {n: 1048576, peers: ranks}
inputs:
  x: {dtype: f32, shape: [peers, n], split: peers}
outputs:
  out: {dtype: f32, shape: [peers, n], split: peers}
steps:
  out: {shift: x, along: peers, by: 1, wrap: true}
