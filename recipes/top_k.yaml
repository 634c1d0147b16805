cclgen: 1
name: top_k
description: >-
  The k largest logits and their ids, for sampling from a vocabulary that is split across ranks. Each
  rank picks its own k, and only those are gathered. The lowest id wins a tie.
sizes: {tokens: 32, vocab: 32000, k: 8}
inputs:
  logits: {dtype: bf16, shape: [tokens, vocab], split: vocab, fill: {normal: [0, 4]}}
outputs:
  values: {dtype: bf16, shape: [tokens, k]}
  ids:    {dtype: i64, shape: [tokens, k]}
steps:
  best:   {top_k: logits, over: vocab, into: k, across: ranks}
  values: best.value
  ids:    best.index
presets:
  llama3: {tokens: 256, vocab: 128256, k: 50}
