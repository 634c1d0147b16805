package handwritten

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// compileText compiles a source file of that name, in a folder of its own.
func compileText(t *testing.T, name, text string) (source string, err error) {
	host, err := toolchain.FindHost()
	require.NoError(t, err)
	source = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(source, []byte(text), 0o600))
	_, err = Compile(t.Context(), host, source, "../../..", source+".so", false)
	return source, err
}

func TestCompileErrorsAreAtTheUsersLines(t *testing.T) {
	source, err := compileText(t, "my kernel.hip", `__global__ void k(int* to,
                  int n) {
  *to = __shfl_xor_sync(0xffffffffu, n, 1);
}
void host(int* to) {
  k<<<1,
      1>>>(to,
           misspelt);
}
`)
	var fault *CompileError
	require.ErrorAs(t, err, &fault)
	assert.Contains(t, fault.Output, source+":3:")
	assert.Contains(t, fault.Output, "mask must be a 64-bit integer")
	assert.Contains(t, fault.Output, source+":8:")
	left, err := os.ReadDir(filepath.Dir(source))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
