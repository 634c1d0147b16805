package golang

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

const realRuntime = "github.com/cclgen/cclgen/runtime"

// compiledImporter imports the runtime and its dependencies as the go command compiles them.
func compiledImporter(t *testing.T, files *token.FileSet) types.Importer {
	listing, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", realRuntime).Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = export
	}
	return importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

func TestOnlyDeviceBuffersCompileAsArguments(t *testing.T) {
	p, err := check.Source("k.yaml", []byte(`
cclgen: 1
name: k
sizes: {n: 8}
inputs: {x: {dtype: f32, shape: [n]}, free: {dtype: f32, shape: [n]}}
outputs: {Free: {dtype: bf16, shape: [n]}}
steps: {Free: x + free}
`))
	require.NoError(t, err)
	api, err := Package{Manifest: program.Manifest{Program: p}, Name: "k", Runtime: realRuntime}.API()
	require.NoError(t, err)

	files := token.NewFileSet()
	config := types.Config{Importer: compiledImporter(t, files)}
	parse := func(source string) *ast.File {
		file, err := parser.ParseFile(files, "", source, 0)
		require.NoError(t, err)
		return file
	}
	compile := func(statements string) error {
		_, err := config.Check("k", files, []*ast.File{parse(string(api)), parse(`package k
			import cclgenrt "` + realRuntime + `"
			var definition *cclgenrt.Definition
			func use(k *Kernel, in Inputs, out Outputs, host []float32) {` + statements + "}")}, nil)
		return err
	}

	assert.NoError(t, compile(`
		in, out, _ = k.Alloc()
		in.X = in.Free_2
		_ = out.Free_1.Upload([]cclgenrt.BF16{})
		_ = k.kernel.Run(nil, nil, in.X)
		call, _ := k.Start(nil, Params{}, in, out)
		_, _, _ = call.Wait(nil), in.Free(), out.Free()`))
	for statement, complaint := range map[string]string{
		"k.Run(nil, Params{}, Inputs{X: host}, out)": "cannot use host",
		"in.X = &host[0]":              "cannot use &host[0]",
		"in.X = out.Free_1":            "cannot use out.Free_1",
		"k.kernel.Run(nil, nil, host)": "does not implement cclgenrt.Tensor",
	} {
		assert.ErrorContains(t, compile(statement), complaint)
	}
}
