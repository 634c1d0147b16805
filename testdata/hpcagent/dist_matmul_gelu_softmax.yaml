cclgen: 1
name: dist_matmul_gelu_softmax
description: A column-parallel linear layer, a GELU and a softmax.
sizes: {batch_size: 7, in_features: 12, out_features: 22}
inputs:
  x:             {dtype: bf16, shape: [batch_size, in_features], split: batch_size}
  linear_weight: {dtype: bf16, shape: [out_features, in_features], split: out_features}
  linear_bias:   {dtype: bf16, shape: [out_features], split: out_features}
outputs:
  out: {dtype: bf16, shape: [batch_size, out_features], split: out_features}
steps:
  rows:    {all_gather: x}
  product: {matmul: [rows, linear_weight], over: in_features}
  act:     gelu(product + linear_bias)
  my_top:  {max: act, over: out_features}
  top:     {all_reduce: my_top}
  e:       exp(act - top)
  my_sum:  {sum: e, over: out_features}
  total:   {all_reduce: my_sum}
  out:     e / total
