cclgen: 1
name: pipelines
sizes: {m: 24, n: 18, k: 20, pieces: 3}
inputs:
  x:  {dtype: bf16, shape: [m, k], split: m}
  w:  {dtype: bf16, shape: [n, k], split: n}
  w2: {dtype: f32, shape: [k, n], split: n}
  a:  {dtype: f32, shape: [m, k], split: k}
  b:  {dtype: f32, shape: [n, k], split: k}
  g:  {dtype: f32, shape: [m], partial: sum}
  h:  {dtype: bf16, shape: [m, n], partial: avg}
  s:  {dtype: f32, shape: [m, n], split: m}
  u:  {dtype: f32, shape: [m, n, k], partial: sum}
outputs:
  nested:  {dtype: f32, shape: [m, n, k], split: m}
  mlp:     {dtype: f32, shape: [m, k], split: m}
  normed:  {dtype: f32, shape: [m, n]}
  shard:   {dtype: f32, shape: [m], split: m}
  halves:  {dtype: bf16, shape: [m, n], split: m}
  whole:   {dtype: f32, shape: [m, n]}
steps:
  u2:     u * 2
  mine:   {reduce_scatter: u2, split: m, chunks: 3}
  nested: {group_norm: mine, groups: 1, of: k, over: [m], chunks: 2}
  all_x:  {all_gather: x, chunks: pieces}
  up:     {matmul: [all_x, w], over: k}
  act:    relu(up)
  down:   {matmul: [act, w2], over: n}
  mlp:    {reduce_scatter: down, split: m, chunks: 2}
  part:   {matmul: [a, b], over: k}
  total:  {all_reduce: part, chunks: 5}
  t2:     total * total
  ms:     {mean: t2, over: n}
  top:    {max: total, over: m}
  normed: total * rsqrt(ms + 1) - top
  shard:  {reduce_scatter: g, split: m, in_place: true, chunks: 4}
  halves: {reduce_scatter: h, split: m, chunks: 40}
  twice:  s * 2 + index(n)
  both:   {all_gather: twice, chunks: 4}
  whole:  both + index(m)
