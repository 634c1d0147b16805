//go:build !cuda && !hip

package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// unbuilt returns a shipped recipe in some dtype, which can be planned but not called.
func unbuilt(t *testing.T, name, dtype string) *cclgenrt.Definition {
	t.Helper()
	text, err := os.ReadFile("../../recipes/" + name + ".yaml")
	require.NoError(t, err)
	p, err := check.Source(name+".yaml", []byte(strings.ReplaceAll(string(text), "f32", dtype)))
	require.NoError(t, err)
	manifest, err := json.Marshal(program.Manifest{Program: p})
	require.NoError(t, err)
	return cclgenrt.Define(string(manifest), unsafe.Pointer(new(int)))
}

// planned lists the points as "bytes count type op root in-place".
func planned(t *testing.T, args string, variants ...Variant) (rows []string, err error) {
	t.Helper()
	b := newBench(&job{definition: variants[0].Definition}, variants, strings.Fields(args))
	require.NoError(t, b.flagsErr)
	b.manifest, err = b.definition.Manifest()
	require.NoError(t, err)
	if err := b.plan(context.Background()); err != nil {
		return nil, err
	}
	for _, p := range b.points {
		j, err := b.newJob(p.choice)
		require.NoError(t, err)
		d, err := b.describe(p, j)
		require.NoError(t, err)
		root := -1
		if d.Root != nil {
			root = *d.Root
		}
		rows = append(rows, fmt.Sprintf("%d %d %s %s %d %t", d.Bytes, d.Count, d.Type, d.Op, root, d.InPlace))
	}
	return rows, nil
}

// On 3 ranks, 1000 bytes are 250 floats, or three blocks of 83 that round down to 80.
func TestBytesBecomeTheSizesOfEachCollective(t *testing.T) {
	for name, want := range map[string]string{
		"all_reduce": "1000 250", "broadcast": "1000 250", "reduce": "1000 250", "sendrecv": "1000 250",
		"all_gather": "960 80", "reduce_scatter": "960 80", "gather": "960 80", "scatter": "960 80", "all_to_all": "960 80",
	} {
		collective := strings.Replace(name, "all_to_all", "alltoall", 1)
		rows, err := planned(t, "-b 1000 -e 1000 -g 3", Variant{Definition: unbuilt(t, name, "f32"), Collective: collective})
		require.NoError(t, err, name)
		assert.Regexp(t, "^"+want+" ", rows[0], name)
	}
}

func TestVariantsAreChosenInNCCLTestsOrder(t *testing.T) {
	of := func(dtype, word string, inPlace bool) Variant {
		return Variant{Definition: unbuilt(t, "reduce", dtype), Collective: "reduce", Type: word, Op: "sum", InPlace: inPlace}
	}
	variants := []Variant{of("f32", "float", true), of("f32", "float", false), of("f16", "half", false)}
	for args, want := range map[string][]string{
		"":                      {"33554432 8388608 float sum 0 false", "33554432 8388608 float sum 0 true"},
		"--size n=5":            {"20 5 float sum 0 false", "20 5 float sum 0 true"},
		"-d all -b 8 -e 8 -r 1": {"8 4 half sum 1 false", "8 2 float sum 1 false", "8 2 float sum 1 true"},
		"-d half -b 8 -e 16 -f 2 -r all": {
			"8 4 half sum 0 false", "16 8 half sum 0 false", "8 4 half sum 1 false", "16 8 half sum 1 false",
		},
	} {
		rows, err := planned(t, args, variants...)
		require.NoError(t, err, args)
		assert.Equal(t, want, rows, args)
	}
	for args, want := range map[string]string{
		"-d double":           "built for half, float only; `cclgen bench RECIPE -d double`",
		"-o all":              "built for sum only",
		"-r 2":                "at root=2: ",
		"-r 1 --size root=0":  "drop one of them",
		"-e 1G --sweep n=1,2": "-e and --sweep n both set",
	} {
		_, err := planned(t, args, variants...)
		assert.ErrorContains(t, err, want, args)
	}
}
