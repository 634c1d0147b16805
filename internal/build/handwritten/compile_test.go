package handwritten

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

func TestCompileErrorsAreAtTheUsersLines(t *testing.T) {
	host, err := toolchain.FindHost()
	require.NoError(t, err)
	dir := t.TempDir()
	source := filepath.Join(dir, "my kernel.hip")
	require.NoError(t, os.WriteFile(source, []byte(`__global__ void k(int* to,
                  int n) {
  *to = __shfl_xor_sync(0xffffffffu, n, 1);
}
void host(int* to) {
  k<<<1,
      1>>>(to,
           misspelt);
}
`), 0o600))
	_, err = Compile(t.Context(), host, source, "../../..", filepath.Join(dir, "out.so"), false)
	var fault *CompileError
	require.ErrorAs(t, err, &fault)
	assert.Contains(t, fault.Output, source+":3:")
	assert.Contains(t, fault.Output, "mask must be a 64-bit integer")
	assert.Contains(t, fault.Output, source+":8:")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
