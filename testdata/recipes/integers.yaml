cclgen: 1
name: integers
sizes: {n: 37, m: 70, k: 5}
inputs:
  big:   {dtype: i64, shape: [n], partial: sum, fill: {constant: 9007199254740993}}
  bytes: {dtype: u8, shape: [n, m], partial: sum, fill: {uniform: [0, 256]}}
  means: {dtype: i32, shape: [n], partial: avg, fill: {uniform: [-1000, 1000]}}
  a:     {dtype: i8, shape: [n, m], split: m, fill: {uniform: [-128, 128]}}
  w:     {dtype: i32, shape: [k, m], split: m}
  u:     {dtype: u64, shape: [m], split: m}
  v:     {dtype: u32, shape: [m]}
outputs:
  total:    {dtype: i64, shape: [n], split: n}
  wrapped:  {dtype: u8, shape: [n, m], split: m}
  averaged: {dtype: i32, shape: [n], split: n}
  product:  {dtype: i64, shape: [n, k]}
  mixed:    {dtype: i64, shape: [n, m], split: m}
  narrow:   {dtype: i8, shape: [n, m], split: m}
  least:    {dtype: i8, shape: [n]}
  unsigned: {dtype: u64, shape: [m]}
  mean:     {dtype: f32, shape: [m], split: m}
steps:
  total:    {reduce_scatter: big, split: n, in_place: true}
  wrapped:  {reduce_scatter: bytes, split: m}
  averaged: {reduce_scatter: means, split: n}
  part:     {matmul: [a, w], over: m}
  product:  {all_reduce: part}
  mixed:    div(a * v, v - 3) + a % v - abs(a)
  narrow:   -a * a + div(a, -1) + relu(a)
  low:      {min: a, over: m}
  least:    {all_reduce: low}
  shifted:  abs(u - 5) * u + (u < 0) * 0 + relu(u) % u
  unsigned: {all_gather: shifted}
  mean:     {mean: a, over: n}
