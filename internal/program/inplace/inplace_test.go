package inplace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/program"
)

func TestPairs(t *testing.T) {
	axes := []string{"m", "n"}
	whole := program.Type{Axes: axes}
	partial := program.Type{Axes: axes, Layout: program.Layout{Partials: []program.Partial{{Dim: program.Ranks}}}}
	split := func(axis string) program.Type {
		return program.Type{Axes: axes, Layout: program.Layout{Splits: []program.Split{{Axis: axis, Dim: program.Ranks}}}}
	}
	for name, c := range map[string]struct {
		input, output program.Type
		m             int64
		want          []Pair
	}{
		"all-reduce":     {partial, whole, 5, []Pair{{}}},
		"reduce-scatter": {partial, split("m"), 5, []Pair{{Offset: 12}}},
		"all-gather":     {split("m"), whole, 5, []Pair{{InputInside: true, Offset: 12}}},
		"empty block":    {partial, split("m"), 1, []Pair{{Offset: 4}}},
		"strided":        {partial, split("n"), 5, nil},
		"single row":     {partial, split("n"), 1, []Pair{{Offset: 2}}},
	} {
		manifest := &program.Manifest{
			Program: &program.Program{
				Values:  []program.Value{{Name: "x", Op: program.OpInput, Type: c.input}},
				Outputs: []program.Output{{Name: "y", Type: c.output}},
			},
			Views: []program.View{{Output: "y", Input: "x"}},
		}
		binding := &program.Binding{
			Ranks: 2, Sizes: map[string]int64{"m": c.m, "n": 4}, Mesh: []program.MeshExtent{{Name: program.Ranks, Extent: 2}},
			Blocks: map[program.Split][]int64{
				{Axis: "m", Dim: program.Ranks}: program.Deal(c.m, 2), {Axis: "n", Dim: program.Ranks}: program.Deal(4, 2),
			},
		}
		assert.Equal(t, c.want, Pairs(manifest, binding, 1), name)
	}
}
