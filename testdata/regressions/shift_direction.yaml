# fast: --ranks 1 --size a=1 --size c=1 --size d=2 --size dp=1 --size e=1
cclgen: 1
name: random
description: Shrunk from a fault that was planted to try the test, a halo taken from the wrong side.
sizes: {a: 5, c: 4, d: 3, e: 3}
mesh: {dp: 2 - ranks % 2, tp: ranks / dp}
inputs:
  x0: {dtype: f32, shape: [d, a, e, c], split: {d: tp}}
outputs:
  v1: {dtype: f8e5m2, shape: [d, a, e, c], split: {d: tp}}
steps:
  v1: {shift: x0, along: d, by: 1, wrap: true}
