cclgen: 1
name: matmuls
sizes: {batch: 3, heads: 2, m: 9, n: 21, k: 6, j: 5}
inputs:
  q: {dtype: f16, shape: [batch, m, heads, k], split: m}
  v: {dtype: f16, shape: [batch, heads, k, n]}
  a: {dtype: f32, shape: [k, m], split: k}
  w: {dtype: bf16, shape: [n, k]}
  t: {dtype: f32, shape: [j, k, n]}
  r: {dtype: f32, shape: [m, k, j], split: m}
  d: {dtype: f64, shape: [k]}
  e: {dtype: f32, shape: [m, k]}
outputs:
  batched:  {dtype: f32, shape: [batch, heads, m, n], split: m}
  by_n:     {dtype: f32, shape: [m, n], split: n}
  twice:    {dtype: f32, shape: [n, m], split: m}
  vector:   {dtype: f64, shape: [n]}
  dot:      {dtype: f64, shape: []}
  rowwise:  {dtype: f32, shape: [m], partial: sum}
  sliced:   {dtype: f32, shape: [m, j], split: m}
steps:
  batched: {matmul: [q, v], over: k}
  part:    {matmul: [a, w], over: k}
  by_n:    {reduce_scatter: part, split: n}
  twice:   {matmul: [r, t], over: [j, k]}
  vector:  {matmul: [d, w], over: k}
  dot:     {matmul: [d, d], over: k}
  rowwise: {matmul: [a, e], over: k}
  sliced:  {matmul: [e, r], over: k}
