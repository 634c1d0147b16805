package fill

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

const tokens, slots = 5000, 4

type input struct {
	dtype   program.DType
	fill    program.Fill
	name    string
	axes    []string // tokens and slots, if nil
	experts int64
	seed    uint64
}

func numbers(kind program.FillKind, args ...float64) program.Fill {
	f := program.Fill{Kind: kind}
	for _, arg := range args {
		f.Args = append(f.Args, &program.Expr{Fn: program.FnConst, DType: program.F64, Float: arg})
	}
	return f
}

func ids(skew string) program.Fill {
	return program.Fill{Kind: program.FillIDs, Axis: "experts", Skew: skew, Distinct: "slots"}
}

func (in input) source() (tensor.Source, error) {
	if in.axes == nil {
		in.axes = []string{"tokens", "slots"}
	}
	p := &program.Program{Source: "r.yaml", Params: []program.Param{{Name: "a", Default: 1}, {Name: "b", Default: 2}}}
	p.Values = []program.Value{{Name: in.name, Op: program.OpInput, Type: program.Type{DType: in.dtype, Axes: in.axes}, Fill: &in.fill}}
	b := &program.Binding{Ranks: 1, Sizes: map[string]int64{"tokens": tokens, "slots": slots, "experts": in.experts}}
	return New(p, b, map[string]float64{"b": 3}, 0, in.seed)
}

// values reads the input in pieces of a length.
func (in input) values(t *testing.T, piece int) []float64 {
	source, err := in.source()
	require.NoError(t, err)
	width := int(in.dtype.Bytes())
	raw, values, ints := make([]byte, tokens*slots*width), make([]float64, tokens*slots), make([]int64, tokens*slots)
	for first := 0; first < len(values); first += piece {
		require.NoError(t, source.ReadAt(raw[first*width:min(first+piece, len(values))*width], int64(first)))
	}
	require.Error(t, source.ReadAt(raw, 1))
	if in.dtype.IsFloat() {
		tensor.DecodeFloats(values, in.dtype, raw)
		return values
	}
	tensor.DecodeInts(ints, in.dtype, raw)
	for i, v := range ints {
		values[i] = float64(v)
	}
	return values
}

func TestElementsDependOnlyOnSeedNameAndIndex(t *testing.T) {
	for _, in := range []input{
		{dtype: program.BF16, fill: numbers(program.FillUniform, -1, 1)},
		{dtype: program.I8, fill: numbers(program.FillNormal, 0, 20)},
		{dtype: program.I32, fill: ids("zipf"), experts: 3},
		{dtype: program.I64, fill: ids("uniform"), experts: 9, axes: []string{"slots", "tokens"}},
	} {
		whole := in.values(t, tokens*slots)
		assert.Equal(t, whole, in.values(t, 1))
		assert.Equal(t, whole, in.values(t, 7))
		renamed, reseeded := in, in
		renamed.name, reseeded.seed = "other", 1
		assert.NotEqual(t, whole, renamed.values(t, 999))
		assert.NotEqual(t, whole, reseeded.values(t, 999))
	}
}

func TestDistributions(t *testing.T) {
	params := program.Fill{Kind: program.FillUniform, Args: []*program.Expr{
		{Fn: program.FnParam, DType: program.F64, Name: "a"}, {Fn: program.FnParam, DType: program.F64, Name: "b"},
	}}
	for _, c := range []struct {
		input
		mean, std, least, greatest float64
	}{
		{input{dtype: program.BF16, fill: numbers(program.FillUniform, -1, 1)}, 0, 0.577, -1, 1 - 0x1p-8},
		{input{dtype: program.F16, fill: params}, 2, 0.577, 1, 3 - 0x1p-9},
		{input{dtype: program.U8, fill: numbers(program.FillUniform, 254, 256)}, 254.5, 0.5, 254, 255},
		{input{dtype: program.I32, fill: numbers(program.FillConstant, -7)}, -7, 0, -7, -7},
		{input{dtype: program.F64, fill: numbers(program.FillNormal, 5, 0.5)}, 5, 0.5, math.NaN(), math.NaN()},
	} {
		values := c.values(t, 999)
		var mean, variance float64
		for _, v := range values {
			mean += v / float64(len(values))
			variance += (v - c.mean) * (v - c.mean) / float64(len(values))
		}
		assert.InDelta(t, c.mean, mean, 0.02)
		assert.InDelta(t, c.std, math.Sqrt(variance), 0.01)
		if c.fill.Kind == program.FillNormal {
			assert.InDelta(t, 4, (slices.Max(values)-c.mean)/c.std, 1)
		} else {
			assert.Equal(t, []float64{c.least, c.greatest}, []float64{slices.Min(values), slices.Max(values)})
		}
	}
}

func TestIDsAreValidAndDistinct(t *testing.T) {
	for skew, share := range map[string]float64{"uniform": 1.0 / 16, "zipf": math.Ln2 / math.Log(17), "one": 1} {
		for _, experts := range []int64{1, 3, 16} {
			values, firstIsZero := input{dtype: program.U8, fill: ids(skew), experts: experts}.values(t, 999), 0.0
			for token := range tokens {
				line := values[token*slots:][:slots]
				if line[0] == 0 {
					firstIsZero++
				}
				slices.Sort(line)
				require.Less(t, line[slots-1], float64(experts))
				require.Len(t, slices.Compact(line), int(min(experts, slots)))
			}
			if experts == 16 {
				assert.InDelta(t, share, firstIsZero/tokens, 0.02, skew)
			}
		}
	}
}

func TestImpossibleFills(t *testing.T) {
	for want, in := range map[string]input{
		"lo 2 above hi 1":             {dtype: program.F32, fill: numbers(program.FillUniform, 2, 1)},
		"no integer lies in":          {dtype: program.I32, fill: numbers(program.FillUniform, 0.2, 0.8)},
		"-1 does not fit in u8":       {dtype: program.U8, fill: numbers(program.FillUniform, -1, 1)},
		"128 does not fit in i8":      {dtype: program.I8, fill: numbers(program.FillConstant, 128)},
		"is not a finite f16":         {dtype: program.F16, fill: numbers(program.FillUniform, 0, 1e6)},
		"negative standard deviation": {dtype: program.F32, fill: numbers(program.FillNormal, 0, -1)},
		"run to 128, which does not":  {dtype: program.I8, fill: ids("one"), experts: 129},
		"size experts is 0":           {dtype: program.I8, fill: ids("one")},
	} {
		in.name = "x"
		_, err := in.source()
		assert.Contains(t, fmt.Sprint(err), want)
		assert.ErrorContains(t, err, "fill of input x")
	}
}

func TestIDsForALookupFitItsTableOnAnyMesh(t *testing.T) {
	p, err := check.Source("r.yaml", []byte(`
cclgen: 1
name: r
sizes: {n: 64, words: 3}
mesh: {dp: 2, tp: ranks / dp}
inputs: {ids: {dtype: u8, shape: [n], split: {n: tp}}, table: {dtype: f32, shape: [words]}}
outputs: {y: {dtype: f32, shape: [n], split: {n: tp}}}
steps: {y: {take: table, at: ids, along: words}}
`))
	require.NoError(t, err)
	draw := func(ranks int, words int64) []byte {
		b, err := p.Bind(ranks, map[string]int64{"words": words})
		require.NoError(t, err)
		source, err := New(p, b, nil, 0, 1)
		require.NoError(t, err)
		ids := make([]byte, 64)
		require.NoError(t, source.ReadAt(ids, 0))
		return ids
	}
	assert.Equal(t, draw(2, 3), draw(6, 3))
	assert.Equal(t, []byte{0, 1, 2}, slices.Compact(slices.Sorted(slices.Values(draw(2, 3)))))
	assert.Equal(t, make([]byte, 64), draw(2, 0), "an empty table is no error")
}
