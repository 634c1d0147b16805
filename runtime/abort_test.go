//go:build linux && !cuda && !hip && !cclgen_check

package cclgenrt_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStartReturnsWhereverTheVendorIsStuck(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "stuck")
	built, err := exec.Command("go", "build", "-tags", "cuda", "-o", binary, "./testdata/stuck").CombinedOutput()
	require.NoError(t, err, "%s", built)
	for name, c := range map[string]struct {
		stuck, blocking string
		aborts          int
		givesUp         bool
	}{
		"all communicators are aborted at once":     {blocking: "1", aborts: 6},
		"calls in progress are waited for":          {blocking: "0", aborts: 6},
		"the first initialisation":                  {stuck: "init", blocking: "1"},
		"a non-blocking initialisation":             {stuck: "init", blocking: "0"},
		"a non-blocking communicator is aborted":    {stuck: "split", blocking: "0", aborts: 2},
		"an occupied communicator is left as it is": {stuck: "split", blocking: "1", givesUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, binary)
			command.Env = append(os.Environ(), "STUCK="+c.stuck, "NCCL_COMM_BLOCKING="+c.blocking)
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			calls, outcome, _ := strings.Cut(string(output), "hang true: the ranks did not finish in time")
			assert.Equal(t, strings.Repeat("abort\n", c.aborts), calls)
			assert.Equal(t, c.givesUp, strings.Contains(outcome, "is stuck"), outcome)
			assert.NotContains(t, outcome, "follows a call in progress")
		})
	}
}
