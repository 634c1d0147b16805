cclgen: 1
name: embedding
description: >-
  The vocabulary-parallel embedding lookup that starts a tensor-parallel language model. Each rank gives
  the rows that it owns and zeros for the rest. A negative id gives zeros, and one past the table is an error.
sizes: {tokens: 512, vocab: 8000, hidden: 256}
inputs:
  table: {dtype: bf16, shape: [vocab, hidden], split: vocab, fill: {normal: [0, 0.02]}}
  ids:   {dtype: i64, shape: [tokens], fill: {ids: vocab}}
outputs:
  out: {dtype: bf16, shape: [tokens, hidden]}
steps:
  mine: {take: table, at: ids, along: vocab}
  out:  {all_reduce: mine, accumulate: native} # exact in bf16, since all terms but one are zero
presets:
  llama3_8b:   {tokens: 8192, vocab: 128256, hidden: 4096}
  llama3_70b:  {tokens: 8192, vocab: 128256, hidden: 8192}
  deepseek_v3: {tokens: 4096, vocab: 129280, hidden: 7168}
