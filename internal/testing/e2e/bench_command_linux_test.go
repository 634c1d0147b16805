package e2e

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// benchFile runs cclgen bench briefly, and requires that every point passes.
func benchFile(t *testing.T, line string) *resultfile.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	got := runCLI(append([]string{"bench", "-n2", "-J", path}, strings.Fields(line)...)...)
	require.Equal(t, 0, got.code, got)
	require.NotContains(t, got.stderr, "warning")
	return passedFile(t, path)
}

func passedFile(t *testing.T, path string) *resultfile.File {
	t.Helper()
	file, err := resultfile.ReadFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, file.Points)
	for _, p := range file.Points {
		assert.Equal(t, resultfile.Pass, p.Verdict, p.Name)
	}
	return file
}

func TestBenchVariesAUsersOwnCollective(t *testing.T) {
	recipe := writeRecipe(t, `cclgen: 1
name: to_the_logger
sizes: {metrics: 5}
inputs: {mine: {dtype: f64, shape: [metrics], partial: max}}
outputs: {all: {dtype: f64, shape: [metrics], root: 0}}
steps: {all: {reduce: mine, root: 0}}
`)
	file := benchFile(t, "-b8 -e 1K "+recipe+" -f 128 -d half -o prod -r 2 -g 3")
	assert.Equal(t, "reduce", file.Collective)
	var points []string
	for _, p := range file.Points {
		points = append(points, fmt.Sprint(p.Ranks, " ", p.Type, " ", p.Op, " ", *p.Root, p.Bytes, p.Sizes["metrics"], p.InPlace))
	}
	assert.Equal(t, []string{
		"3 half prod 2 8 4 false", "3 half prod 2 8 4 true", "3 half prod 2 1024 512 false", "3 half prod 2 1024 512 true",
	}, points)
}

func TestBenchMovesWhatNCCLTestsMoves(t *testing.T) {
	onlyInLongTests(t)
	// 1,000 bytes of float on 3 ranks. A block of 83 elements is rounded down to 80.
	for recipe, want := range map[string]struct {
		collective   string
		bytes, count int64
		points       int
	}{
		"all_reduce": {"all_reduce", 1000, 250, 2}, "broadcast": {"broadcast", 1000, 250, 2},
		"reduce": {"reduce", 1000, 250, 2}, "sendrecv": {"sendrecv", 1000, 250, 1},
		"all_gather": {"all_gather", 960, 80, 2}, "reduce_scatter": {"reduce_scatter", 960, 80, 2},
		"gather": {"gather", 960, 80, 2}, "scatter": {"scatter", 960, 80, 2}, "all_to_all": {"alltoall", 960, 80, 1},
	} {
		t.Run(recipe, func(t *testing.T) {
			file := benchFile(t, recipe+" -b 4 -e 1000 -i 996 -g 3 -r 1")
			assert.Equal(t, want.collective, file.Collective)
			require.Len(t, file.Points, 2*want.points)
			for _, p := range file.Points[want.points:] {
				assert.Equal(t, []int64{want.bytes, want.count}, []int64{p.Bytes, p.Count})
			}
		})
	}
}

func TestBenchVerifiesEveryTypeAndOp(t *testing.T) {
	onlyInLongTests(t)
	for line, points := range map[string]int{"all_reduce -d all -o avg": 22, "reduce_scatter -d int8 -o all": 10} {
		assert.Len(t, benchFile(t, line+" -b 4K -e 4K -g 8").Points, points, line)
	}
}

func TestBenchSweepsChunksOfARoutedRecipe(t *testing.T) {
	onlyInLongTests(t)
	file := benchFile(t, "moe_exchange --size tokens=10 --size hidden=8 --ranks 2 --sweep chunks=1,3 --routing one")
	require.Len(t, file.Points, 2)
	for i, p := range file.Points {
		assert.EqualValues(t, 1+2*i, p.Chunks)
		assert.Equal(t, []resultfile.Traffic{{Step: "rows", Routing: "one", Rows: [][]int64{{10, 0}, {10, 0}}}}, p.Traffic)
	}
}

func TestBenchAsAProcess(t *testing.T) {
	onlyInLongTests(t)
	cclgen := buildCommand(t)

	for _, l := range []launcher{openMPI, torchrun} {
		t.Run(l.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "result.json")
			got := l.start(t, 3, cclgen, "bench", "all_reduce", "-b", "8", "-e", "1K", "-f", "128", "-g", "1", "-n", "2", "-J", path).wait(t)
			require.Equal(t, 0, got.code, got)
			assert.Equal(t, 1, strings.Count(got.stdout, "# Avg bus bandwidth"), got)
			file := passedFile(t, path)
			assert.Contains(t, file.Provenance.DataPath, l.dataPath)
			assert.Equal(t, []int{4, 3}, []int{len(file.Points), file.Points[0].Ranks})
		})
	}

	t.Run("an interruption keeps the finished points", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "result.json")
		p := startProcess(t, nil, cclgen, "bench", "all_reduce", "-b", "1M", "-e", "9M", "-i", "1K", "-w", "200", "-J", path)
		require.Eventually(t, func() bool {
			file, err := resultfile.ReadFile(path)
			return err == nil && len(file.Points) > 1
		}, 5*time.Minute, 20*time.Millisecond)
		require.NoError(t, p.command.Process.Signal(syscall.SIGTERM)) // a background job ignores SIGINT
		got := p.wait(t)
		assert.Equal(t, 143, got.code, got)
		file := passedFile(t, path)
		assert.False(t, file.Complete)
		assert.Greater(t, len(file.Points), 1)
	})
}

func TestGPUBuildsHoldTheirVariants(t *testing.T) {
	onlyInLongTests(t)
	for backend, arch := range map[toolchain.Backend]string{toolchain.CUDA: "sm_90", toolchain.HIP: "gfx90a"} {
		t.Run(string(backend), func(t *testing.T) {
			needBackend(t, backend)
			binary := filepath.Join(t.TempDir(), "harness")
			got := runCLI("build", "all_reduce", "--backend", string(backend), "--arch", arch, "--datatype", "bfloat16", "-o", binary)
			require.Equal(t, 0, got.code, got)

			file, err := elf.Open(binary)
			require.NoError(t, err)
			defer func() { _ = file.Close() }()
			symbols, err := file.Symbols()
			require.NoError(t, err)
			kernels := map[string]bool{}
			for _, symbol := range symbols {
				if rest, ok := strings.CutPrefix(symbol.Name, "cclgen_all_reduce_"); ok {
					kernels[rest[:8]] = true
				}
			}
			assert.Len(t, kernels, 2, "out of place and in place")

			got = execute(t, binary, "bench", "-d", "float", "-g", "1")
			assert.Equal(t, 2, got.code, got)
			assert.Contains(t, got.stderr, "built for bfloat16 only")
		})
	}
}
