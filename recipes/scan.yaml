cclgen: 1
name: scan
description: >-
  The running sum of an array that is split across ranks. It turns weights into a cumulative distribution,
  and with exclusive set, counts into offsets.
sizes: {n: 1048576}
inputs:
  x: {dtype: f32, shape: [n], split: n, fill: {uniform: [0, 1]}}
outputs:
  out: {dtype: f32, shape: [n], split: n}
steps:
  out: {scan: x, along: n}
