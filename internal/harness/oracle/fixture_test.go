package oracle

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// fixture is an oracle over a recipe whose inputs are generated until a test sets them.
type fixture struct {
	*Oracle
	t testing.TB
}

func load(t testing.TB, ranks int, recipe string) fixture {
	t.Helper()
	p, err := check.Source("test.yaml", []byte("cclgen: 1\nname: test\n"+recipe))
	require.NoError(t, err)
	return bind(t, p, ranks, nil)
}

func bind(t testing.TB, p *program.Program, ranks int, sizes map[string]int64) fixture {
	t.Helper()
	b, err := p.Bind(ranks, sizes)
	require.NoError(t, err)
	inputs := make([]tensor.Source, len(p.Inputs()))
	for i := range inputs {
		inputs[i], err = fill.New(p, b, nil, program.ValueID(i), 1)
		require.NoError(t, err)
	}
	return fixture{New(p, b, nil, inputs, Settings{}), t}
}

func (f fixture) inputID(name string) int {
	return slices.IndexFunc(f.program.Inputs(), func(v program.Value) bool { return v.Name == name })
}

func (f fixture) set(name string, values ...float64) fixture {
	f.inputs[f.inputID(name)] = encode(f.program.Values[f.inputID(name)].Type.DType, values)
	f.plan, f.inputScale = sync.OnceValue(f.makePlan), sync.OnceValue(f.measureInputs)
	return f
}

// input returns all the elements of an input.
func (f fixture) input(name string) []float64 {
	t := f.program.Values[f.inputID(name)].Type
	return decode(f.t, f.inputs[f.inputID(name)], t.DType, program.Tile{Shape: f.binding.Shape(t)}.Len())
}

func encode(dtype program.DType, values []float64) tensor.Memory {
	if dtype.IsFloat() {
		m := tensor.Memory{DType: dtype, Raw: make([]byte, len(values)*int(dtype.Bytes()))}
		tensor.EncodeFloats(m.Raw, dtype, values)
		return m
	}
	ints := make([]int64, len(values))
	for i, v := range values {
		ints[i] = tensor.ToInt(dtype, v)
	}
	return encodeInts(dtype, ints)
}

func encodeInts(dtype program.DType, values []int64) tensor.Memory {
	m := tensor.Memory{DType: dtype, Raw: make([]byte, len(values)*int(dtype.Bytes()))}
	tensor.EncodeInts(m.Raw, dtype, values)
	return m
}

func decode(t testing.TB, source tensor.Source, dtype program.DType, n int64) []float64 {
	raw := make([]byte, n*dtype.Bytes())
	require.NoError(t, source.ReadAt(raw, 0))
	return decodeNumbers(raw, dtype)
}

// judge verifies every rank's tile of the first output, given as a global tensor, and adds up the reports.
func (f fixture) judge(values ...float64) Report {
	f.t.Helper()
	return f.judgeRaw(encode(f.program.Outputs[0].Type.DType, values).Raw)
}

// judgeInts is judge for integers that a float64 cannot hold.
func (f fixture) judgeInts(values ...int64) Report {
	f.t.Helper()
	return f.judgeRaw(encodeInts(f.program.Outputs[0].Type.DType, values).Raw)
}

func (f fixture) judgeRaw(raw []byte) Report {
	f.t.Helper()
	t := f.program.Outputs[0].Type
	width := t.DType.Bytes()
	require.EqualValues(f.t, program.Tile{Shape: f.binding.Shape(t)}.Len()*width, len(raw))
	var all Report
	for rank := range f.binding.Ranks {
		held := tensor.Memory{DType: t.DType}
		require.NoError(f.t, tensor.Runs(f.binding.Shape(t), f.binding.Tile(t, rank), maxBlock, func(global, _, n int64) error {
			held.Raw = append(held.Raw, raw[global*width:(global+n)*width]...)
			return nil
		}))
		c, err := f.verify(0, rank, held)
		require.NoError(f.t, err)
		all.Add(c.Report)
	}
	return all
}

func (f fixture) verify(output, rank int, got tensor.Source) (*Comparison, error) {
	return f.Verify(context.Background(), Request{Output: output, Rank: rank, Got: got})
}

func (f fixture) accepts(values ...float64) {
	f.t.Helper()
	report := f.judge(values...)
	require.Nil(f.t, report.First)
	require.Empty(f.t, report.Bias())
	require.Equal(f.t, report.Total, report.Compared)
}

func (f fixture) rejects(values ...float64) {
	f.t.Helper()
	report := f.judge(values...)
	require.True(f.t, report.First != nil || report.Bias() != "", "it passes")
}

// acceptsOnly checks that the values pass, and that each of them fails when it is off by one.
func (f fixture) acceptsOnly(values ...float64) {
	f.t.Helper()
	f.accepts(values...)
	for _, step := range []float64{-1, 1} {
		off := slices.Clone(values)
		for i := range off {
			off[i] += step
		}
		report := f.judge(off...)
		require.Equal(f.t, report.Total, report.Wrong)
	}
}

// sourceFunc is a tensor of any size that takes no memory.
type sourceFunc func(dst []byte, first int64) error

func (s sourceFunc) ReadAt(dst []byte, first int64) error { return s(dst, first) }

var allZeros = sourceFunc(func(dst []byte, _ int64) error { clear(dst); return nil })
