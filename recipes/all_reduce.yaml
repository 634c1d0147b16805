cclgen: 1
name: all_reduce
description: >-
  Every rank ends with the sum of all ranks' buffers, in place. It is the gradient exchange of data
  parallelism.
sizes: {n: 4194304} # 16 MiB a rank
inputs:
  x: {dtype: f32, shape: [n], partial: sum}
outputs:
  out: {dtype: f32, shape: [n]}
steps:
  out: {all_reduce: x, in_place: true}
presets:
  ddp_bucket: {n: 6553600} # PyTorch's default of 25 MiB
