cclgen: 1
name: dist_gemm_gn_swish
description: A column-parallel linear layer, a group norm and two swishes.
sizes: {batch_size: 7, in_features: 12, out_features: 22, num_groups: 2}
params: {group_norm_eps: 1e-5}
inputs:
  x:                 {dtype: bf16, shape: [batch_size, in_features], split: batch_size}
  gemm_weight:       {dtype: bf16, shape: [out_features, in_features], split: out_features}
  gemm_bias:         {dtype: bf16, shape: [out_features], split: out_features}
  group_norm_weight: {dtype: bf16, shape: [out_features], split: out_features}
  group_norm_bias:   {dtype: bf16, shape: [out_features], split: out_features}
  multiply_weight:   {dtype: bf16, shape: [out_features], split: out_features}
outputs:
  out: {dtype: bf16, shape: [batch_size, out_features], split: out_features}
steps:
  rows:    {all_gather: x}
  product: {matmul: [rows, gemm_weight], over: in_features}
  linear:  product + gemm_bias
  normed:  {group_norm: linear, groups: num_groups, of: out_features, eps: group_norm_eps}
  out:     silu(silu(normed * group_norm_weight + group_norm_bias) * multiply_weight)
