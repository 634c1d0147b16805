cclgen: 1
name: rmsnorm
description: >-
  RMSNorm over a hidden axis that is split across ranks, as for a norm of queries or keys that spans the
  heads of several ranks. One number for each token is all-reduced.
sizes: {tokens: 256, hidden: 4096}
params: {eps: 1.0e-5}
inputs:
  x:     {dtype: bf16, shape: [tokens, hidden], split: hidden, fill: {normal: [0, 2]}}
  gamma: {dtype: bf16, shape: [hidden], split: hidden, fill: {uniform: [0.5, 1.5]}}
outputs:
  out: {dtype: bf16, shape: [tokens, hidden], split: hidden}
steps:
  square:   x * x
  my_power: {mean: square, over: hidden}
  power:    {all_reduce: my_power}
  out:      x * rsqrt(power + eps) * gamma
presets:
  llama3_8b:   {tokens: 8192, hidden: 4096}
  llama3_70b:  {tokens: 8192, hidden: 8192}
  deepseek_v3: {tokens: 4096, hidden: 7168, eps: 1.0e-6}
