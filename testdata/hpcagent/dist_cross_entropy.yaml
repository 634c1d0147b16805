cclgen: 1
name: dist_cross_entropy
description: The loss of each row, with the classes split.
sizes: {batch_size: 6, num_classes: 50}
inputs:
  predictions: {dtype: bf16, shape: [batch_size, num_classes], split: num_classes}
  targets:     {dtype: i64, shape: [batch_size]}
outputs:
  out: {dtype: bf16, shape: [batch_size]}
steps:
  my_top:  {max: predictions, over: num_classes}
  top:     {all_reduce: my_top}
  e:       exp(predictions - top)
  my_sum:  {sum: e, over: num_classes}
  total:   {all_reduce: my_sum}
  my_pick: {take: predictions, at: targets, along: num_classes}
  pick:    {all_reduce: my_pick}
  out:     log(total) + top - pick
