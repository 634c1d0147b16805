package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

func TestTheCheckedDeviceFindsFaultsAndInventsNone(t *testing.T) {
	t.Parallel()
	k := handWritten{recipe: "all_reduce", path: filepath.Join(root, "internal", "testing", "e2e", "testdata", "device_faults.cu")}
	line := append(judgeLine(t, shipped(k.recipe), build.Request{Check: true}, k.path), "--iters", "2", "--warmup", "0")
	run := func(t *testing.T, trap string, seed int, limits ...string) outcome {
		return execute(t, "env", slices.Concat(limits, []string{"env", "TRAP=" + trap}, line, on("2", "n=61"), checkFlags(seed), []string{"--json", "--workspace", "1024"})...)
	}
	t.Run("legal", func(t *testing.T) {
		for seed := range sweep(2, 8) {
			got := run(t, "legal", seed)
			require.Equal(t, 0, got.code, "%s", got)
		}
	})

	for rule, traps := range map[string]string{
		"unwritten":          "global reused workspace output shared lane flag index copy collective gemm beta mpi host",
		"race":               "atomic_and_plain",
		"kernel-race":        "plain_after_atomic half_word far_race spin",
		"out-of-bounds":      "overrun outer_overrun",
		"communicator-order": "finalize destroy",
		"unsettled-call":     "unpolled_init unpolled_split",
	} {
		for _, trap := range strings.Fields(traps) {
			t.Run(trap, func(t *testing.T) {
				for seed := range sweep(1, 4) {
					got := run(t, trap, seed)
					k.blamed(t, got, rule, "", `// finds .*\b`+trap+`\b`)
					assert.Len(t, decode[checkedReport](t, got.stdout).Findings, 1, "%s", got)
				}
			})
		}
	}

	t.Run("each of several faults is listed once, in one order", func(t *testing.T) {
		for seed := range sweep(3, 12) {
			got := run(t, "several", seed)
			var rules []string
			for _, finding := range decode[checkedReport](t, got.stdout).Findings {
				rules = append(rules, finding.Rule)
				assert.Equal(t, []int{0, 1}, finding.Ranks)
			}
			assert.Equal(t, []string{"shared-race", "out-of-bounds", "race", "device-switch"}, rules, "%s", got)
		}
	})

	t.Run("a limit of the host is not the kernel's fault", func(t *testing.T) {
		for limit, remedy := range map[string]string{"--data=1500000000": "ulimit -d", "--as=6000000000": "ulimit -v"} {
			got := run(t, "stacks", 0, "prlimit", limit)
			assert.Equal(t, 0, got.code, "%s", got)
			got = run(t, "hungry", 0, "prlimit", limit)
			assert.Equal(t, 3, got.code, "%s", got)
			assert.Contains(t, got.stderr, remedy)
		}
	})
}
