cclgen: 1
name: dist_all_to_all_transpose
description: A transpose whose operand and result are both split on their rows.
sizes: {rows: 14, cols: 22}
inputs:
  x: {dtype: bf16, shape: [rows, cols], split: rows}
outputs:
  out: {dtype: bf16, shape: [cols, rows], split: cols}
steps:
  out: {all_to_all: x, split: cols}
