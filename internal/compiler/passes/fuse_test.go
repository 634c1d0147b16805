package passes_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
)

func TestFusionStopsBeforeItExplodes(t *testing.T) {
	steps := "s0: x * x"
	for i := 1; i < 60; i++ {
		steps += fmt.Sprintf(", s%d: s%d * s%[2]d", i, i-1)
	}
	p, err := check.Source("r.yaml", []byte("cclgen: 1\nname: r\nsizes: {n: 6}\ninputs: {x: {dtype: f32, shape: [n]}}\n"+
		"outputs: {s59: {dtype: f32, shape: [n]}}\nsteps: {"+steps+"}"))
	require.NoError(t, err)
	plan, err := compiler.Compile(p)
	require.NoError(t, err)
	assert.Less(t, len(plan.Ops), 15)
	assert.Len(t, plan.Slots, 2, "a chain needs two buffers at a time")
}
