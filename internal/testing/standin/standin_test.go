package standin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/standin"
)

const client = `
#include <hipblas/hipblas.h>
#include <rccl/rccl.h>
#include <stdio.h>

int main() {
  ncclComm_t comm;
  const ncclResult_t result = ncclCommInitAll(&comm, 1, nullptr);
  printf("%d %s\n", result, ncclGetErrorString(result));
  const hipblasStatus_t status = hipblasGemmStridedBatchedEx_64(
      nullptr, HIPBLAS_OP_T, HIPBLAS_OP_N, 1, 1, 1, nullptr, nullptr, HIP_R_16BF, 1, 0, nullptr, HIP_R_16BF, 1, 0,
      nullptr, nullptr, HIP_R_32F, 1, 0, 1, HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT);
  printf("%d %s\n", status, hipblasStatusToString(status));
}
`

func TestAProgramLinksAndItsCallsFail(t *testing.T) {
	hipcc, err := exec.LookPath("hipcc")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("hipcc is not installed")
	}
	require.NoError(t, err)

	dir := t.TempDir()
	require.NoError(t, standin.Build(dir))
	source, binary, lib := filepath.Join(dir, "client.hip"), filepath.Join(dir, "client"), filepath.Join(dir, "lib")
	require.NoError(t, os.WriteFile(source, []byte(client), 0o644))
	output, err := exec.Command(hipcc, "--offload-arch=gfx90a", "-std=c++17", "-Wall", "-Wextra", "-Werror",
		"-I"+filepath.Join(dir, "include"), source, "-o", binary,
		"-L"+lib, "-Wl,-rpath,"+lib, "-lrccl", "-lhipblas").CombinedOutput()
	require.NoError(t, err, "%s", output)

	output, err = exec.Command(binary).Output()
	require.NoError(t, err)
	assert.Equal(t, []string{
		"2 librccl.so is a stand-in that cannot run",
		"1 libhipblas.so is a stand-in that cannot run",
	}, strings.Split(strings.TrimSpace(string(output)), "\n"))
}

func TestBuildNamesAMissingCompiler(t *testing.T) {
	t.Setenv("CC", "no-such-compiler")
	assert.ErrorContains(t, standin.Build(t.TempDir()), "no-such-compiler")
}
