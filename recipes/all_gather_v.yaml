cclgen: 1
name: all_gather_v
description: >-
  An all-gather of blocks of unequal lengths, with no padding, as for ranks that hold different numbers
  of tokens. --blocks sets the lengths.
sizes: {n: 4194301} # a prime, so the blocks are uneven on any ranks
inputs:
  x: {dtype: f32, shape: [n], split: n}
outputs:
  out: {dtype: f32, shape: [n]}
steps:
  out: {all_gather: x, in_place: true}
