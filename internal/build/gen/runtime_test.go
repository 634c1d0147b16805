package gen

import (
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

func TestRuntimeDeclaresEveryLevel(t *testing.T) {
	files, err := runtimeCopy("m/rt")
	require.NoError(t, err)
	var want []int
	for level := range golang.RuntimeLevel {
		want = append(want, level+1)
	}
	assert.Equal(t, want, runtimeLevels(files[levelsFile]))
}

func TestCopyHoldsOnlyWhatIsImported(t *testing.T) {
	files, err := runtimeCopy("m/rt")
	require.NoError(t, err)
	for _, name := range []string{"backend_hip.go", "cpu/device.cpp", "internal/program/program.go", "internal/base/checkmode/on.go",
		"internal/gloo/plugin/plugin.cpp"} {
		assert.NotEmpty(t, files[name], name)
	}
	for name := range files {
		assert.NotRegexp(t, `(harness|cpu/include|safetensors)/`, name)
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

func TestOlderCopyIsReplacedAndNewerKept(t *testing.T) {
	for level, kept := range map[int]bool{golang.RuntimeLevel - 1: false, golang.RuntimeLevel + 1: true} {
		levels := mark(levelsFile, "", fmt.Appendf(nil, "const %s%d = true\n", golang.RuntimeGuard, level))
		root := folder(t, map[string]string{
			"go.mod":                          plainModule,
			runtimeCopyDir + "/" + levelsFile: string(levels),
			runtimeCopyDir + "/other/x.go":    string(mark("x.go", "", nil)),
		})
		assert.Equal(t, kept, write(t, "k", filepath.Join(root, "k")).NewerRuntime)
		assert.Equal(t, kept, contents(t, root)[runtimeCopyDir+"/"+levelsFile] == string(levels))
		_, err := os.Stat(filepath.Join(root, runtimeCopyDir, "other"))
		assert.Equal(t, kept, err == nil)
	}
}
