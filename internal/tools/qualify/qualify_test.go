package qualify

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/starter"
	"github.com/cclgen/cclgen/runtime/result"
)

func shipped(t *testing.T, name string) *program.Program {
	text, _ := starter.Shipped(name)
	p, err := check.Source(name, text)
	require.NoError(t, err)
	return p
}

func TestWorkloadsGrowAndCountTheirTraffic(t *testing.T) {
	const mebibyte = 1 << 20
	for name, want := range map[string]struct {
		flags   string
		traffic float64
	}{
		"all_reduce": {"--baseline -b 536870912 -e 536870912", 0},
		"groupnorm":  {"--baseline --size batch=256", 3 * 512 * mebibyte},
		"embedding":  {"--baseline --size tokens=1048576", (512 + 2*8 + 4) * mebibyte}, // the rows, the ids twice, and the table
		"gemm_2d":    {"", 0},
	} {
		got, err := planWorkload(shipped(t, name), 1, 512*mebibyte)
		require.NoError(t, err)
		assert.Equal(t, want.flags, strings.Join(got.flags, " "), name)
		assert.InDelta(t, want.traffic, got.kernelBytes, want.traffic/100, name)
	}
}

func TestEveryShippedRecipeWithKernelsAndNoMatmulIsTimed(t *testing.T) {
	for _, ranks := range []int{1, 8} {
		var untimed []string
		for _, name := range starter.Names() {
			text, _ := starter.Shipped(name)
			got, err := planWorkload(shipped(t, name), ranks, 512<<20)
			require.NoError(t, err)
			if got.flags == nil && !strings.Contains(string(text), "{matmul:") {
				untimed = append(untimed, name)
			}
		}
		assert.Equal(t, []string{"all_to_all_v", "hierarchical_all_reduce"}, untimed, "on %d ranks", ranks)
	}
}

func TestTargetsAreJudgedOnlyWhereTheyMeanSomething(t *testing.T) {
	bare := func(ranks int, us float64) result.Point {
		return result.Point{Ranks: ranks, Samples: []float64{us}, Baseline: &result.Baseline{Kind: result.Bare, Samples: []float64{100}}}
	}
	kernels := func(bytes int64) result.Point {
		return result.Point{
			Ranks: 1, Bytes: 500_000, KernelBytes: bytes, Profile: &result.Profile{ComputeUS: 10},
			Baseline: &result.Baseline{Kind: result.Copy, Samples: []float64{10}},
		}
	}
	for _, c := range []struct {
		backend string
		point   result.Point
		want    string
		code    int
	}{
		{"cuda", bare(2, 101.9), "+1.9%  met", 0},
		{"cuda", bare(2, 102.1), "+2.1%  MISSED", 1},
		{"cuda", bare(1, 200), "-  not judged", 0},
		{"hip", kernels(860_000), "86.0 GB/s   100.0 GB/s    86.0%  met", 0},
		{"hip", kernels(840_000), "84.0%  MISSED", 1},
		{"cpu", kernels(100_000), "10.0%  not judged", 0},
	} {
		var table Table
		c.point.Verdict = result.Pass
		file := &result.File{Provenance: result.Provenance{Backend: c.backend}, Points: []result.Point{c.point}}
		assert.Contains(t, table.Add(Outcome{Recipe: "r", Result: file}), c.want)
		assert.Equal(t, c.code, table.ExitCode(), c.want)
		assert.Equal(t, c.point.Ranks == 1, strings.Contains(table.Summary(), "One rank sends nothing"))
	}
}

func TestAFailingHarnessIsReported(t *testing.T) {
	for script, want := range map[string]struct {
		code int
		text string
	}{
		`echo '{"verdict":"FAIL","backend":"cuda","ranks":2,"failures":[{"message":"out[3] is 7"}]}'; exit 1`: {1, "FAIL\n    out[3] is 7"},
		`echo '{"verdict":"ERROR","error":"no driver"}'; exit 3`:                                              {3, "ERROR\n    no driver"},
		`echo 'libnccl.so.2: not found' >&2; exit 127`:                                                        {3, "LD_LIBRARY_PATH"},
		`exit 0`: {3, "no verdict"},
	} {
		harness := filepath.Join(t.TempDir(), "harness")
		require.NoError(t, os.WriteFile(harness, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		var table Table
		assert.Contains(t, table.Add(Settings{Bytes: 1}.Recipe(t.Context(), shipped(t, "scan"), harness)), want.text)
		assert.Equal(t, want.code, table.ExitCode(), script)
		assert.Equal(t, want.code == exit.Fail, len(table.Files) == 1 && table.Files[0].Points[0].Verdict == result.Fail)
	}
}

func TestAFolderIsNeverSomeoneElses(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, Script), []byte("mine"), 0o644))
	_, err := NewFolder(dir)
	require.ErrorContains(t, err, "did not write")

	folder, err := NewFolder(filepath.Join(dir, "new"))
	require.NoError(t, err)
	require.NoError(t, folder.Add(Source{Name: "r"}, filepath.Join(dir, Script)))
	_, err = OpenFolder(folder.dir)
	require.ErrorContains(t, err, "did not finish")
	_, err = NewFolder(folder.dir)
	require.NoError(t, err)
}

func TestTheScriptFindsItsFolderThroughALink(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "harnesses"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, command), []byte("#!/bin/sh\necho \"$@\"\n"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, Script), []byte(scriptText), 0o755))
	require.NoError(t, os.Symlink(filepath.Join(dir, Script), link))
	printed, err := exec.Command(link, "moe").Output()
	require.NoError(t, err)
	assert.Contains(t, string(printed), filepath.Base(dir)+" moe\n")
}
