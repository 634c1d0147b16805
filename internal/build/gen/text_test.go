package gen_test

import (
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/cli"
)

// inert is a line on which a user's text can do nothing: a comment, or one that has it in a string.
var inert = regexp.MustCompile(`^// .*[^\\]$|^ *step\("[^"\\]*"\);$|^const manifest = "([^"\\]|\\.)*"$`)

func TestARecipesFileNameAndDescriptionStayText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my module")
	recipe := filepath.Join(dir, "a \"ODD\" *`\n#cgo LDFLAGS: -lODD\nODD\\")
	require.NoError(t, os.Mkdir(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/m\n\ngo 1.22\n"), 0o666))
	require.NoError(t, os.WriteFile(recipe, []byte(`cclgen: 1
name: k
description: "*/ ODD \" ??/\n#cgo LDFLAGS: -lODD\n//export ODD"
sizes: {n: 4}
inputs: {x: {dtype: f32, shape: [n]}}
outputs: {y: {dtype: f32, shape: [n]}}
steps: {y: x + 1}
`), 0o666))
	var stderr strings.Builder
	require.Zero(t, cli.Main([]string{"gen", recipe, "-o", filepath.Join(dir, "k")}, io.Discard, &stderr), &stderr)

	paths, err := filepath.Glob(filepath.Join(dir, "k", "*.*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Contains(t, string(text), "ODD", path)
		for line := range strings.SplitSeq(string(text), "\n") {
			if strings.Contains(line, "ODD") {
				assert.Regexp(t, inert, line, path)
			}
		}
		if filepath.Ext(path) != ".go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments)
		require.NoError(t, err)
		if strings.Contains(string(text), `import "C"`) { // where a comment can be a directive
			for _, group := range file.Comments[1:] {
				assert.NotContains(t, group.Text(), "ODD", path)
			}
		}
	}
}
