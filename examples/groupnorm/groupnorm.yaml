cclgen: 1
name: groupnorm
description: >-
  Group norm over channels that are split across ranks. Only the ranks that share a group talk to
  each other, on a sub-communicator.
sizes: {batch: 2, channels: 12, pixels: 64, groups: 2}
params: {eps: 1.0e-5}
inputs:
  x:     {dtype: f32, shape: [batch, channels, pixels], split: channels}
  gamma: {dtype: f32, shape: [channels], split: channels}
  beta:  {dtype: f32, shape: [channels], split: channels}
outputs:
  out: {dtype: f32, shape: [batch, channels, pixels], split: channels}
steps:
  normed: {group_norm: x, groups: groups, of: channels, over: [pixels], eps: eps}
  out:    normed * gamma + beta
