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
presets: # at 512 x 512: the U-Net's first level, and the decoder's last
  stable_diffusion_unet: {batch: 2, channels: 320, pixels: 4096, groups: 32}
  stable_diffusion_vae:  {batch: 1, channels: 128, pixels: 262144, groups: 32, eps: 1.0e-6}
