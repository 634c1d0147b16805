package gen

import (
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// GoVersion is the oldest version of Go that builds generated code and the runtime.
const GoVersion = "1.22"

// loneModulePrefix starts the path of the module that a package becomes outside any other.
const loneModulePrefix = "cclgen.local/"

// module is the Go module that a package is generated into.
type module struct {
	root, path string
	isNew      bool // it has no go.mod yet
	hasCclgen  bool // it is cclgen, or requires it
}

// findModule returns the module that holds the absolute path dir. Outside any, dir becomes one.
func findModule(dir, stem string) (module, error) {
	for root := dir; ; root = filepath.Dir(root) {
		name := filepath.Join(root, "go.mod")
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return readModule(name)
		}
		if root == filepath.Dir(root) {
			return module{root: dir, path: loneModulePrefix + stem, isNew: true}, nil
		}
	}
}

func readModule(name string) (module, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return module{}, err
	}
	file, err := modfile.ParseLax(name, text, nil)
	if err != nil {
		return module{}, err
	}
	if file.Module == nil {
		return module{}, fmt.Errorf("%s has no module line; add one with `go mod edit -module NAME`", name)
	}
	if file.Go == nil || version.Compare("go"+file.Go.Version, "go"+GoVersion) < 0 {
		return module{}, fmt.Errorf("%s selects a Go older than %s, which generated code needs; run `go mod edit -go=%[2]s`",
			name, GoVersion)
	}
	m := module{root: filepath.Dir(name), path: file.Module.Mod.Path}
	m.hasCclgen = m.path == ModulePath ||
		slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == ModulePath })
	return m, nil
}

// hiddenFrom returns the root of a module that has since been made around a lone package, or "".
func (m module) hiddenFrom() string {
	if m.isNew || !strings.HasPrefix(m.path, loneModulePrefix) || m.root == filepath.Dir(m.root) {
		return ""
	}
	outer, err := findModule(filepath.Dir(m.root), "")
	if err != nil || outer.isNew || strings.HasPrefix(outer.path, loneModulePrefix) {
		return ""
	}
	return outer.root
}

func (m module) runtimeImport() string {
	if m.hasCclgen {
		return RuntimeImport
	}
	return path.Join(m.path, runtimeCopyDir)
}

// GoMod returns the go.mod of a module with no requirements.
func GoMod(modulePath string) []byte {
	return fmt.Appendf(nil, "module %s\n\ngo %s\n", modulePath, GoVersion)
}

// userPackageName returns the package of the user's own Go files in dir, or "" if there are none.
func userPackageName(dir string) string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read is reported when it is written
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !entry.Type().IsRegular() || filepath.Ext(name) != ".go" || isGenerated(name) {
			continue
		}
		if builds, err := build.Default.MatchFile(dir, entry.Name()); err != nil || !builds {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.PackageClauseOnly)
		if err == nil && !strings.HasSuffix(name, "_test.go") {
			return file.Name.Name
		}
	}
	return ""
}
