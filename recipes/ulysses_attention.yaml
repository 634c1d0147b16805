cclgen: 1
name: ulysses_attention
description: >-
  Causal attention over a sequence that is split across ranks, for training on long contexts. All-to-alls
  trade the split of the tokens for one of the heads, and back. The scores are stored whole.
sizes: {tokens: 128, keys: tokens, heads: 8, dim: 32}
inputs:
  q: {dtype: bf16, shape: [tokens, heads, dim], split: tokens, fill: {normal: [0, 1]}}
  k: {dtype: bf16, shape: [keys, heads, dim], split: keys, fill: {normal: [0, 1]}}
  v: {dtype: bf16, shape: [keys, heads, dim], split: keys, fill: {normal: [0, 1]}}
outputs:
  out: {dtype: bf16, shape: [tokens, heads, dim], split: tokens}
steps:
  my_q:   {all_to_all: q, split: heads}
  my_k:   {all_to_all: k, split: heads}
  my_v:   {all_to_all: v, split: heads}
  dots:   {matmul: [my_q, my_k], over: dim}
  scores: where(index(keys) <= index(tokens), dots * rsqrt(dim), -inf)
  top:    {max: scores, over: keys}
  e:      exp(scores - top)
  total:  {sum: e, over: keys}
  p:      {expr: e / total, as: bf16}
  # A weight of 0 does not hide a NaN or an infinity. Those skip the matmul, and reach later tokens by a scan.
  tame:   {expr: "where(abs(my_v) < inf, my_v, 0)", as: bf16}
  wild:   {expr: "where(abs(my_v) < inf, 0, my_v)", as: bf16}
  so_far: {scan: wild, along: keys}
  last:   min(index(tokens), keys - 1)
  seen:   {take: so_far, at: last, along: keys, outside: zero}
  mixed:  {matmul: [p, tame], over: keys}
  mine:   {expr: mixed + seen, as: bf16}
  out:    {all_to_all: mine, split: tokens}
presets:
  llama2_7b: {tokens: 4096, heads: 32, dim: 128}
