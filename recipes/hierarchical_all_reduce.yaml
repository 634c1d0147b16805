cclgen: 1
name: hierarchical_all_reduce
description: >-
  An all-reduce in two levels, for clusters whose network is slower than the links within a node. Only
  one share of the buffer for each rank crosses between nodes.
sizes: {n: 1048576}
mesh: {nodes: 2 - ranks % 2, local: ranks / nodes} # two nodes, or one for an odd rank count
inputs:
  x: {dtype: f32, shape: [n], partial: {nodes: sum, local: sum}}
outputs:
  out: {dtype: f32, shape: [n]}
steps:
  share: {reduce_scatter: x, split: n, across: local, in_place: true}
  total: {all_reduce: share, across: nodes}
  out:   {all_gather: total, across: local}
