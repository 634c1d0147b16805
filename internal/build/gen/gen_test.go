package gen

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

func recipe(t *testing.T, name string) *program.Program {
	p, err := check.Source("k.yaml", []byte(`
cclgen: 1
name: `+name+`
sizes: {n: 8}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {y: {dtype: f32, shape: [n], split: n}}
steps: {y: x + 1}
`))
	require.NoError(t, err)
	return p
}

func folder(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	return root
}

func contents(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(text)
		return err
	}))
	return files
}

func write(t *testing.T, name, dir string) *Changes {
	changes, err := Plan(recipe(t, name), dir)
	require.NoError(t, err)
	require.NoError(t, changes.Apply())
	return changes
}

const plainModule = "module example.com/m\n\ngo 1.22\n"

func TestSymbolsFollowTheImportPathAndHashTheEdits(t *testing.T) {
	generate := func(options Options) Files {
		options.Runtime = RuntimeImport
		pkg, err := Generate(recipe(t, "k"), options)
		require.NoError(t, err)
		return pkg.Files
	}
	first := generate(Options{ImportPath: "m/a"})
	assert.Equal(t, first.Hash(), generate(Options{ImportPath: "m/a"}).Hash())
	assert.NotEqual(t, string(first["k.cu"]), string(generate(Options{ImportPath: "m/b"})["k.cu"]))
	for _, name := range []string{"k.cu", "k.hip", includeDir + "/cclgen_cpu.h"} {
		edited := generate(Options{ImportPath: "m/a", Edit: func(files map[string][]byte) {
			require.NotEmpty(t, files[name])
			files[name] = append(files[name], '\n')
		}})
		assert.NotEqual(t, string(first["k_cpu.go"]), string(edited["k_cpu.go"]), "Go must see a change in %s", name)
	}
}

func TestRuntimeImport(t *testing.T) {
	for _, c := range []struct{ goMod, want, copy string }{
		{plainModule, "example.com/m/internal/cclgenrt", "internal/cclgenrt"},
		{plainModule + "require " + ModulePath + " v0.1.0\n", RuntimeImport, ""},
		{"module " + ModulePath + "\ngo 1.24\n", RuntimeImport, ""},
		{"", "cclgen.local/k/internal/cclgenrt", "a/k/internal/cclgenrt"},
	} {
		root := t.TempDir()
		if c.goMod != "" {
			root = folder(t, map[string]string{"go.mod": c.goMod})
		}
		write(t, "k", filepath.Join(root, "a/k"))
		files := contents(t, root)
		assert.Contains(t, files["a/k/k.go"], `cclgenrt "`+c.want+`"`)
		assert.Equal(t, c.goMod, files["go.mod"])
		assert.Equal(t, c.goMod == "", files["a/k/go.mod"] != "")
		if c.copy == "" {
			assert.NoDirExists(t, filepath.Join(root, "internal"))
		} else {
			assert.Contains(t, files[c.copy+"/definition.go"], `"`+c.want+`/internal/program"`)
		}

		again := write(t, "k", filepath.Join(root, "a/k"))
		assert.Empty(t, again.Write)
		assert.Empty(t, again.Remove)
	}
}

func TestGoFilesAreMarkedAndFormatted(t *testing.T) {
	root := folder(t, map[string]string{"go.mod": plainModule})
	write(t, "k", filepath.Join(root, "k"))
	for name, text := range contents(t, root) {
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		require.NoError(t, err)
		assert.True(t, ast.IsGenerated(file), name)
		assert.NotContains(t, text, `"`+ModulePath, name)
		formatted, err := format.Source([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, string(formatted), text, name)
	}
}

func TestOnlyOwnLeftoversAreRemoved(t *testing.T) {
	root := folder(t, map[string]string{
		"go.mod":                    plainModule,
		"k/mine.go":                 "package mine\n",
		"k/cclgen_cpu/gone.h":       string(mark("gone.h", "", nil)),
		"internal/cclgenrt/gone.go": string(mark("gone.go", "", nil)),
	})
	dir := filepath.Join(root, "k")
	write(t, "old", dir)
	write(t, "nested", filepath.Join(dir, "nested"))
	require.NoError(t, os.Link(filepath.Join(dir, "old.cu"), filepath.Join(dir, "my_copy.cu")))

	write(t, "new", dir)
	files := contents(t, root)
	for _, name := range []string{"k/new.cu", "k/mine.go", "k/my_copy.cu", "k/nested/nested.cu"} {
		assert.NotEmpty(t, files[name], name)
	}
	for name := range files {
		assert.NotRegexp(t, `/old[._]|/gone\.|\.cclgen-`, name)
	}
	assert.Contains(t, files["k/new.go"], "\npackage mine\n")
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"k/k.hip":                    {"// mine\n", "k.hip is in the way"},
		"k/k.go/x":                   {"", "k.go is in the way"},
		"k":                          {"", "k is a file where a folder is needed"},
		"internal/cclgenrt/cpu":      {"", "cpu is a file where a folder is needed"},
		"internal/cclgenrt/world.go": {"package mine\n", "world.go is in the way"},
		"go.mod":                     {"module m\ngo 1.21\n", "go mod edit -go=1.22"},
	} {
		files := map[string]string{"go.mod": plainModule}
		files[name] = c.text
		root := folder(t, files)
		_, err := Plan(recipe(t, "k"), filepath.Join(root, "k"))
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, files, contents(t, root))
	}
}

func TestFailedWriteLeavesTheOldFiles(t *testing.T) {
	before := map[string]string{"a.go": "old", "z": "a file, not a folder"}
	root := folder(t, before)
	changes := Changes{Write: map[string][]byte{root + "/a.go": []byte("new"), root + "/z/b.go": []byte("new")}}
	require.Error(t, changes.Apply())
	assert.Equal(t, before, contents(t, root))
}

func TestAnotherRecipesPackageIsNamed(t *testing.T) {
	dir := filepath.Join(folder(t, map[string]string{"go.mod": "module m\n\ngo 1.22\n"}), "k")
	write(t, "first", dir)
	assert.Empty(t, write(t, "renamed", dir).Replaces)

	other := recipe(t, "other")
	other.Source = "other.yaml"
	changes, err := Plan(other, dir)
	require.NoError(t, err)
	assert.Equal(t, "k.yaml", changes.Replaces)
}

func TestALonePackageInsideALaterModuleIsRefused(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "k")
	write(t, "k", dir)
	write(t, "k", dir)

	require.NoError(t, os.WriteFile(filepath.Join(root, "go.mod"), GoMod("m"), 0o666))
	_, err := Plan(recipe(t, "k"), dir)
	assert.ErrorContains(t, err, "delete the folder and run gen again")
}
