package gen

import (
	"go/format"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCopyHoldsOnlyWhatIsImported(t *testing.T) {
	files, err := runtimeCopy("m/rt")
	require.NoError(t, err)
	for _, name := range []string{"backend_hip.go", "cpu/fast/device.cpp", "internal/program/program.go", "internal/base/checkmode/on.go",
		"internal/gloo/plugin/plugin.cpp", "abi/cclgen_cpu.h", "cpu/checked/device.cpp"} {
		assert.NotEmpty(t, files[name], name)
	}
	for name := range files {
		assert.NotRegexp(t, `(harness|handwritten|cpu/include|safetensors|result|trace|branch|convention)/`, name)
	}
}

func TestRewrittenImportsAreSorted(t *testing.T) {
	text, dirs, err := rewriteImports("x.go", []byte("package x\n\nimport (\n\t\"fmt\"\n\t\""+RuntimeImport+"/cpu\"\n)\n"), "a/rt")
	require.NoError(t, err)
	assert.Equal(t, []string{"runtime/cpu"}, dirs)
	formatted, err := format.Source(text)
	require.NoError(t, err)
	assert.Equal(t, string(formatted), string(text))
	assert.Contains(t, string(text), `"a/rt/cpu"`)
}
