cclgen: 1
name: all_to_all
description: >-
  Every rank sends a different n elements to each rank. It is the exchange behind sequence parallelism
  and experts of fixed capacity.
sizes: {n: 262144, src: ranks, dst: ranks}
inputs:
  x: {dtype: f32, shape: [src, dst, n], split: src}
outputs:
  out: {dtype: f32, shape: [src, dst, n], split: dst}
steps:
  out: {all_to_all: x, split: dst}
