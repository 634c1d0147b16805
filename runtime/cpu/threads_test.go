//go:build linux && !cuda && !hip

package cpu_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/handwritten"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// The scenarios of testdata/threads.cu, with the rule that each breaks on the checked device and what
// the fast one prints.
var threadScenarios = map[string]struct{ rule, fast string }{
	"launches":              {"", "launches: 8\nlaunches: 16\n"},
	"shared memory":         {},
	"shuffles and votes":    {},
	"lanes in step":         {},
	"atomics":               {},
	"variables and a fence": {},

	"no fence":                       {rule: "kernel-race"},
	"no barrier":                     {rule: "shared-race"},
	"no barrier after atomics":       {rule: "shared-race"},
	"no __syncwarp":                  {rule: "shared-race"},
	"no shuffle":                     {rule: "kernel-race"},
	"__syncwarp across warps":        {rule: "shared-race"},
	"past dynamic shared memory":     {rule: "out-of-bounds"},
	"a divergent barrier":            {"divergent-barrier", "only 16 of a block's 64 threads"},
	"a shuffle reads an absent lane": {"bad-shuffle", "lane 0 reads from lane 8"},
	"a failed assertion":             {"kernel-assert", "the assertion `threadIdx.x != 3` fails"},
	"an empty grid":                  {"launch-limits", "launches: 0"},
	"too much shared memory":         {"launch-limits", "launches: 0"},
	"past the launch bounds":         {"launch-limits", "launches: 0"},
}

func TestHandWrittenKernels(t *testing.T) {
	for name, check := range map[string]bool{"fast": false, "checked": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := threadsHost(t, name)
			for _, source := range []string{"threads.cu", "threads.hip"} {
				copies := twoCopies(t, source, check)
				for scenario, want := range threadScenarios {
					t.Run(source+"/"+scenario, func(t *testing.T) {
						for seed := range 2 {
							output := run(t, append([]string{host, scenario, strconv.Itoa(seed)}, copies...)...)
							switch line := faultLine(t, scenario); {
							case check && want.rule == "":
								assert.Empty(t, output)
							case check:
								assert.Contains(t, output, `"rule":"`+want.rule+`"`)
								if line > 0 {
									assert.Contains(t, output, fmt.Sprintf(`threads_kernels.h","line":%d,`, line))
								}
							case line > 0:
								assert.Contains(t, output, fmt.Sprintf("threads_kernels.h:%d: %s", line, want.fast))
							default:
								assert.Contains(t, output, want.fast)
								assert.NotContains(t, output, "fault:")
							}
						}
					})
				}
			}
		})
	}
}

func threadsHost(t *testing.T, device string) string {
	host := filepath.Join(t.TempDir(), "host")
	link := []string{"-rdynamic", "testdata/threads_host.cpp", "-o", host}
	if device == "checked" {
		link = append(link, "-DCCLGEN_CHECK")
	}
	compile(t, slices.Concat(link, deviceObjects(t, device), []string{"-ldl"})...)
	return host
}

func twoCopies(t *testing.T, source string, check bool) []string {
	tools, err := toolchain.FindHost()
	require.NoError(t, err)
	copies := []string{filepath.Join(t.TempDir(), "first.so"), filepath.Join(t.TempDir(), "second.so")}
	warnings, err := handwritten.Compile(t.Context(), tools, "testdata/"+source, "../..", copies[0], check)
	require.NoError(t, err)
	assert.Empty(t, string(warnings))
	object, err := os.ReadFile(copies[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(copies[1], object, 0o600))
	return copies
}

// faultLine finds the line that a comment marks as a scenario's fault, or gives 0.
func faultLine(t *testing.T, scenario string) int {
	text, err := os.ReadFile("testdata/threads_kernels.h")
	require.NoError(t, err)
	before, _, found := strings.Cut(string(text), "// "+scenario+"\n")
	if !found {
		return 0
	}
	return strings.Count(before, "\n") + 1
}
