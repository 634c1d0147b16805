cclgen: 1
name: gemm_2d
description: >-
  A GEMM with all three matrices tiled over a grid of ranks, as in two-dimensional tensor parallelism.
  Each rank gathers one operand along its row of the grid and the other along its column.
sizes: {m: 256, n: 256, k: 512}
mesh: {rows: 2 - ranks % 2, cols: ranks / rows} # two rows, or one for an odd rank count
inputs:
  a: {dtype: bf16, shape: [m, k], split: {m: rows, k: cols}}
  b: {dtype: bf16, shape: [k, n], split: {k: rows, n: cols}}
outputs:
  out: {dtype: bf16, shape: [m, n], split: {m: rows, n: cols}}
steps:
  wide: {all_gather: a, across: cols}
  tall: {all_gather: b, across: rows}
  out:  {matmul: [wide, tall], over: k}
