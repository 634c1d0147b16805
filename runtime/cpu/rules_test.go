//go:build !cuda && !hip

package cpu_test

import (
	"encoding/json"
	"go/build"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// deviceSources lists the C++ files of the device that the build tags select.
func deviceSources(t *testing.T, tags ...string) []string {
	t.Helper()
	context := build.Default
	context.BuildTags = tags
	pkg, err := context.ImportDir(".", 0)
	require.NoError(t, err)
	return pkg.CXXFiles
}

func TestCheckedDeviceEnforcesTheVendorsRules(t *testing.T) {
	dir := t.TempDir()
	var objects []string
	require.True(t, t.Run("compiles without warnings", func(t *testing.T) {
		for _, source := range append(deviceSources(t, "cclgen_check"), "testdata/rules.cpp") {
			object := filepath.Join(dir, filepath.Base(source)+".o")
			objects = append(objects, object)
			t.Run(source, func(t *testing.T) {
				t.Parallel()
				compile(t, "-O0", "-c", source, "-o", object)
			})
		}
	}))
	binary := filepath.Join(dir, "rules")
	compile(t, append(objects, "-o", binary)...)

	for _, line := range strings.Split(strings.TrimSpace(run(t, binary)), "\n") {
		name, rule, _ := strings.Cut(line, "\t")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range 5 {
				output := run(t, binary, name, strconv.Itoa(seed))
				var findings []struct {
					Rule   string
					Places []struct {
						File string
						Line int
					}
				}
				require.NoError(t, json.Unmarshal([]byte(output), &findings), output)
				if rule == "none" {
					require.Empty(t, findings, "seed %d: %s", seed, output)
					continue
				}
				require.NotEmpty(t, findings, "seed %d", seed)
				require.Equal(t, rule, findings[0].Rule, "seed %d: %s", seed, output)
				require.NotEmpty(t, findings[0].Places, output)
				assert.Contains(t, findings[0].Places[0].File, "testdata/rules", output)
				assert.Positive(t, findings[0].Places[0].Line, output)
			}
		})
	}
}
