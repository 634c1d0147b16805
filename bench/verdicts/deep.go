package main

import (
	"fmt"
	"strings"
)

// deepRecipe has many steps in a row, through which rounding errors spread. No shipped recipe does.
type deepRecipe struct{ name, body string }

func (d deepRecipe) text() []byte { return []byte("cclgen: 1\nname: " + d.name + d.body) }

func deepRecipes() []deepRecipe {
	all := []deepRecipe{{"deep_transformer", transformerBlock}, {"deep_router", routerAfterALayer}, heat(40)}
	for _, blocks := range []int{4, 12} {
		all = append(all, residualBlocks("shared", blocks, mixedSigns), residualBlocks("positive", blocks, "{uniform: [0, 0.008]}"))
	}
	return all
}

const mixedSigns = "{normal: [0, 0.05]}"

// residualBlocks all have the same weights, so that their errors can lean one way.
func residualBlocks(kind string, blocks int, fill string) deepRecipe {
	var text strings.Builder
	fmt.Fprintf(&text, `
sizes: {m: 16, n: 128, k: 512}
inputs:
  x0:   {dtype: bf16, shape: [m, n], split: m, fill: {normal: [0, 1]}}
  up:   {dtype: bf16, shape: [k, n], fill: %[1]s}
  down: {dtype: bf16, shape: [n, k], fill: %[1]s}
outputs:
  out: {dtype: bf16, shape: [m, n], split: m}
steps:
  out: x%d
`, fill, blocks)
	for i := range blocks {
		fmt.Fprintf(&text, `  h%[1]d: {matmul: [x%[1]d, up], over: n}
  a%[1]d: {expr: gelu(h%[1]d), as: bf16}
  y%[1]d: {matmul: [a%[1]d, down], over: k}
  x%[2]d: {expr: x%[1]d + y%[1]d, as: bf16}
`, i, i+1)
	}
	return deepRecipe{fmt.Sprintf("deep_%s_%d", kind, blocks), text.String()}
}

// heat is a five-point stencil, unrolled.
func heat(steps int) deepRecipe {
	var text strings.Builder
	fmt.Fprintf(&text, `
sizes: {rows: 128, cols: 128}
inputs:
  u0: {dtype: f32, shape: [rows, cols], split: rows}
outputs:
  out: {dtype: f32, shape: [rows, cols], split: rows}
steps:
  out: u%d
`, steps)
	for i := range steps {
		fmt.Fprintf(&text, `  n%[1]d: {shift: u%[1]d, along: rows, by: 1}
  s%[1]d: {shift: u%[1]d, along: rows, by: -1}
  w%[1]d: {shift: u%[1]d, along: cols, by: 1}
  e%[1]d: {shift: u%[1]d, along: cols, by: -1}
  u%[2]d: u%[1]d + 0.2 * (n%[1]d + s%[1]d + w%[1]d + e%[1]d - 4 * u%[1]d)
`, i, i+1)
	}
	return deepRecipe{fmt.Sprintf("deep_heat_%d", steps), text.String()}
}

const transformerBlock = `
sizes: {tokens: 48, heads: 4, dim: 32, hidden: 128, ffn: 512}
fixed: {keys: tokens}
inputs:
  x:      {dtype: bf16, shape: [tokens, hidden], fill: {normal: [0, 1]}}
  gamma:  {dtype: bf16, shape: [hidden], fill: {uniform: [0.5, 1.5]}}
  w_q:    {dtype: bf16, shape: [heads, dim, hidden], split: heads, fill: {normal: [0, 0.15]}}
  w_k:    {dtype: bf16, shape: [heads, dim, hidden], split: heads, fill: {normal: [0, 0.15]}}
  w_v:    {dtype: bf16, shape: [heads, dim, hidden], split: heads, fill: {normal: [0, 0.1]}}
  w_o:    {dtype: bf16, shape: [hidden, heads, dim], split: heads, fill: {normal: [0, 0.1]}}
  w_gate: {dtype: bf16, shape: [ffn, hidden], split: ffn, fill: {normal: [0, 0.1]}}
  w_up:   {dtype: bf16, shape: [ffn, hidden], split: ffn, fill: {normal: [0, 0.1]}}
  w_down: {dtype: bf16, shape: [hidden, ffn], split: ffn, fill: {normal: [0, 0.05]}}
outputs:
  out: {dtype: bf16, shape: [tokens, hidden]}
steps:
  normed:   {group_norm: x, groups: 1, of: hidden}
  now:      {expr: normed * gamma, as: bf16}
  past:     {rename: now, axes: {tokens: keys}}
  q:        {matmul: [now, w_q], over: hidden, as: bf16}
  k:        {matmul: [past, w_k], over: hidden, as: bf16}
  v:        {matmul: [past, w_v], over: hidden, as: bf16}
  dots:     {matmul: [q, k], over: dim}
  scores:   where(index(keys) <= index(tokens), dots * rsqrt(dim), -inf)
  top:      {max: scores, over: keys}
  e:        exp(scores - top)
  total:    {sum: e, over: keys}
  p:        {expr: e / total, as: bf16}
  mixed:    {matmul: [p, v], over: keys, as: bf16}
  my_seen:  {matmul: [mixed, w_o], over: [heads, dim]}
  seen:     {all_reduce: my_seen}
  middle:   {expr: x + seen, as: bf16}
  square:   middle * middle
  power:    {mean: square, over: hidden}
  h:        {expr: middle * rsqrt(power + 1.0e-5) * gamma, as: bf16}
  gate:     {matmul: [h, w_gate], over: hidden, as: bf16}
  up:       {matmul: [h, w_up], over: hidden, as: bf16}
  act:      {expr: silu(gate) * up, as: bf16}
  my_down:  {matmul: [act, w_down], over: ffn}
  down:     {all_reduce: my_down}
  out:      middle + down
`

// routerAfterALayer ranks logits in bf16, which tie often, and which a rounding in the layer can reorder.
const routerAfterALayer = `
sizes: {tokens: 256, width: 128, hidden: 128, ffn: 32, experts: 32, slots: 4}
inputs:
  x:      {dtype: bf16, shape: [tokens, width], split: tokens, fill: {normal: [0, 1]}}
  layer:  {dtype: bf16, shape: [hidden, width], fill: {normal: [0, 0.1]}}
  router: {dtype: bf16, shape: [experts, hidden], fill: {normal: [0, 0.1]}}
  w:      {dtype: bf16, shape: [experts, ffn, hidden], split: experts, fill: {normal: [0, 0.1]}}
outputs:
  out: {dtype: bf16, shape: [tokens, ffn], split: tokens}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
steps:
  linear: {matmul: [x, layer], over: width}
  h:      {expr: gelu(linear), as: bf16}
  logits: {matmul: [h, router], over: hidden, as: bf16}
  best:   {top_k: logits, over: experts, into: slots}
  ids:    best.index
  e:      exp(best.value)
  total:  {sum: e, over: slots}
  weight: e / total
  rows:   {dispatch: h, to: best.index, among: experts}
  y:      {matmul: [rows, w], over: hidden, as: bf16}
  out:    {combine: y, weights: weight}
`
