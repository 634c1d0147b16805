cclgen: 1
name: all_to_all_v
description: >-
  An all-to-all with messages of unequal sizes, as between ranks that own unequal numbers of embedding
  tables and samples. A message has n elements for each pair of the sender's src and the receiver's dst,
  and --blocks sets both. For counts that depend on the data, see moe_exchange.
sizes: {n: 65536, src: 2 * ranks - 1, dst: ranks + 1}
inputs:
  x: {dtype: f32, shape: [src, dst, n], split: src}
outputs:
  out: {dtype: f32, shape: [src, dst, n], split: dst}
steps:
  out: {all_to_all: x, split: dst}
