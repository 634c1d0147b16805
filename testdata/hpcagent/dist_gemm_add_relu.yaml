cclgen: 1
name: dist_gemm_add_relu
description: A row-parallel linear layer with two biases and a ReLU.
sizes: {batch_size: 14, in_features: 22, out_features: 10}
inputs:
  x:           {dtype: bf16, shape: [batch_size, in_features], split: in_features}
  gemm_weight: {dtype: bf16, shape: [out_features, in_features], split: in_features}
  gemm_bias:   {dtype: bf16, shape: [out_features]}
  bias:        {dtype: bf16, shape: [out_features]}
outputs:
  out: {dtype: bf16, shape: [batch_size, out_features], split: batch_size}
steps:
  part:  {matmul: [x, gemm_weight], over: in_features}
  total: {reduce_scatter: part, split: batch_size}
  out:   relu(total + gemm_bias + bias)
