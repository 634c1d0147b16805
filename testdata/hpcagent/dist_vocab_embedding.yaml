cclgen: 1
name: dist_vocab_embedding
description: A lookup of split tokens in a table that is split by vocabulary.
sizes: {num_tokens: 14, vocab_size: 50, embedding_dim: 8}
inputs:
  token_ids:       {dtype: i64, shape: [num_tokens], split: num_tokens}
  embedding_table: {dtype: bf16, shape: [vocab_size, embedding_dim], split: vocab_size}
outputs:
  out: {dtype: bf16, shape: [num_tokens, embedding_dim], split: num_tokens}
steps:
  ids:  {all_gather: token_ids}
  part: {take: embedding_table, at: ids, along: vocab_size}
  out:  {reduce_scatter: part, split: num_tokens}
