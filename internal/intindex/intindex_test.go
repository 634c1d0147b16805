package intindex_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/foreign"
	"github.com/cclgen/cclgen/internal/intindex"
	"github.com/cclgen/cclgen/internal/toolchain"
)

const source = "testdata/indices.cu"

var flags = foreign.ReadingFlags(source, "../../runtime/cpu")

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
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	var want, got []intindex.Position
	for i, line := range strings.Split(string(text), "\n") {
		if strings.HasSuffix(line, "// wraps") {
			want = append(want, intindex.Position{File: source, Line: i + 1})
		}
	}
	findings, err := intindex.Find(t.Context(), compiler(t, "g++"), flags, source, "indices_mpi")
	require.NoError(t, err)
	for _, finding := range findings {
		got = append(got, finding.Computed)
	}
	require.Equal(t, want, got)
	assert.Equal(t, intindex.Position{File: source, Line: want[0].Line + 1}, findings[0].Used)
}

func TestAMissingSymbolIsNoPass(t *testing.T) {
	_, err := intindex.Find(t.Context(), compiler(t, "g++"), flags, source, "other_mpi")
	assert.ErrorContains(t, err, "other_mpi")
}

func TestClangIsRefused(t *testing.T) {
	_, err := intindex.Find(t.Context(), compiler(t, "clang++-15"), flags, source, "indices_mpi")
	assert.ErrorIs(t, err, intindex.ErrNeedsGCC)
}
