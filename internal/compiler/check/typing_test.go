package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

// fixture ends inside its steps, and a test adds more.
const fixture = `cclgen: 1
name: fixture
sizes: {m: 4, n: 8, k: 6, t: 5, s: 2, e: 3}
params: {eps: 1e-5}
inputs:
  f:    {dtype: float32, shape: [m, n]}
  h:    {dtype: torch.bfloat16, shape: [n]}
  d:    {dtype: F64, shape: [n, k]}
  i:    {dtype: i32, shape: [n]}
  b:    {dtype: i8, shape: [n]}
  u:    {dtype: u64, shape: []}
  on_m: {dtype: f16, shape: [m, n], split: m}
  on_n: {dtype: f16, shape: [k, n], split: n}
  psum: {dtype: bf16, shape: [m, n], partial: sum}
  pavg: {dtype: f32, shape: [m, n], partial: avg}
  pmax: {dtype: i32, shape: [m, n], partial: max}
  x:    {dtype: bf16, shape: [n, t], split: t}
  ids:  {dtype: i32, shape: [s, t]}
  gate: {dtype: f32, shape: [t, s], split: t}
  w:    {dtype: bf16, shape: [e, k, n, m], split: e}
outputs:
  out: {dtype: f32, shape: [n, m]}
steps:
  out: f
  rows: {dispatch: x, to: ids, among: e}
`

// lastStep checks a fixture with steps separated by ";", and returns the last of them.
func lastStep(t *testing.T, fixture, steps string) (*program.Program, program.Value) {
	t.Helper()
	p, err := check.Source("r", []byte(fixture+"  "+strings.ReplaceAll(steps, "; ", "\n  ")))
	require.NoError(t, err)
	return p, p.Values[len(p.Values)-1]
}

func show(p *program.Program, e *program.Expr) string {
	//exhaustive:ignore the others are shown as calls
	switch e.Fn {
	case program.FnValue:
		return p.Values[e.Value].Name
	case program.FnSize, program.FnParam:
		return e.Name
	case program.FnIndex:
		return "#" + e.Name
	case program.FnInf:
		return "inf:" + string(e.DType)
	case program.FnConst:
		if e.DType.IsFloat() {
			return fmt.Sprintf("%g:%s", e.Float, e.DType)
		}
		return fmt.Sprintf("%d:%s", e.Int, e.DType)
	case program.FnCast:
		return fmt.Sprintf("%s(%s)", e.DType, show(p, e.Args[0]))
	}
	parts := []string{fmt.Sprintf("%s:%s", e.Fn, e.DType)}
	for _, arg := range e.Args {
		parts = append(parts, show(p, arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestExpressionDTypes(t *testing.T) {
	for text, want := range map[string]string{
		"h":                        "h",
		"-h":                       "(neg:f32 f32(h))",
		"h * 2":                    "(*:f32 f32(h) 2:f32)",
		"h + d":                    "(+:f64 f64(f32(h)) d)",
		"d * 0.1":                  "(*:f64 d 0.1:f64)",
		"i + i":                    "(+:i32 i i)",
		"i + b":                    "(+:i64 i64(i) i64(b))",
		"b + -128":                 "(+:i8 b -128:i8)",
		"b * n":                    "(*:i8 b i8(n))",
		"i * 0.5":                  "(*:f32 f32(i) 0.5:f32)",
		"i / 2":                    "(/:f32 f32(i) 2:f32)",
		"div(i, 2) % 3":            "(%:i32 (div:i32 i 2:i32) 3:i32)",
		"floor(i) + round(h)":      "(+:f32 f32(i) (round:f32 f32(h)))",
		"f * rsqrt(n + eps)":       "(*:f32 f f32((rsqrt:f64 (+:f64 f64(n) eps))))",
		"b < 1000":                 "(<:i32 i64(b) 1000:i64)",
		"b < b":                    "(<:i32 b b)",
		"u < 18446744073709551615": "(<:i32 u -1:u64)",
		"h && b":                   "(&&:i32 f32(h) b)",
		"where(d, h, -inf)":        "(where:f32 d f32(h) f32((neg:f64 inf:f64)))",
		"where(h, 1, 2)":           "(where:i64 f32(h) 1:i64 2:i64)",
		"where(b, eps, 0)":         "(where:f32 b f32(eps) 0:f32)",
		"max(b, 0, i)":             "(max:i64 i64((max:i8 b 0:i8)) i64(i))",
		"min(f, inf)":              "(min:f32 f inf:f32)",
		"i + index(k)":             "(+:i64 i64(i) #k)",
		"n * ranks":                "(*:i64 n ranks)",
		"n > 2":                    "i64((>:i32 n 2:i64))",
		"1 / n":                    "f32((/:f64 1:f64 f64(n)))",
		"f * -0.0":                 "(*:f32 f f32((neg:f64 0:f64)))",
	} {
		p, value := lastStep(t, fixture, "v: "+text)
		assert.Equal(t, want, show(p, value.Expr), text)
		assert.Equal(t, value.Expr.DType, value.Type.DType, text)
	}
}

func TestParamsAndNamedConstantsNeverPassThroughF32OnTheirWayToF64(t *testing.T) {
	for steps, want := range map[string]string{
		"c: 1 / 10; v: d * c":                          "(*:f64 d c)",
		"c: eps; twice: c * 2; v: d * twice":           "(*:f64 d twice)",
		"v: d * where(b, eps, 0.1)":                    "(*:f64 d (where:f64 b eps 0.1:f64))",
		"v: d + index(n) * eps":                        "(+:f64 d (*:f64 f64(#n) eps))",
		"v: {expr: eps, as: f64, root: 0}":             "eps",
		"c: i * eps; all: {sum: c, over: n}; v: d+all": "(+:f64 d all)",
		"c: i * eps; v: {matmul: [d, c], over: n}":     "",
	} {
		p, value := lastStep(t, fixture, steps)
		if want != "" {
			assert.Equal(t, want, show(p, value.Expr), steps)
		}
		for pending := []program.Value{value}; len(pending) > 0; pending = pending[1:] {
			assert.NotContains(t, []program.DType{pending[0].Natural, pending[0].Type.DType}, program.F32, steps)
			for _, id := range pending[0].Args {
				pending = append(pending, p.Values[id])
			}
		}
	}
	for steps, want := range map[string]string{
		"c: eps; wide: d * c; v: f * c":     "(*:f32 f c)",
		"c: {expr: eps, as: f32}; v: d * c": "(*:f64 d f64(c))",
		"v: d * (h * eps)":                  "(*:f64 d f64((*:f32 f32(h) f32(eps))))",
	} {
		p, value := lastStep(t, fixture, steps)
		assert.Equal(t, want, show(p, value.Expr), steps)
	}
}

func TestStepTypes(t *testing.T) {
	for step, want := range map[string]string{
		"h + d + f":                         "f64[n k m]",
		"index(k) + on_m":                   "f32[m n k] m/ranks",
		"pmax":                              "i32[m n] max/ranks",
		"-(psum - psum * h) / d":            "f64[m n k] sum/ranks",
		"pavg * 2 + pavg":                   "f32[m n] avg/ranks",
		"{expr: f, as: u8}":                 "u8[m n]",
		"{sum: on_m, over: n}":              "f32[m] m/ranks",
		"{mean: on_m, over: [n, m]}":        "f32[] sum/ranks",
		"{max: on_m, over: m}":              "f32[n] max/ranks",
		"{max: pmax, over: m}":              "i32[n] max/ranks",
		"{sum: pavg, over: m}":              "f32[n] avg/ranks",
		"{prod: b, over: n}":                "i64[]",
		"{mean: b, over: n}":                "f32[]",
		"{matmul: [f, on_n], over: n}":      "f32[m k] sum/ranks",
		"{matmul: [d, on_m], over: n}":      "f64[k m] m/ranks",
		"{matmul: [i, b], over: n}":         "i64[]",
		"{all_reduce: psum}":                "bf16[m n] @ranks",
		"{reduce_scatter: pmax, split: n}":  "i32[m n] n/ranks @ranks",
		"{all_gather: on_n, in_place: yes}": "f16[k n] @ranks",
		"rows":                              "bf16[t s n] rows t s e",
		"w * rows + index(e) + index(s)":    "f32[t s k n m] rows t s e",
		"{matmul: [w, rows], over: n}":      "f32[t s k m] rows t s e",
		"{matmul: [rows, rows], over: n}":   "f32[t s] rows t s e",
		"{sum: rows, over: n}":              "f32[t s] rows t s e",
		"{combine: rows, weights: gate}":    "f32[t n] t/ranks @ranks",
		"{combine: rows, as: bf16}":         "bf16[t n] t/ranks @ranks",

		"{group_norm: on_m, groups: 2, of: n, over: m}": "f32[m n] m/ranks @ranks",
		"{group_norm: rows, groups: s, of: n}":          "f32[t s n] rows t s e",
	} {
		_, value := lastStep(t, fixture, "v: "+step)
		assert.Equal(t, want, outline(value), step)
	}
}

func TestOptions(t *testing.T) {
	p, v := lastStep(t, fixture, "v: {reduce_scatter: psum, split: m, in_place: true, chunks: s, accumulate: native, as: f16}")
	assert.Equal(t, []any{true, true, "s", "m", program.Sum, program.Ranks, program.BF16, program.F16},
		[]any{v.InPlace, v.Native, show(p, v.Chunks), v.Axis, v.Reduce, v.Across, v.Natural, v.Type.DType})

	p, v = lastStep(t, fixture, "v: {group_norm: d, groups: '2', of: n}")
	assert.Equal(t, []string{"2:i64", "1e-05:f64"}, []string{show(p, v.Groups), show(p, v.Eps)})
	p, v = lastStep(t, fixture, "v: {group_norm: h, groups: s, of: n, eps: eps}")
	assert.Equal(t, []string{"s", "f32(eps)"}, []string{show(p, v.Groups), show(p, v.Eps)})
}

func TestStepsFollowTheirOperands(t *testing.T) {
	p, _ := lastStep(t, fixture, "var: max(max, exp(exp), max); max: {combine: type}; exp: h; type: {dispatch: x, to: ids, among: k}")
	var names []string
	for _, v := range p.Values[len(p.Inputs()):] {
		names = append(names, v.Name)
		if v.Op == program.OpDispatch {
			assert.Equal(t, v.Name, p.Values[v.Type.Layout.Rows.Dispatch].Name)
		}
	}
	assert.Equal(t, []string{"out", "rows", "type", "max", "exp", "var"}, names)
	assert.Len(t, p.Values[len(p.Values)-1].Args, 2)
}

func TestFills(t *testing.T) {
	text := strings.Replace(fixture, "inputs:\n", `inputs:
  given:  {dtype: f32, shape: [n], fill: {normal: [eps, 2]}}
  factor: {dtype: f32, shape: [n], partial: prod}
  real:   {dtype: f32, shape: [t, s]}
  narrow: {dtype: u8, shape: [t, s], split: t}
  skewed: {dtype: i64, shape: [t, s], fill: {ids: k, skew: zipf}}
`, 1) + `  wide: {expr: narrow, as: i32}
  r2: {dispatch: x, to: wide, among: m}
  whole: {expr: real, as: i32}
  r4: {dispatch: x, to: whole, among: m}
  r3: {dispatch: x, to: skewed, among: k}
`
	p, err := check.Source("r", []byte(text))
	require.NoError(t, err)
	got := map[string]string{}
	for _, input := range p.Inputs() {
		words := []string{string(input.Fill.Kind), input.Fill.Axis, input.Fill.Skew, input.Fill.Distinct}
		for _, arg := range input.Fill.Args {
			words = append(words, show(p, arg))
		}
		got[input.Name] = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	}
	assert.Subset(t, got, map[string]string{
		"given": "normal eps 2:i64", "factor": "uniform 0.5:f64 1.5:f64", "h": "uniform -1:f64 1:f64",
		"i": "uniform -8:i64 8:i64", "u": "uniform 0:i64 16:i64",
		"ids": "ids e uniform s", "narrow": "ids m uniform s", "skewed": "ids k zipf s", "real": "constant 0:i64",
	})
}
