package checkmode

import (
	"debug/elf"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettings(t *testing.T) {
	t.Setenv(SeedVariable, "41")
	settings, err := SettingsOf(t.Context())
	require.NoError(t, err)
	assert.Equal(t, uint64(41), settings.Seed)

	t.Setenv(SeedVariable, "-1")
	_, err = SettingsOf(t.Context())
	assert.ErrorContains(t, err, `CCLGEN_CHECK_SEED is "-1"`)
	settings, err = SettingsOf(With(t.Context(), Settings{Seed: 7}))
	require.NoError(t, err)
	assert.Equal(t, uint64(7), settings.Seed)
}

func TestPlacesKeepTheKernelsOwnFrames(t *testing.T) {
	const source = "/src/moe/moe.cu"
	binary := map[uint64][]frame{
		1: {{"/src/moe/cclgen_cpu/nccl.h", 5, "ncclSend"}, {source, 701, "exchange"}},
		2: {{"/usr/include/c++/14/bits/std_function.h", 9, "invoke"}, {source, 930, "start"}},
		3: {{source, 1020, "operator()"}, {source, 988, "guarded<lambda>"}, {source, 1018, "moe_start"}},
		4: {{"/src/runtime/bridge.cpp", 200, "cclgen_rt_run"}, {"/src/runtime/cpu/check_streams.cpp", 3, "run"}},
		5: {{source, 260, "wait"}},
	}
	for name, c := range map[string]struct {
		place rawPlace
		want  []string
	}{
		"an access":               {rawPlace{Stack: []uint64{1, 2, 3, 4}}, []string{"moe.cu:701", "moe.cu:930"}},
		"a call seen twice":       {rawPlace{File: source, Line: 700, Stack: []uint64{1, 2}}, []string{"moe.cu:700", "moe.cu:930"}},
		"a call and its caller":   {rawPlace{File: source, Line: 700, Stack: []uint64{2, 3}}, []string{"moe.cu:700", "moe.cu:930"}},
		"a launch":                {rawPlace{What: launch, File: source, Line: 700, Stack: []uint64{5, 1, 2}}, []string{"moe.cu:700", "moe.cu:930"}},
		"the wait after a call":   {rawPlace{Stack: []uint64{5, 3}}, []string{"moe.cu:260", "moe.cu:1020"}},
		"no debug information":    {rawPlace{File: source, Line: 700, Stack: []uint64{99}}, []string{"moe.cu:700"}},
		"a call by the runtime":   {rawPlace{File: "bridge.cpp", Stack: []uint64{4}}, []string{}},
		"an access with no lines": {rawPlace{Stack: []uint64{99}}, []string{}},
	} {
		got := c.place.resolve(func(pc uint64) []frame { return binary[pc] })
		assert.Equal(t, c.want, got.Stack, name)
		assert.Equal(t, len(c.want) > 0, got.File == "moe.cu" && got.Line > 0, name)
	}
}

func TestThreadLocalStorageIsNoPartOfALoadedCopy(t *testing.T) {
	assert.EqualValues(t, 0x9100, mappedLength([]*elf.Prog{
		{ProgHeader: elf.ProgHeader{Type: elf.PT_LOAD, Memsz: 0x8000}},
		{ProgHeader: elf.ProgHeader{Type: elf.PT_LOAD, Vaddr: 0x9000, Memsz: 0x100}},
		{ProgHeader: elf.ProgHeader{Type: elf.PT_TLS, Vaddr: 0x9000, Memsz: 227 << 10}},
	}))
}

func TestFindingText(t *testing.T) {
	findings, located, err := ReadFindings([]byte(`[{"rule": "mismatch", "hang": false, "message": "counts differ", "places": [
		{"rank": 2, "what": "ncclSend", "file": "/x/k.cu", "line": 9, "step": "rows", "stack": []},
		{"rank": 0, "what": "ncclRecv", "file": "", "line": 0, "step": "", "stack": [2]},
		{"rank": 2, "what": "cudaMalloc", "file": "/x/k.cu", "line": 3, "step": "", "stack": []}]}]`))
	require.NoError(t, err)
	require.Len(t, findings, 1)
	assert.False(t, located)
	assert.Equal(t, `mismatch on ranks 0, 2: counts differ
  rank 2: ncclSend
    at k.cu:9, in step rows
  rank 0: ncclRecv
  rank 2: cudaMalloc
    at k.cu:3`, findings[0].String())

	_, _, err = ReadFindings([]byte("[{"))
	assert.Error(t, err)
}

func TestChromeTraceShowsOverlap(t *testing.T) {
	text, err := ChromeTrace([]byte(`[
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
