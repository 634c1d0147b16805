cclgen: 1
name: every_fold
sizes: {a: 3, b: 6, c: 5, d: 4, last: ranks - 1}
inputs:
  x:    {dtype: f32, shape: [a, b, c], split: b}
  w:    {dtype: f32, shape: [c, d, a]}
  i:    {dtype: i32, shape: [a, b, c], split: b} # mostly 0
  home: {dtype: f32, shape: [a, c], root: last}
outputs:
  sum: &local {dtype: f32, shape: [b], split: b}
  mean: *local
  max: *local
  min: *local
  prod: *local
  any: &flags {dtype: i32, shape: [a, b], split: b}
  all: *flags
  counted: {dtype: i64, shape: [a, b], split: b}
  average: {dtype: f32, shape: [a, b], split: b}
  batched: {dtype: f32, shape: [d, a, b], split: b}
  full_sum: &whole {dtype: f32, shape: [a, c]}
  full_mean: {dtype: f32, shape: [a, c], split: c}
  full_max: {dtype: f32, shape: [a, c], root: last}
  full_min: *whole
  full_prod: *whole
  full_any: {dtype: i32, shape: [a, c]}
  full_all: {dtype: i32, shape: [a, c]}
  gram: {dtype: f32, shape: [c]}
  everywhere: *whole
  dealt: {dtype: f32, shape: [a, c], split: c}
  joined: {dtype: f32, shape: [a, b, c]}
  resplit: {dtype: f32, shape: [c, a, b], split: c}
  collected: {dtype: f32, shape: [a, b, c], root: 0}
steps:
  zero:       i == 0
  sum:        {sum: x, over: [a, c]}
  mean:       {mean: x, over: [c, a]}
  max:        {max: x, over: [a, c]}
  min:        {min: x, over: [a, c]}
  prod:       {prod: x, over: [a, c]}
  any:        {any: i, over: c}
  all:        {all: zero, over: c}
  counted:    {sum: i, over: c}
  average:    {mean: i, over: c}
  batched:    {matmul: [x, w], over: c}
  my_sum:     {sum: x, over: b}
  my_mean:    {mean: x, over: b}
  my_max:     {max: x, over: b}
  my_min:     {min: x, over: b}
  my_prod:    {prod: x, over: b}
  my_any:     {any: i, over: b}
  my_all:     {all: zero, over: b}
  my_gram:    {matmul: [x, x], over: [a, b]}
  mixed:      2 * my_sum - my_mean
  full_sum:   {all_reduce: mixed}
  full_mean:  {reduce_scatter: my_mean, split: c}
  full_max:   {reduce: my_max, root: last}
  full_min:   {all_reduce: my_min}
  full_prod:  {all_reduce: my_prod}
  full_any:   {all_reduce: my_any}
  full_all:   {all_reduce: my_all}
  gram:       {all_reduce: my_gram}
  everywhere: {broadcast: home}
  dealt:      {scatter: home, split: c}
  joined:     {all_gather: x}
  resplit:    {all_to_all: x, split: c}
  collected:  {gather: x, root: 0}
