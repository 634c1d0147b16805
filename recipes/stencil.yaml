cclgen: 1
name: stencil
description: >-
  One explicit step of the heat equation with a five-point stencil and zero boundaries, on a grid whose
  rows are split across ranks. It is the halo exchange of finite-difference solvers.
sizes: {rows: 1024, cols: 1024}
params: {alpha: 0.2} # stable up to 0.25
inputs:
  u: {dtype: f64, shape: [rows, cols], split: rows, fill: {uniform: [0, 1]}}
outputs:
  out: {dtype: f64, shape: [rows, cols], split: rows}
steps:
  north: {shift: u, along: rows, by: 1}
  south: {shift: u, along: rows, by: -1}
  west:  {shift: u, along: cols, by: 1}
  east:  {shift: u, along: cols, by: -1}
  out:   u + alpha * (north + south + west + east - 4 * u)
