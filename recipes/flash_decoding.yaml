cclgen: 1
name: flash_decoding
description: >-
  One decoding step of grouped-query attention over a key-value cache that is split across ranks, for long
  contexts. Each split attends to its own keys, and the results are merged by their log-sum-exp. Keys past
  a sequence's length, which is at least 1, are masked, and their slots may hold anything.
sizes: {batch: 4, kv_heads: 2, group: 4, dim: 64, splits: 8, keys: 128, context: splits * keys}
params: {masked: -1.0e+30} # finite, so that a split with no keys gets a weight of 0 and not NaN
inputs:
  q:      {dtype: bf16, shape: [batch, kv_heads, group, dim], fill: {normal: [0, 1]}}
  k:      {dtype: bf16, shape: [batch, kv_heads, splits, keys, dim], split: splits, fill: {normal: [0, 1]}}
  v:      {dtype: bf16, shape: [batch, kv_heads, splits, keys, dim], split: splits, fill: {normal: [0, 1]}}
  length: {dtype: i32, shape: [batch], fill: {uniform: [1, context]}}
outputs:
  out: {dtype: bf16, shape: [batch, kv_heads, group, dim]}
steps:
  filled:  index(splits) * keys + index(keys) < length
  dots:    {matmul: [q, k], over: dim}
  scores:  where(filled, dots * rsqrt(dim), masked)
  top:     {max: scores, over: keys}
  e:       exp(scores - top)
  total:   {sum: e, over: keys}
  p:       {expr: e / total, as: bf16}
  values:  {expr: "where(filled, v, 0)", as: bf16} # a weight of 0 does not hide a NaN
  mine:    {matmul: [p, values], over: keys}
  my_lse:  top + log(total)
  lse:     {all_gather: my_lse}
  top_lse: {max: lse, over: splits}
  share:   exp(lse - top_lse)
  shares:  {sum: share, over: splits}
  scaled:  mine * (share / shares)
  part:    {sum: scaled, over: splits}
  out:     {all_reduce: part}
cases:
  stale_slots: {k: {constant: nan, unless: filled}, v: {constant: nan, unless: filled}}
  full:        {length: {constant: context}}
presets: # 131072 keys
  llama3_8b:  {batch: 8, kv_heads: 8, group: 4, dim: 128, keys: 16384}
  llama3_70b: {batch: 8, kv_heads: 8, group: 8, dim: 128, keys: 16384}
