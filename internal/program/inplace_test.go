package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPlaceViews(t *testing.T) {
	axes := []string{"m", "n"}
	whole := Type{Axes: axes}
	partial := Type{Axes: axes, Layout: Layout{Partials: []Partial{{Dim: Ranks}}}}
	split := func(axis string) Type {
		return Type{Axes: axes, Layout: Layout{Splits: []Split{{Axis: axis, Dim: Ranks}}}}
	}
	for name, c := range map[string]struct {
		input, output Type
		m             int64
		want          []ViewPlace
	}{
		"all-reduce":     {partial, whole, 5, []ViewPlace{{}}},
		"reduce-scatter": {partial, split("m"), 5, []ViewPlace{{Offset: 12}}},
		"all-gather":     {split("m"), whole, 5, []ViewPlace{{InputInside: true, Offset: 12}}},
		"empty block":    {partial, split("m"), 1, []ViewPlace{{Offset: 4}}},
		"strided":        {partial, split("n"), 5, nil},
		"single row":     {partial, split("n"), 1, []ViewPlace{{Offset: 2}}},
	} {
		manifest := &Manifest{
			Program: &Program{
				Values:  []Value{{Name: "x", Op: OpInput, Type: c.input}},
				Outputs: []Output{{Name: "y", Type: c.output}},
			},
			Views: []View{{Output: "y", Input: "x"}},
		}
		binding := &Binding{
			Ranks: 2, Sizes: map[string]int64{"m": c.m, "n": 4}, Mesh: []MeshExtent{{Name: Ranks, Extent: 2}},
			Blocks: map[Split][]int64{
				{Axis: "m", Dim: Ranks}: Deal(c.m, 2), {Axis: "n", Dim: Ranks}: Deal(4, 2),
			},
		}
		assert.Equal(t, c.want, manifest.PlaceViews(binding, 1), name)
	}
}
