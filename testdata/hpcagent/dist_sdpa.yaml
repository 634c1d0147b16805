cclgen: 1
name: dist_sdpa
description: Attention over a split sequence.
sizes: {batch_size: 2, num_heads: 2, sequence_length: 14, embedding_dimension: 8}
fixed: {keys: sequence_length}
inputs:
  Q: {dtype: bf16, shape: [batch_size, num_heads, sequence_length, embedding_dimension], split: sequence_length}
  K: {dtype: bf16, shape: [batch_size, num_heads, sequence_length, embedding_dimension], split: sequence_length}
  V: {dtype: bf16, shape: [batch_size, num_heads, sequence_length, embedding_dimension], split: sequence_length}
outputs:
  out: {dtype: bf16, shape: [batch_size, num_heads, sequence_length, embedding_dimension], split: sequence_length}
steps:
  all_k:  {all_gather: K}
  all_v:  {all_gather: V}
  k:      {rename: all_k, axes: {sequence_length: keys}}
  v:      {rename: all_v, axes: {sequence_length: keys}}
  dots:   {matmul: [Q, k], over: embedding_dimension}
  scores: dots / sqrt(embedding_dimension)
  top:    {max: scores, over: keys}
  e:      {expr: exp(scores - top), as: bf16}
  total:  {sum: e, over: keys}
  mixed:  {matmul: [e, v], over: keys}
  out:    mixed / total
