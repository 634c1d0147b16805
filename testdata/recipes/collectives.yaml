cclgen: 1
name: collectives
sizes: {m: 12, n: 35}
inputs:
  a: {dtype: f32, shape: [m, n], partial: sum}
  b: {dtype: f32, shape: [m, n], partial: avg}
  c: {dtype: f16, shape: [m, n], partial: max}
  d: {dtype: bf16, shape: [m, n], partial: sum}
  e: {dtype: f64, shape: [m, n], partial: prod}
  f: {dtype: bf16, shape: [m, n], split: m}
  g: {dtype: i32, shape: [m, n], split: n}
  h: {dtype: f32, shape: [m, n], partial: sum}
  i: {dtype: f32, shape: [], partial: min}
outputs:
  summed:    {dtype: f32, shape: [m, n]}
  averaged:  {dtype: f32, shape: [m, n]}
  highest:   {dtype: f16, shape: [m, n], split: n}
  native:    {dtype: bf16, shape: [m, n], split: m}
  product:   {dtype: f64, shape: [n, m], split: m}
  gathered:  {dtype: bf16, shape: [m, n]}
  columns:   {dtype: i32, shape: [m, n]}
  first:     {dtype: f32, shape: [m, n]}
  kept:      {dtype: f32, shape: [m, n], partial: sum}
  lowest:    {dtype: f32, shape: []}
  duplicate: {dtype: f32, shape: [m, n]}
steps:
  summed:    {all_reduce: a, in_place: true}
  shard:     {reduce_scatter: b, split: m, in_place: true}
  averaged:  {all_gather: shard, in_place: true}
  highest:   {reduce_scatter: c, split: n, in_place: true}
  native:    {reduce_scatter: d, split: m, in_place: true, accumulate: native}
  product:   {reduce_scatter: e, split: m}
  gathered:  {all_gather: f, in_place: true}
  columns:   {all_gather: g}
  first:     {all_reduce: h, in_place: true}
  kept:      h * first
  lowest:    {all_reduce: i}
  duplicate: summed
