cclgen: 1
name: dist_sync_batchnorm
description: A batch norm whose statistics span the split batch.
sizes: {batch_size: 7, channels: 5, height: 3, width: 4}
params: {bn_eps: 1e-5}
inputs:
  x:         {dtype: bf16, shape: [batch_size, channels, height, width], split: batch_size}
  bn_weight: {dtype: bf16, shape: [channels]}
  bn_bias:   {dtype: bf16, shape: [channels]}
outputs:
  out: {dtype: bf16, shape: [batch_size, channels, height, width], split: batch_size}
steps:
  normed: {group_norm: x, groups: channels, of: channels, over: [batch_size, height, width], eps: bn_eps}
  out:    normed * bn_weight + bn_bias
