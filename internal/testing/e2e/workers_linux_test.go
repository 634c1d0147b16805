package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

func smallShipped(t *testing.T, name string, flags ...string) []string {
	t.Helper()
	return slices.Concat([]string{harness(t, shipped(name), build.Request{})}, sizeFlags(workerSizes[name]), flags)
}

func TestWorkersPassUnderLaunchers(t *testing.T) {
	names := []string{"groupnorm", "reduce_scatter", "moe"}
	for i, l := range []launcher{openMPI, mpich, torchrun} {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			for _, name := range sweep(names[i:][:1], names) {
				for _, workers := range sweep([]string{"16"}, []string{"2", "4", "16"}) {
					l.passes(t, 2, smallShipped(t, name, "--workers", workers)...)
				}
			}
		})
	}
}

func TestWorkersAreSkippedWithoutThreadMultiple(t *testing.T) {
	t.Parallel()
	// The shell keeps each rank's exit code from the launcher, which would end the job at the first.
	showCode := []string{"sh", "-c", `"$@"; echo "exit $?"`, "sh"}
	for _, level := range []string{"serialized", "funneled"} {
		l := openMPI.with("CCLGEN_MPI_THREAD_LEVEL=" + level)
		got := l.start(t, 2, slices.Concat(showCode, smallShipped(t, "moe", "--workers", "2"))...).wait(t)
		assert.Regexp(t, `SKIP moe .*needs MPI_THREAD_MULTIPLE`, got.stdout, level)
		assert.Equal(t, 2, strings.Count(got.stdout, "exit 3\n"), got)
	}
	openMPI.with("CCLGEN_MPI_THREAD_LEVEL=serialized").passes(t, 2, smallShipped(t, "moe")...)
}
