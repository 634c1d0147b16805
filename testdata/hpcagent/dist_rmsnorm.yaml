cclgen: 1
name: dist_rmsnorm
description: An RMS norm of tokens whose hidden axis is split.
sizes: {num_tokens: 6, hidden_size: 50}
params: {rms_eps: 1e-6}
inputs:
  x:          {dtype: bf16, shape: [num_tokens, hidden_size], split: hidden_size}
  rms_weight: {dtype: bf16, shape: [hidden_size], split: hidden_size}
outputs:
  out: {dtype: bf16, shape: [num_tokens, hidden_size], split: hidden_size}
steps:
  squares: x * x
  my_mean: {mean: squares, over: hidden_size}
  power:   {all_reduce: my_mean}
  out:     x * rsqrt(power + rms_eps) * rms_weight
