cclgen: 1
name: groupnorm
description: >-
  Group norm over channels that are split across ranks. Only the ranks that share a group talk to
  each other, on a sub-communicator.
sizes: {batch: 8, channels: 256, pixels: 4096, groups: 2}
params: {eps: 1.0e-5}
inputs:
  x:     {dtype: bf16, shape: [batch, channels, pixels], split: channels}
  gamma: {dtype: bf16, shape: [channels], split: channels}
  beta:  {dtype: bf16, shape: [channels], split: channels}
outputs:
  out: {dtype: bf16, shape: [batch, channels, pixels], split: channels}
steps:
  normed: {group_norm: x, groups: groups, of: channels, over: [pixels], eps: eps}
  out:    normed * gamma + beta
