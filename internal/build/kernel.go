package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/handwritten"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// KernelError is a fault in a hand-written kernel's source.
type KernelError struct{ error }

// The harness defines what these calls become, so that a kernel cannot end its process.
var wrapExits = []string{"-Wl,--wrap=exit,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit,--wrap=__cxa_atexit"}

// allocators are wrapped too, by internal/harness/judge/poison.cpp.
var allocators = map[toolchain.Backend]string{
	toolchain.CPU:  "cclgen_cpu_malloc cclgen_cpu_malloc_host",
	toolchain.CUDA: "cudaMalloc cudaMallocAsync cudaMallocPitch cudaMallocManaged cudaMallocHost cudaHostAlloc ncclMemAlloc",
	toolchain.HIP:  "hipMalloc hipMallocAsync hipMallocPitch hipMallocManaged hipMallocHost hipHostAlloc hipHostMalloc ncclMemAlloc",
}

func (k *kernelJob) wrapFlags() []string {
	if k.Check {
		return wrapExits
	}
	names := strings.Fields(allocators[k.Backend])
	return append(slices.Clone(wrapExits), "-Wl,--wrap="+strings.Join(names, ",--wrap="))
}

// Kernel returns the path, in the cache, of the shared object that a harness loads to judge a hand-written
// .cu or .hip file. An error that is the file's fault is a KernelError.
func Kernel(ctx context.Context, request Request, source string) (string, error) {
	k, err := newKernelJob(ctx, request, source)
	if err != nil {
		return "", err
	}
	return k.obtain(ctx, "kernel-"+k.key(), func(ctx context.Context, cache cache, _, object string) ([]byte, error) {
		warnings, err := k.compile(ctx, cache, object)
		return includedHere.ReplaceAll(warnings, nil), k.explain(err)
	})
}

// kernelJob holds everything that a kernel's shared object is made from.
type kernelJob struct {
	setup
	name    string    // as the user wrote it
	path    string    // absolute
	sources gen.Files // the file and its own headers
	entry   *entryPoint
}

func newKernelJob(ctx context.Context, request Request, source string) (k *kernelJob, err error) {
	k = &kernelJob{setup: setup{Request: request}, name: source, sources: gen.Files{}}
	if k.entry, err = newEntryPoint(request.Program); err != nil {
		return nil, err
	}
	if k.path, err = filepath.Abs(source); err != nil {
		return nil, err
	}
	if strings.ContainsAny(k.path, "\"\\\r\n") {
		return nil, KernelError{fmt.Errorf("--kernel %q: a compiler cannot include a path with a quote, a backslash or "+
			"a line break; move the file", k.path)}
	}
	if err := readWithHeaders(k.path, k.sources); err != nil {
		return nil, KernelError{fmt.Errorf("--kernel: %w", err)}
	}
	usesBLAS := false
	for _, text := range k.sources {
		usesBLAS = usesBLAS || blasInclude.Match(text)
	}
	return k, k.findTools(ctx, usesBLAS)
}

var (
	localInclude = regexp.MustCompile(`(?m)^\s*#\s*include\s*"([^"\n]+)"`)
	blasInclude  = regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"].*(cu|hip)blas`)
)

// readWithHeaders also reads the files that path includes in quotes, so that a change to one is noticed.
func readWithHeaders(path string, files gen.Files) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	files[path] = text
	for _, match := range localInclude.FindAllSubmatch(text, -1) {
		header := string(match[1])
		if !filepath.IsAbs(header) {
			header = filepath.Join(filepath.Dir(path), header)
		}
		if info, err := os.Stat(header); err == nil && info.Mode().IsRegular() && files[header] == nil {
			if err := readWithHeaders(header, files); err != nil {
				return err
			}
		}
	}
	return nil
}

// key covers all that affects the object. The translation is part of this program, so that counts too.
func (k *kernelJob) key() string {
	self, _ := os.Executable() // without it, the runtime still tells most versions apart
	inputs := gen.Files{
		"sources":  []byte(k.sources.Hash()),
		"entry":    k.entry.source(k.path),
		"runtime":  []byte(k.runtime.Hash()),
		"tools":    []byte(toolchain.Host{Go: toolchain.Command{self}, CXX: k.host.CXX}.Identity()),
		"settings": fmt.Appendf(nil, "%t %q", k.Check, variables(nativeVariable)),
	}
	if k.gpu != nil {
		inputs["gpu"] = []byte(k.deviceSettings())
	}
	return inputs.Hash()
}

func (k *kernelJob) compile(ctx context.Context, cache cache, object string) (warnings []byte, err error) {
	dir, name := filepath.Dir(object), entryFile+filepath.Ext(k.path)
	if k.gpu != nil {
		return k.compileForGPU(ctx, dir, name, object)
	}
	runtimeDir, err := cache.runtimeModule(k.runtime)
	if err != nil {
		return nil, err
	}
	if err := writeFiles(dir, gen.Files{name: k.entry.source(k.path)}); err != nil {
		return nil, err
	}
	return handwritten.Compile(ctx, k.host, filepath.Join(dir, name), runtimeDir, object, k.Check, k.wrapFlags()...)
}

// vendorArchive compiles against the stand-in's mpi.h.
func (k *kernelJob) vendorArchive(ctx context.Context, dir, name string) (archive, warnings []byte, err error) {
	if err := writeFiles(dir, gen.Files{"mpi/mpi.h": k.runtime["internal/harness/judge/mpi.h"]}); err != nil {
		return nil, nil, err
	}
	return k.gpu.Archive(ctx, k.host, k.Arch, name, k.entry.source(k.path), filepath.Join(dir, "mpi"))
}

func (k *kernelJob) compileForGPU(ctx context.Context, dir, name, object string) ([]byte, error) {
	archive, warnings, err := k.vendorArchive(ctx, dir, name)
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && firstError.MatchString(err.Error()) {
		_, output, _ := strings.Cut(err.Error(), "\n")
		return nil, cmp.Or(unsupportedMPI(output), error(&handwritten.CompileError{Output: output}))
	} else if err != nil {
		return nil, err
	}
	// Without the script, all copies of the object would share the statics of inline functions and templates.
	exports := []byte("{ global: cclgen_judge_entry; local: *; };\n")
	if err := writeFiles(dir, gen.Files{"kernel.a": archive, "exports": exports}); err != nil {
		return nil, err
	}
	link := []string{"-shared", "-o", object, "-Wl,--version-script=exports,--whole-archive", "kernel.a", "-Wl,--no-whole-archive"}
	output, err := k.host.CXX.Run(ctx, dir, nil, slices.Concat(link, k.wrapFlags(), k.gpu.LinkFlags())...)
	return append(warnings, output...), err
}

var unknownMPIName = regexp.MustCompile(`error: (?:identifier "|use of undeclared identifier '|unknown type name ')(MPI_\w+)`)

// unsupportedMPI finds a name that the stand-in lacks in the output of a vendor's compiler.
func unsupportedMPI(output string) error {
	for _, line := range strings.Split(output, "\n") {
		if match := unknownMPIName.FindStringSubmatch(line); match != nil {
			return fmt.Errorf("%s is not supported by cclgen's stand-in for MPI, which is no fault of the kernel:\n%s", match[1], line)
		}
	}
	return nil
}

// explain puts a compiler's refusal in the user's terms.
func (k *kernelJob) explain(err error) error {
	var refused *handwritten.CompileError
	if !errors.As(err, &refused) {
		return err
	}
	if fault, ok := k.entry.explain(refused.Output); ok {
		return KernelError{fmt.Errorf("%s %s", k.name, fault)}
	}
	output, _, _ := strings.Cut(includedHere.ReplaceAllString(refused.Output, ""), "\n"+entryFile) // which only follows
	return KernelError{&handwritten.CompileError{Source: k.name, Output: output}}
}
