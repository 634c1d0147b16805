package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLibrariesPrintToStderrAndGetTheirExitHandlers(t *testing.T) {
	t.Parallel()
	tool := sharedLibrary(t, "testdata/tool.c")
	const both = "tool version 1\ntrace written\n"
	for name, c := range map[string]struct {
		env, flags      []string
		code            int
		verdict, stderr string
	}{
		"a pass":          {nil, nil, 0, "PASS", both},
		"an error":        {nil, []string{"--size", "nope=1"}, 2, "ERROR", "trace written\n"},
		"a crash at exit": {[]string{"FAULT=crash"}, nil, 0, "PASS", "the verdict stands"},
		"a stuck handler": {[]string{"FAULT=hang"}, []string{"--size", "nope=1"}, 2, "ERROR", "tool version 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := startProcess(t, append(c.env, "LD_PRELOAD="+tool), slices.Concat(quickMoE(t), brief, c.flags)...).wait(t)
			assert.Equal(t, c.code, got.code, got)
			assert.Equal(t, c.verdict, decode[verdictAndError](t, got.stdout).Verdict)
			assert.Contains(t, got.stderr, c.stderr)
		})
	}
}
