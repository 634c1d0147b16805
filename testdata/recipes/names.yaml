cclgen: 1
name: type
description: "Names and text that mean something elsewhere: */ \\ ??/ \"quoted\"\n#cgo LDFLAGS: -lnothing"
sizes: {int: 6, n: 33, n_local: 2, _: 2}
params: {float: 2, on: 3}
inputs:
  y:      {dtype: f32, shape: [int, n], split: n}
  row:    {dtype: f32, shape: [n_local, _]}
  a__b:   {dtype: f32, shape: [int]}
  a_b:    {dtype: f32, shape: [int]}
outputs:
  kernel: {dtype: f32, shape: [int, n_local, _]}
steps:
  var:      y * float + on + a__b * a_b
  max:      {sum: var, over: n}
  max_parts: {all_reduce: max}
  kernel:   max_parts * row
