//go:build !cuda && !hip

package cpu_test

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

func TestCheckedDeviceJudgesKernels(t *testing.T) {
	dir, objects := t.TempDir(), deviceObjects(t, "checked")
	for dialect, define := range map[string]string{"cuda": "-UHIP_DIALECT", "hip": "-DHIP_DIALECT"} {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			binary := filepath.Join(dir, dialect)
			compile(t, append(strings.Fields(golang.CheckFlags), define, "-c", "testdata/kernels.cpp", "-o", binary+".o")...)
			compile(t, append([]string{binary + ".o", "-o", binary}, objects...)...)
			for _, line := range strings.Split(strings.TrimSpace(run(t, binary)), "\n") {
				name, rule, _ := strings.Cut(line, "\t")
				t.Run(name, func(t *testing.T) { checkKernelScenario(t, binary, name, rule) })
			}
		})
	}
}

func checkKernelScenario(t *testing.T, binary, name, rule string) {
	for seed := range 3 {
		output := run(t, binary, name, strconv.Itoa(seed))
		var findings []struct {
			Rule   string
			Places []struct{ Stack []uint64 }
		}
		require.NoError(t, json.Unmarshal([]byte(output), &findings), output)
		if rule == "none" {
			require.Empty(t, findings, "seed %d: %s", seed, output)
			continue
		}
		require.NotEmpty(t, findings, "seed %d", seed)
		require.Equal(t, rule, findings[0].Rule, "seed %d: %s", seed, output)
		require.NotEmpty(t, findings[0].Places, output)
		require.NotEmpty(t, findings[0].Places[0].Stack, output)
	}
}
