package golang

import (
	"go/format"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

func TestPackageName(t *testing.T) {
	for recipe, want := range map[string]string{
		"moe": "moe", "a-b": "a_b", "My.Kernel": "my_kernel", "_x": "x", "_": "kernel", "_1": "kernel_1",
		"type": "type_kernel", "main": "main_kernel", "init": "init_kernel", "x_test": "x_test_kernel",
		"foo_linux": "foo_linux_kernel", "foo_windows_arm64": "foo_windows_arm64_kernel", "linux": "linux",
		strings.Repeat("a", 300): strings.Repeat("a", maxNameBytes),
	} {
		assert.Equal(t, want, PackageName(recipe), recipe)
	}
}

func TestFieldNamesAreDistinctWhateverTheOrder(t *testing.T) {
	want := map[string]string{
		"aB": "AB", "a_b": "AB_2", "a_b_2": "AB2", "X": "X", "_": "X_2", "_x": "X_3", "x": "X_4", "_1": "X1", "type": "Type",
	}
	assert.Equal(t, want, fieldNames([]string{"aB", "a_b", "a_b_2", "X", "_", "_x", "x", "_1", "type"}))
	assert.Equal(t, want, fieldNames([]string{"type", "_1", "x", "_x", "_", "X", "a_b_2", "a_b", "aB"}))
}

func testPackage(t *testing.T) Package {
	p, err := check.Source("k.yaml", []byte(`
cclgen: 1
name: k
sizes: {n: 8, twice: (n + 1) * 2}
params: {eps: 1e-5}
inputs: {x: {dtype: bf16, shape: [n, twice], partial: sum}}
outputs: {y: {dtype: f32, shape: [n, twice], split: n}}
steps: {y: {reduce_scatter: x, split: n}}
`))
	require.NoError(t, err)
	return Package{
		Guard:    "Guard",
		Manifest: program.Manifest{Program: p, Consumed: []string{"x"}},
		Name:     "k", Runtime: "example.com/m/runtime", Symbol: "cclgen_k_1", SourceHash: "ab",
	}
}

func TestAPI(t *testing.T) {
	api, err := testPackage(t).API()
	require.NoError(t, err)
	for _, want := range []string{
		"// Twice is the size twice; 0 stands for (n + 1) * 2.",
		"return Sizes{\n\t\tN: 8,\n\n\t\tfromDefaults: true,\n\t}",
		"if s.Twice != 0 {",
		"Eps: 1e-05,",
		"one term of a partial sum. Run may overwrite it.\n\tX *cclgenrt.Buffer[cclgenrt.BF16]",
		"Y *cclgenrt.Buffer[float32]",
		"k.kernel.Run(ctx, []float64{params.Eps}, in.X, out.Y)",
	} {
		assert.Contains(t, string(api), want)
	}
}

func TestDescriptionStaysText(t *testing.T) {
	pkg := testPackage(t)
	pkg.Manifest.Program.Description = "ends */ here `\n#cgo LDFLAGS: -lx\r//go:generate true\n" +
		"+build ignore\n//go:build ignore\ngo:build ignore\n//line x.go:1\n\x00\ufeff\xff\nfunc init() {}"
	api, err := pkg.API()
	require.NoError(t, err)
	formatted, err := format.Source(api)
	require.NoError(t, err)
	assert.Equal(t, string(formatted), string(api))
	file, err := parser.ParseFile(token.NewFileSet(), "k.go", api, parser.ParseComments)
	require.NoError(t, err)
	assert.Contains(t, file.Doc.Text(), "ends */ here")
	assert.Contains(t, file.Doc.Text(), "func init() {}")
	assert.NotRegexp(t, `(?m)^//\S|\+build|go:build`, string(api))

	definition, err := pkg.Definition()
	require.NoError(t, err)
	file, err = parser.ParseFile(token.NewFileSet(), "k_definition.go", definition, parser.ParseComments)
	require.NoError(t, err)
	for _, group := range file.Comments {
		assert.NotContains(t, group.Text(), "#cgo")
	}
}

func TestLinkQuotesSpacesAndRefusesWhatCgoWould(t *testing.T) {
	link, err := testPackage(t).Link(Archive{Tag: "cuda", Hash: "cafe", Flags: []string{"-L/my cuda/lib", "-lcudart"}})
	require.NoError(t, err)
	assert.Contains(t, string(link), "//go:build cuda\n")
	assert.Contains(t, string(link), `#cgo LDFLAGS: "-L/my cuda/lib" -lcudart`)
	assert.Contains(t, string(link), `"cafe"`)

	_, err = testPackage(t).Link(Archive{Tag: "cuda", Flags: []string{"-L/a\n#cgo CFLAGS: -x"}})
	assert.ErrorContains(t, err, "symbolic link")
}
