cclgen: 1
name: moe
description: >-
  An expert-parallel MoE layer. Each token goes to the ranks that own its experts, passes through
  each expert's linear layer and GELU, and comes home as a weighted sum.
sizes: {tokens: 8, hidden: 64, hidden_out: hidden, experts: 8, slots: 2}
inputs:
  x:      {dtype: bf16, shape: [tokens, hidden], split: tokens}
  expert: {dtype: i32, shape: [tokens, slots], split: tokens}
  gate:   {dtype: f32, shape: [tokens, slots], split: tokens}
  w:      {dtype: bf16, shape: [experts, hidden_out, hidden], split: experts}
  b:      {dtype: bf16, shape: [experts, hidden_out], split: experts}
outputs:
  out: {dtype: bf16, shape: [tokens, hidden_out], split: tokens}
steps:
  rows: {dispatch: x, to: expert, among: experts}
  h:    {matmul: [rows, w], over: hidden}
  act:  gelu(h + b)
  out:  {combine: act, weights: gate}
