# fast: --ranks 2
cclgen: 1
name: random
sizes: {d: 3}
mesh: {dp: 2 - ranks % 2, tp: ranks / dp}
inputs:
  x: {dtype: f16, shape: [d], partial: {dp: sum}}
outputs:
  normed: {dtype: f32, shape: [d], root: {dp: 0}}
steps:
  total: {reduce: x, root: 0}
  normed: {group_norm: total, groups: 1, of: d}
