package build

import (
	"debug/elf"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/check"
)

const kernelForBothVendors = `#include <mpi.h>
#include <stdint.h>
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
inline int& calls() { static int count; return count; }
__global__ void copy(float* out, const float* x) { out[threadIdx.x] = x[threadIdx.x]; }
extern "C" void all_reduce_mpi(float* __restrict__ out, const float* x, int64_t n, MPI_Fint comm, uint8_t*, int64_t) {
  if (calls()++ == 0) MPI_Barrier(MPI_Comm_f2c(comm));
  copy<<<1, n>>>(out, x);
}
`

func TestVendorCompilersBuildAJudgedKernel(t *testing.T) {
	p, err := check.Load("../../recipes/all_reduce.yaml")
	require.NoError(t, err)
	for backend, name := range map[toolchain.Backend]string{toolchain.CUDA: "my kernel.cu", toolchain.HIP: "my kernel.hip"} {
		t.Run(string(backend), func(t *testing.T) {
			request := needGPUToolchain(t, backend).Request
			request.Program = p
			path := filepath.Join(t.TempDir(), name)
			require.NoError(t, os.WriteFile(path, []byte(kernelForBothVendors), 0o644))
			object, err := Kernel(t.Context(), request, path)
			require.NoError(t, err)
			file, err := elf.Open(object)
			require.NoError(t, err)
			defer func() { _ = file.Close() }()
			symbols, err := file.DynamicSymbols()
			require.NoError(t, err)
			var exported []string
			for _, symbol := range symbols {
				if symbol.Section != elf.SHN_UNDEF {
					exported = append(exported, symbol.Name)
				}
			}
			assert.Equal(t, []string{"cclgen_judge_entry"}, exported, "ranks would share any other")

			require.NoError(t, os.WriteFile(path, []byte("void all_reduce_mpi(float*, float*, long, int, char*, long) {}\n"), 0o644))
			_, err = Kernel(t.Context(), request, path)
			assert.ErrorContains(t, err, `lacks extern "C"`)
		})
	}
}
