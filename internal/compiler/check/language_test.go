package check_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

// meshFixture ends inside its steps, and a test adds more.
const meshFixture = `cclgen: 1
name: grid
sizes:
  m: 2 * dp
  n: 8
  m2: m
  n2: n
  mn: m * n
  both: n + n
  s: 2
  e: 3
mesh:
  dp: 2
  tp: ranks / dp
params: {eps: 1e-5}
presets:
  large: {n: 64, dp: 4, eps: 1}
inputs:
  tiles:   {dtype: f16, shape: [m, n], split: {n: tp, m: dp}}
  rows_dp: {dtype: f8e4m3, shape: [m, n], split: {m: dp}}
  rows_tp: {dtype: i8, shape: [m, n], split: {m: tp}}
  cols_tp: {dtype: f32, shape: [n], split: {n: tp}}
  terms:   {dtype: f32, shape: [m, n], partial: {tp: sum, dp: sum}}
  mixed:   {dtype: bf16, shape: [m, n], split: {m: dp}, partial: {tp: sum}}
  flags:   {dtype: f32, shape: [n], partial: {dp: any}}
  first:   {dtype: i64, shape: [m, n], root: 0}
  dealt:   {dtype: u8, shape: [m, n], split: {m: dp}, root: 0}
  ids:     {dtype: i32, shape: [m, s], split: {m: dp}}
outputs:
  out: {dtype: f32, shape: [n, m], split: {m: dp, n: tp}}
steps:
  out: tiles
`

// outline writes a value's type, and after "@" the mesh dimension that it communicates on.
func outline(v program.Value) string {
	text := fmt.Sprint(v.Type.DType, v.Type.Axes)
	for _, split := range v.Type.Layout.Splits {
		text += fmt.Sprintf(" %s/%s", split.Axis, split.Dim)
	}
	for _, partial := range v.Type.Layout.Partials {
		text += fmt.Sprintf(" %s/%s", partial.Reduce, partial.Dim)
	}
	for _, root := range v.Type.Layout.Roots {
		text += fmt.Sprintf(" %s=%d%s", root.Dim, root.At, root.Size)
	}
	if rows := v.Type.Layout.Rows; rows != nil {
		text += fmt.Sprintf(" rows %s %s %s", rows.Token, rows.Slot, rows.Among)
	}
	return strings.TrimSuffix(text+" @"+v.Across, " @")
}

func TestTypesOnAMesh(t *testing.T) {
	const rows = "r: {dispatch: rows_dp, to: ids, among: e}; "
	for steps, want := range map[string]string{
		"v: cols_tp * rows_dp * tp":                                 "f32[m n] m/dp n/tp",
		"v: mixed * rows_dp":                                        "f32[m n] m/dp sum/tp",
		"v: {expr: index(m) + index(n), split: {n: tp, m: dp}}":     "i64[m n] m/dp n/tp",
		"v: {expr: rows_tp, split: n}":                              "i8[m n] n/dp m/tp",
		"v: {expr: flags, split: {n: tp}}":                          "f32[n] n/tp any/dp",
		"b: {broadcast: first, across: dp}; v: {expr: b, split: m}": "i64[m n] m/dp tp=0",
		"v: first + 1":                                              "i64[m n] dp=0 tp=0",
		"v: dealt + rows_dp":                                        "f32[m n] m/dp tp=0",
		"v: {sum: mixed, over: m}":                                  "f32[n] sum/dp sum/tp",
		"v: {all: tiles, over: n}":                                  "i32[m] m/dp all/tp",
		"v: {max: dealt, over: m}":                                  "u8[n] max/dp tp=0",
		"v: {matmul: [rows_dp, tiles], over: n}":                    "f32[m] m/dp sum/tp",
		"v: {all_reduce: flags}":                                    "f32[n] @dp",
		"v: {all_reduce: terms, across: tp}":                        "f32[m n] sum/dp @tp",
		"v: {reduce_scatter: mixed, split: n}":                      "bf16[m n] m/dp n/tp @tp",
		"v: {reduce_scatter: terms, split: {n: dp}}":                "f32[m n] n/dp sum/tp @dp",
		"v: {reduce: terms, root: {tp: s}}":                         "f32[m n] sum/dp tp=0s @tp",
		"v: {all_gather: mixed}":                                    "bf16[m n] sum/tp @dp",
		"v: {all_to_all: rows_dp, split: n}":                        "f8e4m3[m n] n/dp @dp",
		"v: {gather: dealt, root: 1}":                               "u8[m n] dp=1 tp=0 @dp",
		"v: {broadcast: first, across: dp}":                         "i64[m n] tp=0 @dp",
		"v: {scatter: dealt, split: n}":                             "u8[m n] m/dp n/tp @tp",
		"v: {group_norm: tiles, groups: 2, of: n}":                  "f32[m n] m/dp n/tp @tp",
		"v: {group_norm: rows_dp, groups: 2, of: n}":                "f32[m n] m/dp",
		"b: {top_k: rows_dp, over: n, into: s}; v: b.index":         "i32[m s] m/dp",
		"b: {top_k: rows_dp, over: n, into: s, as: f16}":            "f16[m s] m/dp",
		"v: {take: tiles, at: ids, along: n}":                       "f16[m s] m/dp sum/tp",
		"v: {take: flat, at: ids, along: m}; flat: index(m) * 0.5":  "f32[m s] m/dp",
		"v: {scan: rows_tp, along: m}":                              "i64[m n] m/tp @tp",
		"v: {scan: rows_tp, along: n, op: min}":                     "i8[m n] m/tp",
		"v: {shift: mixed, along: m, by: -dp}":                      "bf16[m n] m/dp sum/tp @dp",
		"v: {window: tiles, along: m, into: e}":                     "f16[m n e] m/dp n/tp @dp",
		"v: {rename: tiles, axes: {m: m2, n: n2}}":                  "f16[m2 n2] m2/dp n2/tp",
		"v: {reshape: mixed, from: [m, n], into: [mn]}":             "bf16[mn] mn/dp sum/tp",
		"v: {slice: flags, along: n, start: n - e, into: e}":        "f32[e] any/dp",
		"v: {concat: [dealt, rows_dp], along: n, into: both}":       "f32[m both] m/dp tp=0",
		"v: {concat: [mixed, mixed], along: [n, n], into: both}":    "bf16[m both] m/dp sum/tp",
		rows + "v: {window: r, along: n, into: m2}":                 "f8e4m3[m s n m2] rows m s e",
		rows + "v: {combine: r, across: dp}":                        "f32[m n] m/dp @dp",
	} {
		p, value := lastStep(t, meshFixture, steps)
		assert.Equal(t, want, outline(value), steps)

		text, err := json.Marshal(p)
		require.NoError(t, err)
		var back *program.Program
		require.NoError(t, json.Unmarshal(text, &back))
		assert.Equal(t, p, back, steps)
	}
}

func TestTopKIsTwoValues(t *testing.T) {
	p, values := lastStep(t, meshFixture, "best: {top_k: rows_dp, over: n, into: s}")
	index := p.Values[values.Args[1]]
	assert.Equal(t, []string{"best.index", "best.value"}, []string{index.Name, values.Name})
	assert.Equal(t, []program.Op{program.OpTopIndex, program.OpTopValue}, []program.Op{index.Op, values.Op})
	assert.Equal(t, values.Args[:1], index.Args)
}

func TestOffsetsAndBounds(t *testing.T) {
	for step, want := range map[string]int64{
		"{shift: tiles, along: n}":                1,
		"{shift: tiles, along: n, by: 1 - n}":     -7,
		"{window: tiles, along: n, into: e}":      1,
		"{window: tiles, along: n, into: s}":      0,
		"{slice: first, along: n, into: s}":       0,
		"{all_reduce: mixed, max_bytes: 0x1F}":    31,
		"{all_reduce: mixed, max_bytes: mn}":      32,
		"{all_reduce: mixed, max_bytes: 1.5 KiB}": 1536,
		"{all_reduce: mixed, max_bytes: 1_000MB}": 1e9,
		"{all_gather: rows_dp, max_bytes: 64GiB}": 64 << 30,
	} {
		p, value := lastStep(t, meshFixture, "v: "+step)
		b, err := p.Bind(4, nil)
		require.NoError(t, err)
		if value.Offset == nil {
			value.Offset = value.MaxBytes
		}
		assert.Equal(t, want, b.Eval(value.Offset), step)
	}
}

func TestPresetsAndDefaultFills(t *testing.T) {
	p, _ := lastStep(t, meshFixture, "all: {all_gather: ids}; v: {take: cols_tp, at: all, along: n}")
	assert.Equal(t, []program.Preset{{Name: "large", Sizes: map[string]int64{"n": 64, "dp": 4}, Params: map[string]float64{"eps": 1}}}, p.Presets)
	fills := map[string]*program.Fill{}
	for _, input := range p.Inputs() {
		fills[input.Name] = input.Fill
	}
	assert.Equal(t, &program.Fill{Kind: program.FillIDs, Axis: "n", Skew: "uniform"}, fills["ids"])
	assert.Equal(t, program.FillFlags, fills["flags"].Kind)
}
