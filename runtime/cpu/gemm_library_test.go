//go:build !cuda && !hip

package cpu_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testGEMMChoices runs testdata/loops.cpp, which prints the choice and the types that the library took.
func testGEMMChoices(t *testing.T, loops string) {
	fake := t.TempDir()
	compile(t, "-O1", "-shared", "-fPIC", "testdata/fake_dnnl.cpp", "-o", filepath.Join(fake, "libdnnl.so.3"))
	with := func(choice, folder string) string {
		return run(t, "env", "CCLGEN_GEMM="+choice, "LD_LIBRARY_PATH="+folder, loops, "library")
	}
	assert.Regexp(t, `^builtin \(\w+\); took:\n$`, with("builtin", fake))
	assert.Regexp(t, `^oneDNN 3\.99\.1, else builtin \(\w+\); took: bf16\n$`, with("onednn", fake))
	assert.Contains(t, with("mkl", fake), "set it to auto, builtin or onednn")

	if processor, err := os.ReadFile("/proc/cpuinfo"); err == nil && strings.Contains(string(processor), "avx512_bf16") {
		assert.Regexp(t, `^oneDNN 3\.99\.1 for bf16, .*; took: bf16\n$`, with("", fake))
	} else if err == nil {
		assert.Equal(t, with("builtin", fake), with("", fake))
	}

	installed := with("onednn", os.Getenv("LD_LIBRARY_PATH"))
	if strings.Contains(installed, "cannot be loaded; install oneDNN") {
		require.Empty(t, os.Getenv("CI"), installed)
		t.Skip("oneDNN is not installed")
	}
	assert.Regexp(t, `^oneDNN \d.*; took:( bf16)? f32\n$`, installed)
}
