cclgen: 1
name: batchnorm
description: >-
  Synchronised batch norm, for vision models trained with few images on each rank. Each channel's moments
  span the whole batch. It keeps no running statistics.
sizes: {batch: 16, channels: 64, pixels: 784}
params: {eps: 1.0e-5}
inputs:
  x:     {dtype: bf16, shape: [batch, channels, pixels], split: batch, fill: {normal: [3, 2]}}
  gamma: {dtype: f32, shape: [channels], fill: {uniform: [0.5, 1.5]}}
  beta:  {dtype: f32, shape: [channels]}
outputs:
  out: {dtype: bf16, shape: [batch, channels, pixels], split: batch}
steps:
  normed: {group_norm: x, groups: channels, of: channels, over: [batch, pixels], eps: eps}
  out:    normed * gamma + beta
presets:
  resnet50_stem: {batch: 256, channels: 64, pixels: 12544} # 112 x 112
