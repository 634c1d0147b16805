package oracle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func scanOf(t *testing.T, ranks, n int, dtype, options string) fixture {
	return load(t, ranks, fmt.Sprintf(`
sizes: {n: %d}
inputs: {x: {dtype: %s, shape: [n], split: n}}
outputs: {out: {dtype: %[2]s, shape: [n], split: n}}
steps: {out: {scan: x, along: n, %s}}`, n, dtype, options))
}

func TestScansByHand(t *testing.T) {
	for _, c := range []struct {
		op, dtype string
		running   []float64 // the identity, then after each term
	}{
		{"sum", "f32", []float64{0, 2, -1, 3, 4}},
		{"prod", "f32", []float64{1, 2, -6, -24, -24}},
		{"max", "bf16", []float64{-inf, 2, 2, 4, 4}},
		{"min", "i8", []float64{127, 2, -3, -3, -3}},
	} {
		inclusive, exclusive := c.running[1:], c.running[:4]
		f := scanOf(t, 3, 4, c.dtype, "op: "+c.op).set("x", 2, -3, 4, 1)
		f.acceptsOnly(inclusive...)
		f.rejects(exclusive...)
		f = scanOf(t, 3, 4, c.dtype, "exclusive: true, op: "+c.op).set("x", 2, -3, 4, 1)
		f.accepts(exclusive...)
		f.rejects(inclusive...)
	}
	f := scanOf(t, 2, 3, "f32", "op: max").set("x", 1, nan, 2)
	f.accepts(1, nan, nan)
	f.rejects(1, nan, 2)
}

func TestScansInAnyOrder(t *testing.T) {
	const n = 40000
	f := scanOf(t, 2, n, "f32", "op: sum")
	for _, x := range [][]float64{f.input("x"), fillWith(make([]float64, n), float64(float32(0.1)))} {
		f = f.set("x", x...)
		chain, doubling := slices.Clone(x), slices.Clone(x)
		for i := 1; i < n; i++ {
			chain[i] = float64(float32(chain[i-1] + chain[i]))
		}
		for step := 1; step < n; step *= 2 {
			for i := n - 1; i >= step; i-- {
				doubling[i] = float64(float32(doubling[i-step] + doubling[i]))
			}
		}
		f.accepts(chain...)
		f.accepts(doubling...)

		carry := chain[n/2-1]
		for i := n / 2; i < n; i++ {
			chain[i] -= carry
		}
		f.rejects(chain...)
	}
}

func TestScansDoNotStartAgain(t *testing.T) {
	const n = 300_000
	f := scanOf(t, 4, n, "i64", "op: sum")
	bytes := f.countReads()
	require.EqualValues(t, n, f.verifyAll())
	require.LessOrEqual(t, bytes.Load(), int64(2*8*n))
}

func TestALongScanKeepsItsCarry(t *testing.T) {
	f := load(t, 2, `
sizes: {n: 500000}
inputs: {x: {dtype: f32, shape: [n], split: n, fill: {uniform: [0, 1]}}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: {scan: x, along: n}}`)
	chain := f.input("x")
	for i := 1; i < len(chain); i++ {
		chain[i] = float64(float32(chain[i-1] + chain[i]))
	}
	f.accepts(chain...)
	chain[len(chain)-1] -= 100
	f.rejects(chain...)
}
