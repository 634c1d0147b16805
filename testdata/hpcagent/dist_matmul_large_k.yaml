cclgen: 1
name: dist_matmul_large_k
description: A matrix product whose long inner axis is split.
sizes: {M: 10, N: 6, K: 130}
inputs:
  A: {dtype: bf16, shape: [M, K], split: K}
  B: {dtype: bf16, shape: [K, N], split: K}
outputs:
  out: {dtype: bf16, shape: [M, N], split: M}
steps:
  part: {matmul: [A, B], over: K}
  out:  {reduce_scatter: part, split: M}
