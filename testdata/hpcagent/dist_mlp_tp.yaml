cclgen: 1
name: dist_mlp_tp
description: A tensor-parallel MLP, and the log-sum-exp of each row.
sizes: {batch_size: 7, input_size: 12, hidden_size: 22, output_size: 9}
inputs:
  x:              {dtype: bf16, shape: [batch_size, input_size], split: batch_size}
  linear1_weight: {dtype: bf16, shape: [hidden_size, input_size], split: hidden_size}
  linear1_bias:   {dtype: bf16, shape: [hidden_size], split: hidden_size}
  linear2_weight: {dtype: bf16, shape: [output_size, hidden_size], split: hidden_size}
  linear2_bias:   {dtype: bf16, shape: [output_size]}
outputs:
  out: {dtype: bf16, shape: [batch_size]}
steps:
  rows:   {all_gather: x}
  hidden: {matmul: [rows, linear1_weight], over: input_size}
  act:    {expr: sigmoid(hidden + linear1_bias), as: bf16}
  part:   {matmul: [act, linear2_weight], over: hidden_size}
  whole:  {all_reduce: part}
  y:      whole + linear2_bias
  top:    {max: y, over: output_size}
  e:      exp(y - top)
  total:  {sum: e, over: output_size}
  out:    top + log(total)
