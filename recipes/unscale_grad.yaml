cclgen: 1
name: unscale_grad
description: >-
  Divides sharded f16 gradients by the loss scale of mixed-precision training. Every rank learns whether
  any holds an infinity or a NaN, so that all skip the step together.
sizes: {n: 1048576}
params: {loss_scale: 65536}
inputs:
  grad: {dtype: f16, shape: [n], split: n, fill: {normal: [0, 600]}}
outputs:
  out:       {dtype: f32, shape: [n], split: n}
  found_inf: {dtype: i32, shape: []}
steps:
  out:       grad / loss_scale
  bad:       "!(abs(grad) < inf)"
  mine:      {any: bad, over: n}
  found_inf: {all_reduce: mine}
