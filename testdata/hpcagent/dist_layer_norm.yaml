cclgen: 1
name: dist_layer_norm
description: A layer norm over three axes, of which the first is split.
sizes: {batch_size: 3, features: 14, dim1: 3, dim2: 5}
params: {ln_eps: 1e-5}
inputs:
  x:         {dtype: bf16, shape: [batch_size, features, dim1, dim2], split: features}
  ln_weight: {dtype: bf16, shape: [features, dim1, dim2], split: features}
  ln_bias:   {dtype: bf16, shape: [features, dim1, dim2], split: features}
outputs:
  out: {dtype: bf16, shape: [batch_size, features, dim1, dim2], split: features}
steps:
  normed: {group_norm: x, groups: 1, of: features, over: [dim1, dim2], eps: ln_eps}
  out:    normed * ln_weight + ln_bias
