cclgen: 1
name: moves
description: Lookups, shifts, windows and views, along whole and split axes, outermost and innermost.
sizes: {m: 11, n: 7, taps: 4, wide: 9, lag: 5, picks: 6, part: "div(n, 2)", both: n + part + n, flat: m * n, m2: m, n2: n}
inputs:
  x:     {dtype: bf16, shape: [m, n], split: m}
  y:     {dtype: i64, shape: [m, n], split: n}
  whole: {dtype: f32, shape: [m, n]}
  ids:   {dtype: i32, shape: [picks], fill: {uniform: [-1, m]}}
  cols:  {dtype: i64, shape: [m, picks], split: m, fill: {uniform: [-1, n]}}
outputs:
  down:     {dtype: bf16, shape: [m, n], split: m}
  up:       {dtype: f32, shape: [m, n], split: m}
  around:   {dtype: bf16, shape: [m, n], split: m}
  turned:   {dtype: bf16, shape: [m, n], split: m}
  slope:    {dtype: f32, shape: [m, n], split: m}
  back:     {dtype: i64, shape: [m, n], split: n}
  either:   {dtype: i64, shape: [m, n], split: n}
  rolled:   {dtype: f32, shape: [m, n]}
  patches:  {dtype: bf16, shape: [m, n, wide], split: m}
  moving:   {dtype: i64, shape: [m, n], split: n}
  blurred:  {dtype: f32, shape: [m, n]}
  rows:     {dtype: f32, shape: [picks, n]}
  picked:   {dtype: bf16, shape: [m, picks], split: m}
  joined:   {dtype: f32, shape: [m, both], split: m}
  line:     {dtype: f32, shape: [flat]}
  again:    {dtype: f32, shape: [n, m]}
  gram:     {dtype: f32, shape: [m, m2], split: m}
  copied:   {dtype: i64, shape: [m, n2], split: n2}
steps:
  down:    {shift: x, along: m, by: 1}
  scaled:  x * 2
  up:      {shift: scaled, along: m, by: -lag}
  around:  {shift: x, along: m, by: lag, wrap: true}
  turned:  {shift: x, along: m, by: lag - picks - 3, wrap: true}
  earlier: {shift: x, along: m, by: lag - picks, wrap: true}
  slope:   x - earlier
  back:    {shift: y, along: n, by: -2, wrap: true}
  either:  {shift: y, along: n, by: lag - picks, wrap: true}
  rolled:  {shift: whole, along: n, by: picks - lag - 3, wrap: true}
  patches: {window: x, along: m, into: wide}
  near:    {window: y, along: n, into: taps, before: 3}
  moving:  {sum: near, over: taps}
  local:   {window: whole, along: n, into: taps}
  blurred: {mean: local, over: taps}
  terms:   {take: x, at: ids, along: m}
  rows:    {all_reduce: terms}
  picked:  {take: x, at: cols, along: n}
  middle:  {slice: scaled, along: n, start: n - part, into: part}
  joined:  {concat: [x, middle, whole], along: [n, part, n], into: both}
  soft:    tanh(whole)
  line:    {reshape: soft, from: [n, m], into: [flat]}
  again:   {reshape: line, from: [flat], into: [n, m]}
  other:   {rename: whole, axes: {m: m2}}
  gram:    {matmul: [x, other], over: n}
  copied:  {rename: y, axes: {n: n2}}
