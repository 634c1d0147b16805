package build

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// deviceCode compiles a package's GPU source with the vendor's compiler. It returns the files that
// make the package link under the backend's build tag, and the compiler's warnings.
func (s *setup) deviceCode(ctx context.Context, pkg *gen.Package) (gen.Files, []byte, error) {
	source := pkg.Stem + s.gpu.Extension()
	archive, warnings, err := s.gpu.Archive(ctx, s.host, s.Arch, source, pkg.Files[source])
	if err != nil {
		return nil, nil, err
	}
	files, err := pkg.LinkFiles(string(s.gpu.Backend), archive, s.deviceSettings(), s.gpu.LinkFlags())
	return files, warnings, err
}

// deviceSettings is a hash of all that deviceCode's result depends on, but for the package.
func (s *setup) deviceSettings() string {
	flags, env := s.gpu.CompilerFlags(s.host, s.Arch)
	return gen.Files{
		// go generate puts its own go first on PATH, and Go has no part in the archive.
		"host":        []byte(toolchain.Host{CXX: s.host.CXX}.Identity()),
		"gpu":         fmt.Appendf(nil, "%s %q %q %q", s.gpu.Identity(), flags, env, s.gpu.LinkFlags()),
		"environment": fmt.Appendf(nil, "%q", variables(nativeVariable)),
	}.Hash()
}

// AddDeviceCode compiles the device code of a package for the request's GPU backend, unless its folder has that from
// the same source and settings.
func AddDeviceCode(ctx context.Context, changes *gen.Changes, target Request) error {
	s := setup{Request: target}
	if err := s.findTools(ctx, changes.Package.UsesBLAS); err != nil {
		return exit.Unfit(err)
	}
	if changes.HasDeviceCode(string(s.Backend), s.deviceSettings()) {
		return nil
	}
	code, warnings, err := s.deviceCode(ctx, changes.Package)
	if err != nil {
		return exit.Unfit(err)
	}
	_, _ = target.Log.Write(warnings) // a closed log does not spoil the code
	return changes.AddDeviceCode(code)
}

// OutOfDate says of each file that gen would change whether it is missing, stale or left over. It runs no compiler,
// so of a GPU backend's device code it asks only that it is there and was compiled from this source.
func OutOfDate(changes *gen.Changes, backend toolchain.Backend) map[string]string {
	states := map[string]string{}
	for _, name := range changes.Remove {
		states[name] = "left over"
	}
	wanted := slices.Collect(maps.Keys(changes.Write))
	if backend != toolchain.CPU && !changes.HasDeviceCode(string(backend), "") {
		archive, link := changes.Package.DeviceFiles(string(backend))
		wanted = append(wanted, filepath.Join(changes.Dir, archive), filepath.Join(changes.Dir, link))
	}
	for _, name := range wanted {
		states[name] = "stale"
		if _, err := os.Lstat(name); err != nil {
			states[name] = "missing"
		}
	}
	return states
}
