cclgen: 1
name: dist_conv2d_halo
description: A 3 by 3 convolution of images that are split by height.
sizes: {batch_size: 2, height: 10, width: 6, in_channels: 4, out_channels: 5}
fixed: {dy: 3, dx: 3}
inputs:
  x:           {dtype: bf16, shape: [batch_size, height, width, in_channels], split: height}
  conv_weight: {dtype: bf16, shape: [dy, dx, in_channels, out_channels]}
  conv_bias:   {dtype: bf16, shape: [out_channels]}
outputs:
  out: {dtype: bf16, shape: [batch_size, height, width, out_channels], split: height}
steps:
  columns: {window: x, along: height, into: dy}
  patches: {window: columns, along: width, into: dx}
  product: {matmul: [patches, conv_weight], over: [dy, dx, in_channels]}
  out:     product + conv_bias
