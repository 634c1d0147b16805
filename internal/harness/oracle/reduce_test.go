package oracle

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// chainSum adds in f32, in chains of a length, and then adds the chains in the same way.
func chainSum(terms []float64, length int) float64 {
	var sums []float64
	for from := 0; from < len(terms); from += length {
		var sum float32
		for _, term := range terms[from:min(from+length, len(terms))] {
			sum += float32(term)
		}
		sums = append(sums, float64(sum))
	}
	if len(sums) == 1 {
		return sums[0]
	}
	return chainSum(sums, length)
}

var hardFills = []string{"{constant: 0.1}", "{constant: 1.0000305}", "{uniform: [0, 1]}", "{uniform: [-1, 1]}"}

func TestSumsInAnyOrder(t *testing.T) {
	for _, n := range []int{3, 1024, 100_000} {
		for _, fill := range hardFills {
			f := load(t, 1, fmt.Sprintf(`
sizes: {n: %d}
inputs: {x: {dtype: f32, shape: [n], fill: %s}}
outputs: {out: {dtype: f32, shape: []}}
steps: {out: {sum: x, over: n}}`, n, fill))
			x := f.input("x")
			for range 2 {
				f.accepts(chainSum(x, 2))
				f.accepts(chainSum(x, chainTerms))
				slices.Sort(x)
			}
			if n <= 1024 {
				f.rejects(chainSum(x[:n-1], 2))
			}
			f.rejects(chainSum(x[:n-1-n/200], 2))
		}
	}
}

func TestMatmulInOneChain(t *testing.T) {
	const k = 16384
	for _, fill := range hardFills {
		f := load(t, 1, fmt.Sprintf(`
sizes: {k: %d}
inputs: {a: {dtype: f32, shape: [k], fill: %s}, b: {dtype: bf16, shape: [k], fill: %[2]s}}
outputs: {out: {dtype: f32, shape: []}}
steps: {out: {matmul: [a, b], over: k}}`, k, fill))
		products := f.input("a")
		for i, b := range f.input("b") {
			products[i] *= b
		}
		for range 2 {
			f.accepts(chainSum(products, k))
			f.accepts(chainSum(products, 16))
			slices.Reverse(products)
		}
		f.rejects(1.01 * chainSum(products, 16))
	}
}

func TestMatmulOfManyRows(t *testing.T) {
	f := load(t, 1, `
sizes: {batch: 2, m: 300, k: 70}
inputs: {a: {dtype: i8, shape: [k, batch, m]}, b: {dtype: i32, shape: [batch, k]}}
outputs: {out: {dtype: i64, shape: [batch, m]}}
steps: {out: {matmul: [a, b], over: k}}`)
	a, b, out := f.input("a"), f.input("b"), make([]float64, 600)
	for i := range out {
		for k := range 70 {
			out[i] += a[k*600+i] * b[i/300*70+k]
		}
	}
	f.accepts(out...)
	out[599]++
	f.rejects(out...)
}

func TestReducingCollectives(t *testing.T) {
	hop := []float64{256, 1, 1, 1, 1, 1, 1, 1}
	for _, c := range []struct {
		dtype, kind, options string
		terms, right, wrong  []float64
	}{
		{"bf16", "sum", "", hop, []float64{264}, []float64{256, 262, 263}},
		{"bf16", "sum", ", accumulate: native", hop, []float64{256, 264}, []float64{280}},
		{"f16", "sum", "", []float64{60000, 60000, -60000}, []float64{60000}, []float64{inf}},
		{"f16", "sum", ", accumulate: native", []float64{60000, 60000, -60000}, []float64{60000, inf}, []float64{nan}},
		{"f32", "sum", "", []float64{inf, 1}, []float64{inf}, []float64{nan, 1}},
		{"f32", "sum", "", []float64{inf, -inf}, []float64{nan}, []float64{0, inf}},
		{"f32", "sum", ", as: bf16", []float64{256, 1}, []float64{256}, []float64{257}},
		{"f32", "avg", "", []float64{1, 2, 4}, []float64{7.0 / 3}, []float64{7, 2.3334}},
		{"f32", "prod", "", []float64{3, -0.1, 5}, []float64{-1.5}, []float64{-1.5001}},
		{"f32", "prod", "", []float64{1e30, 1e30, 1e-30}, []float64{1e30, inf}, []float64{0, nan}},
		{"f32", "max", "", []float64{1, nan, 2}, []float64{nan}, []float64{2}},
		{"bf16", "min", ", accumulate: native", []float64{1, nan, 2}, []float64{nan, 1}, []float64{0}},
		{"i8", "sum", "", []float64{100, 100}, []float64{-56}, []float64{200}},
		{"f32", "avg", "", []float64{2e38, 2e38}, []float64{2e38}, []float64{inf}},
		{"i8", "avg", "", []float64{100, 100, 1}, []float64{67}, []float64{-18, 66}},
		{"i8", "avg", "", []float64{-100, -100, 0}, []float64{-66}, []float64{18, -67}},
		{"i8", "avg", ", accumulate: native", []float64{100, 100, 1}, []float64{-18}, []float64{67, -19}},
		{"i64", "avg", "", []float64{-0x1p63, -0x1p63}, []float64{-0x1p63}, []float64{0}},
		{"u32", "max", "", []float64{4e9, 1}, []float64{4e9}, []float64{1}},
	} {
		t.Run(c.dtype+" "+c.kind+c.options, func(t *testing.T) {
			f := load(t, len(c.terms), fmt.Sprintf(`
inputs: {x: {dtype: %s, shape: [], partial: %s}}
outputs: {out: {dtype: f32, shape: []}}
steps: {out: {all_reduce: x%s}}`, c.dtype, c.kind, c.options)).set("x", c.terms...)
			for _, v := range c.right {
				f.accepts(v)
			}
			for _, v := range c.wrong {
				f.rejects(v)
			}
		})
	}
}

func TestAMeanDoesNotOverflowWithItsSum(t *testing.T) {
	for dtype, sizes := range map[string][]float64{"f32": {0x1p127, 0x1p-149}, "f64": {0x1p1023, 0x1p-1000}} {
		for _, x := range sizes {
			f := load(t, 1, fmt.Sprintf(`
sizes: {n: 3}
inputs: {x: {dtype: %[1]s, shape: [n]}}
outputs: {out: {dtype: %[1]s, shape: []}}
steps: {out: {mean: x, over: n}}`, dtype)).set("x", x, x, x)
			f.accepts(x)
			f.rejects(inf)
		}
	}
}

func TestPartialOutputsAreJudgedByTerm(t *testing.T) {
	for _, c := range []struct {
		op, partial string
		ranks       int
		terms       []float64
	}{
		{"sum", "sum", 2, []float64{3, 6}},
		{"mean", "sum", 4, []float64{1.0 / 3, 2.0 / 3, 2, 0}},
		{"max", "max", 4, []float64{1, 2, 6, -inf}},
		{"min", "min", 4, []float64{1, 2, 6, inf}},
		{"prod", "prod", 4, []float64{1, 2, 6, 1}},
	} {
		f := load(t, c.ranks, fmt.Sprintf(`
sizes: {n: 3}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {out: {dtype: f32, shape: [], partial: %s}}
steps: {out: {%s: x, over: n}}`, c.partial, c.op)).set("x", 1, 2, 6)
		f.accepts(c.terms...)
		c.terms[0], c.terms[1] = c.terms[1], c.terms[0]
		require.Equal(t, []int64{0}, f.judge(c.terms...).First.Index, c.op)
	}
}

func TestEmptySizes(t *testing.T) {
	const recipe = `
sizes: {m: %d, k: 0}
inputs: {a: {dtype: f32, shape: [m, k]}, b: {dtype: f32, shape: [k]}}
outputs: {out: {dtype: f32, shape: [m]}}
steps: {out: %s}`
	load(t, 2, fmt.Sprintf(recipe, 0, "{sum: a, over: k}")).accepts()
	load(t, 2, fmt.Sprintf(recipe, 1, "{mean: a, over: k}")).accepts(nan)
	f := load(t, 2, fmt.Sprintf(recipe, 1, "{matmul: [a, b], over: k}"))
	f.accepts(0)
	f.rejects(1e-30)
}

// normalise is group norm of one group. A kernel's way is Welford's method on shifted f32 values.
func normalise(x []float64, sumOfSquares bool) []float64 {
	var mean, m2, sum, squares float32
	for i, v := range x {
		d := float32(v-x[0]) - mean
		mean += d / float32(i+1)
		m2 += d * (float32(v-x[0]) - mean)
		sum, squares = sum+float32(v), squares+float32(v*v)
	}
	n := float32(len(x))
	variance := m2 / n
	if sumOfSquares {
		variance = max(squares/n-sum/n*(sum/n), 0)
	}
	hi := float32(x[0] + float64(mean))
	lo, scale := float32(x[0]+float64(mean)-float64(hi)), float32(1/math.Sqrt(float64(variance)+1e-5))
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = float64((float32(v) - hi - lo) * scale)
	}
	return y
}

func TestGroupNormFarFromZero(t *testing.T) {
	group := func(fill string) fixture {
		return load(t, 3, fmt.Sprintf(`
sizes: {channels: 4, pixels: 256}
inputs: {x: {dtype: f32, shape: [channels, pixels], split: pixels, fill: %s}}
outputs: {out: {dtype: f32, shape: [channels, pixels], split: pixels}}
steps: {out: {group_norm: x, groups: 1, of: channels, over: [pixels], eps: 1.0e-5}}`, fill))
	}
	f := group("{uniform: [9999, 10001]}")
	x := f.input("x")
	f.accepts(normalise(x, false)...)
	f.rejects(normalise(x, true)...)

	x[0] = -1e6
	f.set("x", x...).accepts(normalise(x, false)...)
	slices.Sort(x[1:])
	x[0] = x[1]
	f.set("x", x...).accepts(normalise(x, false)...)
	x[5] = inf
	f.set("x", x...).accepts(fillWith(make([]float64, len(x)), nan)...)

	f = group("{constant: 10000.1}")
	f.accepts(make([]float64, len(x))...)
	f.rejects(fillWith(x, 1e-3)...)
}

func TestLongSumsOfMixedSignsAreJudgedClosely(t *testing.T) {
	f := load(t, 1, `
sizes: {n: 1000000}
inputs: {x: {dtype: f32, shape: [n], fill: {normal: [0.003, 1]}}}
outputs: {out: {dtype: f32, shape: []}}
steps: {out: {sum: x, over: n}}`)
	x := f.input("x")
	f.accepts(chainSum(x, len(x)))
	f.rejects(1.02 * chainSum(x, 2))
}

func TestMatmulOfSpecialValues(t *testing.T) {
	f := load(t, 1, `
sizes: {m: 4, n: 3, k: 2}
inputs: {a: {dtype: f32, shape: [m, k]}, b: {dtype: f32, shape: [n, k]}}
outputs: {out: {dtype: f32, shape: [m, n]}}
steps: {out: {matmul: [a, b], over: k}}`).set("a", 1, 2, inf, 1, nan, 0, 0x1p100, 0).set("b", 1, 1, 0, -1, -inf, 1)
	want := []float64{3, -2, -inf, inf, nan, -inf, nan, nan, nan, 0x1p100, 0, -inf}
	f.accepts(want...)
	require.EqualValues(t, len(want), f.judge(fillWith(want, 1e30)...).Wrong)
}

func TestMatmulOfEveryShape(t *testing.T) {
	for _, size := range [][3]int{{1, 1, 9000}, {5, 7, 3}, {9, 50, 259}, {70, 2, 700}} {
		f := load(t, 1, fmt.Sprintf(`
sizes: {batch: 2, m: %d, n: %d, k: %d}
inputs: {a: {dtype: bf16, shape: [batch, m, k]}, b: {dtype: bf16, shape: [batch, n, k]}}
outputs: {out: {dtype: f32, shape: [batch, m, n]}}
steps: {out: {matmul: [a, b], over: k}}`, size[0], size[1], size[2]))
		a, b := f.input("a"), f.input("b")
		for _, add := range adders {
			out := slices.Concat(add.times(a[:len(a)/2], b[:len(b)/2], size[2]), add.times(a[len(a)/2:], b[len(b)/2:], size[2]))
			f.accepts(out...)
			f.rejects(scaled(out, 1.02)...)
		}
	}
}

func TestOneLongChainMayAbsorbSmallTerms(t *testing.T) {
	f := load(t, 1, `
sizes: {n: 130000}
inputs: {x: {dtype: f32, shape: [n], fill: {normal: [0, 4]}}}
outputs: {out: {dtype: f32, shape: []}}
steps: {e: exp(x), out: {sum: e, over: n}}`)
	e := mapped(f.input("x"), func(_ int, x float64) float64 { return float64(float32(math.Exp(x))) })
	f.accepts(chainSum(e, len(e)))
	slices.Sort(e)
	slices.Reverse(e)
	f.accepts(chainSum(e, len(e)))
	f.rejects(0.998 * chainSum(e, 2))
}

func TestANativeSumOverManyRanksShowsALostOne(t *testing.T) {
	const ranks, n = 64, 5000
	f := load(t, ranks, fmt.Sprintf(`
sizes: {n: %d}
inputs: {x: {dtype: bf16, shape: [n], partial: sum}}
outputs: {out: {dtype: bf16, shape: [n], split: n}}
steps: {out: {reduce_scatter: x, split: n, accumulate: native}}`, n))
	x := f.input("x")
	ring := func(hops int) []float64 {
		return mapped(make([]float64, n), func(i int, sum float64) float64 {
			for hop := range hops {
				sum = bf16(sum + x[(i+hop)%ranks*n+i])
			}
			return sum
		})
	}
	f.accepts(ring(ranks)...)
	f.rejects(ring(ranks - 1)...)
	report := f.judge(ring(ranks)...)
	require.Empty(t, report.Doubt())
}
