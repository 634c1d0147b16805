cclgen: 1
name: wide_averages
description: Averages and means whose plain sums would overflow or wrap. Each output is named after its input.
sizes: {m: 5, n: 7, last: ranks - 1, bound: 40 * ranks}
inputs:
  large: {dtype: f32, shape: [m, n], partial: avg, fill: {uniform: [2e38, 3e38]}}
  bytes: {dtype: i8, shape: [m, n], partial: avg, fill: {uniform: [-128, -90]}}
  words: {dtype: u32, shape: [m, n], partial: avg, fill: {uniform: [4000000000, 4294967296]}}
  longs: {dtype: i64, shape: [m, n], partial: avg, fill: {uniform: [-9223372036854775807, 9223372036854775807]}}
  huge:  {dtype: u64, shape: [m, n], partial: avg, fill: {uniform: [9000000000000000000, 9223372036854775807]}}
  line:  {dtype: f32, shape: [m, n], split: n, fill: {uniform: [2e38, 3e38]}}
  vast:  {dtype: f64, shape: [m, n], fill: {uniform: [1e308, 1.5e308]}}
outputs:
  large_all:     {dtype: f32, shape: [m, n]}
  large_split:   {dtype: f32, shape: [m, n], split: m}
  large_rounds:  {dtype: f32, shape: [m, n], split: n}
  large_root:    {dtype: f32, shape: [m, n], root: last}
  bytes_split:   {dtype: i8, shape: [m, n], split: m}
  bytes_rounds:  {dtype: i8, shape: [m, n]}
  words_root:    {dtype: u32, shape: [m, n], root: last}
  longs_all:     {dtype: i64, shape: [m, n]}
  longs_split:   {dtype: i64, shape: [m, n], split: m}
  longs_rounds:  {dtype: i64, shape: [m, n], split: n}
  longs_root:    {dtype: i64, shape: [m, n], root: last}
  longs_bounded: {dtype: i64, shape: [m, n]}
  huge_root:     {dtype: u64, shape: [m, n], root: last}
  line_mean:     {dtype: f32, shape: [m]}
  vast_mean:     {dtype: f64, shape: [n]}
steps:
  large_all:     {all_reduce: large}
  large_split:   {reduce_scatter: large, split: m, chunks: 2}
  large_rounds:  {reduce_scatter: large, split: n, max_bytes: bound}
  large_root:    {reduce: large, root: last}
  bytes_split:   {reduce_scatter: bytes, split: m, in_place: true}
  bytes_rounds:  {all_reduce: bytes, max_bytes: bound}
  words_root:    {reduce: words, root: last, max_bytes: bound}
  longs_all:     {all_reduce: longs, chunks: 2}
  longs_split:   {reduce_scatter: longs, split: m}
  longs_rounds:  {reduce_scatter: longs, split: n, max_bytes: bound}
  longs_root:    {reduce: longs, root: last}
  longs_bounded: {all_reduce: longs, max_bytes: bound}
  huge_root:     {reduce: huge, root: last, max_bytes: bound}
  line_part:     {mean: line, over: n}
  line_mean:     {all_reduce: line_part}
  vast_mean:     {mean: vast, over: m}
