cclgen: 1
name: meshes
description: Splits, partials, roots, halos, norms and experts on the two dimensions of a mesh.
sizes: {m: 9, n: 12, k: 7, taps: 3, experts: 5, slots: 2}
mesh: {dp: 2 - ranks % 2, tp: ranks / dp}
inputs:
  x:     {dtype: f32, shape: [m, n], split: {m: dp, n: tp}}
  w:     {dtype: bf16, shape: [k, n], split: {n: tp}}
  terms: {dtype: i64, shape: [k], partial: {dp: sum, tp: sum}}
  half:  {dtype: bf16, shape: [m, k], partial: {dp: avg}}
  seed:  {dtype: f32, shape: [m, n], root: 0}
  ids:   {dtype: i32, shape: [m, slots], split: {m: dp}}
  bias:  {dtype: f32, shape: [experts, k], split: {experts: dp}}
outputs:
  product: {dtype: f32, shape: [m, k], split: {m: dp, k: tp}}
  total:   {dtype: i64, shape: [k], root: 0}
  mean:    {dtype: bf16, shape: [m, k]}
  tiles:   {dtype: f32, shape: [m, n], split: {m: dp, n: tp}}
  normed:  {dtype: f32, shape: [m, n], split: {m: dp, n: tp}}
  boxed:   {dtype: f32, shape: [m, n], split: {m: dp, n: tp}}
  mixed:   {dtype: f32, shape: [m, k], split: {m: dp}}
  left:    {dtype: f32, shape: [], partial: {dp: sum}}
steps:
  part:    {matmul: [x, w], over: n}
  product: {reduce_scatter: part, split: k, chunks: 2}
  line:    {reduce: terms, root: 0, across: tp}
  total:   {reduce: line, root: 0}
  mean:    {all_reduce: half}
  rows:    {scatter: seed, split: m, across: dp}
  tiles:   {scatter: rows, split: n}
  normed:  {group_norm: x, groups: 3, of: n}
  tall:    {window: x, along: m, into: taps}
  column:  {sum: tall, over: taps}
  boxed:   {shift: column, along: n, by: -1, wrap: true}
  full:    {all_gather: product, across: tp}
  sent:    {dispatch: full, to: ids, among: experts}
  biased:  sent + bias
  mixed:   {combine: biased}
  mine:    {sum: x, over: [m, n]}
  left:    {all_reduce: mine, across: tp}
