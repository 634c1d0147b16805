package options

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

func recipe(t *testing.T, mesh, split string) *program.Program {
	p, err := check.Source("r.yaml", []byte(`
cclgen: 1
name: r
sizes: {n: 8, m: 2}
params: {a: 1, b: 2}
presets: {big: {n: 64, m: 32, a: 3, b: 4}}
inputs: {x: {dtype: f32, shape: [n, m], split: `+split+`}}
outputs: {y: {dtype: f32, shape: [n, m], split: `+split+`}}
steps: {y: a * x + b}
`+mesh))
	require.NoError(t, err)
	return p
}

func parsed(t *testing.T, args string) *Options {
	o, err := Parse(strings.Fields(args))
	require.NoError(t, err)
	return o
}

func TestAPresetYieldsToAllElse(t *testing.T) {
	p := recipe(t, "", "n")
	assert.Equal(t, map[string]int64{"n": 64, "m": 1}, parsed(t, "--size m=1 --preset big").SizesFor(p, nil))
	assert.Equal(t, map[string]int64{"m": 5}, parsed(t, "--preset big --blocks n=1,2").SizesFor(p, map[string]int64{"m": 5}))
	assert.Equal(t, map[string]float64{"a": 3, "b": 9}, parsed(t, "--param b=9 --preset big").ParamsFor(p))
}

func TestDefaultRanks(t *testing.T) {
	for _, c := range []struct {
		mesh, split, args string
		want              int
	}{
		{"", "n", "", 2},
		{"", "n", "--blocks n=1,0,2", 3},
		{"", "n", "--blocks n=5", 1},
		{"mesh: {dp: 3, tp: ranks / dp}", "{n: tp}", "", 3},
		{"mesh: {dp: 3, tp: ranks / dp}", "{n: tp}", "--size dp=1", 2},
		{"mesh: {dp: 3, tp: ranks / dp}", "{n: tp}", "--blocks n=1,2", 6},
		{"mesh: {dp: 3, tp: 2}", "{n: tp}", "--blocks n=1,2,3", 6}, // where the blocks get the blame
		{"mesh: {dp: 1, tp: 1}", "{n: tp}", "", 1},
	} {
		p, o := recipe(t, c.mesh, c.split), parsed(t, c.args)
		assert.Equal(t, c.want, o.DefaultRanks(p, o.SizesFor(p, nil)), c)
	}
}

func TestBadBlocksAndPresetsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--blocks 1,2": "AXIS=N0,N1", "--blocks n=": "no length", "--blocks n=1,,2": "no length", "--blocks n=1,-1": `"-1"`,
		"--blocks n=1,m=2": "repeat --blocks", "--preset=": "write --preset NAME",
		"--blocks m=1,1": `no split axis "m"; it splits n`, "--preset huge": `no preset "huge"; its presets are big`,
	} {
		o, err := Parse(strings.Fields(args))
		if err == nil {
			err = o.Validate(recipe(t, "", "n"))
		}
		assert.ErrorContains(t, err, want, args)
	}
}
