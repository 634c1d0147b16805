cclgen: 1
name: reductions
sizes: {batch: 5, channels: 6, pixels: 131, long: 70001, few: 3}
inputs:
  x: {dtype: bf16, shape: [batch, channels, pixels], split: batch}
  y: {dtype: f32, shape: [long, few], split: long, fill: {uniform: [0, 1]}}
  z: {dtype: f64, shape: [few, long], split: long}
  p: {dtype: f32, shape: [channels, few], partial: sum}
outputs:
  batch_norm: {dtype: f32, shape: [batch, channels, pixels], split: batch}
  middle:     {dtype: bf16, shape: [pixels, batch], split: batch}
  columns:    {dtype: f32, shape: [few]}
  lines:      {dtype: f64, shape: [few], partial: min}
  peak:       {dtype: f32, shape: []}
  volume:     {dtype: f32, shape: [channels, pixels]}
  further:    {dtype: f32, shape: [channels], split: channels}
  rms:        {dtype: bf16, shape: [batch, channels, pixels], split: batch}
steps:
  mean_part:  {mean: x, over: [batch, pixels]}
  mean:       {all_reduce: mean_part}
  square:     (x - mean) * (x - mean)
  var_part:   {mean: square, over: [pixels, batch]}
  var:        {all_reduce: var_part}
  batch_norm: (x - mean) * rsqrt(var + 1e-5)
  middle:     {max: x, over: channels}
  col_part:   {sum: y, over: long}
  columns:    {all_reduce: col_part}
  lines:      {min: z, over: long}
  peak_part:  {max: y, over: [long, few]}
  peak:       {all_reduce: peak_part}
  near_one:   1 + x / 4
  vol_part:   {prod: near_one, over: batch}
  volume:     {all_reduce: vol_part}
  p_sum:      {sum: p, over: few}
  scaled:     p_sum * mean + mean_part
  further:    {reduce_scatter: scaled, split: channels}
  x2:         x * x
  ms:         {mean: x2, over: pixels}
  rms:        x * rsqrt(ms + 1e-6)
