//go:build linux

package wire_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// need skips for an optional package, except in CI.
func need(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		require.Empty(t, os.Getenv("CI"), "%s is missing", path)
		t.Skipf("%s is missing", path)
	}
}

func run(env []string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env = append(append(os.Environ(), "UCX_TLS=self,sm"), env...)
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // a launcher passes it on
	process.WaitDelay = 10 * time.Second
	output, err := process.CombinedOutput()
	return string(output), err
}

func build(t *testing.T, tags string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "rank")
	output, err := run(nil, "go", "build", "-buildvcs=false", "-tags", tags, "-o", binary, "./testdata/rank")
	require.NoError(t, err, output)
	return binary
}

func TestWires(t *testing.T) {
	binary := build(t, "")
	t.Run("gloo", func(t *testing.T) { testGloo(t, binary) })
	for _, flavour := range flavours {
		t.Run(flavour.tag, func(t *testing.T) { flavour.test(t, binary) })
	}
	t.Run("no MPI", func(t *testing.T) {
		for _, c := range []struct{ mode, env, want string }{
			{"mpi", "", "no MPI launcher started this process"},
			{"mpi", "SLURM_PROCID=0", "srun --mpi=pmix"},
			{"mpi", "CCLGEN_MPI_LIBRARY=/absent/libmpi.so", "CCLGEN_MPI_LIBRARY cannot be used: /absent/libmpi.so"},
			{"mpi", "CCLGEN_MPI_LIBRARY=libm.so.6", "libm.so.6 is neither Open MPI nor"},
			{"mpi", "CCLGEN_MPI_THREAD_LEVEL=4", `CCLGEN_MPI_THREAD_LEVEL is "4"`},
			{"adopt", "", "this program has no MPI library"},
		} {
			output, err := run(strings.Fields(c.env), binary, c.mode)
			assert.Error(t, err)
			assert.Contains(t, output, c.want)
		}
	})
}

type flavour struct {
	tag, name, otherLibrary string
	launcher                string
}

var flavours = []flavour{
	{"ompi", "Open MPI", "libmpich.so.12", "/usr/bin/mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader"},
	{"mpich", "MPICH", "libmpi.so.40", "/usr/bin/mpiexec.mpich"},
}

func (f flavour) test(t *testing.T, binary string) {
	need(t, strings.Fields(f.launcher)[0])
	launch := func(env string, ranks int, command ...string) (string, error) {
		launcher := append(strings.Fields(f.launcher), "-n", fmt.Sprint(ranks))
		return run(strings.Fields(env), append(launcher, command...)...)
	}
	// passes also wants MPI to have no complaint, as of requests that were left over.
	passes := func(t *testing.T, lines int, multiple bool) func(string, error) {
		return func(output string, err error) {
			require.NoError(t, err, output)
			line := fmt.Sprintf(`%s [\d.]+: rank \d of \d passed, multiple=%v\n`, f.name, multiple)
			assert.Regexp(t, fmt.Sprintf(`^(%s){%d}$`, line, lines), output)
		}
	}
	t.Run("contract", func(t *testing.T) {
		passes(t, 3, true)(launch("", 3, binary, "mpi", "order", "threads", "idle", "abort"))
	})
	t.Run("serialized", func(t *testing.T) {
		passes(t, 2, false)(launch("CCLGEN_MPI_THREAD_LEVEL=serialized", 2, binary, "mpi", "order", "threads"))
	})
	t.Run("too few threads", func(t *testing.T) {
		output, err := launch("CCLGEN_MPI_THREAD_LEVEL=funneled", 1, binary, "mpi")
		assert.Error(t, err)
		assert.Contains(t, output, "runs with MPI_THREAD_FUNNELED, and at least MPI_THREAD_SERIALIZED is needed")
	})
	t.Run("the other library", func(t *testing.T) {
		for _, other := range flavours {
			need(t, strings.Fields(other.launcher)[0])
		}
		output, err := launch("OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self CCLGEN_MPI_LIBRARY="+f.otherLibrary, 2, binary, "mpi")
		assert.Error(t, err)
		assert.Contains(t, output, "says that this is rank 0 of 1, but the launcher set")
	})
	t.Run("adopt", func(t *testing.T) {
		passes(t, 8, true)(launch("", 4, build(t, f.tag), "adopt", "order", "abort"))
	})
	t.Run("above 4 GiB", func(t *testing.T) {
		needLong(t)
		passes(t, 2, true)(launch("", 2, binary, "mpi", "huge"))
	})
}

func needLong(t *testing.T) {
	if os.Getenv("CCLGEN_LONG") == "" {
		t.Skip("set CCLGEN_LONG=1")
	}
}

func testGloo(t *testing.T, binary string) {
	need(t, "/usr/include/gloo/config.h")
	cache, tools := t.TempDir(), t.TempDir()
	// The plugin is built under the strict flags, by a compiler that counts its runs.
	compiler := filepath.Join(tools, "cxx")
	script := "#!/bin/sh\necho run >> \"$0.log\"\nexec g++ -Wall -Wextra -Werror \"$@\"\n"
	require.NoError(t, os.WriteFile(compiler, []byte(script), 0o777))

	// launch gives the last rank the extra variable.
	launch := func(t *testing.T, extra string, ranks int, scenarios ...string) []string {
		folder, outputs := t.TempDir(), make([]string, ranks)
		var group sync.WaitGroup
		for rank := range ranks {
			env := []string{"GLOO_SOCKET_IFNAME=", "CCLGEN_CACHE=" + cache, "CXX=" + compiler, "FOLDER=" + folder,
				fmt.Sprint("RANK=", rank), fmt.Sprint("WORLD_SIZE=", ranks)}
			if rank == ranks-1 && extra != "" {
				env = append(env, extra)
			}
			group.Add(1)
			go func() {
				defer group.Done()
				output, err := run(env, append([]string{binary, "gloo"}, scenarios...)...)
				outputs[rank] = fmt.Sprint(output, err)
			}()
		}
		group.Wait()
		return outputs
	}
	passes := func(t *testing.T, outputs []string) {
		for rank, output := range outputs {
			assert.Equal(t, fmt.Sprintf("Gloo: rank %d of %d passed\n<nil>", rank, len(outputs)), output)
		}
	}
	t.Run("contract, built once", func(t *testing.T) {
		passes(t, launch(t, "", 3, "order", "threads", "idle", "abort"))
		passes(t, launch(t, "GLOO_SOCKET_IFNAME=lo", 2, "order"))
		log, err := os.ReadFile(compiler + ".log")
		require.NoError(t, err)
		assert.Equal(t, "run\n", string(log))
	})
	t.Run("a peer dies in mid-message", func(t *testing.T) {
		assert.Regexp(t, "^Gloo's connection to rank 0 failed: .+\n<nil>$", launch(t, "", 2, "sender-dies")[1])
		assert.Regexp(t, "^Gloo's connection to rank 1 failed: .+\n<nil>$", launch(t, "", 2, "receiver-dies")[0])
	})
	t.Run("one rank's error reaches all", func(t *testing.T) {
		for variable, want := range map[string]string{
			"GLOO_SOCKET_IFNAME=absent0": `GLOO_SOCKET_IFNAME is "absent0".*choose from: lo`,
			"CXX=/absent/c++":            "needs a C.. compiler.*set CXX",
			"CXX=g++ -nostdinc -I.":      "needs Gloo.*libgloo-dev",
			"CCLGEN_GLOO_PREFIX=/absent": "CCLGEN_GLOO_PREFIX names no Gloo",
			"CCLGEN_CACHE=" + compiler:   "set CCLGEN_CACHE to a writable folder",
		} {
			for _, output := range launch(t, variable, 2) {
				assert.Regexp(t, "^error: rank 1: .*"+want, output)
			}
		}
	})
	t.Run("above 4 GiB", func(t *testing.T) {
		needLong(t)
		passes(t, launch(t, "", 2, "huge"))
	})
}
