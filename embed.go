// Package cclgen carries the source of the runtime, so that the cclgen command can build kernels
// and fill users' modules without a network. Generated code imports the runtime package instead.
package cclgen

import (
	"embed"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
)

//go:generate go test ./internal/build/gen -run TestTheGuardIsCurrent -update

//go:embed runtime internal/base internal/program internal/options internal/harness internal/build/handwritten/include
var embedded embed.FS

// RuntimeSource returns the source files of the runtime and the harness, and the headers for hand-written kernels, less
// their tests, by their slash-separated path in the module. Callers share the texts, and must not change them.
func RuntimeSource() (map[string][]byte, error) {
	files, err := readRuntime()
	return maps.Clone(files), err
}

var readRuntime = sync.OnceValues(func() (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir(), strings.HasSuffix(name, "_test.go"), path.Ext(name) == ".md":
			return nil
		}
		files[name], err = embedded.ReadFile(name)
		return err
	})
	return files, err
})
