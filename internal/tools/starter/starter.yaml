# A recipe says what a kernel computes on whole tensors, and how each tensor is spread over the
# ranks. This one sums the ranks' partial results, then scales them, adds a bias and applies GELU.
cclgen: 1
name: my_kernel
description: Sums the ranks' terms, and gives each rank its rows after a bias and GELU.

# The extents of the axes. These are defaults: --size tokens=512 changes one with no new build.
sizes:
  tokens: 256
  hidden: 1024

# Scalars that each call passes, as in --param scale=0.25.
params:
  scale: 0.5

# A shape is the whole tensor's, by axis name. What one rank holds depends on the layout:
#   split: AXIS    its block of that axis
#   partial: sum   one term of a sum, with the whole shape
#   neither        a copy of the whole tensor
inputs:
  x:    {dtype: f32, shape: [tokens, hidden], partial: sum}
  bias: {dtype: f32, shape: [hidden]}

# Each output is the step that has its name.
outputs:
  out: {dtype: f32, shape: [tokens, hidden], split: tokens}

# A step is an op with its options, or an expression, whose operands line up by axis name.
steps:
  total: {reduce_scatter: x, split: tokens}
  out:   gelu(total * scale + bias)
