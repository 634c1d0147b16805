cclgen: 1
name: fp8
description: Both 8-bit floats in conversions, arithmetic, a GEMM and collectives.
sizes: {n: 1003, m: 10, k: 37, j: 6}
inputs:
  wide:  {dtype: f64, shape: [n], fill: {normal: [0, 300]}}
  a:     {dtype: f8e4m3, shape: [m, k], split: m}
  b:     {dtype: f8e5m2, shape: [j, k]}
  terms: {dtype: f8e4m3, shape: [m, k], partial: sum}
outputs:
  e4m3:    {dtype: f8e4m3, shape: [n]}
  e5m2:    {dtype: f8e5m2, shape: [n]}
  back4:   {dtype: f32, shape: [n]}
  back5:   {dtype: f32, shape: [n]}
  all:     {dtype: f8e4m3, shape: [m, k]}
  product: {dtype: f32, shape: [m, j], split: m}
  total:   {dtype: f8e5m2, shape: [m, k], split: m}
steps:
  e4m3:    {expr: wide, as: f8e4m3}
  e5m2:    {expr: wide, as: f8e5m2}
  back4:   e4m3
  back5:   e5m2
  all:     {all_gather: a}
  product: {matmul: [a, b], over: k}
  summed:  {reduce_scatter: terms, split: m}
  total:   summed + a
