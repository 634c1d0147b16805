package gen

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	guardFile        = "version.go"     // of the runtime; it declares the guard
	definitionSuffix = "_definition.go" // of a package's file that refers to it
)

var guardName = regexp.MustCompile(`PackageIsFromAnotherCclgen_\w+`)

// guardIn returns the constant that ties a generated package to the runtimes that fit it.
func guardIn(text []byte) string { return string(guardName.Find(text)) }

// packagesWithout lists the folders of a module's generated packages that refer to another guard, or to none.
func packagesWithout(guard, root string) (dirs []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(root, name); {
		case err != nil || name == ".": // the compiler reports whatever is missed
		case entry.IsDir() && isOutsideModule(path):
			return fs.SkipDir
		case strings.HasSuffix(name, definitionSuffix) && isGenerated(path):
			if text, _ := os.ReadFile(path); guardIn(text) != guard {
				dirs = append(dirs, filepath.Dir(path))
			}
		}
		return nil
	})
	return dirs
}

func isOutsideModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || filepath.Base(dir) == "vendor" || strings.HasPrefix(filepath.Base(dir), ".")
}
