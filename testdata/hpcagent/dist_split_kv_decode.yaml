cclgen: 1
name: dist_split_kv_decode
description: Attention of one query for each head over a split cache.
sizes: {batch_size: 2, num_heads: 3, kv_length: 50, head_dim: 8}
inputs:
  query:  {dtype: bf16, shape: [batch_size, num_heads, head_dim]}
  keys:   {dtype: bf16, shape: [batch_size, num_heads, kv_length, head_dim], split: kv_length}
  values: {dtype: bf16, shape: [batch_size, num_heads, kv_length, head_dim], split: kv_length}
outputs:
  out: {dtype: bf16, shape: [batch_size, num_heads, head_dim]}
steps:
  dots:   {matmul: [query, keys], over: head_dim}
  scores: dots / sqrt(head_dim)
  my_top: {max: scores, over: kv_length}
  top:    {all_reduce: my_top}
  e:      exp(scores - top)
  my_sum: {sum: e, over: kv_length}
  total:  {all_reduce: my_sum}
  my_mix: {matmul: [e, values], over: kv_length}
  mixed:  {all_reduce: my_mix}
  out:    mixed / total
