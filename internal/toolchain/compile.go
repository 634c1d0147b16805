package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// libraries puts those that may live apart before the runtime, whose folder may hold other copies.
func (g *GPU) libraries() []Library {
	if g.BLAS == nil {
		return []Library{g.Collectives, g.Runtime}
	}
	return []Library{g.Collectives, *g.BLAS, g.Runtime}
}

// Identity changes when the compiler or a library is replaced or upgraded.
func (g *GPU) Identity() string {
	lines := []string{identify(g.Compiler)}
	for _, library := range g.libraries() {
		lines = append(lines, identify(library.File), identify(filepath.Join(library.IncludeDir, library.Header)))
	}
	return strings.Join(lines, "\n")
}

// includeDirs lists the folders of the libraries' headers, less the system's own.
func (g *GPU) includeDirs() []string {
	var dirs []string
	for _, library := range g.libraries() {
		if dir := library.IncludeDir; dir != systemRoot+"/include" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// searchDirs lists the folders of the libraries, less the system's own.
func (g *GPU) searchDirs() []string {
	var dirs []string
	for _, library := range g.libraries() {
		dir := filepath.Dir(library.File)
		if !slices.Contains(LibraryDirs(systemRoot), dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// LinkFlags links the libraries, and lets the binary find them again when it starts.
func (g *GPU) LinkFlags() []string {
	var flags []string
	for _, dir := range g.searchDirs() {
		flags = append(flags, "-L"+dir, "-Wl,-rpath,"+dir)
	}
	for _, library := range g.libraries() {
		flags = append(flags, "-l:"+filepath.Base(library.File))
	}
	// The vendors' libraries may refer to the driver, which a build machine need not have.
	return append(flags, "-lstdc++", "-lm", "-Wl,--allow-shlib-undefined")
}

// Extension is that of the backend's source files.
func (g *GPU) Extension() string {
	if g.Backend == CUDA {
		return ".cu"
	}
	return ".hip"
}

// Archive compiles one source file to a static library, and returns that with any warnings. name is
// what the compiler's messages call the file, and must be a plain one.
func (g *GPU) Archive(ctx context.Context, host Host, arch, name string, source []byte,
	moreIncludeDirs ...string) (archive, warnings []byte, err error) {
	ar, ok := lookPath("ar")
	if !ok {
		return nil, nil, fmt.Errorf("ar is not on PATH; install binutils")
	}
	dir, err := os.MkdirTemp("", "cclgen-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.WriteFile(filepath.Join(dir, name), source, 0o666); err != nil {
		return nil, nil, err
	}

	args, env := g.CompilerFlags(host, arch)
	// Both compilers pass their arguments through a shell, so they see only paths of our own.
	for i, includeDir := range slices.Concat(moreIncludeDirs, g.includeDirs()) {
		link := fmt.Sprintf("include%d", i)
		if err := os.Symlink(includeDir, filepath.Join(dir, link)); err != nil {
			return nil, nil, err
		}
		args = append(args, "-isystem", link)
	}
	args = append(args, "-c", name, "-o", "kernel.o")
	if warnings, err = (Command{g.Compiler}).Run(ctx, dir, env, args...); err != nil {
		return nil, nil, fmt.Errorf("compiling %s for %s: %w", name, arch, err)
	}
	if _, err := (Command{ar}).Run(ctx, dir, nil, "rcsD", "kernel.a", "kernel.o"); err != nil {
		return nil, nil, err
	}
	archive, err = os.ReadFile(filepath.Join(dir, "kernel.a"))
	return archive, warnings, err
}

// CompilerFlags returns how the vendor's compiler is run, apart from its files.
func (g *GPU) CompilerFlags(host Host, arch string) (args, env []string) {
	args = []string{"-O3", "-std=c++17"}
	hostFlags := []string{"-fPIC", "-fno-strict-aliasing", "-Wall", "-Wextra"}
	if g.Backend == HIP {
		// Left to itself, hipcc hands the work to nvcc where it finds one and no AMD GPU.
		return slices.Concat(args, hostFlags, []string{"--offload-arch=" + arch}), []string{"HIP_PLATFORM=amd"}
	}
	// nvcc takes one program as its host compiler: of "ccache g++ -m64", that is g++.
	compiler := host.CXX[0]
	for _, word := range host.CXX[1:] {
		if path, ok := lookPath(word); ok {
			compiler = path
		} else {
			hostFlags = append(hostFlags, word)
		}
	}
	return append(args, "-arch="+arch, "-ccbin", compiler, "-Xcompiler", strings.Join(hostFlags, ",")), nil
}
