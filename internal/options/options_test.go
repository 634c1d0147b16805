package options

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

func TestParse(t *testing.T) {
	got := parsed(t, "--ranks 3 --size n=1 --size=n=4_096 --size m=0 --param eps=-1e-5 --seed=7 "+
		"--iters 5 --warmup 0 --timeout 1.5 --inputs a=b --outputs=c --json")
	assert.Equal(t, &Options{
		Ranks: 3, Sizes: map[string]int64{"n": 4096, "m": 0}, Params: map[string]float64{"eps": -1e-5}, Seed: 7,
		Iters: 5, Timeout: 1500 * time.Millisecond, Inputs: "a=b", Outputs: "c", JSON: true,
	}, got)

	got = parsed(t, "--timeout=2m -h")
	assert.Equal(t, []any{2 * time.Minute, true, Auto, Auto}, []any{got.Timeout, got.Help, got.Ranks, got.Iters})
}

func TestParseRefuses(t *testing.T) {
	for args, want := range map[string]string{
		"--rank 2": `unknown flag "--rank"`, "stray": "unexpected argument", "--ranks": "needs a value",
		"--outputs --json": "needs a value", "--ranks 0": "from 1", "--iters 0": "from 1", "--warmup -1": "from 0",
		"--size n": "NAME=VALUE", "--size n=-1": "whole number", "--size n=1.5": "whole number",
		"--param x=NaN": "not a number", "--param x=one": "not a number", "--param x=1e999": "not a number",
		"--seed -1": "whole number", "--timeout 0": "positive", "--timeout NaN": "positive", "--timeout -1s": "positive",
		"--json=maybe": "true, false", "--inputs=": "write --inputs FILE",
	} {
		_, err := Parse(strings.Fields(args))
		assert.ErrorContains(t, err, want, args)
	}
}

func TestValidate(t *testing.T) {
	p := &program.Program{Source: "r.yaml", Sizes: []program.Size{{Name: "n"}, {Name: "k2", Fixed: true}}, Params: []program.Param{{Name: "eps"}}}
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(
		os.WriteFile("in", nil, 0o644), os.WriteFile("r.yaml", []byte("cclgen: 1\n"), 0o644), os.WriteFile("locked", nil, 0o444),
		os.Symlink("in", "link")))
	for args, want := range map[string]string{
		"--size k=1": `no size "k"; its sizes are n`, "--size eps=1": "use --param", "--param n=1": "use --size",
		"--size ranks=2": "with --ranks", "--inputs none": "no such file", "--inputs .": "not a regular file",
		"--inputs in --outputs link": "is the --inputs file", "--outputs .": "a folder",
		"--outputs none/out": "cannot be written", "--outputs locked": "read-only", "--size k2=1": "k2 is fixed by the recipe",
		"--outputs r.yaml": "not a safetensors file", "--trace r.yaml": "not a trace from cclgen",
	} {
		assert.ErrorContains(t, parsed(t, args).Validate(p), want, args)
	}
	assert.NoError(t, parsed(t, "--size n=1 --param eps=2 --inputs in --outputs out").Validate(p))
	left, _ := filepath.Glob("*")
	assert.Equal(t, []string{"in", "link", "locked", "r.yaml"}, left)
}

func TestJSONOnErrors(t *testing.T) {
	assert.True(t, Salvage([]string{"--bad", "--json"}).JSON)
	assert.False(t, Salvage([]string{"json", "--json=false"}).JSON)
	assert.JSONEq(t, `{"verdict":"ERROR","backend":"hip","ranks":0,"sizes":{},"time_us":null,"error":"a \"b\""}`,
		string(ErrorJSON("hip", errors.New(`a "b"`))))
}

func TestTraceImpliesCheckAndItsTimeout(t *testing.T) {
	for args, want := range map[string][]any{
		"":                    {false, time.Minute},
		"--trace t.json":      {true, 10 * time.Minute},
		"--timeout 3 --check": {true, 3 * time.Second},
	} {
		got := parsed(t, args)
		assert.Equal(t, want, []any{got.Check, got.Timeout}, args)
	}
}
