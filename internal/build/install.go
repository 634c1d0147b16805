package build

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cclgen/cclgen/internal/atomicfile"
)

// CheckDestination refuses a path that holds anything but an earlier harness or an empty file.
func CheckDestination(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; choose another path with -o", err)
	case info.Mode().IsRegular() && (info.Size() == 0 || isHarness(path)):
		return nil
	}
	return fmt.Errorf("%s is in the way, and is not a harness that cclgen built; move it, or choose another path with -o", path)
}

func isHarness(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Path == harnessModule
}

// Install copies a harness out of the cache. An earlier one at path may be running meanwhile.
func Install(harness, path string) error {
	if err := CheckDestination(path); err != nil {
		return err
	}
	binary, err := os.ReadFile(harness)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, binary, 0o777)
}
