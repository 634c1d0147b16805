package checkmode

import (
	"debug/elf"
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
		4: {{"/src/runtime/bridge.cpp", 200, "cclgen_rt_run"}, {"/src/runtime/cpu/checked/streams.cpp", 3, "run"}},
		5: {{source, 260, "wait"}},
	}
	for name, c := range map[string]struct {
		place RawPlace
		want  []string
	}{
		"an access":               {RawPlace{Stack: []uint64{1, 2, 3, 4}}, []string{"moe.cu:701", "moe.cu:930"}},
		"a call seen twice":       {RawPlace{File: source, Line: 700, Stack: []uint64{1, 2}}, []string{"moe.cu:700", "moe.cu:930"}},
		"a call and its caller":   {RawPlace{File: source, Line: 700, Stack: []uint64{2, 3}}, []string{"moe.cu:700", "moe.cu:930"}},
		"a launch":                {RawPlace{What: launch, File: source, Line: 700, Stack: []uint64{5, 1, 2}}, []string{"moe.cu:700", "moe.cu:930"}},
		"the wait after a call":   {RawPlace{Stack: []uint64{5, 3}}, []string{"moe.cu:260", "moe.cu:1020"}},
		"no debug information":    {RawPlace{File: source, Line: 700, Stack: []uint64{99}}, []string{"moe.cu:700"}},
		"a call by the runtime":   {RawPlace{File: "bridge.cpp", Stack: []uint64{4}}, []string{}},
		"an access with no lines": {RawPlace{Stack: []uint64{99}}, []string{}},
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
