cclgen: 1
name: summa
sizes: {m: 96, n: 80, k: 64}
mesh: {row: 2, col: ranks / row}
inputs:
  a: {dtype: f32, shape: [m, k], split: {m: row, k: col}}
  b: {dtype: f32, shape: [k, n], split: {k: row, n: col}}
outputs:
  c: {dtype: f32, shape: [m, n], split: {m: row, n: col}}
steps:
  all_a: {all_gather: a, across: col, chunks: 4}
  all_b: {all_gather: b, across: row, chunks: 4}
  c:     {matmul: [all_a, all_b], over: k}
