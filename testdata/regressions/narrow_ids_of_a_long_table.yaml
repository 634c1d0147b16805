# fast: --ranks 2 --size rows=257
cclgen: 1
name: random
sizes: {rows: 5, n: 40}
inputs:
  table: {dtype: f32, shape: [rows]}
  small: {dtype: i8, shape: [n]}
  real:  {dtype: bf16, shape: [n]}
outputs:
  near: {dtype: f32, shape: [n]}
  far:  {dtype: f32, shape: [n]}
steps:
  near:    {take: table, at: small, along: rows}
  rounded: {expr: real, as: i32}
  far:     {take: table, at: rounded, along: rows}
