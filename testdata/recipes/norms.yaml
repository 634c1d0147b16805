cclgen: 1
name: norms
sizes: {batch: 5, channels: 12, pixels: 77, groups: 3}
params: {eps: 1e-3}
inputs:
  x:    {dtype: f32, shape: [batch, channels, pixels], split: channels, fill: {normal: [1000, 1]}}
  nhwc: {dtype: f16, shape: [batch, pixels, channels], split: channels}
  tall: {dtype: bf16, shape: [batch, channels, pixels], split: pixels}
  data: {dtype: f64, shape: [channels, batch], split: batch}
outputs:
  chunked:  {dtype: f32, shape: [batch, channels, pixels], split: channels}
  last:     {dtype: f16, shape: [batch, pixels, channels], split: channels}
  layer:    {dtype: f32, shape: [batch, pixels, channels], split: channels}
  spatial:  {dtype: bf16, shape: [batch, channels, pixels], split: pixels}
  local:    {dtype: f64, shape: [channels, batch], split: batch}
  instance: {dtype: f32, shape: [batch, channels, pixels], split: channels}
steps:
  shifted:  x + 1
  chunked:  {group_norm: shifted, groups: groups, of: channels, over: [pixels], eps: eps, chunks: 2}
  last:     {group_norm: nhwc, groups: 2, of: channels, over: [pixels]}
  layer:    {group_norm: nhwc, groups: 1, of: channels}
  spatial:  {group_norm: tall, groups: 4, of: channels, over: [pixels]}
  local:    {group_norm: data, groups: groups, of: channels}
  instance: {group_norm: x, groups: channels, of: channels, over: [pixels, batch]}
