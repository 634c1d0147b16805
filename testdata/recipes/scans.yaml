cclgen: 1
name: scans
description: Scans along each kind of axis, and top_k of short, long and split rows with many ties.
sizes: {batch: 3, n: 1101, cols: 12, long: 40003, few: 11, one: 1}
inputs:
  x:     {dtype: bf16, shape: [batch, n, cols], split: n}
  line:  {dtype: f32, shape: [batch, long], fill: {uniform: [0, 1]}}
  steps: {dtype: i8, shape: [long], split: long}
  votes: {dtype: u8, shape: [few, batch, cols], split: batch, fill: {uniform: [0, 4]}}
outputs:
  down:     {dtype: f32, shape: [batch, n, cols], split: n}
  least:    {dtype: bf16, shape: [batch, n, cols], split: n}
  running:  {dtype: f32, shape: [batch, long]}
  offsets:  {dtype: i64, shape: [long], split: long}
  products: {dtype: i64, shape: [few, batch, cols], split: batch}
  leaders:  {dtype: i32, shape: [batch, few]}
  winner:   {dtype: i32, shape: [one, batch, cols], split: batch}
  chiefs:   {dtype: i32, shape: [batch, few]}
  heights:  {dtype: f32, shape: [batch, few], root: 0}
  peaks:    {dtype: i32, shape: [one]}
steps:
  down:     {scan: x, along: n}
  least:    {scan: x, along: cols, op: min, exclusive: true}
  running:  {scan: line, along: long}
  offsets:  {scan: steps, along: long, exclusive: true}
  products: {scan: votes, along: batch, op: prod, exclusive: true}
  coarse:   round(line * 5000)
  top:      {top_k: coarse, over: long, into: few}
  leaders:  top.index
  poll:     {top_k: votes, over: few, into: one}
  winner:   poll.index
  spread:   coarse * (steps < 1000) # split, as steps is
  best:     {top_k: spread, over: long, into: few, across: ranks}
  chiefs:   best.index
  heights:  {expr: best.value, root: 0}
  highest:  {top_k: steps, over: long, into: one, across: ranks}
  peaks:    highest.value
