cclgen: 1
name: top_k
description: >-
  The k largest logits and their ids, for sampling from a vocabulary that is split across ranks. Each
  shard picks its own k, and only those are gathered. The lowest id wins a tie.
sizes: {tokens: 32, shards: 8, width: 4000, k: 8, finalists: shards * k}
inputs:
  logits: {dtype: bf16, shape: [tokens, shards, width], split: shards, fill: {normal: [0, 4]}}
outputs:
  values: {dtype: bf16, shape: [tokens, k]}
  ids:    {dtype: i64, shape: [tokens, k]}
steps:
  mine:        {top_k: logits, over: width, into: k}
  my_ids:      index(shards) * width + mine.index
  all_values:  {all_gather: mine.value}
  all_ids:     {all_gather: my_ids}
  flat_values: {reshape: all_values, from: [shards, k], into: [finalists]}
  flat_ids:    {reshape: all_ids, from: [shards, k], into: [finalists]}
  best:        {top_k: flat_values, over: finalists, into: k}
  values:      best.value
  ids:         {take: flat_ids, at: best.index, along: finalists}
presets:
  llama3: {tokens: 256, width: 16032, k: 50} # a vocabulary of 128256
