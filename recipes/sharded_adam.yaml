cclgen: 1
name: sharded_adam
description: >-
  An AdamW step with the optimiser's state split across ranks, as in ZeRO. Gradients are averaged by a
  reduce-scatter, each rank updates its block in f32, and the new weights are all-gathered in bf16.
  The param step counts from 1.
sizes: {n: 262144}
params: {lr: 1.0e-3, beta1: 0.9, beta2: 0.999, eps: 1.0e-8, weight_decay: 0.01, step: 10}
inputs:
  grad:   {dtype: f32, shape: [n], partial: avg, fill: {normal: [0, 0.01]}}
  master: {dtype: f32, shape: [n], split: n, fill: {normal: [0, 0.02]}}
  m:      {dtype: f32, shape: [n], split: n, fill: {normal: [0, 0.001]}}
  v:      {dtype: f32, shape: [n], split: n, fill: {uniform: [0, 1.0e-6]}}
outputs:
  weights:    {dtype: bf16, shape: [n]}
  new_master: {dtype: f32, shape: [n], split: n}
  new_m:      {dtype: f32, shape: [n], split: n}
  new_v:      {dtype: f32, shape: [n], split: n}
steps:
  g:          {reduce_scatter: grad, split: n, in_place: true}
  new_m:      beta1 * m + (1 - beta1) * g
  new_v:      beta2 * v + (1 - beta2) * g * g
  m_hat:      new_m / (1 - pow(beta1, step))
  v_hat:      new_v / (1 - pow(beta2, step))
  new_master: master * (1 - lr * weight_decay) - lr * m_hat / (sqrt(v_hat) + eps)
  rounded:    {expr: new_master, as: bf16}
  weights:    {all_gather: rounded}
presets: # the weights of one transformer layer
  llama3_8b:  {n: 218112000}
  llama3_70b: {n: 855654400}
