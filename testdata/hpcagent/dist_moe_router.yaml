cclgen: 1
name: dist_moe_router
description: Top-1 routing, in which an expert takes its first tokens up to a capacity.
sizes: {num_tokens: 50, num_experts: 6}
fixed: {slots: 1}
params: {capacity_factor: 1}
inputs:
  router_logits: {dtype: bf16, shape: [num_tokens, num_experts], split: num_tokens}
outputs:
  out: {dtype: bf16, shape: [num_tokens, num_experts], split: num_tokens}
steps:
  best:   {top_k: router_logits, over: num_experts, into: slots}
  expert: {max: best.index, over: slots}
  top:    {max: best.value, over: slots}
  e:      exp(router_logits - top)
  total:  {sum: e, over: num_experts}
  chosen: index(num_experts) == expert
  ahead:  {scan: chosen, along: num_tokens, exclusive: true}
  out:    where(chosen && ahead < floor(capacity_factor * num_tokens / num_experts), 1 / total, 0)
