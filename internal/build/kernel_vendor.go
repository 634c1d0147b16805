package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cclgen/cclgen/internal/build/handwritten"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// VendorResult names the compiler that has accepted a file, or else says why none could be asked.
type VendorResult struct{ Compiler, WhyNot string }

// accepted is the cache's record of a file that compiles. Any other record says why the toolchain is unfit.
const accepted = "accepted"

// VendorCompile has nvcc or hipcc compile a file that the cpu backend has accepted, since only they keep host and
// device code apart. It fails only with a KernelError, or because ctx has ended.
func VendorCompile(ctx context.Context, request Request, source string) (VendorResult, error) {
	compiler, err := vendorCompile(ctx, request, source)
	if err == nil || errors.As(err, new(KernelError)) || ctx.Err() != nil {
		return VendorResult{Compiler: compiler}, err
	}
	whyNot, _, _ := strings.Cut(err.Error(), "\n")
	return VendorResult{WhyNot: whyNot}, nil
}

func vendorCompile(ctx context.Context, request Request, source string) (compiler string, err error) {
	gpu, err := toolchain.FindCompiler(request.Dialect)
	if err != nil {
		return "", err
	}
	compiler = filepath.Base(gpu.Compiler)
	request.Check, request.Log, request.OnCompile = false, nil, nil
	k, err := newKernelJob(ctx, request, source)
	if err != nil {
		return "", err
	}
	k.gpu, k.Arch = gpu, gpu.OldestArch()
	path, err := k.obtain(ctx, "vendor-"+k.key(), func(ctx context.Context, _ cache, _, record string) ([]byte, error) {
		outcome, err := k.tryVendor(ctx, filepath.Dir(record))
		if err != nil {
			return nil, err
		}
		return nil, os.WriteFile(record, []byte(outcome), 0o666)
	})
	if err != nil {
		return "", err
	}
	outcome, err := os.ReadFile(path)
	if err == nil && string(outcome) != accepted {
		err = fmt.Errorf("this %s %s", compiler, outcome)
	}
	return compiler, err
}

// probe compiles wherever the toolchain works. It warns of one that is older than the cpu backend's headers.
const probe = `#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define OLDER (HIP_VERSION < 70200000)
#else
#define OLDER (CUDART_VERSION < 12080)
#endif
#if __has_include(<rccl/rccl.h>) && defined(__HIPCC__)
#include <rccl/rccl.h>
#elif __has_include(<nccl.h>) && !defined(__HIPCC__)
#include <nccl.h>
#endif
#include <cmath>
#include <vector>
#if OLDER || (defined(NCCL_VERSION_CODE) && NCCL_VERSION_CODE < 22803)
#warning cclgen-older
#endif
__global__ void probe(float* x) { *x = 1; }
void launch(float* x) { probe<<<1, 1>>>(x); }
`

var (
	errorLine     = regexp.MustCompile(`(?m)^.*\b(?:error|fatal)\b.*:.*$`)
	missingHeader = regexp.MustCompile(`error: (?:(\S+): No such file|'(\S+)' file not found|cannot open source file "(\S+)")`)
	hostFailure   = regexp.MustCompile(`(?i)killed|signal \d|out of memory|cannot allocate|no space left|segmentation`)
	vendorName    = regexp.MustCompile(`['" ](?:cuda|hip|nccl|cublas|CUDA_|HIP_|NCCL_|CUBLAS_|HIPBLAS_|atomic[A-Z]|__|half2?\b|h2?[a-z]+')\w*`)
	wrongSide     = regexp.MustCompile(`__(?:host|device|global|shared|constant)__|in device code`)
)

// tryVendor returns accepted, or what the toolchain lacks.
func (k *kernelJob) tryVendor(ctx context.Context, dir string) (outcome string, err error) {
	name := entryFile + filepath.Ext(k.path)
	_, _, err = k.vendorArchive(ctx, dir, name)
	if err == nil {
		return accepted, nil
	}
	_, output, _ := strings.Cut(err.Error(), "\n")
	first := errorLine.FindString(output)
	if ctx.Err() != nil || first == "" || hostFailure.MatchString(first) {
		return "", fmt.Errorf("%s did not finish: %w", filepath.Base(k.gpu.Compiler), cmp.Or(context.Cause(ctx), errors.New(cmp.Or(first, err.Error()))))
	}
	if match := missingHeader.FindStringSubmatch(first); match != nil { // which the cpu backend has
		return "", fmt.Errorf("the installation of %s lacks <%s>", filepath.Base(k.gpu.Compiler), strings.Join(match[1:], ""))
	}
	_, warnings, err := k.gpu.Archive(ctx, k.host, k.Arch, name, []byte(probe))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("%s cannot compile even an empty kernel here: %s", filepath.Base(k.gpu.Compiler), errorLine.FindString(err.Error()))
	case strings.Contains(string(warnings), "cclgen-older") && aboutVendorAPI(first, output):
		return "is older than the API that the cpu backend has: " + strings.TrimPrefix(first, filepath.Dir(k.path)+"/"), nil
	}
	err = k.explain(&handwritten.CompileError{Output: output})
	return "", KernelError{fmt.Errorf("the values were right on the cpu backend, but with %s for %s, %w", filepath.Base(k.gpu.Compiler), k.Arch, err)}
}

// aboutVendorAPI reports whether a later release might accept what the first error is about.
func aboutVendorAPI(first, output string) bool {
	_, message, _ := strings.Cut(first, "error")
	_, notes, _ := strings.Cut(output, first)
	if next := errorLine.FindStringIndex(notes); next != nil {
		notes = notes[:next[0]]
	}
	return vendorName.MatchString(message) && !wrongSide.MatchString(message) && !strings.Contains(notes, "not viable: call to __")
}
