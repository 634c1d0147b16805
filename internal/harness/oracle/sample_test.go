package oracle

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// zerosBut is a tensor of zeros with one wrong element.
func zerosBut(index, width int64) tensor.Source {
	return sourceFunc(func(dst []byte, first int64) error {
		clear(dst)
		if at := (index - first + 1) * width; at > 0 && at <= int64(len(dst)) {
			dst[at-1] = 0x40
		}
		return nil
	})
}

func (f fixture) finds(rank int, index int64) {
	f.t.Helper()
	f.budget = 1e7
	report, err := f.verify(0, rank, zerosBut(index, f.program.Outputs[0].Type.DType.Bytes()))
	require.NoError(f.t, err)
	require.EqualValues(f.t, 1, report.Wrong, "element %d", index)
	require.Less(f.t, report.Compared, report.Total/100)
}

func TestSamplesIncludeTheUsualSuspects(t *testing.T) {
	const tile = 4_500_000_000
	f := load(t, 2, `
sizes: {n: 9000000000}
inputs: {x: {dtype: f32, shape: [n], partial: sum, fill: {constant: 0}}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: {reduce_scatter: x, split: n, chunks: 3}}`)
	for _, index := range []int64{0, tile - 1, tile/3 - 1, tile / 3, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32} {
		f.finds(0, index)
		f.finds(1, index)
	}
}

func TestSamplesIncludeEdgesAlongAnInnerAxis(t *testing.T) {
	const rows, columns = 70_001, 70_000
	f := load(t, 3, `
sizes: {rows: 70001, columns: 70000}
inputs: {x: {dtype: f32, shape: [rows, columns], split: columns, fill: {constant: 0}}}
outputs: {out: {dtype: f32, shape: [rows, columns]}}
steps: {out: {all_gather: x, chunks: 2}}`)
	// Blocks start at columns 23,334 and 46,667, and the first one's second chunk at 11,667.
	for _, column := range []int64{0, 11_666, 11_667, 23_333, 23_334, 46_666, 46_667, columns - 1} {
		f.finds(2, column)
		f.finds(2, (rows-1)*columns+column)
	}
	for _, index := range []int64{35_001*columns - 1, 35_001 * columns, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32} {
		f.finds(2, index)
	}
}

func TestSamplesIncludeTheTokenWhoseRowsOverflow(t *testing.T) {
	f := load(t, 1, `
sizes: {tokens: 40000, slots: 8, experts: 8, hidden: 7168}
inputs:
  x:   {dtype: bf16, shape: [tokens, hidden], split: tokens, fill: {constant: 0}}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
outputs: {out: {dtype: bf16, shape: [tokens, hidden], split: tokens}}
steps:
  rows: {dispatch: x, to: ids, among: experts}
  out:  {combine: rows}`)
	const token, hidden = 1 << 31 / (8 * 7168), 1 << 31 % 7168
	f.finds(0, token*7168+hidden)
	f.finds(0, (token+1)*7168+hidden)
}

// countReads wraps the first input, and returns the number of bytes read from it so far.
func (f fixture) countReads() *atomic.Int64 {
	var bytes atomic.Int64
	source := f.inputs[0]
	f.inputs[0] = sourceFunc(func(dst []byte, first int64) error {
		bytes.Add(int64(len(dst)))
		return source.ReadAt(dst, first)
	})
	return &bytes
}

// verifyAll compares every rank's tile with zeros, all at once.
func (f fixture) verifyAll() (checked int64) {
	var group sync.WaitGroup
	var total atomic.Int64
	for rank := range f.binding.Ranks {
		group.Add(1)
		go func() {
			defer group.Done()
			report, err := f.verify(0, rank, allZeros)
			assert.NoError(f.t, err)
			total.Add(report.Compared)
		}()
	}
	group.Wait()
	return total.Load()
}

func TestDiamondsAreEvaluatedOnce(t *testing.T) {
	var steps strings.Builder
	for i := range 40 {
		fmt.Fprintf(&steps, "  m%d: {mean: x%[1]d, over: k}\n  x%d: (x%[1]d + x%[1]d - m%[1]d) / 2\n", i, i+1)
	}
	f := load(t, 1, `
sizes: {m: 3, k: 5000}
inputs: {x0: {dtype: f32, shape: [m, k]}}
outputs: {x40: {dtype: f32, shape: [m, k]}}
steps:
`+steps.String())
	bytes := f.countReads()
	require.EqualValues(t, 15000, f.verifyAll())
	require.LessOrEqual(t, bytes.Load(), int64(20*4*15000))
}

func TestRanksShareTheirReductions(t *testing.T) {
	p, err := check.Load("../../../testdata/cases/softmax/recipe.yaml")
	require.NoError(t, err)
	f := bind(t, p, 16, map[string]int64{"rows": 4, "vocab": 16000})
	bytes := f.countReads()
	require.EqualValues(t, 64000, f.verifyAll())
	require.LessOrEqual(t, bytes.Load(), int64(3*4*64000))
}

func TestDearElementsAreSampledSingly(t *testing.T) {
	f := load(t, 1, `
sizes: {m: 4096, k: 100000}
inputs: {x: {dtype: f32, shape: [m, k]}}
outputs: {out: {dtype: f32, shape: [m]}}
steps: {out: {sum: x, over: k}}`)
	f.budget = 1e7
	bytes := f.countReads()
	require.GreaterOrEqual(t, f.verifyAll(), int64(2))
	require.LessOrEqual(t, bytes.Load(), int64(16*4*100000))
}

func TestVerifyStops(t *testing.T) {
	f := load(t, 1, `
sizes: {n: 1000000000000}
inputs: {x: {dtype: f32, shape: [n]}}
outputs: {out: {dtype: f32, shape: []}}
steps: {out: {sum: x, over: n}}`)
	ctx, cancel := context.WithCancel(context.Background())
	f.inputs[0] = sourceFunc(func([]byte, int64) error { cancel(); return nil })
	_, err := f.Verify(ctx, Request{Got: allZeros})
	require.ErrorIs(t, err, context.Canceled)

	broken := errors.New("the disk is gone")
	f.inputs[0] = sourceFunc(func([]byte, int64) error { return broken })
	_, err = f.verify(0, 0, allZeros)
	require.ErrorIs(t, err, broken)
	require.ErrorContains(t, err, "input x")
}

func BenchmarkRecipes(b *testing.B) {
	paths, err := filepath.Glob("../../../recipes/*.yaml")
	require.NoError(b, err)
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			p, err := check.Load(path)
			require.NoError(b, err)
			for range b.N {
				b.ReportMetric(float64(bind(b, p, 4, nil).verifyAll()), "checked")
			}
		})
	}
}
