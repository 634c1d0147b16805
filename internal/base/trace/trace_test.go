package trace

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChromeTraceShowsOverlap(t *testing.T) {
	text, err := OfRanks([]byte(`[
		{"id": 1, "call": 1, "stream": 0, "kind": "kernel", "after": [], "place": {"rank": 1}},
		{"id": 2, "call": 2, "stream": 0, "kind": "kernel", "bytes": 1000000, "after": [1], "place": {"rank": 1}},
		{"id": 3, "call": 2, "stream": 1, "kind": "collective", "bytes": 100000, "after": [2],
		 "place": {"rank": 1, "step": "sum", "file": "/x/k.cu", "line": 9}},
		{"id": 4, "call": 2, "stream": 1, "kind": "collective", "after": [2, 3], "place": {"rank": 1}},
		{"id": 5, "call": 2, "stream": 0, "kind": "gemm", "after": [2], "place": {"rank": 1}},
		{"id": 6, "call": 2, "stream": 0, "kind": "copy", "after": [5, 4], "place": {"rank": 1}}]`), 2)
	require.NoError(t, err)
	var trace struct {
		TraceEvents []event
		Metadata    struct{ Note string }
	}
	require.NoError(t, json.Unmarshal(text, &trace))
	assert.Contains(t, trace.Metadata.Note, "not measured")

	byPhase := map[string][]event{}
	for _, e := range trace.TraceEvents {
		byPhase[e.Phase] = append(byPhase[e.Phase], e)
	}
	assert.Len(t, byPhase["M"], 6, "a rank with no work has its tracks too")
	var spans [][2]float64
	for _, e := range byPhase["X"] {
		spans = append(spans, [2]float64{e.Time, e.Time + e.Duration})
	}
	require.Equal(t, [][2]float64{{0, 3}, {3, 14}, {14, 24}, {3, 5}, {24, 26}}, spans)
	assert.Empty(t, byPhase["X"][0].Args["after"], "an earlier call is not in the file")
	sum := byPhase["X"][1]
	assert.Equal(t, []any{"collective sum", 1, 1, "k.cu:9", []any{2.0}},
		[]any{sum.Name, sum.Process, sum.Thread, sum.Args["source"], sum.Args["after"]})

	require.Len(t, byPhase["s"], 2, "2 to 3, and 4 to 6")
	for i, tail := range byPhase["s"] {
		head := byPhase["f"][i]
		assert.Equal(t, []int{tail.Flow, 1 - tail.Thread}, []int{head.Flow, head.Thread})
		assert.Less(t, tail.Time, head.Time)
	}
}
