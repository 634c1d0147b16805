cclgen: 1
name: reduce_scatter
description: >-
  The gradient step of sharded data parallelism. Every rank holds a full gradient and ends with the
  sum of its own block, in place.
sizes: {n: 16777216} # 64 MiB a rank
inputs:
  grad: {dtype: f32, shape: [n], partial: sum}
outputs:
  out: {dtype: f32, shape: [n], split: n}
steps:
  out: {reduce_scatter: grad, split: n, in_place: true}
presets: # the gradients of one transformer layer
  llama3_8b:  {n: 218112000}
  llama3_70b: {n: 855654400}
