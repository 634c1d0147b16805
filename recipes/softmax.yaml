cclgen: 1
name: softmax
description: >-
  Softmax over a vocabulary that is split across ranks, as after a column-parallel output layer. The
  largest logit is subtracted first, so nothing overflows.
sizes: {tokens: 32, vocab: 32000}
inputs:
  logits: {dtype: bf16, shape: [tokens, vocab], split: vocab, fill: {normal: [0, 4]}}
outputs:
  out: {dtype: f32, shape: [tokens, vocab], split: vocab}
steps:
  my_top:   {max: logits, over: vocab}
  top:      {all_reduce: my_top}
  e:        exp(logits - top)
  my_total: {sum: e, over: vocab}
  total:    {all_reduce: my_total}
  out:      e / total
presets:
  llama3:      {tokens: 8192, vocab: 128256}
  deepseek_v3: {tokens: 4096, vocab: 129280}
