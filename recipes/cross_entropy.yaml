cclgen: 1
name: cross_entropy
description: >-
  Vocabulary-parallel cross entropy, the loss of a tensor-parallel language model. It gives each token's
  loss and its gradient without gathering the logits. A negative label masks its token.
sizes: {tokens: 32, vocab: 32000}
inputs:
  logits: {dtype: bf16, shape: [tokens, vocab], split: vocab, fill: {normal: [0, 4]}}
  labels: {dtype: i64, shape: [tokens], fill: {uniform: [-1, vocab]}}
outputs:
  loss: {dtype: f32, shape: [tokens]}
  grad: {dtype: bf16, shape: [tokens, vocab], split: vocab}
steps:
  my_top:    {max: logits, over: vocab}
  top:       {all_reduce: my_top}
  e:         exp(logits - top)
  my_total:  {sum: e, over: vocab}
  total:     {all_reduce: my_total}
  my_target: {take: logits, at: labels, along: vocab}
  target:    {all_reduce: my_target}
  loss:      where(labels < 0, 0, log(total) - (target - top))
  grad:      where(labels < 0, 0, e / total - (index(vocab) == labels))
presets:
  llama3:      {tokens: 8192, vocab: 128256}
  deepseek_v3: {tokens: 4096, vocab: 129280}
