package build

import (
	"debug/buildinfo"
	"os"
	"path"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/build/gen"
)

// HarnessKind knows a harness by its main module, which needs cclgen alone.
var HarnessKind = files.Kind{Name: "a harness that cclgen built", Executable: true, MakesFolders: true, Is: func(file *os.File) bool {
	info, err := buildinfo.Read(file)
	return err == nil && path.Base(info.Path) == path.Base(harnessModule) &&
		len(info.Deps) == 1 && info.Deps[0].Path == gen.ModulePath
}}

// Install copies a harness out of the cache. An earlier one there may be running meanwhile.
func Install(harness, destination string) error {
	binary, err := os.ReadFile(harness)
	if err != nil {
		return err
	}
	return HarnessKind.Write(destination, binary)
}
