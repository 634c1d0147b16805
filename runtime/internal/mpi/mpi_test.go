package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/launch"
)

// The tests that run MPI are those of the wire package.

func compiles(t *testing.T, args ...string) {
	t.Helper()
	flags := strings.Fields("-std=c++17 -fsyntax-only -Wall -Wextra -Werror -I../../abi")
	output, err := exec.Command("g++", append(flags, args...)...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestCompilesWithoutWarnings(t *testing.T) { compiles(t, "unity.cpp") }

func TestConstantsMatchTheInstalledHeaders(t *testing.T) {
	for _, name := range []string{"ompi-c", "mpich"} {
		t.Run(name, func(t *testing.T) {
			flags, err := exec.Command("pkg-config", "--cflags-only-I", name).Output()
			if err != nil && os.Getenv("CI") == "" {
				t.Skipf("pkg-config does not know %s", name)
			}
			require.NoError(t, err)
			compiles(t, append(strings.Fields(string(flags)), "testdata/abi.cpp")...)
		})
	}
}

func TestSearchSaysWhatItTried(t *testing.T) {
	absent := launcher{rank: "PMI_RANK", families: []*launch.MPIFamily{{Name: "Some MPI", Debian: "libsome", Objects: []string{"libsome.so.1"}, Dylib: "libsome.so.1"}}}
	folder := t.TempDir()
	assert.EqualError(t, search(absent, []string{folder}),
		"PMI_RANK is set, but the library of Some MPI was not found: tried libsome.so.1 in "+folder+", the loader's path; "+
			"install it (Debian: libsome), add its folder to LD_LIBRARY_PATH, or set CCLGEN_MPI_LIBRARY to its path")

	broken := filepath.Join(folder, "libsome.so.1")
	require.NoError(t, os.WriteFile(broken, nil, 0o666))
	assert.ErrorContains(t, search(absent, []string{folder}), broken+" cannot be loaded")
}
