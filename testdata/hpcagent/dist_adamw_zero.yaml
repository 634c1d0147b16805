cclgen: 1
name: dist_adamw_zero
description: One AdamW step on sharded state, with the gradient clipped by its global norm.
sizes: {num_params: 250, step: 1000}
params: {lr: 0.1, beta1: 0.9, beta2: 0.999, adam_eps: 1e-8, weight_decay: 0.01, max_grad_norm: 1}
inputs:
  param:      {dtype: bf16, shape: [num_params], split: num_params}
  grad:       {dtype: bf16, shape: [num_params], split: num_params}
  exp_avg:    {dtype: bf16, shape: [num_params], split: num_params}
  exp_avg_sq: {dtype: bf16, shape: [num_params], split: num_params, fill: {uniform: [0.1, 1]}}
outputs:
  out: {dtype: bf16, shape: [num_params], split: num_params}
steps:
  squares: grad * grad
  my_sum:  {sum: squares, over: num_params}
  total:   {all_reduce: my_sum}
  clipped: grad * min(1, max_grad_norm / (sqrt(total) + 1e-6))
  first:   (beta1 * exp_avg + (1 - beta1) * clipped) / (1 - pow(beta1, step))
  second:  (beta2 * exp_avg_sq + (1 - beta2) * clipped * clipped) / (1 - pow(beta2, step))
  out:     param * (1 - lr * weight_decay) - lr * first / (sqrt(second) + adam_eps)
