cclgen: 1
name: halo_conv2d
description: >-
  A zero-padded convolution of an image whose rows are split across ranks, for images too large for one
  device. Neighbours exchange the rows at their edges.
sizes: {c_in: 16, c_out: 16, height: 64, width: 64, kh: 3, kw: 3}
inputs:
  x:    {dtype: bf16, shape: [c_in, height, width], split: height}
  w:    {dtype: bf16, shape: [c_out, c_in, kh, kw], fill: {normal: [0, 0.1]}}
  bias: {dtype: bf16, shape: [c_out]}
outputs:
  out: {dtype: bf16, shape: [c_out, height, width], split: height}
steps:
  columns: {window: x, along: height, into: kh}
  patches: {window: columns, along: width, into: kw}
  y:       {matmul: [patches, w], over: [c_in, kh, kw]}
  out:     y + bias
presets:
  stable_diffusion_vae: {c_in: 128, c_out: 128, height: 512, width: 512}
