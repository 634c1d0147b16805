package intindex_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/build/handwritten"
	"github.com/cclgen/cclgen/internal/build/handwritten/intindex"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

const source, headers = "testdata/indices.cu", "../../../.."

var flags = handwritten.ReadingFlags(source, headers)

func compiler(t *testing.T, name string) toolchain.Command {
	t.Helper()
	path, err := exec.LookPath(name)
	if (err != nil || runtime.GOOS != "linux") && os.Getenv("CI") == "" {
		t.Skipf("needs %s on Linux", name)
	}
	require.NoError(t, err)
	return toolchain.Command{path}
}

func TestFindsTheMarkedLinesAndNoOthers(t *testing.T) {
	t.Parallel()
	first := findMarked(t, source, intindex.Entry{Symbol: "indices_mpi"})[0]
	assert.Equal(t, intindex.Position{File: source, Line: first.Computed.Line + 1}, first.Used)
}

func TestValuesAreFollowedThroughMemoryAndLibraries(t *testing.T) {
	t.Parallel()
	findMarked(t, "testdata/flows.cu", intindex.Entry{Symbol: "flows_mpi", Lengths: []int{3}})
}

func findMarked(t *testing.T, source string, entry intindex.Entry) []intindex.Finding {
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	var want, got []intindex.Position
	for i, line := range strings.Split(string(text), "\n") {
		if strings.HasSuffix(line, "// wraps") {
			want = append(want, intindex.Position{File: source, Line: i + 1})
		}
	}
	findings, err := intindex.Find(t.Context(), compiler(t, "g++"), flags, source, entry)
	require.NoError(t, err)
	for _, finding := range findings {
		got = append(got, finding.Computed)
	}
	require.Equal(t, want, got)
	return findings
}

func TestAMissingSymbolIsNoPass(t *testing.T) {
	_, err := intindex.Find(t.Context(), compiler(t, "g++"), flags, source, intindex.Entry{Symbol: "other_mpi"})
	assert.ErrorContains(t, err, "other_mpi")
}

func TestClangIsRefused(t *testing.T) {
	_, err := intindex.Find(t.Context(), compiler(t, "clang++-15"), flags, source, intindex.Entry{Symbol: "indices_mpi"})
	assert.ErrorIs(t, err, intindex.ErrNeedsGCC)
}

func TestExportsHaveNoNarrowIndex(t *testing.T) {
	names := []string{"reduce_scatter"}
	if os.Getenv("CCLGEN_LONG") != "" {
		names = starter.Names()
	}
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := check.Load("../../../../recipes/" + name + ".yaml")
			require.NoError(t, err)
			files, err := export.Files(p, []gpu.Dialect{"cuda", "hip"}[i%2], nil)
			require.NoError(t, err)
			path := filepath.Join(t.TempDir(), files[0].Name)
			search := func(text []byte) []intindex.Finding {
				require.NoError(t, os.WriteFile(path, text, 0o644))
				flags := handwritten.ReadingFlags(path, headers)
				findings, err := intindex.Find(t.Context(), compiler(t, "g++"), flags, path, intindex.EntryOf(p))
				require.NoError(t, err)
				return findings
			}
			assert.Empty(t, search(files[0].Text))
			if name == "reduce_scatter" {
				narrowed := bytes.ReplaceAll(files[0].Text, []byte("static_cast<int64_t>(blockIdx.x)"), []byte("blockIdx.x"))
				assert.NotEmpty(t, search(narrowed))
			}
		})
	}
}
