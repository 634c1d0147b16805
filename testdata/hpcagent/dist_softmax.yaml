cclgen: 1
name: dist_softmax
description: A softmax of rows whose columns are split.
sizes: {batch_size: 6, dim: 50}
inputs:
  x: {dtype: bf16, shape: [batch_size, dim], split: dim}
outputs:
  out: {dtype: bf16, shape: [batch_size, dim], split: dim}
steps:
  my_top: {max: x, over: dim}
  top:    {all_reduce: my_top}
  e:      exp(x - top)
  my_sum: {sum: e, over: dim}
  total:  {all_reduce: my_sum}
  out:    e / total
