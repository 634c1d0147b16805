cclgen: 1
name: all_gather
description: >-
  Every rank ends with all ranks' blocks, in place. Sharded data parallelism gathers a layer's weights
  this way before it uses them.
sizes: {n: 4194304} # 16 MiB once gathered
inputs:
  x: {dtype: f32, shape: [n], split: n}
outputs:
  out: {dtype: f32, shape: [n]}
steps:
  out: {all_gather: x, in_place: true}
presets: # the weights of one transformer layer
  llama3_8b:  {n: 218112000}
  llama3_70b: {n: 855654400}
