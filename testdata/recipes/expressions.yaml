cclgen: 1
name: expressions
sizes: {rows: 7, cols: 75, depth: 3}
params: {alpha: 0.75}
inputs:
  x: {dtype: f32, shape: [rows, cols], split: rows}
  t: {dtype: f16, shape: [cols, rows]}
  d: {dtype: f64, shape: [depth, cols]}
  b: {dtype: bf16, shape: [rows]}
  s: {dtype: f32, shape: []}
outputs:
  curves:   {dtype: f32, shape: [rows, cols], split: rows}
  turned:   {dtype: bf16, shape: [cols, rows], split: rows}
  cube:     {dtype: f64, shape: [rows, depth, cols], split: rows}
  narrowed: {dtype: f16, shape: [depth, cols]}
  logic:    {dtype: i32, shape: [rows, cols], split: rows}
  placed:   {dtype: i64, shape: [rows, cols], split: rows}
  scalar:   {dtype: f32, shape: []}
  copied:   {dtype: f16, shape: [cols, rows]}
  clipped:  {dtype: i8, shape: [rows, cols], split: rows}
steps:
  u:        x * alpha + t - b / cols
  curves:   exp(u) + log(abs(u) + 1) + sqrt(abs(x)) + rsqrt(x * x + 1) + tanh(u) + erf(u) + sin(u) * cos(x) + pow(abs(x) + 1, s)
  turned:   sigmoid(u) + silu(u) - gelu(-u) + relu(u) * min(x, t, 0.5) + max(x, b)
  cube:     gelu(d) * x + exp(d) / sqrt(depth)
  narrowed: d * 1000
  logic:    (x < t) + 2 * (x >= b && t != 0) + 4 * (!(x > 0) || x <= -0.5) + 8 * (x == x)
  placed:   index(rows) * 1000 + index(cols) + where(x > 0, 1, -1) * ranks
  scalar:   s * s - alpha
  copied:   t
  clipped:  floor(x * 300) + round(t * 10) + div(x * 8, 2) + (x * 8) % 2
