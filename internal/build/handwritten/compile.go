// Package handwritten builds a hand-written CUDA or HIP source for the cpu backend.
//
// The source is preprocessed first, so that the translation sees macros expanded and includes in
// place, and every line keeps its number and file name.
package handwritten

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

// CompileError is a fault in the user's source.
type CompileError struct {
	Source string
	Output string // the compiler's
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s does not compile:\n%s", e.Source, e.Output)
}

// Host and device code are compiled in one pass, which takes the device's side of a branch on these
// macros. The branches for later GPUs are mostly inline PTX.
var dialectFlags = map[string][]string{
	".cu": {"-D__CUDACC__", "-D__NVCC__", "-D__CUDA_ARCH__=800", "-include", "cuda_runtime.h"},
	".hip": {"-D__HIPCC__", "-D__HIP__", "-D__HIP_DEVICE_COMPILE__", "-D__AMDGCN_WAVEFRONT_SIZE=64",
		"-D__AMDGCN_WAVEFRONT_SIZE__=64", "-include", "hip/hip_runtime.h"},
}

// Compile builds a .cu or .hip file into the shared object out. root is a folder with the files of cclgen.RuntimeSource.
// The program that loads the object supplies its cclgen_cpu_*, cclgen_check_*, __tsan_*, __ubsan_* and
// MPI_* symbols. An error that the source causes is an *UnsupportedError or a *CompileError.
func Compile(ctx context.Context, host toolchain.Host, source, root, out string, check bool,
	linkFlags ...string) (warnings []byte, err error) {
	dialect, ok := dialectFlags[filepath.Ext(source)]
	if !ok {
		return nil, fmt.Errorf("%s must end in .cu or .hip, which picks the dialect", source)
	}
	if source, err = filepath.Abs(source); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(out), ".scratch-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	flags, err := codeFlags(ctx, host, check)
	if err != nil {
		return nil, err
	}
	run := func(args ...string) error {
		output, err := host.CXX.Run(ctx, "", []string{"LC_ALL=C"}, args...)
		warnings = append(warnings, output...)
		return blame(source, err)
	}

	text, object, library := filepath.Join(scratch, "kernel.ii"), filepath.Join(scratch, "kernel.o"), filepath.Join(scratch, "kernel.so")
	search := searchFlags(root)
	if err := run(slices.Concat(flags, search, dialect, keepQualifiers(), []string{"-E", "-xc++", source, "-o", text})...); err != nil {
		return nil, err
	}
	if err := translateFile(text); err != nil {
		return nil, err
	}
	if err := run(append(flags, "-c", text, "-o", object)...); err != nil {
		return nil, err
	}
	// Linked without the sanitizers' flags, which would bring their libraries.
	if err := run(append([]string{"-shared", "-pthread", "-Wl,-Bsymbolic", object, "-o", library}, linkFlags...)...); err != nil {
		return nil, err
	}
	return warnings, os.Rename(library, out)
}

// ReadingFlags let a compiler read a source as Compile does, with the same headers and macros.
func ReadingFlags(source, root string) []string {
	return slices.Concat([]string{"-std=c++17"}, searchFlags(root), dialectFlags[filepath.Ext(source)])
}

func searchFlags(root string) []string {
	return []string{"-DCCLGEN_HANDWRITTEN", "-I" + filepath.Join(root, "internal/build/handwritten/include"),
		"-I" + filepath.Join(root, "runtime/abi")}
}

func codeFlags(ctx context.Context, host toolchain.Host, check bool) ([]string, error) {
	flags := []string{"-std=c++17", "-fPIC", "-pthread", "-fno-strict-aliasing", "-Wno-unknown-pragmas"}
	if check {
		flags = append(flags, strings.Fields(golang.CheckFlags)...)
	} else {
		flags = append(flags, "-O2", "-g1")
	}
	// Without it, the optimiser starts a sum that was never set from zero. GCC has it from 12 on.
	const poisonLocals = "-ftrivial-auto-var-init=pattern"
	if _, err := host.CXX.Run(ctx, "", nil, poisonLocals, "-fsyntax-only", "-xc++", os.DevNull); err == nil {
		flags = append(flags, poisonLocals)
	}
	version, err := host.CXX.Run(ctx, "", nil, "--version")
	if err != nil {
		return nil, err
	}
	if bytes.Contains(version, []byte("clang")) {
		return append(flags, "-Wno-unused-command-line-argument", "-Wno-pass-failed"), nil
	}
	// Else all copies of the object would share the statics of inline functions and templates.
	return append(flags, "-fno-gnu-unique", "-fno-semantic-interposition"), nil
}

// keepQualifiers defines each qualifier as itself, so that it reaches the translation.
func keepQualifiers() []string {
	var flags []string
	for _, name := range []string{"__global__", "__device__", "__constant__", "__managed__", "__shared__", "__launch_bounds__"} {
		flags = append(flags, "-D"+name+"="+name)
	}
	return flags
}

func translateFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	translated, err := translate(string(text))
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(translated), 0o600)
}

// blame tells a compiler's refusal of the source from a failure to run it.
func blame(source string, err error) error {
	var exit *exec.ExitError
	if !errors.As(err, &exit) || !exit.Exited() {
		return err
	}
	_, output, _ := strings.Cut(err.Error(), "\n")
	if unsupported := classify(source, output); unsupported != nil {
		return unsupported
	}
	return &CompileError{Source: source, Output: output + hint(source, output)}
}
