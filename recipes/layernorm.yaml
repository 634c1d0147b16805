cclgen: 1
name: layernorm
description: >-
  Layer norm over a hidden axis that is split across ranks, for tensor parallelism that keeps activations
  sharded. The ranks merge their moments in one exchange, which holds up when the mean is large.
sizes: {tokens: 256, hidden: 4096}
params: {eps: 1.0e-5}
inputs:
  x:     {dtype: bf16, shape: [tokens, hidden], split: hidden, fill: {normal: [3, 2]}}
  gamma: {dtype: bf16, shape: [hidden], split: hidden, fill: {uniform: [0.5, 1.5]}}
  beta:  {dtype: bf16, shape: [hidden], split: hidden}
outputs:
  out: {dtype: bf16, shape: [tokens, hidden], split: hidden}
steps:
  normed: {group_norm: x, groups: 1, of: hidden, eps: eps}
  out:    normed * gamma + beta
presets:
  gpt3_175b: {tokens: 2048, hidden: 12288}
