cclgen: 1
name: dist_moe_dispatch
description: A gate that picks two experts for each token, and those experts' layers.
sizes: {num_tokens: 22, model_dim: 16, num_experts: 7}
fixed: {model_out: model_dim, slots: 2}
inputs:
  x:             {dtype: bf16, shape: [num_tokens, model_dim], split: num_tokens}
  gate_weight:   {dtype: bf16, shape: [num_experts, model_dim]}
  expert_weight: {dtype: bf16, shape: [num_experts, model_out, model_dim], split: num_experts}
  expert_bias:   {dtype: bf16, shape: [num_experts, model_out], split: num_experts}
outputs:
  out: {dtype: bf16, shape: [num_tokens, model_out], split: num_tokens}
steps:
  logits: {matmul: [x, gate_weight], over: model_dim}
  top:    {max: logits, over: num_experts}
  e:      exp(logits - top)
  total:  {sum: e, over: num_experts}
  best:   {top_k: logits, over: num_experts, into: slots}
  gate:   exp(best.value - top) / total
  rows:   {dispatch: x, to: best.index, among: num_experts}
  hidden: {matmul: [rows, expert_weight], over: model_dim}
  act:    gelu(hidden + expert_bias)
  out:    {combine: act, weights: gate}
