package export

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/testing/standin"
)

const awkward = "testdata/awkward.yaml"

func load(t *testing.T, recipe string) *program.Program {
	t.Helper()
	p, err := check.Load(recipe)
	require.NoError(t, err)
	return p
}

func exported(t *testing.T, p *program.Program, dialect gpu.Dialect, stub bool) (dir string) {
	t.Helper()
	files, err := Files(p, dialect, map[bool]*Stub{true: {}}[stub])
	require.NoError(t, err)
	dir = filepath.Join(t.TempDir(), "my export")
	require.NoError(t, Write(dir, files, false))
	return dir
}

func run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// need skips the test if a tool is missing, except in CI.
func need(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		require.NoError(t, err)
	}
}

func installed(name string) error {
	_, err := exec.LookPath(name)
	return err
}

func TestExportsBuildWithCMake(t *testing.T) {
	type build struct {
		recipe  string
		dialect gpu.Dialect
		stub    bool
	}
	const shipped = "../../../recipes/"
	builds := []build{{shipped + "groupnorm.yaml", gpu.CUDA, false}, {shipped + "moe.yaml", gpu.HIP, false}}
	if os.Getenv("CCLGEN_LONG") != "" {
		builds = append(builds, []build{
			{shipped + "groupnorm.yaml", gpu.HIP, false}, {shipped + "moe.yaml", gpu.CUDA, false},
			{shipped + "reduce_scatter.yaml", gpu.CUDA, false}, {shipped + "reduce_scatter.yaml", gpu.HIP, false},
			{awkward, gpu.CUDA, false}, {awkward, gpu.HIP, true},
		}...)
	}
	standins := t.TempDir()
	require.NoError(t, standin.Build(standins))
	t.Setenv("RCCL_HOME", standins)
	t.Setenv("HIPBLAS_HOME", standins)
	t.Setenv("ROCM_PATH", os.Getenv("ROCM_PATH")) // empty, unless it is in use
	for _, b := range builds {
		p := load(t, b.recipe)
		t.Run(p.Name+"_"+string(b.dialect), func(t *testing.T) {
			_, err := toolchain.FindGPU(toolchain.Backend(b.dialect), true)
			need(t, err, installed("cmake"), installed("mpicc"))
			dir := exported(t, p, b.dialect, b.stub)
			run(t, dir, "cmake", "-S", ".", "-B", "build", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
				"-DGPU_ARCH="+map[gpu.Dialect]string{gpu.CUDA: "sm_90"}[b.dialect])
			assert.NotContains(t, run(t, dir, "cmake", "--build", "build"), "warning")
			drivers, _ := filepath.Glob(filepath.Join(dir, "build", "*_driver"))
			assert.Len(t, drivers, 1)
		})
	}
}

func TestCMakeFindsTheHPCSDKAndAWheel(t *testing.T) {
	need(t, installed("cmake"), installed("mpicc"))
	root := t.TempDir()
	for _, name := range []string{
		"sdk/compilers/bin/nvcc", "sdk/cuda/12.4/bin/nvcc", "sdk/cuda/12.4/include/cuda_runtime_api.h", "sdk/cuda/12.4/lib64/libcudart.so",
		"sdk/math_libs/12.4/include/cublas_v2.h", "sdk/math_libs/12.4/lib64/libcublas.so",
		"sdk/comm_libs/12.4/nccl/include/nccl.h", "sdk/comm_libs/12.4/nccl/lib/libnccl.so",
		"wheel/include/nccl.h", "wheel/lib/libnccl.so.2",
	} {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho sm_80 sm_86 sm_90\n"), 0o777))
	}
	t.Setenv("CUDA_HOME", root+"/sdk/compilers")
	t.Setenv("CUBLAS_HOME", "")
	t.Setenv("NCCL_HOME", root+"/wheel")
	dir := exported(t, load(t, "../../../recipes/moe.yaml"), gpu.CUDA, false)
	output := run(t, dir, "cmake", "-S", ".", "-B", "build", "-L")
	assert.Contains(t, output, "GPU architectures: sm_80;sm_90 (")
	assert.Contains(t, output, root+"/wheel/lib/libnccl.so.2\n")
	assert.Contains(t, output, root+"/sdk/math_libs/12.4/lib64/libcublas.so\n")

	t.Setenv("NCCL_HOME", "")
	assert.Contains(t, run(t, dir, "cmake", "-U", "NCCL_*", "-L", "build"), root+"/sdk/comm_libs/12.4/nccl/lib/libnccl.so\n")
}

func TestHeaderCompilesAsC(t *testing.T) {
	need(t, installed("mpicc"))
	p := load(t, awkward)
	dir := exported(t, p, gpu.CUDA, false)
	run(t, dir, "mpicc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-include", "stdio.h", "-x", "c", p.Name+".h")
}

func TestArgumentNamesAreSafeAndDistinct(t *testing.T) {
	assert.Equal(t,
		[]string{"x", "N", "int_", "int_2", "comm_", "EOF_", "arg_1", "a_b", "a_b_2", "int64_t_"},
		argumentNames([]string{"x", "N", "int", "int_", "comm", "EOF", "_1", "a__b", "a_b", "int64_t"}))
}

func TestAnEditedStubIsKept(t *testing.T) {
	p := load(t, awkward)
	dir := exported(t, p, gpu.HIP, true)
	files, err := Files(p, gpu.HIP, &Stub{})
	require.NoError(t, err)
	stub, edited := filepath.Join(dir, files[0].Name), string(files[0].Text)+"// mine\n"
	require.NoError(t, os.WriteFile(stub, []byte(edited), 0o644))

	require.ErrorIs(t, Write(dir, files, false), ErrInTheWay)
	text, err := os.ReadFile(stub)
	require.NoError(t, err)
	assert.Equal(t, edited, string(text))
}

func TestAMeshThatFollowsASplitSizeIsRefused(t *testing.T) {
	p, err := check.Source("r.yaml", []byte(`cclgen: 1
name: r
sizes: {n: 4}
fixed: {most: "min(n, ranks)"}
mesh: {a: most, b: ranks / a}
inputs:
  x: {dtype: f32, shape: [n], split: {n: a}}
outputs:
  y: {dtype: f32, shape: [n], split: {n: a}}
steps:
  y: x + 1
`))
	require.NoError(t, err)
	_, err = Files(p, gpu.CUDA, nil)
	assert.ErrorContains(t, err, "mesh dimension a depends on n")
}

func TestDriverBindsFillsAndCallsTwice(t *testing.T) {
	need(t, installed("mpicxx.mpich"), installed("mpiexec.mpich"))
	t.Setenv("UCX_TLS", "self,sm")
	dir := exported(t, load(t, "../../../recipes/moe.yaml"), gpu.CUDA, true)
	run(t, ".", "mpicxx.mpich", "-std=c++17", "-Itestdata/driver", "-I"+dir, "testdata/driver/kernel.cpp",
		filepath.Join(dir, "moe_driver.cpp"), "-o", filepath.Join(dir, "driver"))
	output := run(t, dir, "mpiexec.mpich", "-n", "3", "./driver")
	// The first weight is -0.05 as a bf16.
	assert.Equal(t, 2, strings.Count(output, "device 0: experts=6 hidden_out=1024 tokens=342 id=1 w=bd4c\n"), output)
	assert.Equal(t, 2, strings.Count(output, "device 2: experts=5 hidden_out=1024 tokens=341 id=1 w=bd4c\n"), output)
	assert.Contains(t, output, "moe on 3 ranks: ")
}

func TestAPathStaysTextInAStubsCommand(t *testing.T) {
	for path, want := range map[string]string{"a/b.yaml": "a/b.yaml", "my b.yaml": "'my b.yaml'", "a\nb": "RECIPE", "it's": "RECIPE"} {
		assert.Equal(t, want, shellWord(path, "RECIPE"))
	}
}
