cclgen: 1
name: all_reduce_rmsnorm
description: >-
  The seam between two blocks in tensor-parallel inference. It all-reduces a block's output, adds the
  residual, and gives both that sum and its RMSNorm.
sizes: {tokens: 128, hidden: 4096}
params: {eps: 1.0e-5}
inputs:
  x:        {dtype: bf16, shape: [tokens, hidden], partial: sum}
  residual: {dtype: bf16, shape: [tokens, hidden], fill: {normal: [0, 1]}}
  gamma:    {dtype: bf16, shape: [hidden], fill: {uniform: [0.5, 1.5]}}
outputs:
  out:          {dtype: bf16, shape: [tokens, hidden]}
  new_residual: {dtype: bf16, shape: [tokens, hidden]}
steps:
  total:        {all_reduce: x}
  new_residual: total + residual
  square:       new_residual * new_residual
  power:        {mean: square, over: hidden}
  out:          new_residual * rsqrt(power + eps) * gamma
presets:
  llama3_8b:   {hidden: 4096}
  llama3_70b:  {hidden: 8192}
  deepseek_v3: {hidden: 7168, eps: 1.0e-6}
