package build

import (
	"debug/buildinfo"
	"os"

	"github.com/cclgen/cclgen/runtime/hostfile"
)

// HarnessKind knows a harness by its main module.
var HarnessKind = hostfile.Kind{Name: "a harness that cclgen built", Executable: true, MakesFolders: true, Is: func(file *os.File) bool {
	info, err := buildinfo.Read(file)
	return err == nil && info.Path == harnessModule
}}

// Install copies a harness out of the cache. An earlier one at path may be running meanwhile.
func Install(harness, path string) error {
	binary, err := os.ReadFile(harness)
	if err != nil {
		return err
	}
	return HarnessKind.Write(path, binary)
}
