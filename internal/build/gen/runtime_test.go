package gen

import (
	"go/format"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
)

func TestCopyHoldsOnlyWhatIsImported(t *testing.T) {
	files, err := runtimeCopy("m/rt")
	require.NoError(t, err)
	for _, name := range []string{"backend_hip.go", "cpu/fast/device.cpp", "internal/program/program.go", "internal/base/checkmode/on.go",
		"internal/gloo/plugin/plugin.cpp", "abi/cclgen_cpu.h", "cpu/checked/device.cpp"} {
		assert.NotEmpty(t, files[name], name)
	}
	for name := range files {
		assert.NotRegexp(t, `(harness|handwritten|safetensors|result|trace|branch|convention)/`, name)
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

func TestTheCopyGetsMatrixProductsWithThePackageThatNeedsThem(t *testing.T) {
	root := folder(t, map[string]string{"go.mod": plainModule})
	gemm := filepath.Join(root, runtimeCopyDir, "cpu/gemm.cpp")
	late, err := Plan(recipe(t, "late"), filepath.Join(root, "late")) // as if it ran beside the others
	require.NoError(t, err)
	write(t, "k", filepath.Join(root, "k"))
	assert.NoFileExists(t, gemm)

	p, err := check.Source("m.yaml", []byte("cclgen: 1\nname: m\nsizes: {n: 8, k: 4}\n"+
		"inputs: {a: {dtype: f32, shape: [n, k]}, b: {dtype: f32, shape: [k]}}\n"+
		"outputs: {y: {dtype: f32, shape: [n]}}\nsteps: {y: {matmul: [a, b], over: k}}\n"))
	require.NoError(t, err)
	changes, err := Plan(p, filepath.Join(root, "m"))
	require.NoError(t, err)
	require.NoError(t, changes.Apply())
	require.NoError(t, late.Apply())
	assert.FileExists(t, gemm)

	again := write(t, "k", filepath.Join(root, "k"))
	assert.Empty(t, again.Write)
	assert.Empty(t, again.Remove)
}
