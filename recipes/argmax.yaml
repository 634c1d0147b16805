cclgen: 1
name: argmax
description: >-
  Greedy decoding over a vocabulary that is split across ranks. The lowest index wins a tie, and NaN
  counts as the largest.
sizes: {tokens: 32, vocab: 32000}
inputs:
  logits: {dtype: bf16, shape: [tokens, vocab], split: vocab} # uniform in bf16, so with many ties
outputs:
  out: {dtype: i64, shape: [tokens]}
steps:
  my_top:   {max: logits, over: vocab}
  top:      {all_reduce: my_top}
  place:    where(logits == top || logits != logits, index(vocab), vocab)
  my_first: {min: place, over: vocab}
  out:      {all_reduce: my_first}
presets:
  llama3:      {tokens: 256, vocab: 128256}
  deepseek_v3: {tokens: 256, vocab: 129280}
