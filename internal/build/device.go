package build

import (
	"context"
	"fmt"

	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// DeviceCode compiles a package's GPU source with the vendor's compiler. It returns the files that
// make the package link under the backend's build tag, and the compiler's warnings.
func DeviceCode(ctx context.Context, pkg *gen.Package, host toolchain.Host, gpu *toolchain.GPU, arch string) (gen.Files, []byte, error) {
	source := pkg.Stem + gpu.Extension()
	archive, warnings, err := gpu.Archive(ctx, host, arch, source, pkg.Files[source])
	if err != nil {
		return nil, nil, err
	}
	files, err := pkg.LinkFiles(string(gpu.Backend), archive, DeviceSettings(host, gpu, arch), gpu.LinkFlags())
	return files, warnings, err
}

// DeviceSettings is a hash of all that DeviceCode's result depends on, but for the package.
func DeviceSettings(host toolchain.Host, gpu *toolchain.GPU, arch string) string {
	flags, env := gpu.CompilerFlags(host, arch)
	return gen.Files{
		// go generate puts its own go first on PATH, and Go has no part in the archive.
		"host":        []byte(toolchain.Host{CXX: host.CXX}.Identity()),
		"gpu":         fmt.Appendf(nil, "%s %q %q %q", gpu.Identity(), flags, env, gpu.LinkFlags()),
		"environment": fmt.Appendf(nil, "%q", variables(nativeVariable)),
	}.Hash()
}
