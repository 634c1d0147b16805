cclgen: 1
name: transpose
description: >-
  Transposes a matrix whose rows are split across ranks, and leaves the result split by its rows too. It
  is the step between the two passes of a distributed FFT.
sizes: {rows: 2048, cols: 1024}
inputs:
  x: {dtype: f32, shape: [rows, cols], split: rows}
outputs:
  out: {dtype: f32, shape: [cols, rows], split: cols}
steps:
  out: {all_to_all: x, split: cols}
