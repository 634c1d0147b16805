cclgen: 1
name: clip_grad_norm
description: >-
  Clips sharded gradients by their global L2 norm, before an optimiser's step. It also gives the norm, for
  the training log.
sizes: {n: 1048576}
params: {max_norm: 1}
inputs:
  grad: {dtype: f32, shape: [n], split: n, fill: {normal: [0, 0.01]}}
outputs:
  out:  {dtype: f32, shape: [n], split: n}
  norm: {dtype: f32, shape: []}
steps:
  square:   grad * grad
  my_total: {sum: square, over: n}
  total:    {all_reduce: my_total}
  norm:     sqrt(total)
  out:      grad * min(max_norm / (norm + 1.0e-6), 1)
cases:
  low_limit: {max_norm: 1.0e-7, grad: {scale: 1.0e-6}} # only so small a norm, clipped, shows the 1e-6
