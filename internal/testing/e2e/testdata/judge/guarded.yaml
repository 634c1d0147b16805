cclgen: 1
name: guarded
sizes: {rows: 8, cols: 300}
params: {fault: 0}
inputs:
  ids: {dtype: i32, shape: [rows], split: rows}
  x:   {dtype: f32, shape: [rows, cols], split: rows}
  y:   {dtype: f32, shape: [rows], split: rows}
outputs:
  a_lse:    {dtype: f32, shape: [rows], split: rows}
  b_picked: {dtype: f32, shape: [rows], split: rows}
  c_normed: {dtype: bf16, shape: [rows], split: rows}
steps:
  top:      {max: x, over: cols}
  e:        exp(x - top)
  total:    {sum: e, over: cols}
  a_lse:    top + log(total)
  b_picked: {take: x, at: ids, along: cols}
  tame:     where(abs(y) < inf, y, 0)
  c_normed: min(tame * rsqrt(tame * tame + 1e-12), 2)
