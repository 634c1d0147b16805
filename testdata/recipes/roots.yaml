cclgen: 1
name: roots
description: Collectives with a root, work on root values, and the logical reductions.
sizes: {m: 7, n: 10, k: 5, last: ranks - 1}
inputs:
  x:     {dtype: f32, shape: [m, n], root: 0}
  gain:  {dtype: f32, shape: [], root: last}
  w:     {dtype: bf16, shape: [k, n]}
  terms: {dtype: bf16, shape: [m, n], partial: sum}
  tops:  {dtype: f32, shape: [m], partial: max}
  count: {dtype: i64, shape: [m, n], partial: sum}
  mine:  {dtype: i32, shape: [m, n], split: m}
  given: {dtype: u8, shape: [m], root: last}
  dealt: {dtype: f16, shape: [m, n], root: last}
  flags: {dtype: f32, shape: [m], partial: any}
outputs:
  everyone: {dtype: f32, shape: [m, k]}
  scale:    {dtype: f32, shape: []}
  columns:  {dtype: f32, shape: [m, n], split: n}
  normed:   {dtype: f32, shape: [n, m], root: 0}
  total:    {dtype: f32, shape: [], root: last}
  top:      {dtype: f32, shape: [m], root: 0}
  counted:  {dtype: i64, shape: [m, n], root: last}
  joined:   {dtype: i32, shape: [m, n], root: 0}
  again:    {dtype: f32, shape: [m, n], root: last}
  shared:   {dtype: u8, shape: [m]}
  rows:     {dtype: f16, shape: [m, n], split: m}
  some:     {dtype: f32, shape: [m]}
  each:     {dtype: i32, shape: [n], split: n}
  found:    {dtype: i32, shape: [m], split: m}
steps:
  product:  {matmul: [x, w], over: n}
  bent:     relu(product)
  everyone: {broadcast: bent, chunks: 2}
  scale:    {broadcast: gain}
  doubled:  x + x
  columns:  {scatter: doubled, split: n, chunks: 3}
  normed:   {group_norm: x, groups: 1, of: n}
  summed:   {reduce: terms, root: last, chunks: 2}
  lifted:   summed * gain
  total:    {sum: lifted, over: [m, n]}
  top:      {reduce: tops, root: 0}
  counted:  {reduce: count, root: last, in_place: true}
  joined:   {gather: mine, root: 0, in_place: true}
  less:     columns - 1
  home:     {gather: less, root: last, chunks: 2}
  again:    home * 3
  shared:   {broadcast: given, in_place: true}
  rows:     {scatter: dealt, split: m, in_place: true}
  some:     {all_reduce: flags}
  large:    mine > -7
  here:     {all: large, over: m}
  each:     {reduce_scatter: here, split: n}
  rare:     mine == 3
  found:    {any: rare, over: n}
